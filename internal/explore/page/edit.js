// Adding, moving and removing points, by pointer and by keyboard. The page keeps
// the list of edits, and the server applies it to the rows.

import { front, pointer } from "./data.js";
import { button, confine, middle, nudge, onPress, setEnabled } from "./dom.js";
import { stop } from "./player.js";
import { onPaint, refreshEvidence, repaint, session, update } from "./session.js";

/** @returns {[Pair, Pair]} */
const limits = () => [front.xLimits, front.yLimits];

/**
 * Makes an edit. A drag replaces its own edit at each step, by giving the number
 * of edits that came before it.
 * @param {Edit} edit
 * @param {number} [after]
 */
function apply(edit, after) {
  if (!session.wanted) return;
  const { edits, n } = session.wanted.state;
  after ??= edits.length;
  const before = (edit.learnedBefore = edits[after]?.learnedBefore ?? n);
  const counts = { add: before + 1, move: n, remove: before - 1, clear: 0 };
  pointer.chosen = edit.column ? edit.row : -1;
  stop();
  update({ edits: [...edits.slice(0, after), edit], n: counts[edit.kind] });
}

/**
 * @param {"add" | "move"} kind
 * @param {number} row
 * @param {Pair} at
 * @returns {Edit}
 */
const place = (kind, row, [x, y]) => ({ kind, row, column: session.wanted?.state.predictor, x, y });

/** A new point arrives next, so that its update is the one on show. */
const nextRow = () => session.wanted?.state.n ?? 0;
const editCount = () => session.wanted?.state.edits.length ?? 0;
const hasChosen = () => pointer.chosen >= 0 && pointer.chosen < nextRow();

function remove() {
  if (hasChosen()) apply({ kind: "remove", row: pointer.chosen });
}

function undo() {
  const edits = session.wanted?.state.edits;
  if (!edits?.length) return;
  pointer.chosen = -1;
  update({ edits: edits.slice(0, -1), n: edits[edits.length - 1].learnedBefore ?? 0 });
}

/**
 * Returns the learned row nearest to a pointer, or -1 if none is within reach.
 * @param {PointerEvent} event
 */
function rowAt(event) {
  if (!session.shown || event.shiftKey) return -1;
  const { points, scene } = session.shown;
  const [x, y] = front.locate(event);
  const [px, py] = [front.px(x), front.py(y)];
  let [nearest, reach] = [-1, event.pointerType === "touch" ? 22 ** 2 : 10 ** 2];
  for (let row = 0; row < scene.n; row++) {
    const distance = (front.px(points.xs[row]) - px) ** 2 + (front.py(points.ys[row]) - py) ** 2;
    if (distance <= reach) [nearest, reach] = [row, distance];
  }
  return nearest;
}

/**
 * The press in progress. It edits nothing until it has moved a little, so that
 * choosing a point leaves it exactly where it was.
 * @type {{kind: "add" | "move", row: number, after: number, start: PointerEvent} | null}
 */
let press = null;
let addedAt = -Infinity;

front.svg.addEventListener("pointerdown", (event) => {
  if (event.button !== 0 || !event.isPrimary || !front.contains(front.locate(event))) return;
  const row = rowAt(event);
  press = { kind: row < 0 ? "add" : "move", row: row < 0 ? nextRow() : row, after: editCount(), start: event };
  [pointer.chosen, pointer.cursor, arrowEdit] = [row, null, null];
  front.svg.setPointerCapture(event.pointerId);
  if (row < 0 && event.pointerType !== "touch") dragTo(event); // a finger may only mean to scroll
  repaint();
});

/** @param {PointerEvent} event */
function dragTo(event) {
  if (!press) return;
  if (press.kind === "add") addedAt = event.timeStamp;
  session.dragging = true;
  apply(place(press.kind, press.row, confine(front.locate(event), limits())), press.after);
}

front.svg.addEventListener("pointermove", (event) => press || front.svg.classList.toggle("grab", rowAt(event) >= 0));

// A pointermove waits for the next frame, too late for its answer to be in it.
const MOVE = /** @type {"pointermove"} */ ("onpointerrawupdate" in window ? "pointerrawupdate" : "pointermove");

front.svg.addEventListener(MOVE, (event) => {
  if (!press) return;
  const { start, kind } = press;
  const moved = Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) > 3;
  const scrolling = kind === "add" && event.pointerType === "touch";
  if (event.pointerId === start.pointerId && (session.dragging || (moved && !scrolling))) dragTo(event);
});

front.svg.addEventListener("pointerup", (event) => press?.kind === "add" && !session.dragging && dragTo(event));

front.svg.addEventListener("lostpointercapture", () => {
  [press, session.dragging] = [null, false];
  refreshEvidence();
});

// A finger on a point drags it. Anywhere else it scrolls the page.
front.svg.addEventListener("touchstart", (event) => press?.kind === "move" && event.preventDefault(), { passive: false });

// A double click on an empty place has just added the point, and keeps it.
front.svg.addEventListener("dblclick", (event) => event.timeStamp - addedAt > 700 && remove());

/** @type {Edit | null} arrows in succession on one point make one edit, and this is it */
let arrowEdit = null;

/** @param {KeyboardEvent} event */
function arrow(event) {
  if (!session.wanted || !session.shown) return;
  if (!hasChosen()) {
    pointer.cursor = nudge(event, pointer.cursor ?? middle(limits()), limits()) ?? pointer.cursor;
    return;
  }
  const { edits, predictor } = session.wanted.state;
  const [row, last, { xs, ys }] = [pointer.chosen, edits.at(-1), session.shown.points];
  const again = last?.row === row && last.column === predictor; // the server may not have answered that edit yet
  const to = nudge(event, again ? [Number(last.x), Number(last.y)] : [xs[row], ys[row]], limits());
  if (!to) return;
  const continues = again && last === arrowEdit;
  apply((arrowEdit = place("move", row, to)), edits.length - Number(continues));
}

/** @param {number} step */
function choose(step) {
  const n = nextRow();
  if (n > 0) pointer.chosen = hasChosen() ? (pointer.chosen + step + n) % n : n - 1;
}

function addAtCursor() {
  pointer.cursor ??= middle(limits());
  apply(place("add", nextRow(), pointer.cursor));
  pointer.chosen = -1;
}

/** @type {Record<string, () => unknown>} */
const KEYS = {
  enter: addAtCursor,
  " ": addAtCursor,
  n: () => choose(1),
  p: () => choose(-1),
  delete: remove,
  backspace: remove,
  escape: () => (pointer.chosen = -1),
};

front.svg.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const act = KEYS[event.key.toLowerCase()];
  if (act) {
    event.preventDefault();
    arrowEdit = null;
    act();
  } else {
    arrow(event);
  }
  repaint();
});

front.svg.addEventListener("focus", () => {
  if (front.svg.matches(":focus-visible")) pointer.cursor = middle(limits());
  repaint();
});

front.svg.addEventListener("blur", () => {
  pointer.cursor = null;
  repaint();
});

document.addEventListener("keydown", (event) => {
  const typing = event.target instanceof HTMLInputElement && event.target.type === "text";
  if (event.key === "z" && (event.ctrlKey || event.metaKey) && !typing && !press) undo();
});

onPress(button("remove"), remove);
onPress(button("undo"), undo);
onPress(button("clear"), () => apply({ kind: "clear", row: 0 }));

onPaint(({ state, scene }) => {
  setEnabled(button("remove"), hasChosen());
  setEnabled(button("undo"), state.edits.length > 0);
  setEnabled(button("clear"), scene.count > 0);
});

// What the user has asked for, and what the server has answered. Every number
// on the page comes from those answers.

import { call, latest } from "/assets/api.js";
import { report } from "./problem.js";

/**
 * One consistent picture: a scene, with the state and the rows that it is of.
 * @typedef {{opening: Opening, state: State, scene: Scene, points: Points}} Shown
 */

export const session = {
  /** @type {{opening: Opening, state: State} | null} */ wanted: null,
  /** @type {Shown | null} */ shown: null,
  /** @type {Evidence | null} */ evidence: null,
  /** @type {Pair | null} the weights being pointed at */ probe: null,
  dragging: false,
};

/** @type {((shown: Shown) => void)[]} */
const painters = [];
let paintDue = false;
let tasks = 0;

/** @param {(shown: Shown) => void} painter */
export function onPaint(painter) {
  painters.push(painter);
}

/** Draws the page again before the browser's next frame. */
export function repaint() {
  if (paintDue) return;
  paintDue = true;
  document.body.ariaBusy = "true";
  requestAnimationFrame(() => {
    paintDue = false;
    const { shown } = session;
    if (shown) for (const painter of painters) painter(shown);
    document.body.ariaBusy = String(tasks > 0 || paintDue);
  });
}

/**
 * Runs a task with the page marked busy, and shows why if it fails.
 * @param {() => Promise<unknown>} task
 */
export async function attempt(task) {
  tasks++;
  document.body.ariaBusy = "true";
  try {
    await task();
  } catch (error) {
    report("passing", error);
  } finally {
    tasks--;
    repaint();
  }
}

/**
 * @param {string} path
 * @param {unknown} body
 */
export const post = (path, body) => call(path, { method: "POST", body: JSON.stringify(body) });

/**
 * Identifies a state's rows, but for where the last edit has put its point.
 * @param {State} state
 */
function rowsOf({ source, predictor, edits }) {
  const last = edits.at(-1);
  return JSON.stringify([source, predictor, edits.slice(0, -1), last?.kind, last?.row, last?.column]);
}

const fetchScene = latest(async () => {
  const { wanted, shown } = session;
  if (!wanted) return;
  const { state } = wanted;
  const known = shown && rowsOf(shown.state) === rowsOf(state) ? shown.points : null;
  try {
    /** @type {Scene} */
    const scene = await (await post(known ? "api/scene" : "api/scene?points", state)).json();
    const points = scene.points ?? known ?? { xs: [], ys: [] };
    const last = state.edits.at(-1);
    if (last?.column === state.predictor) [points.xs[last.row], points.ys[last.row]] = [Number(last.x), Number(last.y)];
    session.shown = { ...wanted, scene, points };
    report("passing", "");
    repaint();
    if (!session.dragging || evidenceIsQuick) refreshEvidence();
  } catch (error) {
    if (session.wanted !== wanted) return; // a later wish may fare better
    session.wanted = shown && { opening: shown.opening, state: shown.state };
    throw error;
  }
});

let evidenceIsQuick = true;

const fetchEvidence = latest(async () => {
  if (!session.shown) return;
  const start = performance.now();
  session.evidence = await (await post("api/evidence", session.shown.state)).json();
  evidenceIsQuick = performance.now() - start < 16;
  repaint();
});

export const refreshEvidence = () => attempt(fetchEvidence);

/**
 * Shows a state. If the server refuses it, the page stays as it was and this rejects.
 * @param {Opening} opening
 * @param {State} state
 */
export function show(opening, state) {
  session.wanted = { opening, state };
  return fetchScene();
}

/** @param {Partial<State>} change */
export async function update(change) {
  const { wanted } = session;
  if (wanted) await attempt(() => show(wanted.opening, { ...wanted.state, ...change }));
}

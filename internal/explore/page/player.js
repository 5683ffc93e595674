// Stepping, playing and scrubbing through the rows.

import { button, element, input, setText } from "./dom.js";
import { onPaint, session, update } from "./session.js";

const scrub = input("scrub");

/** @type {object | null} identifies the run that is playing */
let playing = null;

const learned = () => session.wanted?.state.n ?? 0;
const count = () => session.shown?.scene.count ?? 0;

export function stop() {
  playing = null;
  setText(button("play"), "Play");
}

/** @param {number} n */
const goTo = (n) => update({ n: Math.max(0, Math.min(count(), n)) });

/** The first rows teach the most, so play starts slowly and then gathers pace. */
async function play() {
  const run = (playing = {});
  setText(button("play"), "Pause");
  let n = learned() < count() ? learned() + 1 : 0;
  while (playing === run) {
    const pause = new Promise((resolve) => setTimeout(resolve, Math.max(120, 900 / Math.sqrt(n + 1))));
    await goTo(n);
    if (playing === run && (n >= count() || learned() !== n)) stop();
    await pause;
    n += Math.max(1, Math.floor(n / 16));
  }
}

/** @type {[HTMLElement, string, () => number][]} */
const jumps = [
  [button("first"), "click", () => 0],
  [button("back"), "click", () => learned() - 1],
  [button("next"), "click", () => learned() + 1],
  [button("last"), "click", count],
  [scrub, "input", () => scrub.valueAsNumber],
];
for (const [control, event, where] of jumps) {
  control.addEventListener(event, () => {
    stop();
    goTo(where());
  });
}
button("play").addEventListener("click", () => (playing ? stop() : play()));

onPaint(({ scene }) => {
  scrub.max = String(scene.count);
  scrub.valueAsNumber = learned();
  setText(element("position"), `${scene.n} of ${scene.count} ${scene.count === 1 ? "row" : "rows"}`);
});

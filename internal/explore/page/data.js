// The panel of data space: the rows, the bands and the lines.

import { Plot } from "/assets/plot.js";
import { element, setText, svg } from "./dom.js";
import { onPaint, repaint, session } from "./session.js";

const back = new Plot(svg("rows"), repaint);
export const front = new Plot(svg("data"), repaint);

export const pointer = {
  /** the row that a drag, an arrow or Delete acts on, or -1 */ chosen: -1,
  /** @type {Pair | null} where Enter would add a point */ cursor: null,
};

/** @type {unknown[]} all that the back layer depends on */
let drawn = [];

/**
 * Returns the line of the weights at a place, from the server's line at another
 * place and its change along each axis.
 * @param {Scene["probe"]} probe
 * @param {Pair} place
 */
function lineAt({ at, ys, slopes }, place) {
  const along = (/** @type {number} */ k, /** @type {number} */ i) => (place[k] - at[k]) * slopes[i][k];
  return ys.map((y, i) => (y === null ? null : y + along(0, i) + along(1, i)));
}

onPaint(({ opening, state, scene, points }) => {
  const { n, xs } = scene;
  const x = { label: state.predictor, limits: scene.dataLimits[0], time: scene.time };
  const y = { label: opening.response, limits: scene.dataLimits[1] };

  // The last row edited may be moving, so it is drawn in front.
  const last = state.edits.at(-1);
  const held = last?.column ? last.row : -1;
  const inputs = [points, n, held, back.size];
  if (inputs.some((value, i) => value !== drawn[i])) {
    drawn = inputs;
    const crowd = Math.log10(Math.max(30, scene.count) / 30);
    back.svg.style.setProperty("--dot", `${Math.max(2.5, 8 - 2.2 * crowd)}px`);
    back.svg.style.setProperty("--dot-opacity", String(Math.max(0.6, 0.85 - 0.25 * crowd)));
    back.draw(x, y, () => {
      const rows = (/** @type {number[]} */ all, /** @type {boolean} */ seen) => all.filter((_, i) => i < n === seen && i !== held);
      back.dots("unseen", rows(points.xs, false), rows(points.ys, false));
      back.dots("seen", rows(points.xs, true), rows(points.ys, true));
    });
  }

  front.draw(x, y, () => {
    const dot = (/** @type {string} */ name, /** @type {number} */ row) => front.dots(name, [points.xs[row]], [points.ys[row]]);
    front.band("band observation", xs, scene.observation.lower, scene.observation.upper);
    front.band("band mean", xs, scene.mean.lower, scene.mean.upper);
    if (scene.truth) front.line("truth", xs, scene.truth.ys);
    scene.draws.forEach((line, i) => front.line(`draw-${i}`, xs, line.ys));
    if (session.probe) front.line("probe", xs, lineAt(scene.probe, session.probe));
    if (held >= 0) dot(held < n ? "held" : "held unseen", held);
    if (n > 0) for (const name of ["rim", "newest"]) dot(name, n - 1);
    if (pointer.chosen >= 0 && pointer.chosen < n) front.symbol("chosen", "ring", [points.xs[pointer.chosen], points.ys[pointer.chosen]]);
    else if (pointer.cursor) front.symbol("cursor", "plus", pointer.cursor);
    if (scene.count === 0) front.note("Click here to add a point");
    else if (scene.held && scene.posterior.radii.length && scene.mean.lower.every((value) => value === null)) {
      front.note(`The rows so far determine no line at ${scene.held}`);
    }
  });
  setText(element("data-title"), scene.held ? "adjusted for the other predictors" : "click to add a point, drag to move one");
});

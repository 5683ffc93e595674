// The three panels of weight space: prior, likelihood and posterior.

import { between, Plot } from "/assets/plot.js";
import { fixed } from "/assets/ticks.js";
import { button, element, middle, nudge, setText, svg } from "./dom.js";
import { onPaint, repaint, session, update } from "./session.js";
import { viewLimits } from "./zoom.js";

const [prior, likelihood, posterior] = ["prior", "likelihood", "posterior"].map((id) => new Plot(svg(id), repaint));

/**
 * @param {Belief} belief
 * @param {number} radius
 * @returns {Pair[]}
 */
function ellipse({ centre, axes: [u, v] }, radius) {
  const corners = 120;
  return Array.from({ length: corners }, (_, i) => {
    const angle = (2 * Math.PI * i) / corners;
    const [a, b] = [radius * Math.cos(angle), radius * Math.sin(angle)];
    return [centre[0] + a * u[0] + b * v[0], centre[1] + a * u[1] + b * v[1]];
  });
}

/**
 * Returns the corners of a strip, long enough to cross the frame. It is laid
 * out in shares of the frame, since the two weights have unlike units.
 * @param {Likelihood} strip
 * @param {number} halfWidth
 * @param {[Pair, Pair]} limits
 * @returns {Pair[]}
 */
function stripCorners({ normal, offset }, halfWidth, limits) {
  const [a, b] = limits.map(([low, high], k) => normal[k] * (high - low));
  const [length, [x, y]] = [Math.hypot(a, b), middle(limits)];
  const distance = offset - normal[0] * x - normal[1] * y;
  return [[-1, -1], [-1, 1], [1, 1], [1, -1]].map(([side, along]) => {
    const out = Math.max(-1, Math.min(1, (distance + side * halfWidth) / length));
    return [between(limits[0], 0.5 + (out * a - along * b) / length), between(limits[1], 0.5 + (out * b + along * a) / length)];
  });
}

/**
 * Explains a panel in which no edge of the strip shows.
 * @param {Likelihood} strip
 * @param {[Pair, Pair]} limits
 */
function remarkOn({ normal, offset, halfWidths }, limits) {
  const [x, y] = middle(limits);
  const distance = Math.abs(offset - normal[0] * x - normal[1] * y);
  const across = limits.reduce((sum, [low, high], k) => sum + Math.abs(normal[k]) * (high - low), 0);
  const widest = Math.max(...halfWidths);
  if (distance - across / 2 > widest) return "Its strip lies outside these axes: zoom out to see it";
  return across < widest / 3 ? "Nearly level here: one more row changes little" : "";
}

/**
 * @param {Plot} plot
 * @param {Belief} belief
 */
function drawBelief(plot, belief) {
  for (const radius of belief.radii) plot.polygon("mass", ellipse(belief, radius));
  const { centre: [x, y], axes: [u, v], radii } = belief;
  const pixels = Math.hypot(plot.px(x + u[0]) - plot.px(x), plot.py(y + Math.hypot(u[1], v[1])) - plot.py(y));
  if (radii.length && Math.max(...radii) * pixels < 2) plot.dots("trace", [x], [y]); // or it would not show
  plot.note(belief.note || (plot.contains(belief.centre) ? "" : "Its centre is beyond these axes"));
}

/** @param {number} n */
const given = (n) => ["before any row", "given row 1", "given rows 1 and 2"][n] ?? `given rows 1 to ${n}`;

onPaint((shown) => {
  const { scene } = shown;
  const limits = viewLimits(shown);
  const names = scene.pair.map((term) => (term === "(Intercept)" ? "intercept" : `weight of ${term}`));
  /**
   * @param {Plot} plot
   * @param {() => void} paint
   */
  const draw = (plot, paint) =>
    plot.draw({ label: names[0], limits: limits[0] }, { label: names[1], limits: limits[1] }, () => {
      paint();
      if (scene.truth) plot.symbol("truth", "plus", scene.truth.at);
      if (session.probe) plot.symbol("probe", "ring", session.probe);
    });

  draw(prior, () => drawBelief(prior, scene.prior));
  draw(likelihood, () => {
    for (const width of scene.likelihood.halfWidths) likelihood.polygon(width ? "strip" : "ridge", stripCorners(scene.likelihood, width, limits));
    likelihood.note(scene.likelihood.note || remarkOn(scene.likelihood, limits));
  });
  draw(posterior, () => {
    const { radii } = scene.prior;
    if (scene.n > 0 && radii.length) posterior.polygon("outline", ellipse(scene.prior, Math.max(...radii)));
    drawBelief(posterior, scene.posterior);
    if (scene.posterior.radii.length) scene.draws.forEach((line, i) => posterior.symbol(`draw-${i}`, "cross", line.at));
  });

  setText(element("prior-title"), given(Math.max(0, scene.n - 1)));
  setText(element("likelihood-title"), scene.n ? `of row ${scene.n} alone` : "");
  setText(element("posterior-title"), given(scene.n));
  setText(element("masses"), `${scene.masses.map((mass) => Math.round(100 * mass)).join(", ")}% of the probability`);
  element("truth-key").hidden = !scene.truth;
  const values = session.probe?.map((w, k) => `${names[k]} = ${fixed(w, (limits[k][1] - limits[k][0]) / 200)}`);
  setText(element("readout"), values?.join(", ") ?? "Point at any place to see its line.");
});

/** @param {Pair | null} at */
function probe(at) {
  session.probe = at;
  repaint();
}

for (const plot of [prior, likelihood, posterior]) {
  /** @param {PointerEvent} event */
  const point = (event) => probe(plot.contains(plot.locate(event)) ? plot.locate(event) : null);
  plot.svg.addEventListener("pointerdown", point);
  plot.svg.addEventListener("pointermove", point);
  // A finger leaves as it lifts, and its line should stay to be looked at.
  plot.svg.addEventListener("pointerleave", (event) => event.pointerType === "touch" || probe(null));
  plot.svg.addEventListener("pointercancel", () => probe(null));
  plot.svg.addEventListener("blur", () => probe(null));
  plot.svg.addEventListener("keydown", (event) => {
    /** @type {[Pair, Pair]} */
    const limits = [plot.xLimits, plot.yLimits];
    const to = nudge(event, session.probe ?? middle(limits), limits);
    if (to || event.key === "Escape") probe(to);
  });
}

button("redraw").addEventListener("click", () => update({ seed: (session.wanted?.state.seed ?? 0) + 1 }));

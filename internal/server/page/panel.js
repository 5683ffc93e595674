// A picture against the rows learned, over the span that the reader has picked.

import { Plot } from "/assets/plot.js";
import { field, within } from "./dom.js";

/** @import {Axis, Pair, Series} from "/assets/plot.js" */

// The span "recent" has at least so many rows, and so many points.
const RECENT_ROWS = 10_000;
const RECENT_POINTS = 12;

/** Returns the count of rows at which the span begins. */
export function spanStart(/** @type {{rows: number}[]} */ points) {
  const span = field("span").value;
  return span === "all" ? 0 : (points.at(-1)?.rows ?? 0) - (Number(span) || RECENT_ROWS);
}

/**
 * Returns the points in the span, and the one that leads into it.
 * @template {{rows: number}} T
 * @param {T[]} points in order of rows
 */
export function inSpan(points) {
  const span = field("span").value;
  if (span === "all") return points.filter((p) => p.rows > 0);
  const edge = spanStart(points);
  const first = points.findLastIndex((p) => p.rows <= edge);
  return points.slice(Math.max(0, span ? first : Math.min(first, points.length - RECENT_POINTS)));
}

/** A picture that redraws itself when its size changes. */
class Panel {
  #plot;
  #draw = () => {};

  /** @param {SVGSVGElement} svg */
  constructor(svg) {
    this.#plot = new Plot(svg, () => this.#draw());
  }

  /**
   * @param {number[]} rows
   * @param {Axis} y
   * @param {(plot: Plot, xs: number[]) => void} paint
   */
  show(rows, y, paint) {
    // Intervals narrow as the root of the rows, so a whole history needs a log scale.
    const [first = 0, last = 1] = [rows[0], rows.at(-1)];
    const log = field("span").value === "all" && first > 0 && last >= 100 * first;
    const xs = log ? rows.map(Math.log10) : rows;
    const [from, to] = [xs.length > 1 ? xs[0] : 0, xs.at(-1) ?? 1];
    const x = { label: log ? "rows, on a log scale" : "rows", limits: padded(from, to, 0.02), whole: true, log };
    this.#draw = () => this.#plot.draw(x, y, () => paint(this.#plot, xs));
    this.#draw();
  }
}

/** @type {WeakMap<Element, Panel>} */
const panels = new WeakMap();

/** Returns the panel of a figure that holds an <svg>. */
export function panelIn(/** @type {Element} */ figure) {
  const panel = panels.get(figure) ?? new Panel(within(figure, "svg"));
  panels.set(figure, panel);
  return panel;
}

/**
 * Draws a line that ends in a dot.
 * @param {Plot} plot
 * @param {string} name
 * @param {number[]} xs
 * @param {Series} ys
 */
export function trace(plot, name, xs, ys) {
  const end = ys.findLastIndex((y) => y !== null);
  if (end < 0) return;
  plot.line(name, xs, ys);
  plot.dots(name, [xs[end]], [Number(ys[end])]);
}

/**
 * @param {number} low
 * @param {number} high
 * @param {number} share
 * @returns {Pair}
 */
export function padded(low, high, share) {
  const margin = (high - low) * share || Math.max(1, Math.abs(low) / 100);
  return [low - margin, high + margin];
}

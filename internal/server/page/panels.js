// The pictures: a weight, or the coverage, against the rows learned.

import { Plot } from "/assets/plot.js";

/** @typedef {import("/assets/plot.js").Series} Series */
/** @typedef {import("/assets/plot.js").Pair} Pair */

/** A picture that redraws itself when its size changes. */
export class Panel {
  #plot;
  #draw = () => {};

  /** @param {SVGSVGElement} svg */
  constructor(svg) {
    this.#plot = new Plot(svg, () => this.#draw());
  }

  /**
   * @param {number[]} rows
   * @param {Pair} limits
   * @param {string} label
   * @param {(plot: Plot, xs: number[]) => void} paint
   */
  #show(rows, limits, label, paint) {
    // Intervals narrow as the root of the rows, so a long history needs a log scale.
    const [first = 0, last = 1] = [rows[0], rows.at(-1)];
    const log = first > 0 && last >= 30 * first;
    const xs = log ? rows.map(Math.log10) : rows;
    const [from = 0, to = 1] = [xs[0], xs.at(-1)];
    /** @type {import("/assets/plot.js").Axis} */
    const x = { label: log ? "log₁₀ of rows" : "rows", limits: padded(from, to, 0.02), whole: !log };
    this.#draw = () => this.#plot.draw(x, { label, limits }, () => paint(this.#plot, xs));
    this.#draw();
  }

  /**
   * @param {number[]} rows
   * @param {(import("./main.js").Coefficient | undefined)[]} values
   */
  weight(rows, values) {
    /** @param {"estimate" | "lower" | "upper"} name */
    const series = (name) => values.map((value) => (typeof value?.lower === "number" ? value[name] : null));
    const [estimate, lower, upper] = [series("estimate"), series("lower"), series("upper")];
    // The first few intervals are so wide that they would flatten all the rest.
    const bounded = (/** @type {Series} */ ys) => ys.filter((y) => y !== null);
    const shown = [lower, upper].map(bounded).flatMap((ys) => ys.slice(Math.floor(ys.length / 8)));
    const limits = shown.length ? padded(Math.min(...shown), Math.max(...shown), 0.05) : padded(0, 0, 0);
    this.#show(rows, limits, "", (plot, xs) => {
      plot.band("band", xs, lower, upper);
      plot.line("estimate interval", [...xs.slice(-1), ...xs.slice(-1)], [...lower.slice(-1), ...upper.slice(-1)]);
      trace(plot, "estimate", xs, estimate);
      if (!shown.length) plot.note("The rows do not determine this weight yet.");
    });
  }

  /**
   * @param {number[]} rows
   * @param {Series} shares
   * @param {number} level
   */
  coverage(rows, shares, level) {
    const percents = shares.map((share) => (share === null ? null : 100 * share));
    const least = Math.min(100 * level - 10, ...percents.filter((p) => p !== null));
    this.#show(rows, padded(least, 100, 0.04), "%", (plot, xs) => {
      plot.line("target", plot.xLimits, [100 * level, 100 * level]);
      trace(plot, "coverage", xs, percents);
      if (percents.every((p) => p === null)) plot.note("No row has been scored yet.");
    });
  }
}

/**
 * Draws a line that ends in a dot.
 * @param {Plot} plot
 * @param {string} name
 * @param {number[]} xs
 * @param {Series} ys
 */
function trace(plot, name, xs, ys) {
  plot.line(name, xs, ys);
  const y = ys.at(-1);
  if (typeof y === "number") plot.dots(name, xs.slice(-1), [y]);
}

/**
 * @param {number} low
 * @param {number} high
 * @param {number} share
 * @returns {Pair}
 */
function padded(low, high, share) {
  const margin = (high - low) * share || Math.max(1, Math.abs(low) / 100);
  return [low - margin, high + margin];
}

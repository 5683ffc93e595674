// A plot draws in an <svg>, in the data's own units. It draws what it is given,
// and computes nothing but pixels.

import { logTicks, numberTicks, timeTicks } from "./ticks.js";

/** @typedef {[number, number]} Pair A point, or an axis's limits. */
/** @typedef {(number | null)[]} Series A null leaves a gap. */
/** @typedef {{label: string, limits: Pair, time?: boolean, whole?: boolean, log?: boolean}} Axis A log axis takes logarithms to base 10. */

const LETTER = 7; // the width of a digit of a tick's label, in pixels
const FAR = 1e5; // pixels past which browsers lose precision

/**
 * @param {Element} parent
 * @param {string} tag
 */
const append = (parent, tag) => parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));

/** A group whose children are reused from one drawing to the next. */
class Layer {
  used = 0;

  /** @param {Element} group */
  constructor(group) {
    this.group = group;
  }

  /**
   * Touches only what has changed, so that the browser repaints only that.
   * @param {string} tag
   * @param {Record<string, string | number>} attributes the same names for each use of a tag
   * @param {string} text
   */
  put(tag, attributes, text = "") {
    const old = this.group.children[this.used++];
    const node = old?.tagName === tag ? old : append(this.group, tag);
    if (old && old !== node) old.replaceWith(node);
    for (const [name, value] of Object.entries(attributes)) {
      if (node.getAttribute(name) !== String(value)) node.setAttribute(name, String(value));
    }
    if (node.textContent !== text) node.textContent = text;
  }

  finish() {
    while (this.group.children.length > this.used) this.group.lastElementChild?.remove();
    this.used = 0;
  }
}

export class Plot {
  /** @type {Pair} */ xLimits = [0, 1];
  /** @type {Pair} */ yLimits = [0, 1];
  // The frame, in pixels.
  left = 0;
  top = 6;
  width = 1;
  height = 1;
  #axes;
  #area;
  #marks;
  #notes;

  /**
   * @param {SVGSVGElement} svg sized by the page's styles
   * @param {() => void} resized called when the plot needs drawing again
   */
  constructor(svg, resized) {
    this.svg = svg;
    svg.classList.add("plot");
    this.#axes = new Layer(append(svg, "g"));
    this.#area = append(svg, "svg"); // an inner <svg> clips what it holds
    this.#area.setAttribute("class", "area");
    this.#marks = new Layer(this.#area);
    this.#notes = new Layer(append(svg, "g"));
    new ResizeObserver(([{ contentRect }]) => {
      if (contentRect.width === 0) return; // out of sight, so the last drawing may stay
      this.size = contentRect;
      resized();
    }).observe(svg);
    /** @type {{width: number, height: number}} kept, since asking for it between drawings forces a layout */
    this.size = svg.getBoundingClientRect();
  }

  /**
   * Replaces the picture with axes and the marks that paint makes. Each mark
   * takes a class for the styles.
   * @param {Axis} x
   * @param {Axis} y
   * @param {() => void} paint
   */
  draw(x, y, paint) {
    [this.xLimits, this.yLimits] = [x.limits, y.limits];
    this.#drawAxes(x, y);
    paint();
    for (const layer of [this.#axes, this.#marks, this.#notes]) layer.finish();
  }

  /**
   * @param {Axis} x
   * @param {Axis} y
   */
  #drawAxes(x, y) {
    const [clientWidth, clientHeight] = [Math.floor(this.size.width), Math.floor(this.size.height)];
    this.height = Math.max(1, clientHeight - this.top - (x.label ? 38 : 20));
    const yTicks = ticks(y, this.height / 34);
    const widest = Math.max(clientWidth < 200 ? 2 : 4, ...yTicks.map((tick) => tick.text.length));
    this.left = Math.ceil(widest * LETTER) + (y.label ? 25 : 6);
    this.width = Math.max(1, clientWidth - this.left - 8);
    const { left, top, width, height } = this;
    for (const [name, value] of Object.entries({ x: left, y: top, width, height })) {
      if (this.#area.getAttribute(name) !== String(value)) this.#area.setAttribute(name, String(value));
    }

    const longest = Math.max(...ticks(x, width / 50).map((tick) => tick.text.length));
    const xTicks = ticks(x, width / Math.max(50, longest * LETTER + 24));
    const grid = [
      ...xTicks.map(({ value }) => `M${left + this.px(value)} ${top}v${height}`),
      ...yTicks.map(({ value }) => `M${left} ${top + this.py(value)}h${width}`),
    ];
    this.#axes.put("rect", { class: "frame", x: left, y: top, width, height });
    this.#axes.put("path", { class: "grid", d: grid.join("") });
    for (const { value, text } of xTicks) {
      const half = (text.length * LETTER) / 2;
      write(this.#axes, "tick", Math.min(left + this.px(value), clientWidth - half), top + height + 14, text);
    }
    for (const { value, text } of yTicks) write(this.#axes, "tick y", left - 5, top + this.py(value) + 4, text);
    write(this.#axes, "label", left + width / 2, top + height + 32, shorten(x.label, width));
    write(this.#axes, "label", 12, top + height / 2, shorten(y.label, height), -90);
  }

  /**
   * Returns pixels from the left of the frame.
   * @param {number} x
   */
  px(x) {
    return share(this.xLimits, x) * this.width;
  }

  /**
   * Returns pixels from the top of the frame.
   * @param {number} y
   */
  py(y) {
    return (1 - share(this.yLimits, y)) * this.height;
  }

  /**
   * Returns the point under a pointer, which may lie outside the limits.
   * @param {{clientX: number, clientY: number}} event
   * @returns {Pair}
   */
  locate({ clientX, clientY }) {
    const box = this.svg.getBoundingClientRect();
    return [
      between(this.xLimits, (clientX - box.left - this.left) / this.width),
      between(this.yLimits, 1 - (clientY - box.top - this.top) / this.height),
    ];
  }

  /** @param {Pair} point */
  contains([x, y]) {
    return [share(this.xLimits, x), share(this.yLimits, y)].every((s) => s >= 0 && s <= 1);
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  #at(x, y) {
    return [this.px(x), this.py(y)].map((p) => Math.round(Math.max(-FAR, Math.min(FAR, p)) * 100) / 100).join(" ");
  }

  /**
   * @param {string} name
   * @param {string} d
   */
  #path(name, d) {
    this.#marks.put("path", { class: name, d });
  }

  /**
   * @param {string} name
   * @param {number[]} xs
   * @param {Series} ys
   */
  line(name, xs, ys) {
    const steps = ys.map((y, i) => (y === null ? "" : ((ys[i - 1] ?? null) === null ? "M" : "L") + this.#at(xs[i], y)));
    this.#path(`line ${name}`, steps.join(""));
  }

  /**
   * Fills between two series, wherever both have a value.
   * @param {string} name
   * @param {number[]} xs
   * @param {Series} lower
   * @param {Series} upper
   */
  band(name, xs, lower, upper) {
    /** @type {string[][]} */
    const outlines = [[]];
    xs.forEach((x, i) => {
      const [low, high, outline] = [lower[i], upper[i], outlines[outlines.length - 1]];
      if (low === null || high === null) {
        outlines.push([]);
      } else {
        outline.unshift(this.#at(x, low));
        outline.push(this.#at(x, high));
      }
    });
    this.#path(name, outlines.map((outline) => (outline.length ? `M${outline.join("L")}Z` : "")).join(""));
  }

  /**
   * Fills a polygon.
   * @param {string} name
   * @param {Pair[]} corners
   */
  polygon(name, corners) {
    this.#path(name, corners.length ? `M${corners.map(([x, y]) => this.#at(x, y)).join("L")}Z` : "");
  }

  /**
   * Draws a dot at each point, as wide as the class's stroke. Dots that would
   * share a pixel are drawn once.
   * @param {string} name
   * @param {ArrayLike<number>} xs
   * @param {ArrayLike<number>} ys
   */
  dots(name, xs, ys) {
    const taken = new Set();
    let d = "";
    for (let i = 0; i < xs.length; i++) {
      const pixel = Math.round(this.px(xs[i])) * FAR + Math.round(this.py(ys[i]));
      if (taken.has(pixel)) continue;
      taken.add(pixel);
      d += `M${this.#at(xs[i], ys[i])}h0`;
    }
    this.#path(`dots ${name}`, d);
  }

  /**
   * Draws a symbol, with a halo so that it shows on any ground.
   * @param {string} name
   * @param {keyof typeof SYMBOLS} symbol
   * @param {Pair} point
   */
  symbol(name, symbol, [x, y]) {
    for (const part of ["halo", name]) this.#path(`symbol ${part}`, `M${this.#at(x, y)}${SYMBOLS[symbol]}`);
  }

  /**
   * Writes a sentence across the middle of the frame.
   * @param {string} text
   */
  note(text) {
    const most = Math.max(8, Math.floor(this.width / LETTER) - 2);
    const lines = text.match(new RegExp(`\\S.{0,${most - 1}}(?=\\s|$)|\\S+`, "g")) ?? [];
    lines.forEach((line, i) => {
      write(this.#notes, "note", this.left + this.width / 2, this.top + this.height / 2 + (i + 0.8 - lines.length / 2) * 16, line);
    });
  }
}

const SYMBOLS = {
  cross: "m-4.5 -4.5l9 9m0 -9l-9 9",
  plus: "m-7 0h14m-7 -7v14",
  ring: "m-8 0a8 8 0 0 0 16 0a8 8 0 0 0 -16 0",
};

/**
 * @param {Layer} layer
 * @param {string} name
 * @param {number} x
 * @param {number} y
 * @param {string} text
 */
function write(layer, name, x, y, text, angle = 0) {
  layer.put("text", { class: name, transform: `translate(${x.toFixed(1)} ${y.toFixed(1)}) rotate(${angle})` }, text);
}

/**
 * @param {Axis} axis
 * @param {number} most
 */
function ticks(axis, most) {
  if (axis.log) return logTicks(axis.limits, most);
  const tries = [most, 3, 5].map((gaps) => (axis.time ? timeTicks(axis.limits, gaps) : numberTicks(axis.limits, gaps, axis.whole)));
  return tries.find((list) => list.length >= 2) ?? tries[0]; // one tick gives no scale
}

/**
 * Leaves out the middle, since it is by their ends that the weights of one term differ.
 * @param {string} text
 * @param {number} pixels
 */
function shorten(text, pixels) {
  const [letters, most] = [[...text], Math.max(2, Math.floor(pixels / LETTER))];
  const start = Math.floor((most - 1) / 2);
  return letters.length > most ? letters.toSpliced(start, letters.length - most + 1, "…").join("") : text;
}

/**
 * Returns how far along the limits a value lies, from 0 to 1.
 * @param {Pair} limits
 * @param {number} value
 */
export const share = ([low, high], value) => (value - low) / (high - low);

/**
 * Returns the value that lies a share of the way along the limits.
 * @param {Pair} limits
 * @param {number} part
 */
export const between = ([low, high], part) => low + part * (high - low);

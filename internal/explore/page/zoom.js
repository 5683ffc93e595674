// Which part of weight space is in view.

import { between, share } from "/assets/plot.js";
import { button, input, middle } from "./dom.js";
import { repaint, session } from "./session.js";

const follow = input("follow");
const GLIDE = matchMedia("(prefers-reduced-motion: reduce)").matches ? 1 : 220; // milliseconds

/** @type {[Pair, Pair]} */
let target = [[-1, 1], [-1, 1]];
let [origin, current, since, subject] = [target, target, -Infinity, ""];

/**
 * @param {(k: number) => Pair} axis
 * @returns {[Pair, Pair]}
 */
const both = (axis) => [axis(0), axis(1)];

/** @param {[Pair, Pair]} limits */
function glideTo(limits) {
  [origin, target, since] = [current, limits, performance.now()];
  repaint();
}

/**
 * Axes that moved at every row would hide the narrowing, so they stay while the
 * posterior is in view and not too small to read.
 * @param {Pair} axis
 * @param {Pair} wished
 */
function serves(axis, wished) {
  const [low, high] = wished.map((value) => share(axis, value));
  const slack = 0.2 * (high - low);
  return low + slack >= 0 && high - slack <= 1 && high - low > 0.25;
}

/**
 * Returns the limits to draw with now.
 * @param {import("./session.js").Shown} shown
 */
export function viewLimits({ opening, state, scene }) {
  const now = JSON.stringify([state.source, scene.pair]);
  if (subject !== now) {
    const fixed = String(scene.pair) === String(opening.state.pair) ? opening.weightLimits : null;
    follow.checked = !fixed;
    [subject, target, since] = [now, fixed ?? scene.weightLimits, -Infinity];
  } else if (follow.checked && !session.dragging && !target.every((axis, k) => serves(axis, scene.weightLimits[k]))) {
    glideTo(scene.weightLimits);
  }
  const progress = (performance.now() - since) / GLIDE;
  if (progress >= 1) return (current = target);
  repaint();
  const eased = 1 - (1 - progress) ** 2;
  return (current = both((k) => [between([origin[k][0], target[k][0]], eased), between([origin[k][1], target[k][1]], eased)]));
}

/** @param {number} factor */
function zoom(factor) {
  if (!session.shown) return;
  const centre = middle(session.shown.scene.weightLimits);
  const half = target.map(([low, high]) => (factor * (high - low)) / 2);
  follow.checked = false;
  glideTo(both((k) => [centre[k] - half[k], centre[k] + half[k]]));
}

button("zoom-in").addEventListener("click", () => zoom(0.5));
button("zoom-out").addEventListener("click", () => zoom(2));
follow.addEventListener("change", () => follow.checked && session.shown && glideTo(session.shown.scene.weightLimits));

/** Returns the limits that the user has fixed, or null while they follow. */
export const fixedLimits = () => (follow.checked ? null : target);

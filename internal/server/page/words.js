// Numbers and searches, as people read and type them.

import { fixed, short } from "/assets/ticks.js";

/** @import {Value} from "./protocol.d.ts" */

export const count = (/** @type {number} */ n) => n.toLocaleString("en");
export const counted = (/** @type {number} */ n, /** @type {string} */ noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
export const number = (/** @type {Value} */ x) => (x === null ? "–" : short(x, 4));
export const percent = (/** @type {Value} */ share, decimals = 1) => (share === null ? "–" : `${(100 * share).toFixed(decimals)}%`);

/**
 * Writes an estimate and its bounds to the digits that the interval makes worth reading.
 * @param {{estimate: Value, lower: Value, upper: Value}} belief
 */
export function precise({ estimate, lower, upper }) {
  const step = lower === null || upper === null ? 0 : (upper - lower) / 40;
  return [estimate, lower, upper].map((x) => (x === null || !step ? number(x) : fixed(x, step)));
}

/**
 * Reports whether a name contains every word of a search, in any case.
 * @param {string} name
 * @param {string} search
 */
export const matches = (name, search) => search.toLowerCase().split(/\s+/).every((word) => name.toLowerCase().includes(word));

/**
 * Says what a list leaves out.
 * @param {number} shown
 * @param {number} found
 * @param {string} search
 */
export const omitted = (shown, found, search) =>
  found > shown ? `And ${count(found - shown)} more: search to find them.` : !found && search ? "Nothing matches the search." : "";

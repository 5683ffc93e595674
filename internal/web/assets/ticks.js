// Round numbers and dates for axes, and short numbers for people.

/** @typedef {{value: number, text: string}} Tick */

/**
 * Writes a number to so many significant digits, with a true minus sign.
 * @param {number} value
 */
export function short(value, digits = 3) {
  const size = Math.abs(value);
  const plain = size === 0 || (size >= 1e-4 && size < 1e7);
  const text = plain
    ? String(Number(value.toPrecision(Math.max(digits, Math.floor(Math.log10(size)) + 1))))
    : value.toExponential(digits - 1).replace(/\.?0*e/, "e").replace("e+", "e");
  return text.replaceAll("-", "−");
}

/**
 * Writes a number to the digit that a change of one step would move.
 * @param {number} value
 * @param {number} step
 */
export function resolved(value, step) {
  const digits = Math.floor(Math.log10(Math.abs(value))) - Math.floor(Math.log10(step)) + 1;
  return short(value, Math.max(1, Math.min(17, digits || 1)));
}

/**
 * Writes a number as resolved does, but keeps trailing zeros, so that it stays
 * still as it changes.
 * @param {number} value
 * @param {number} step
 */
export function fixed(value, step) {
  const decimals = -Math.floor(Math.log10(step));
  if (!(decimals > 0 && decimals <= 6 && Math.abs(value) < 1e7)) return resolved(value, step);
  return Number(value.toFixed(decimals)).toFixed(decimals).replace("-", "−"); // twice, to lose the sign of a zero
}

/**
 * Returns the multiples of a step that lie within the limits.
 * @param {[number, number]} limits
 * @param {number} step
 */
function multiples([low, high], step) {
  const first = Math.ceil(low / step - 1e-9);
  const count = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({ length: count > 0 && count < 100 ? count : 0 }, (_, i) => (first + i) * step);
}

/**
 * Returns the least of 1, 2, 5, 10, 20 and so on that is no smaller than x.
 * @param {number} x
 */
function roundUp(x) {
  const power = 10 ** Math.floor(Math.log10(x));
  return power * ([1, 2, 5].find((factor) => factor * power >= x * (1 - 1e-9)) ?? 10);
}

/**
 * @param {[number, number]} limits
 * @param {number} most about how many gaps there is room for
 * @returns {Tick[]}
 */
export function numberTicks(limits, most, whole = false) {
  const step = Math.max(roundUp((limits[1] - limits[0]) / Math.max(2, most)), whole ? 1 : 0);
  return multiples(limits, step).map((value) => ({ value, text: resolved(value, step) }));
}

/**
 * Marks powers of ten on an axis of logarithms.
 * @param {[number, number]} limits
 * @param {number} most
 * @returns {Tick[]}
 */
export const logTicks = (limits, most) => numberTicks(limits, most, true).map(({ value }) => ({ value, text: short(10 ** value) }));

const DAY = 86400;
const MONTH = 30.436875 * DAY;
const CLOCK_STEPS = [1, 5, 15, 60, 300, 900, 3600, 3 * 3600, 6 * 3600, 12 * 3600, DAY, 2 * DAY, 7 * DAY, 14 * DAY];

/**
 * Writes seconds since 1970 as "2024-03-01 12:30:00", in UTC.
 * @param {number} seconds
 */
export const dateTime = (seconds) => (new Date(seconds * 1000).toJSON() ?? "").slice(0, 19).replace("T", " ");

/**
 * @param {[number, number]} limits in seconds since 1970
 * @param {number} most
 * @returns {Tick[]}
 */
export function timeTicks([low, high], most) {
  const least = (high - low) / Math.max(2, most);
  const step = CLOCK_STEPS.find((s) => s >= least);
  if (step) {
    const [from, to] = step >= DAY ? [0, 10] : step >= 60 ? [5, 16] : [11, 19];
    return multiples([low, high], step).map((value) => ({ value, text: dateTime(value).slice(from, to) }));
  }
  const months = [1, 3, 6].find((m) => m * MONTH >= least) ?? 12 * Math.max(1, roundUp(least / MONTH / 12));
  const since1970 = 1970 * 12;
  return multiples([since1970 + low / MONTH - 1, since1970 + high / MONTH + 1], months)
    .map((month) => Date.UTC(1970, month - since1970) / 1000)
    .filter((value) => value >= low && value <= high)
    .map((value) => ({ value, text: dateTime(value).slice(0, months < 12 ? 7 : 4) }));
}

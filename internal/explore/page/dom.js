// Small helpers for the document.

/**
 * @template {Element} T
 * @param {new () => T} type
 * @returns {(id: string) => T}
 */
const finder = (type) => (id) => {
  const found = document.getElementById(id);
  if (found instanceof type) return found;
  throw new Error(`#${id} is no ${type.name}`);
};

export const element = finder(HTMLElement);
export const button = finder(HTMLButtonElement);
export const input = finder(HTMLInputElement);
export const select = finder(HTMLSelectElement);
export const svg = finder(SVGSVGElement);
export const polygon = finder(SVGPolygonElement);

/**
 * Leaves the same text alone, which saves a layout and a repeated announcement.
 * @param {Element} target
 * @param {string} text
 */
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/**
 * @param {HTMLSelectElement} menu
 * @param {string[]} names
 * @param {string} chosen
 */
export function setOptions(menu, names, chosen) {
  if (names.length !== menu.length || names.some((name, i) => menu.options[i].value !== name)) {
    menu.replaceChildren(...names.map((name) => new Option(name, name)));
  }
  menu.value = chosen;
}

/**
 * A button that is truly disabled would lose the keyboard's focus.
 * @param {HTMLButtonElement} control
 * @param {boolean} enabled
 */
export function setEnabled(control, enabled) {
  if (control.ariaDisabled !== String(!enabled)) control.ariaDisabled = String(!enabled);
}

/**
 * Acts on each press of a button while it is enabled.
 * @param {HTMLButtonElement} control
 * @param {() => unknown} act
 */
export function onPress(control, act) {
  control.addEventListener("click", () => control.ariaDisabled === "true" || act());
}

/** @type {Record<string, Pair>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/**
 * Returns where an arrow key takes a point, or null for another key. With Shift
 * the step is five times as long.
 * @param {KeyboardEvent} event
 * @param {Pair} point
 * @param {[Pair, Pair]} limits
 * @returns {Pair | null}
 */
export function nudge(event, point, limits) {
  const direction = ARROWS[event.key];
  if (!direction) return null;
  event.preventDefault();
  const [x, y] = limits.map(([low, high], k) => point[k] + direction[k] * (high - low) * (event.shiftKey ? 0.1 : 0.02));
  return confine([x, y], limits);
}

/**
 * @param {Pair} point
 * @param {[Pair, Pair]} limits
 * @returns {Pair}
 */
export function confine(point, limits) {
  const [x, y] = limits.map(([low, high], k) => Math.max(low, Math.min(high, point[k])));
  return [x, y];
}

/**
 * @param {[Pair, Pair]} limits
 * @returns {Pair}
 */
export const middle = ([x, y]) => [(x[0] + x[1]) / 2, (y[0] + y[1]) / 2];

// A model's weights: the list to pick from, a picture of each that is picked, and the table.

import { field, find, keep, pick, picked, say, within, write, writeAll } from "./dom.js";
import { inSpan, padded, panelIn, trace } from "./panel.js";
import { count, matches, number, omitted, precise } from "./words.js";

/** @import {Coefficient, Moment} from "./protocol.d.ts" */

const FIRST_DRAWN = 11;
const MOST_DRAWN = 24;
const MOST_LISTED = 200;
const NONE = ""; // stands in the address for a choice of no weights

/** @type {Coefficient[]} */
let coefficients = [];

/** Returns the terms to draw: those picked, latest first, or else the first few. */
function drawn() {
  const terms = coefficients.map((c) => c.term);
  const chosen = new Set(picked("weight").filter((term) => terms.includes(term)));
  return chosen.size || picked("weight").includes(NONE) ? [...chosen] : terms.slice(0, FIRST_DRAWN);
}

const found = () => coefficients.filter((c) => matches(c.term, field("weight-search").value));

/** @param {() => void} look */
export function watchWeights(look) {
  /** @param {string[]} terms */
  function draw(terms) {
    pick("weight", terms.length ? terms.slice(0, MOST_DRAWN) : [NONE]);
    showLists();
    look();
  }
  find("weight-search").addEventListener("input", showLists);
  find("weight-list").addEventListener("click", ({ target }) => {
    const term = /** @type {HTMLElement} */ (target).dataset.key;
    if (term !== undefined) draw(drawn().includes(term) ? drawn().filter((other) => other !== term) : [term, ...drawn()]);
  });
  find("weight-picker").addEventListener("submit", (event) => {
    event.preventDefault();
    const c = found().find((other) => other.term === field("weight-search").value.trim()) ?? found()[0];
    if (c) draw([c.term, ...drawn().filter((term) => term !== c.term)]);
  });
}

function showLists() {
  const [all, terms, search] = [found(), drawn(), field("weight-search").value];
  const listed = all.slice(0, MOST_LISTED);
  keep(find("weight-list"), "option", listed, (c) => c.term, (button, c) => {
    write(button, c.term);
    button.ariaPressed = String(terms.includes(c.term));
  });
  keep(find("weights"), "weight-row", listed, (c) => c.term, (row, c) => {
    const [estimate, lower, upper] = precise(c);
    const [ratio, least, most] = c.ratio ? precise(c.ratio) : [];
    writeAll(row, [c.term, estimate, number(c.std_error), lower, upper, !c.ratio ? "" : c.lower === null ? ratio : `${ratio} (${least} to ${most})`]);
    within(row, ".ratio").hidden = !c.ratio;
  });
  say("drawn", `Weights drawn: ${count(terms.length)} of ${count(coefficients.length)}`);
  find("weight-search").hidden = coefficients.length <= FIRST_DRAWN && !search;
  say("more-weights", omitted(listed.length, all.length, search));
  say("unlisted", listed.length < coefficients.length ? `${count(listed.length)} of ${count(coefficients.length)} weights. The search above decides which.` : "");
}

/**
 * Returns the terms that it draws.
 * @param {Coefficient[]} now
 * @param {Moment[]} history in order of rows, ending with the present
 */
export function showWeights(now, history) {
  coefficients = now;
  showLists();
  const moments = inSpan(history);
  // Weights are differences from a reference level, so under another they mean something else.
  const references = moments.map((m) => m.notes.filter((note) => note.includes("reference level")));
  const breaks = moments.flatMap((_, i) => (i > 0 && references[i - 1].some((note) => !references[i].includes(note)) ? [i] : []));
  const last = breaks.at(-1);
  say("breaks", last === undefined ? "" :
    `The lines break where some weights changed their meaning: by row ${count(moments[last].rows)}, ${references[last].filter((note) => !references[last - 1].includes(note)).join(" and ") || "a reference level has gone"}.`);

  const terms = drawn();
  keep(find("weight-panels"), "weight-panel", terms, String, (figure, term) => {
    const values = moments.map((m) => m.coefficients.find((c) => c.term === term));
    const c = /** @type {Coefficient} */ (now.find((other) => other.term === term));
    const [estimate, lower, upper] = precise(c);
    writeAll(figure, [term, c.lower === null ? "undetermined" : `${estimate}; 95% from ${lower} to ${upper}`]);
    within(figure, "svg").ariaLabel = `${term} and its interval against rows`;
    drawWeight(figure, moments.map((m) => m.rows), values, breaks);
  });
  return terms;
}

/**
 * @param {HTMLElement} figure
 * @param {number[]} rows
 * @param {(Coefficient | undefined)[]} values
 * @param {number[]} breaks the places of values that do not follow on from the one before
 */
function drawWeight(figure, rows, values, breaks) {
  const [estimate, lower, upper] = /** @type {const} */ (["estimate", "lower", "upper"])
    .map((name) => values.map((c) => (typeof c?.lower === "number" ? c[name] : null)));
  // The first few intervals are so wide that they would flatten all the rest.
  const bounds = lower.flatMap((low, i) => (low === null ? [] : [[low, upper[i] ?? low]]));
  const widths = bounds.map(([low, high]) => high - low);
  const usual = widths[Math.floor(widths.length / 4)];
  const shown = bounds.filter((_, i) => i >= widths.length / 4 || widths[i] <= 3 * usual).flat();
  const limits = shown.length ? padded(Math.min(...shown), Math.max(...shown), 0.05) : padded(0, 0, 0);

  panelIn(figure).show(rows, { label: "", limits }, (plot, xs) => {
    [0, ...breaks].forEach((from, k) => {
      /** @type {<T>(list: T[]) => T[]} */
      const part = (list) => list.slice(from, breaks[k]);
      plot.band("band", part(xs), part(lower), part(upper));
      trace(plot, "estimate", part(xs), part(estimate));
      if (from > 0) plot.line("break", [xs[from], xs[from]], plot.yLimits);
    });
    plot.line("estimate interval", [...xs.slice(-1), ...xs.slice(-1)], [...lower.slice(-1), ...upper.slice(-1)]);
    if (!shown.length) plot.note("The rows do not determine this weight yet.");
  });
}

// Lists the models at "/", and follows one at "/models/NAME".

import { call, latest } from "/assets/api.js";
import { resolved, short } from "/assets/ticks.js";
import { Panel } from "./panels.js";

/** @typedef {number | null} Value */
/** @typedef {{term: string, estimate: Value, std_error: Value, lower: Value, upper: Value}} Coefficient */
/** @typedef {{rows: number, coverage: Value, coefficients: Coefficient[]}} Moment */
/** @typedef {{name: string, formula: string, by?: string[], rows: number, groups: number}} Model */
/** @typedef {{rows: number, group: Record<string, string> | null, noise_sd: Value, warnings: string[], coefficients: Coefficient[]}} Summary */
/** @typedef {{level: number, scored: number, coverage: Value, rmse: Value, warning?: string}} Score */
/** @typedef {{model: Model, summary: Summary | null, score: Score, history: Moment[]}} Progress */

const MOST_PANELS = 11;
const MOST_LISTED = 200;
const MOST_MOMENTS = 1000;
const PAUSE = 500; // milliseconds between looks, at the least

const find = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const svgIn = (/** @type {Element} */ parent) => /** @type {SVGSVGElement} */ (parent.querySelector("svg"));
const count = (/** @type {number} */ n) => n.toLocaleString("en");
const number = (/** @type {Value} */ x) => (x === null ? "–" : short(x, 4));

const name = location.pathname.split("/")[2];
const coverage = new Panel(svgIn(find("panels")));
/** @type {{figure: HTMLElement, panel: Panel}[]} */
const weights = [];
/** @type {Moment[]} What this page has seen, of the group that it shows. */
let seen = [];
let group = new URLSearchParams(location.search).getAll("group");

/**
 * @param {string} tag
 * @param {(string | Node)[]} children
 */
function make(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

/**
 * Sets an element's text, and hides it if there is none.
 * @param {string} id
 * @param {string} text
 */
function say(id, text) {
  Object.assign(find(id), { textContent: text, hidden: !text });
}

/**
 * Fills a table, unless that would change nothing but lose the reader's selection.
 * @param {string} id
 * @param {(string | Node)[][]} rows
 */
function fill(id, rows) {
  const body = make("tbody", ...rows.map((cells) => make("tr", ...cells.map((cell) => make("td", cell)))));
  if (body.textContent !== find(id).textContent) find(id).replaceChildren(...body.children);
}

/** @param {string} path */
async function get(path) {
  const token = sessionStorage.getItem("token");
  return (await call(path, { headers: token ? { Authorization: `Bearer ${token}` } : {} })).json();
}

/** @param {{models: Model[]}} list */
function showList({ models }) {
  const link = (/** @type {Model} */ m) => Object.assign(make("a", m.name), { href: `/models/${m.name}` });
  fill("models", models.map((m) => [link(m), m.formula, count(m.rows)]));
  find("empty").hidden = models.length > 0;
  find("list").hidden = false;
}

/** @param {Progress} progress */
function showModel({ model, summary, score, history }) {
  find("model").hidden = false;
  document.title = `${model.name} · blr serve`;
  say("name", model.name);
  say("formula", model.formula);
  say("rows", count(model.rows));
  say("noise", number(summary?.noise_sd ?? null));
  say("covered", score.coverage === null ? "–" : `${(100 * score.coverage).toFixed(1)}%`);
  say("rmse", number(score.rmse));
  say("scored", `of ${count(score.scored)} rows scored since the server started`);
  say("warnings", [...(summary?.warnings ?? []), score.warning ?? ""].join("\n").trim());
  if (model.by) showGroup(model, summary);

  const coefficients = summary?.coefficients ?? [];
  const now = { rows: summary?.rows ?? 0, coverage: score.coverage, coefficients: coefficients.slice(0, MOST_PANELS) };
  seen = [...seen.filter((m, i) => m.rows < now.rows && (seen.length < MOST_MOMENTS || i % 2 === 0)), now];
  const moments = [...history, ...seen].filter((m) => m.rows > 0).sort((a, b) => a.rows - b.rows);
  const rows = moments.map((m) => m.rows);
  coverage.coverage(rows, moments.map((m) => m.coverage), score.level);
  showWeights(now.coefficients, rows, moments);

  fill("weights", coefficients.slice(0, MOST_LISTED).map((c) => [c.term, precise(c, c.estimate), number(c.std_error), precise(c, c.lower), precise(c, c.upper)]));
  say("more", coefficients.length > MOST_LISTED ? `and ${count(coefficients.length - MOST_LISTED)} more` : "");
}

/**
 * Writes a value to the digits that a weight's spread makes worth reading.
 * @param {Coefficient} c
 * @param {Value} x
 */
const precise = (c, x) => (x === null || !c.std_error ? number(x) : resolved(x, c.std_error / 10));

/**
 * @param {Coefficient[]} coefficients
 * @param {number[]} rows
 * @param {Moment[]} moments
 */
function showWeights(coefficients, rows, moments) {
  while (weights.length < coefficients.length) {
    const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
    const figure = find("panels").appendChild(make("figure", make("h2"), Object.assign(make("p"), { className: "faint" }), svg));
    figure.className = "card weight";
    svg.role = "img";
    weights.push({ figure, panel: new Panel(svg) });
  }
  weights.forEach(({ figure, panel }, j) => {
    const c = coefficients[j];
    figure.hidden = !c;
    if (!c) return;
    figure.children[0].textContent = c.term;
    figure.children[1].textContent = c.lower === null ? "unbounded" : `${precise(c, c.estimate)}; 95% from ${precise(c, c.lower)} to ${precise(c, c.upper)}`;
    svgIn(figure).ariaLabel = `${c.term} and its interval against rows`;
    panel.weight(rows, moments.map((m) => m.coefficients.find((other) => other.term === c.term)));
  });
}

/**
 * @param {Model} model
 * @param {Summary | null} summary
 */
function showGroup({ by = [], groups }, summary) {
  if (!summary) return;
  group = by.map((column) => summary.group?.[column] ?? "");
  if (!find("keys").children.length) {
    const input = (/** @type {string} */ value) => Object.assign(make("input"), { type: "text", value, required: true });
    find("keys").append(...by.map((column, i) => make("label", `${column} `, input(group[i]))));
  }
  say("groups", `${group.join(", ")} has ${count(summary.rows)} rows. Groups: ${count(groups)}. The coverage is of all.`);
  find("pick").hidden = false;
}

const groupQuery = () => new URLSearchParams(group.map((level) => ["group", level])).toString();

const look = latest(async () => {
  try {
    const asked = groupQuery();
    const answer = await get(name ? `/v1/models/${name}/progress?${asked}` : "/v1/models");
    if (asked === groupQuery()) (name ? showModel : showList)(answer);
    say("error", "");
    find("sign-in").hidden = true;
  } catch (error) {
    const { message } = /** @type {Error} */ (error);
    const needsToken = message.includes("Authorization: Bearer");
    find("sign-in").hidden = !needsToken;
    say("error", !needsToken ? message : sessionStorage.getItem("token") ? "That is not this server's token." : "");
  }
});

find("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  sessionStorage.setItem("token", /** @type {HTMLInputElement} */ (find("token")).value.trim());
  look();
});

find("pick").addEventListener("submit", (event) => {
  event.preventDefault();
  group = [...find("keys").querySelectorAll("input")].map((input) => input.value.trim());
  seen = [];
  window.history.replaceState(null, "", `?${groupQuery()}`);
  look();
});

// A model that is slow to solve is looked at less often, so a page never takes much of a core.
async function follow() {
  const start = performance.now();
  if (!document.hidden && find("sign-in").hidden) await look();
  setTimeout(follow, Math.max(PAUSE, 5 * (performance.now() - start)));
}
follow();

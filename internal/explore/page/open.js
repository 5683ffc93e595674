// Choosing a file and a formula. The page changes only once they have opened, and
// nothing that the user has set is lost by it.

import { call } from "/assets/api.js";
import { pointer } from "./data.js";
import { button, element, input, select, setText } from "./dom.js";
import { stop } from "./player.js";
import { offerRemedies, report } from "./problem.js";
import { attempt, post, session, show } from "./session.js";

const [menu, formula, upload] = [select("file"), input("formula"), input("upload")];

/**
 * A file as the user last left it. Its formula is the last that opened.
 * @typedef {FileInfo & {reading?: Reading, state?: State, rowsKey?: string}} Visit
 */

/** @type {Map<string, Visit>} by the file's id */
const visits = new Map();
/** @type {Visit | null} the one on show */
let current = null;
/** @type {{rowsKey?: string, formula: string, state: State}[]} states whose edits did not suit a later formula */
let setAside = [];
/** @type {object | null} identifies the latest attempt to open something */
let latest = null;

/**
 * Returns the state to open with: the file's earlier settings, and those of its
 * edits that are about these rows. It also returns the edits that are left aside.
 * @param {Visit} visit
 * @param {Opening} opening
 */
function carryOver({ state: before, rowsKey, formula: text }, opening) {
  const fresh = opening.state;
  if (!before) return { state: fresh, aside: setAside };
  /** @param {(typeof setAside)[number]} old */
  const suits = (old) => old.rowsKey === opening.rowsKey && old.state.edits.every(({ column }) => !column || opening.predictors.includes(column));
  const last = { rowsKey, formula: text, state: before };
  const edited = before.edits.length ? [...setAside, last] : setAside;
  const kept = edited.findLast(suits);
  const { edits, n } = (kept ?? (suits(last) ? last : { state: fresh })).state;
  const state = { ...fresh, edits, n, seed: before.seed, learnNoise: before.learnNoise };
  // A slider that is not in use takes a value that suits the new weights.
  if (before.prior !== "given" || opening.givenPrior) state.prior = before.prior;
  if (before.prior === "normal") [state.priorMean, state.priorSD] = [before.priorMean, before.priorSD];
  if (!before.learnNoise) state.noiseSD = before.noiseSD;
  if (opening.predictors.includes(before.predictor)) state.predictor = before.predictor;
  if (text === opening.formula) state.pair = before.pair;
  return { state, aside: edited.filter((old) => old !== kept) };
}

/**
 * @param {Visit} visit
 * @param {string} text the formula, or "" to have one guessed
 * @param {Reading} reading
 */
async function open(visit, text, reading = visit.reading ?? {}) {
  const mine = (latest = {});
  stop();
  try {
    /** @type {Opening} */
    const opening = await (await post("api/open", { file: visit.id, formula: text, reading })).json();
    if (latest !== mine) return;
    if (current) Object.assign(current, { state: session.wanted?.state, rowsKey: session.wanted?.opening.rowsKey });
    const { state, aside } = carryOver(visit, opening);
    pointer.chosen = -1;
    await show(opening, state);
    [current, setAside] = [Object.assign(visit, { formula: opening.formula, reading }), aside];
    visits.set(visit.id, visit);
    setText(element("columns"), opening.columns.join(", "));
    const waiting = setAside.findLast(({ rowsKey }) => rowsKey?.startsWith(`${visit.id} `));
    setText(element("set-aside"), waiting ? `Your edits under “${waiting.formula}” do not apply to this formula. Fit that again to get them back.` : "");
    if (latest === mine) restore();
  } catch (error) {
    if (latest !== mine) return;
    if (visit !== current) restore();
    offerRemedies(error, reading, (other) => attempt(() => open(visit, text, other)));
    report("passing", "");
    report("standing", error);
  }
}

/** Makes the menu and the formula those of the panels. */
function restore() {
  menu.replaceChildren(...[...visits.values()].map(({ name, id }) => new Option(name, id)));
  menu.value = current?.id ?? "";
  formula.value = current?.formula ?? "";
  markUnfitted();
  report("standing", "");
}

const markUnfitted = () => button("fit").classList.toggle("primary", formula.value !== (current?.formula ?? ""));

/** @param {File | undefined} file */
async function load(file) {
  if (!file) return;
  const response = await call(`api/files?name=${encodeURIComponent(file.name)}`, { method: "POST", body: file });
  await open(await response.json(), "");
}

menu.addEventListener("change", () => {
  const visit = visits.get(menu.value);
  if (visit) attempt(() => open(visit, visit.formula));
});
formula.addEventListener("input", markUnfitted);
element("model").addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(async () => current && open(current, formula.value));
});
button("dismiss").addEventListener("click", () => {
  report("passing", "");
  restore();
});

button("load").addEventListener("click", () => upload.click());
upload.addEventListener("change", () => {
  const file = upload.files?.[0];
  upload.value = ""; // so that the same file can be loaded again once it is mended
  attempt(() => load(file));
});
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  event.preventDefault();
  const file = event.dataTransfer?.files[0];
  attempt(() => load(file));
});

/** Opens the first of the files that the server holds. */
export async function openFirst() {
  /** @type {FileInfo[]} */
  const files = await (await call("api/files")).json();
  for (const file of files) visits.set(file.id, file);
  await open(files[0], files[0].formula);
}

// Starts the page, and opens and saves files.

import { call } from "/assets/api.js";
import { pointer } from "./data.js";
import { button, element, input, select } from "./dom.js";
import "./edit.js";
import "./evidence.js";
import { stop } from "./player.js";
import { attempt, post, report, session, show } from "./session.js";
import "./settings.js";
import "./weights.js";
import { fixedLimits } from "./zoom.js";

const [menu, formula, upload] = [select("file"), input("formula"), input("upload")];

/** @type {Set<string>} the files whose malformed rows are to be skipped */
const lenient = new Set();

/** Fits the formula in its box to the chosen file. */
async function open() {
  stop();
  const request = { file: menu.value, formula: formula.value, skipBad: lenient.has(menu.value) };
  /** @type {Opening} */
  const opening = await (await post("/api/open", request)).json();
  if (request.file !== menu.value) return;
  let { state } = opening;
  if (session.wanted?.opening.rowsKey === opening.rowsKey) {
    // Another formula for the same rows keeps the edits, so models can be compared.
    const before = session.wanted.state;
    state = { ...before, source: state.source, pair: state.pair };
    if (before.prior === "given" && !opening.givenPrior) state.prior = opening.state.prior;
  }
  pointer.chosen = -1;
  await show(opening, state);
}

/** @param {FileInfo} file */
function choose(file) {
  menu.value = file.id;
  formula.value = file.formula;
  return open();
}

/** @type {FileInfo[]} */
let files = [];

async function listFiles() {
  files = await (await call("/api/files")).json();
  menu.replaceChildren(...files.map((file) => new Option(file.name, file.id)));
}

/** @param {File | undefined} file */
async function load(file) {
  if (!file) return;
  const response = await call(`/api/files?name=${encodeURIComponent(file.name)}`, { method: "POST", body: file });
  const loaded = await response.json();
  await listFiles();
  await choose(loaded);
}

/** @param {"svg" | "gif"} format */
async function save(format) {
  if (!session.shown) return;
  const { state, frame } = session.shown;
  const control = button(`save-${format}`);
  control.disabled = true;
  try {
    const picture = await (await post(`/api/save/${format}`, { ...state, weightLimits: fixedLimits() })).blob();
    const link = document.createElement("a");
    link.href = URL.createObjectURL(picture);
    link.download = format === "svg" ? `blr-row-${frame.n}.svg` : "blr-updates.gif";
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  } finally {
    control.disabled = false;
  }
}

menu.addEventListener("change", () => attempt(() => choose(files[menu.selectedIndex])));
element("model").addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(open);
});
button("skip-bad").addEventListener("click", () => {
  lenient.add(menu.value);
  attempt(open);
});
button("dismiss").addEventListener("click", () => report(""));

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

button("save-svg").addEventListener("click", () => attempt(() => save("svg")));
button("save-gif").addEventListener("click", () => attempt(() => save("gif")));

attempt(async () => {
  await listFiles();
  await choose(files[0]);
});

// Keeps the page that the address names up to date, and says so when it cannot.

import { latest } from "/assets/api.js";
import { banditPage } from "./bandit.js";
import { get, setToken, statusOf, token } from "./client.js";
import { field, find, say } from "./dom.js";
import { indexPage } from "./index.js";
import { modelPage } from "./model.js";

// In milliseconds.
const LEAST_PAUSE = 500; // between looks
const MOST_PAUSE = 10_000;
const LATE = 3000; // until the reader is told of an answer that has not come
const LEAST_PATIENCE = 10_000; // until it is asked for anew

const [, kind, name] = location.pathname.split("/");
const main = find(kind || "index");
let patience = LEAST_PATIENCE;
let updated = "";
let costs = [0, 0]; // how long the last two answers took

const look = latest(async () => {
  const start = performance.now();
  const signal = AbortSignal.timeout(patience);
  const late = setTimeout(() => warnStale("The server is slow to answer."), LATE);
  try {
    await update(signal);
    costs = [costs[1], performance.now() - start];
    patience = Math.max(LEAST_PATIENCE, Math.min(patience, 3 * costs[1]));
    updated = new Date().toLocaleTimeString();
    const { status } = await get("/healthz", {}, signal);
    conclude("shown", status === "ok" ? "" : "The server cannot write to its disk, which may be full: it refuses new rows and rewards, and still predicts. Its log gives the cause.");
  } catch (error) {
    const { message } = /** @type {Error} */ (error);
    if (statusOf(error) === 401) askForToken();
    else if (statusOf(error) === 404) conclude("missing", "");
    else warnStale(message);
    if (signal.aborted) patience *= 2; // a model may truly take this long to solve
    costs = [0, 0];
  } finally {
    clearTimeout(late);
  }
});

/** @type {(signal: AbortSignal) => Promise<void>} */
const update = kind === "models" ? modelPage(name, look) : kind === "bandits" ? banditPage(name, look) : indexPage();

/**
 * Shows one of the page's parts.
 * @param {"shown" | "missing" | "sign-in"} state
 * @param {string} notice
 */
function conclude(state, notice) {
  main.hidden = find("about").hidden = state !== "shown";
  find("missing").hidden = state !== "missing";
  find("sign-in").hidden = state !== "sign-in";
  main.classList.remove("stale");
  say("notice", notice);
}

/** @param {string} cause */
function warnStale(cause) {
  main.classList.add("stale");
  say("notice", main.hidden ? cause : `${cause}\nThis is how things stood at ${updated}. The page keeps trying.`);
}

function askForToken() {
  conclude("sign-in", "");
  say("refused", token() === null ? "" : "That is not this server's token. Check for quotes or other marks around it.");
  field("token").focus();
  field("token").select();
}

find("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  setToken(field("token").value);
  look();
});

// What is slow to solve is looked at less often, so a page never takes much of
// a core. One slow answer is only a stall, so it takes two.
async function follow() {
  if (!document.hidden && find("sign-in").hidden) await look();
  setTimeout(follow, Math.min(MOST_PAUSE, Math.max(LEAST_PAUSE, 5 * Math.min(...costs))));
}

if (kind) {
  document.title = `${name} · blr serve`;
  say("name", name);
  say("absent", `There is no ${kind.slice(0, -1)} of this name. It will show here if it is created.`);
}
follow();

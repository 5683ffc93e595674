// The page at "/models/NAME".

import { curl, get, statusOf } from "./client.js";
import { showCoverage } from "./coverage.js";
import { field, find, keep, list, pick, picked, say, writeAll } from "./dom.js";
import { showFamily } from "./family.js";
import { groupPicker } from "./groups.js";
import { showWeights, watchWeights } from "./weights.js";
import { count, counted, number } from "./words.js";

/** @import {Moment, Progress, Spread} from "./protocol.d.ts" */

const MOST_SEEN = 1000;
const MOST_SEEN_WEIGHTS = 200_000;

/**
 * @param {string} name
 * @param {() => void} look asks for an update
 */
export function modelPage(name, look) {
  const path = `/v1/models/${name}`;
  const showGroups = groupPicker(path, look);
  /** @type {Moment[]} What this page has seen, which fills in the server's history or stands for it. */
  let seen = [];
  let seenOf = "";
  /** @type {string[]} */
  let drawn = [];

  watchWeights(look);
  field("span").value = picked("span")[0] ?? "";
  find("span").addEventListener("change", () => {
    pick("span", [field("span").value].filter(Boolean));
    look();
  });

  return async (/** @type {AbortSignal} */ signal) => {
    const [search, group] = [location.search, picked("group")];
    const term = [...new Set([...drawn, ...picked("weight")])];
    /** @type {Progress} */
    const progress = await get(`${path}/progress`, { group, term }, signal).catch(async (error) => {
      if (statusOf(error) !== 404 || !group.length) throw error;
      const other = await get(`${path}/progress`, {}, signal);
      say("no-group", `This model has no group “${group.join(", ")}”.`);
      return other;
    });
    if (search !== location.search) return; // the reader has picked something else, and another look follows

    const { id, model, summary, score, scoring, history } = progress;
    const shown = (model.by ?? []).map((column) => summary?.group?.[column] ?? "");
    const subject = JSON.stringify([id, shown]);
    if (subject !== seenOf) [seen, seenOf] = [[], subject];
    if (summary) seen = remember(seen, summary);

    showFigures(path, progress);
    showSpreads(summary?.spreads ?? []);
    showGroups(model, summary && shown, summary?.rows ?? 0);
    find("unkept").hidden = history.length > 0 || seen.length > 1;
    showCoverage(scoring, score.level, Boolean(model.by), summary?.family);
    const moments = [...new Map([...history, ...seen].map((m) => [m.rows, m])).values()];
    const robust = summary?.errors === "robust" || Boolean(summary?.too_narrow);
    const trusted = (/** @type {Moment} */ m) => (robust ? withRobustErrors(m) : m);
    find("robust").hidden = !robust;
    drawn = showWeights(summary ? trusted(summary).coefficients : [], moments.filter((m) => m.rows > 0).sort((a, b) => a.rows - b.rows).map(trusted));
    if (history.length && term.length && drawn.some((t) => !term.includes(t))) look(); // for a new weight's history
  };
}

/**
 * Puts the robust errors in place of the textbook's. A moment before there were folds has none.
 * @param {Moment} moment
 * @returns {Moment}
 */
function withRobustErrors(moment) {
  const coefficients = moment.coefficients.map((c) => {
    const [lower, upper] = [c.robust_lower ?? null, c.robust_upper ?? null];
    const ratio = c.ratio && { ...c.ratio, lower: lower === null ? null : Math.exp(lower), upper: upper === null ? null : Math.exp(upper) };
    return { ...c, std_error: c.robust_std_error ?? null, lower, upper, ratio };
  });
  return { ...moment, coefficients };
}

/**
 * Adds a moment. Past a limit, it halves the older ones.
 * @param {Moment[]} seen
 * @param {Moment} now
 */
function remember(seen, now) {
  const full = seen.length >= Math.min(MOST_SEEN, MOST_SEEN_WEIGHTS / now.coefficients.length);
  return [...seen.filter((m, i) => m.rows < now.rows && (!full || i % 2 === 0 || i > seen.length / 2)), now];
}

/**
 * @param {string} path
 * @param {Progress} progress
 */
function showFigures(path, { model, summary, score, scoring, fruitless_requests: fruitless, follows_record: follows }) {
  const unscored = scoring.at(-1)?.unscored ?? 0;
  const scored = `${counted(score.scored, "row")} scored${unscored ? `, ${count(unscored)} not` : ""}`;
  say("about", model.formula);
  say("rows", count(model.rows));
  say("skipped", model.skipped ? `${count(model.skipped)} skipped` : "");
  showFamily(summary, score);
  say("scored", scored);
  say("follows", follows ? `${model.by ? "In some groups, intervals" : "Intervals"} follow the record of errors` : "");
  say("teach", curl("POST", `${path}/learn`, "rows.csv"));
  find("untaught").hidden = model.rows > 0;
  find("taught").hidden = model.rows === 0;

  const [bulk, taught] = [latestUnscored(scoring), model.rows > 0 ? summary : null];
  const skipped = !model.rows ? "so far" : fruitless > 1 ? `of the last ${count(fruitless)} requests` : fruitless ? "of the last request" : "";
  list("warnings", [
    model.skipped && skipped ? `every row ${skipped} was skipped; a row needs a value in each column that the model reads` : "",
    bulk && score.scored ? `${summary?.yes ? "the scores" : "the coverage and the RMSE"} say nothing of the last ${counted(bulk, "row")}, which came in bulk and went unscored` : "",
    score.warning ?? "",
    ...(taught?.warnings ?? []),
  ]);
  list("notes", taught ? [...taught.notes, `prior: ${taught.prior}`, `forgetting: ${taught.forgetting}`] : []);
}

/** @param {Spread[]} spreads */
function showSpreads(spreads) {
  const rows = spreads.map((s) => [
    `${s.group}: ${s.with ? `correlation of ${s.term} and ${s.with}` : `sd of ${s.term}`}`,
    count(s.levels),
    number((s.with ? s.correlation : s.sd) ?? null),
  ]);
  keep(find("spreads"), "spread-row", rows, ([name]) => name, writeAll);
  find("spread-table").hidden = !rows.length;
}

/**
 * Counts the rows that went unscored since the last that was scored.
 * @param {Progress["scoring"]} scoring
 */
function latestUnscored(scoring) {
  const now = scoring.at(-1);
  return now ? now.unscored - (scoring.find((c) => c.scored === now.scored) ?? now).unscored : 0;
}

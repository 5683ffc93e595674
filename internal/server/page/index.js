// The page at "/": every model and bandit.

import { curl, get } from "./client.js";
import { find, keep, say, within, writeAll } from "./dom.js";
import { count, counted } from "./words.js";

/** @import {Bandit, Model} from "./protocol.d.ts" */

export function indexPage() {
  return async (/** @type {AbortSignal} */ signal) => {
    /** @type {[{models: Model[]}, {bandits: Bandit[]}]} */
    const [{ models }, { bandits }] = await Promise.all([get("/v1/models", {}, signal), get("/v1/bandits", {}, signal)]);
    show("models", models.map((m) => [m.name, m.formula, count(m.rows) + (m.skipped ? ` (${count(m.skipped)} skipped)` : "")]));
    show("bandits", bandits.map((b) => [b.name, arms(b), count(Object.values(b.rewards).reduce((sum, n) => sum + n, 0))]));
    say("create-model", curl("PUT", "/v1/models/first", { formula: "y ~ x" }));
    say("create-bandit", curl("PUT", "/v1/bandits/first", { arms: ["a", "b"] }));
  };
}

const arms = (/** @type {Bandit} */ b) => (b.arms.length > 0 && b.arms.length <= 6 ? b.arms.join(", ") : counted(b.arms.length, "arm"));

/**
 * @param {"models" | "bandits"} kind
 * @param {string[][]} rows each starting with a name
 */
function show(kind, rows) {
  const table = find(`all-${kind}`);
  keep(within(table, "tbody"), "entry", rows, ([name]) => name, (row, texts) => {
    writeAll(row, texts);
    within(row, "a").setAttribute("href", `/${kind}/${texts[0]}`);
  });
  table.hidden = rows.length === 0;
  find(`no-${kind}`).hidden = rows.length > 0;
}

// The page at "/bandits/NAME".

import { share } from "/assets/plot.js";
import { short } from "/assets/ticks.js";
import { curl, get, statusOf } from "./client.js";
import { field, find, keep, list, pick, picked, say, within, writeAll } from "./dom.js";
import { padded } from "./panel.js";
import { count, counted, matches, omitted, percent, precise } from "./words.js";

/** @import {Belief, Beliefs} from "./protocol.d.ts" */

const MOST_LISTED = 200;
const FEW_ARMS = 12; // which need no search

/**
 * @param {string} name
 * @param {() => void} look asks for an update
 */
export function banditPage(name, look) {
  const path = `/v1/bandits/${name}`;
  const inputs = () => [...find("features").querySelectorAll("input")];
  let edited = false; // the reader has typed in a feature, and not yet asked for it

  /** @param {string[]} at */
  function ask(at) {
    edited = false;
    say("refusal", "");
    pick("at", at);
    look();
  }
  find("arm-search").addEventListener("input", look);
  find("features").addEventListener("focusin", () => (edited = true));
  find("usual").addEventListener("click", () => ask([]));
  find("situation").addEventListener("submit", (event) => {
    event.preventDefault();
    ask(inputs().map((input) => input.value));
  });

  return async (/** @type {AbortSignal} */ signal) => {
    const search = location.search;
    /** @type {Beliefs} */
    const beliefs = await get(`${path}/progress`, { at: picked("at") }, signal).catch((error) => {
      if (statusOf(error) !== 400) throw error;
      // A value is mistyped, or the address is of a bandit with other features.
      say("refusal", inputs().length > 0 ? error.message : "");
      edited = inputs().length > 0;
      pick("at", []);
      return get(`${path}/progress`, {}, signal);
    });
    const { bandit, at, arms } = beliefs;
    const usual = picked("at").length === 0;
    keep(find("features"), "feature", [...bandit.features.keys()], (j) => bandit.features[j], (label, j) => {
      writeAll(label, [bandit.features[j]]);
      const input = /** @type {HTMLInputElement} */ (within(label, "input"));
      const settled = !edited && search === location.search && input !== document.activeElement;
      const [value, fresh] = [at[j] ?? "", !input.hasAttribute("value")];
      if (fresh && bandit.formula) input.type = "text";
      if (settled || fresh) input.value = input.defaultValue = usual && typeof value === "number" ? short(value, 4).replaceAll("−", "-") : String(value);
    });
    find("situation").hidden = bandit.features.length === 0;
    find("usual").hidden = usual;
    say("where", usual ? "Beliefs at the mean of the features so far" : "Beliefs at these features");
    const halfLife = bandit.half_life && `with a half-life of ${counted(bandit.half_life, "reward")}`;
    say("about", [counted(arms.length, "arm"), bandit.family && "rewarded with yes or no", bandit.formula, halfLife].filter(Boolean).join(", "));
    showArms(arms);
    showNextSteps(path, beliefs);
  };
}

/**
 * @param {Belief[]} arms
 * @param {"rewards" | "chosen"} name
 */
const total = (arms, name) => arms.reduce((sum, arm) => sum + arm[name], 0);

/** @param {Belief[]} arms */
function showArms(arms) {
  const [chosen, search] = [total(arms, "chosen"), field("arm-search").value];
  const found = arms.filter((a) => matches(a.arm, search));
  const most = new Set(found.toSorted((a, b) => b.rewards - a.rewards).slice(0, MOST_LISTED));
  const listed = found.filter((a) => most.has(a));
  const bounds = listed.flatMap((a) => [a.lower, a.upper]).filter((x) => x !== null);
  const limits = padded(Math.min(...bounds), Math.max(...bounds), 0.02);

  keep(find("arms"), "arm-row", listed, (a) => a.arm, (row, a) => {
    const [estimate, lower, upper] = precise(a);
    const interval = a.lower === null ? "unknown" : `${lower} to ${upper}`;
    writeAll(row, [a.arm, count(a.rewards), estimate, interval, percent(a.chance, 0), percent(chosen ? a.chosen / chosen : null)]);
    const bar = within(row, ".belief");
    bar.hidden = a.lower === null;
    for (const name of /** @type {const} */ (["lower", "estimate", "upper"])) {
      bar.style.setProperty(`--${name}`, `${100 * share(limits, a[name] ?? 0)}%`);
    }
  });
  say("rewards", count(total(arms, "rewards")));
  say("choices", count(chosen));
  say("more-arms", omitted(listed.length, found.length, search));
  find("arm-table").hidden = arms.length === 0;
  find("arm-search").hidden = arms.length <= FEW_ARMS && !search;
  list("arm-notes", [
    total(arms, "rewards") > 0 && arms.every((a) => a.lower === null) ? "The rewards have all been alike so far, so the arms are chosen at random." : "",
  ]);
}

/**
 * @param {string} path
 * @param {Beliefs} beliefs
 */
function showNextSteps(path, { bandit, arms }) {
  const value = bandit.formula ? null : 1; // a made-up number would settle a category as numbers
  const situation = bandit.features.length ? { features: Object.fromEntries(bandit.features.map((name) => [name, value])) } : {};
  find("fill-in").hidden = !bandit.formula;
  find("no-arms").hidden = arms.length > 0;
  find("unrewarded").hidden = arms.length === 0 || total(arms, "rewards") > 0;
  say("add-arm", curl("PUT", `${path}/arms/first`));
  say("choose", curl("POST", `${path}/choose`, situation));
  say("reward", curl("POST", `${path}/reward`, { arm: arms[0]?.arm, ...situation, reward: 1 }));
}

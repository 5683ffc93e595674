// The list from which a model's group is picked.

import { latest } from "/assets/api.js";
import { get } from "./client.js";
import { field, find, keep, pick, picked, say, write } from "./dom.js";
import { counted, omitted } from "./words.js";

/** @import {Groups, Model} from "./protocol.d.ts" */

/**
 * Returns a function that shows which group the page is of.
 * @param {string} path of the model
 * @param {() => void} look
 */
export function groupPicker(path, look) {
  /** @type {Groups} */
  let found = { groups: [], matches: 0 };
  let current = "";
  let known = ""; // what the model's groups were when they were last searched

  const search = latest(async () => {
    try {
      found = await get(`${path}/groups`, { search: [field("group-search").value] });
    } catch {
      known = ""; // the page's own next look says why, and brings another search
    }
    showList();
  });

  /** @param {string[]} levels */
  function choose(levels) {
    say("no-group", "");
    pick("group", levels);
    look();
  }

  function showList() {
    keep(find("group-list"), "option", found.groups, JSON.stringify, (button, levels) => {
      write(button, levels.join(", "));
      button.ariaPressed = String(JSON.stringify(levels) === current);
      button.onclick = () => choose(levels);
    });
    say("more-groups", omitted(found.groups.length, found.matches, field("group-search").value));
  }

  find("group-search").addEventListener("input", search);
  find("groups").addEventListener("submit", async (event) => {
    event.preventDefault();
    await search();
    const typed = field("group-search").value.trim();
    const levels = found.groups.find((other) => other.join(", ") === typed) ?? found.groups[0];
    if (levels) choose(levels);
  });

  /**
   * @param {Model} model
   * @param {string[] | null} levels
   * @param {number} rows
   */
  return ({ by, groups }, levels, rows) => {
    find("groups").hidden = !by || !levels;
    if (!by && picked("group").length) pick("group", []);
    if (!by || !levels) return say("no-group", "");
    // Left to itself, the server would answer for whichever group learned last.
    current = JSON.stringify(levels);
    if (current !== JSON.stringify(picked("group"))) pick("group", levels);
    say("group-by", `${counted(groups, "group")}, by ${by.join(", ")}`);
    say("group", `The weights and the noise are those of ${levels.join(", ")}, which has ${counted(rows, "row")}.`);
    // A search visits every group, so among many it waits to be asked for.
    const state = JSON.stringify([by, Math.min(groups, 1000)]);
    if (state !== known) search();
    known = state;
    showList();
  };
}

// The figures at the top of a model's page that depend on its family.

import { find, say } from "./dom.js";
import { counted, number, percent } from "./words.js";

/** @import {Score, Summary} from "./protocol.d.ts" */

/**
 * Returns the first figure's name, its value and the line beneath.
 * @param {Summary | null} summary
 */
function describe(summary) {
  const counts = "Weights are of the log of the mean count";
  switch (summary?.family) {
    case "binomial":
      return ["Family", "binomial", `Weights are of the log odds, and ${summary.yes} counts as yes`];
    case "poisson":
      return ["Family", "poisson", counts];
    case "negative-binomial":
      return ["Family: negative-binomial", `θ = ${summary.theta ? number(summary.theta) : "∞"}`, counts];
    case "student":
      return ["Family: student. Noise scale", number(summary.noise_sd), `${counted(summary.outliers ?? 0, "outlier")}, given little weight`];
    default:
      return ["Noise sd", number(summary?.noise_sd ?? null), ""];
  }
}

/**
 * @param {Summary | null} summary
 * @param {Score} score
 */
export function showFamily(summary, score) {
  const yesNo = summary?.family === "binomial";
  const [name, value, remark] = describe(summary);
  say("noise-name", name);
  say("noise", value);
  say("family", remark);
  say("covered-name", yesNo ? "Mean gap, predicted to observed rate" : "Within their 95% interval");
  say("covered", percent(yesNo ? (score.calibration_error ?? null) : score.coverage));
  say("rmse-name", `${yesNo ? "Log loss" : "RMSE"}, predicted before learning`);
  say("rmse", number(yesNo ? (score.log_loss ?? null) : score.rmse));
  say("ratio-name", yesNo ? "Odds ratio" : "Rate ratio");
  find("ratio-name").hidden = !summary?.coefficients[0]?.ratio;
}

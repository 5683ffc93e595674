// The picture of how predictions have fared, stretch by stretch: how many rows fell within their
// intervals, or for outcomes of yes or no the log loss.

import { find, say } from "./dom.js";
import { inSpan, padded, panelIn, spanStart, trace } from "./panel.js";
import { count, number, percent } from "./words.js";

/** @import {Count} from "./protocol.d.ts" */

const STRETCH = 500; // the scored rows that a point takes in, at the least, if there are so many

/**
 * @param {Count[]} scoring
 * @param {number} level
 * @param {boolean} grouped
 * @param {string} [family]
 */
export function showCoverage(scoring, level, grouped, family) {
  const yesNo = family === "binomial";
  say("chart-name", yesNo ? "Log loss (lower is better)" : "Coverage of the 95% intervals");
  say("chart-key", yesNo ? "Dashed: the log loss of knowing only each stretch's rate of yes." :
    family === "poisson" || family === "negative-binomial" ? "A count on an interval's edge is covered in part, so that right intervals give 95%." : "");
  // A point looks back no further than the last rows that went unscored.
  let start = 0;
  const all = scoring.map((c, i) => {
    const before = scoring[i - 1] ?? c;
    const gap = c.unscored > before.unscored;
    if (gap) start = c.scored > before.scored ? i - 1 : i;
    while (start + 1 < i && c.scored - scoring[start + 1].scored >= STRETCH) start++;
    const scored = c.scored - scoring[start].scored;
    const since = (/** @type {keyof Count} */ name) => (c[name] ?? 0) - (scoring[start][name] ?? 0);
    const [share, target] = yesNo ? [since("loss") / since("trials"), entropy(since("yes") / since("trials"))] : [since("covered") / scored, level];
    return { rows: c.rows, gap, scored, target, share: c.scored > before.scored ? share : null };
  });
  const [points, edge] = [inSpan(all), spanStart(all)];
  // A bulk load that leads into the span is cut short, or it would crowd out the rows since.
  while (points[1]?.gap && points[1].rows <= edge) points.shift();
  if (points[1]?.gap && points[0].rows < edge) points[0] = { ...points[0], rows: edge, share: null };
  const last = all.findLast((p) => p.share !== null);
  const until = last && last !== all.at(-1) ? `, up to row ${count(last.rows)}` : "";
  say("lately", last ? `${yesNo ? number(last.share) : percent(last.share)} of the last ${count(last.scored)} scored${grouped ? " in any group" : ""}${until}` : "None scored since the server started");
  find("gaps").hidden = !points.some((p) => p.gap);

  const values = points.map((p) => (p.share === null ? null : (yesNo ? 1 : 100) * p.share));
  const targets = points.map((p) => (p.share === null ? null : p.target));
  const drawn = values.filter((p) => p !== null);
  // The loss of the first few rows may be many times that of the rest.
  const highest = Math.max(...drawn.slice(drawn.length / 4), ...targets.slice(targets.length / 4).map(Number), 0.01);
  const limits = yesNo ? padded(0, 1.1 * highest, 0.04) : padded(Math.min(100 * level - 10, ...drawn), 100, 0.04);
  panelIn(find("coverage")).show(points.map((p) => p.rows), { label: yesNo ? "" : "%", limits }, (plot, xs) => {
    const [[left], [bottom, top]] = [plot.xLimits, plot.yLimits];
    let from = 0;
    points.forEach((p, i) => {
      if (p.gap) plot.polygon("unscored", [[xs[i - 1] ?? left, bottom], [xs[i], bottom], [xs[i], top], [xs[i - 1] ?? left, top]]);
      if (points[i + 1]?.gap === false) return;
      trace(plot, "coverage", xs.slice(from, i + 1), values.slice(from, i + 1));
      if (yesNo) plot.line("target", xs.slice(from, i + 1), targets.slice(from, i + 1));
      from = i + 1;
    });
    if (!yesNo) plot.line("target", plot.xLimits, [100 * level, 100 * level]);
    if (!drawn.length) plot.note("Rows are scored as they arrive, in small requests.");
  });
}

/** Returns the log loss of giving every trial the share that came out yes. */
function entropy(/** @type {number} */ p) {
  return p > 0 && p < 1 ? -p * Math.log(p) - (1 - p) * Math.log1p(-p) : 0;
}

// The picture of how many rows fell within their intervals, stretch by stretch.

import { find, say } from "./dom.js";
import { inSpan, padded, panelIn, spanStart, trace } from "./panel.js";
import { count, percent } from "./words.js";

/** @import {Count} from "./protocol.d.ts" */

const STRETCH = 500; // the scored rows that a point takes in, at the least, if there are so many

/**
 * @param {Count[]} scoring
 * @param {number} level
 * @param {boolean} grouped
 */
export function showCoverage(scoring, level, grouped) {
  // A point looks back no further than the last rows that went unscored.
  let start = 0;
  const all = scoring.map((c, i) => {
    const before = scoring[i - 1] ?? c;
    const gap = c.unscored > before.unscored;
    if (gap) start = c.scored > before.scored ? i - 1 : i;
    while (start + 1 < i && c.scored - scoring[start + 1].scored >= STRETCH) start++;
    const scored = c.scored - scoring[start].scored;
    return { rows: c.rows, gap, scored, share: c.scored > before.scored ? (c.covered - scoring[start].covered) / scored : null };
  });
  const [points, edge] = [inSpan(all), spanStart(all)];
  // A bulk load that leads into the span is cut short, or it would crowd out the rows since.
  while (points[1]?.gap && points[1].rows <= edge) points.shift();
  if (points[1]?.gap && points[0].rows < edge) points[0] = { ...points[0], rows: edge, share: null };
  const last = all.findLast((p) => p.share !== null);
  const until = last && last !== all.at(-1) ? `, up to row ${count(last.rows)}` : "";
  say("lately", last ? `${percent(last.share)} of the last ${count(last.scored)} scored${grouped ? " in any group" : ""}${until}` : "None scored since the server started");
  find("gaps").hidden = !points.some((p) => p.gap);

  const percents = points.map((p) => (p.share === null ? null : 100 * p.share));
  const limits = padded(Math.min(100 * level - 10, ...percents.filter((p) => p !== null)), 100, 0.04);
  panelIn(find("coverage")).show(points.map((p) => p.rows), { label: "%", limits }, (plot, xs) => {
    const [[left], [bottom, top]] = [plot.xLimits, plot.yLimits];
    let from = 0;
    points.forEach((p, i) => {
      if (p.gap) plot.polygon("unscored", [[xs[i - 1] ?? left, bottom], [xs[i], bottom], [xs[i], top], [xs[i - 1] ?? left, top]]);
      if (points[i + 1]?.gap === false) return;
      trace(plot, "coverage", xs.slice(from, i + 1), percents.slice(from, i + 1));
      from = i + 1;
    });
    plot.line("target", plot.xLimits, [100 * level, 100 * level]);
    if (percents.every((p) => p === null)) plot.note("Rows are scored as they arrive, in small requests.");
  });
}

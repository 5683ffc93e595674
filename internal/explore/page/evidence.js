// The evidence: now, row by row, and along the sliders.

import { Plot } from "/assets/plot.js";
import { fixed } from "/assets/ticks.js";
import { element, polygon, setText, svg } from "./dom.js";
import { onPaint, repaint, session } from "./session.js";

const plot = new Plot(svg("evidence"), repaint);

/**
 * @param {string} id
 * @param {number[]} heights from 0 to 1, evenly spaced along the slider
 */
function hill(id, heights) {
  const tops = heights.map((height, i) => `${(i / (heights.length - 1)).toFixed(4)},${(1 - height).toFixed(3)}`);
  polygon(id).setAttribute("points", ["0,1", ...tops, "1,1"].join(" "));
}

onPaint(({ state, scene }) => {
  const { n, logEvidence, rowScore } = scene;
  setText(element("evidence-value"), logEvidence === null ? "none" : fixed(logEvidence, 0.01));
  const step = rowScore === null ? "" : ` Row ${n} scored ${fixed(rowScore, 0.01)}.`;
  setText(element("evidence-step"), `How well the model foresaw each row before learning it. Higher is better.${step}`);

  const { counts = [], byCount = [], byPriorSD = [], byNoiseSD = [] } = session.evidence ?? {};
  hill("prior-sd-hill", byPriorSD);
  hill("noise-hill", byNoiseSD);
  element("hills").style.visibility = byPriorSD.length + byNoiseSD.length ? "" : "hidden";

  const values = [...byCount, logEvidence].filter((value) => value !== null);
  const [low, high] = values.length ? [Math.min(...values), Math.max(...values)] : [0, 0];
  plot.svg.classList.toggle("empty", values.length === 0);
  const [margin, rows] = [Math.max(0.5, (high - low) / 12), Math.max(1, scene.count)];
  const x = { label: "rows learned", limits: /** @type {Pair} */ ([-rows / 40, rows + rows / 40]), whole: true };
  plot.draw(x, { label: "", limits: [low - margin, high + margin] }, () => {
    plot.line("unseen", counts, byCount);
    if (logEvidence === null) {
      plot.note(state.prior === "flat" ? "A flat prior foresees nothing. Choose another to see its evidence." : "Too few rows so far");
      return;
    }
    const past = counts.filter((count) => count < n);
    plot.line("trace", [...past, n], [...byCount.slice(0, past.length), logEvidence]);
    plot.dots("trace", [n], [logEvidence]);
  });
});

// The prior, the noise, and the choice of what to draw.

import { between, share } from "/assets/plot.js";
import { fixed, short } from "/assets/ticks.js";
import { element, input, select, setOptions, setText } from "./dom.js";
import { onPaint, session, update } from "./session.js";

/** @type {{id: string, name: keyof Opening["sliders"], log: boolean, implies: Partial<State>}[]} */
const SLIDERS = [
  { id: "prior-mean", name: "priorMean", log: false, implies: { prior: "normal" } },
  { id: "prior-sd", name: "priorSD", log: true, implies: { prior: "normal" } },
  { id: "noise", name: "noiseSD", log: true, implies: { learnNoise: false } },
];

/** @param {Scene} scene */
const learnedNoise = ({ exact, noiseSD }) => (exact ? 0 : noiseSD);

for (const { id, name, log, implies } of SLIDERS) {
  const slider = input(id);
  const steps = Number(slider.max);
  const [scale, unscale] = log ? [Math.log, Math.exp] : [Number, Number];
  /** @type {(opening: Opening) => Pair} */
  const range = ({ sliders }) => [scale(sliders[name][0]), scale(sliders[name][1])];

  slider.addEventListener("input", () => {
    if (!session.wanted) return;
    const value = unscale(between(range(session.wanted.opening), slider.valueAsNumber / steps));
    update({ ...implies, [name]: Number(value.toPrecision(3)) });
  });

  onPaint((shown) => {
    const { opening, state } = session.wanted ?? shown;
    const idle = name === "noiseSD" ? state.learnNoise : state.prior !== "normal";
    const value = !idle ? state[name] : name === "noiseSD" ? learnedNoise(shown.scene) : null;
    slider.valueAsNumber = Math.round(steps * share(range(opening), scale(value || state[name])));
    slider.ariaValueText = value === null ? "not in use" : short(value);
    slider.parentElement?.classList.toggle("idle", idle);
    setText(element(`${id}-value`), value === null ? "–" : short(value));
  });
}

const [kind, learn, predictor] = [select("prior-kind"), input("learn-noise"), select("predictor")];
kind.addEventListener("change", () => update({ prior: kind.value }));
learn.addEventListener("change", () => update({ learnNoise: learn.checked }));
predictor.addEventListener("change", () => update({ predictor: predictor.value }));

const axes = [select("across"), select("up")];
axes.forEach((menu, k) => {
  menu.addEventListener("change", () => {
    const pair = session.shown?.scene.pair ?? [];
    update({ pair: menu.value === pair[1 - k] ? pair.toReversed() : pair.with(k, menu.value) });
  });
});

/** @param {Scene} scene */
function fillTable({ coefficients, exact }) {
  const body = /** @type {HTMLTableSectionElement} */ (element("coefficients"));
  while (body.rows.length > coefficients.length) body.deleteRow(-1);
  coefficients.forEach(({ term, estimate, lower, upper }, j) => {
    const row = body.rows[j] ?? body.insertRow();
    const cells = [term, "–", "undetermined"];
    if (estimate !== null && lower !== null && upper !== null) {
      const step = Math.max((upper - lower) / 20, Math.abs(estimate) * 1e-9);
      if (exact) cells.splice(1, 2, short(Math.abs(estimate) > 100 * (upper - lower) ? estimate : 0, 6), "exact fit");
      else cells.splice(1, 2, fixed(estimate, step), `${fixed(lower, step)} to ${fixed(upper, step)}`);
    }
    cells.forEach((text, k) => setText(row.cells[k] ?? row.insertCell(), text));
  });
}

onPaint((shown) => {
  const { scene } = shown;
  const { opening, state } = session.wanted ?? shown;
  setText(element("given"), opening.givenPrior);
  element("given").hidden = !opening.givenPrior;
  kind.value = state.prior;
  learn.checked = state.learnNoise;

  const terms = scene.coefficients.map(({ term }) => term);
  axes.forEach((menu, k) => setOptions(menu, terms, scene.pair[k]));
  element("pair").hidden = terms.length <= 2;
  setOptions(predictor, opening.predictors, state.predictor);
  element("predictors").hidden = opening.predictors.length <= 1;
  fillTable(scene);
  setText(element("notes"), [...(opening.notes ?? []), ...(scene.held ? [`The lines are at ${scene.held}, and the points are adjusted to match.`] : [])].join(" "));
});

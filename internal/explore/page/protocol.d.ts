// The JSON between the page and package explore, whose types have much the same names.

type Pair = [number, number];
type Series = (number | null)[];

interface FileInfo { id: string; name: string; formula: string }

interface Control { name: string; label: string; button: boolean }
type Reading = Record<string, string>;

interface Edit {
  kind: "add" | "move" | "remove" | "clear";
  row: number;
  column?: string;
  x?: number;
  y?: number;
  learnedBefore?: number; // the state's n, for undo; the server ignores it
}

interface State {
  source: string;
  edits: Edit[];
  n: number;
  prior: string;
  priorMean: number;
  priorSD: number;
  noiseSD: number;
  learnNoise: boolean;
  pair: string[];
  predictor: string;
  seed: number;
}

interface Opening {
  formula: string;
  columns: string[];
  rowsKey: string;
  response: string;
  predictors: string[];
  givenPrior: string;
  notes?: string[];
  sliders: { priorMean: Pair; priorSD: Pair; noiseSD: Pair };
  weightLimits: [Pair, Pair] | null;
  state: State;
}

interface Belief { centre: Pair; axes: [Pair, Pair]; radii: number[]; note: string }
interface Likelihood { normal: Pair; offset: number; halfWidths: number[]; note: string }
interface Line { at: Pair; ys: Series }
interface Band { lower: Series; upper: Series }
interface Points { xs: number[]; ys: number[] }

interface Scene {
  n: number;
  count: number;
  pair: string[];
  weightLimits: [Pair, Pair];
  masses: number[];
  prior: Belief;
  likelihood: Likelihood;
  posterior: Belief;

  dataLimits: [Pair, Pair];
  time: boolean;
  held: string;
  xs: number[];
  mean: Band;
  observation: Band;
  draws: Line[];
  truth: Line | null;
  probe: Line & { slopes: Pair[] };
  points?: Points;

  coefficients: { term: string; estimate: number | null; lower: number | null; upper: number | null }[];
  exact: boolean;
  noiseSD: number | null;
  logEvidence: number | null;
  rowScore: number | null;
}

interface Evidence { counts: number[]; byCount: Series; byPriorSD?: number[]; byNoiseSD?: number[] }

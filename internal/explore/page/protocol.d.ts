// The JSON between the page and package explore, whose types have these names.

type Pair = [number, number];
type Series = (number | null)[];

interface FileInfo { id: string; name: string; formula: string }

interface Edit { kind: "add" | "move" | "remove" | "clear"; row: number; column?: string; x?: number; y?: number }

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

interface Frame {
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
  probe: Line & { slopes: [Series, Series] };
  points?: Points;

  coefficients: { term: string; estimate: number | null; lower: number | null; upper: number | null }[];
  noiseSD: number | null;
  logEvidence: number | null;
  rowScore: number | null;
}

interface Evidence { counts: number[]; byCount: Series; byPriorSD?: number[]; byNoiseSD?: number[] }

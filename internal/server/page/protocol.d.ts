// The replies that the pages read. openapi.json describes them in full.

export type Value = number | null;

export type Model = { name: string; formula: string; family?: string; by?: string[]; rows: number; skipped: number; groups: number };
export type Coefficient = {
  term: string;
  estimate: Value;
  std_error: Value;
  lower: Value;
  upper: Value;
  ratio?: { estimate: Value; lower: Value; upper: Value };
  robust_std_error?: Value;
  robust_lower?: Value;
  robust_upper?: Value;
};
export type Moment = { rows: number; notes: string[]; coefficients: Coefficient[] };
export type Spread = { group: string; term: string; levels: number; sd?: Value; with?: string; correlation?: Value };
export type Summary = Moment & {
  group: Record<string, string> | null;
  noise_sd: Value;
  family?: string;
  yes?: string;
  theta?: Value;
  outliers?: number;
  prior: string;
  forgetting: string;
  warnings: string[];
  errors?: "textbook" | "robust";
  too_narrow?: boolean;
  spreads?: Spread[];
};
export type Score = { level: number; scored: number; coverage: Value; rmse: Value; log_loss?: number; calibration_error?: number; warning?: string };
export type Count = { rows: number; scored: number; covered: number; unscored: number; trials?: number; yes?: number; loss?: number };
export type Progress = {
  id: string;
  model: Model;
  summary: Summary | null;
  score: Score;
  fruitless_requests: number;
  follows_record: boolean;
  scoring: Count[];
  history: Moment[];
};
export type Groups = { groups: string[][]; matches: number };

export type Bandit = { name: string; arms: string[]; features: string[]; formula?: string; family?: "binomial"; half_life?: number; rewards: Record<string, number> };
export type Belief = { arm: string; rewards: number; chosen: number; chance: number; estimate: Value; lower: Value; upper: Value };
export type Beliefs = { bandit: Bandit; at: (number | string | boolean | null)[]; level: number; arms: Belief[] };

package formula

// Limits past which a model refuses to grow.
const (
	MaxFormulaBytes = 64 << 10
	MaxFormulaDepth = 100

	// MaxWeights bounds a model's width, with one weight for each level of a
	// category. A summary this wide takes 128 MB.
	MaxWeights = 4000

	MaxGroups = 1_000_000

	// MaxSummaryBytes bounds the summaries of all groups together.
	MaxSummaryBytes = 4 << 30

	MaxWindow = 10_000_000
)

package terms

import (
	"math"
	"slices"
	"sort"
	"strconv"
)

// checkCut is for R's cut() with given breaks. It computes each row's place among the
// intervals, and a value outside them is missing.
func checkCut(call *Expr) error {
	const usage = "cut(x, breaks = c(0, 10, 20, Inf))"
	a := matchArguments(call, usage, "x", "breaks", "labels", "include.lowest", "right", "dig.lab")
	if a.require("breaks"); a.err != nil {
		return a.err
	}
	breaks, err := numbers(a.given["breaks"])
	if a.keep(err); len(breaks) < 2 {
		a.fail(a.given["breaks"], "a number of intervals would need a first pass to find the range, and blr reads each row once: write %s", usage)
	}
	if slices.Sort(breaks); len(slices.Compact(slices.Clone(breaks))) < len(breaks) {
		a.fail(a.given["breaks"], "the breaks must all differ")
	}
	if a.err != nil {
		return a.err
	}
	dates := items(a.given["breaks"])[0].kind == exprString
	right, closed := a.number("right", truth(!dates)) != 0, a.number("include.lowest", 0) != 0
	call.gives, call.order = typeText, cutLabels(a, breaks, dates, right, closed)
	last := len(breaks) - 1
	call.compute = func(s *Scope) []float64 {
		if dates {
			s.against(items(a.given["breaks"])[0], a.given["x"]) // which refuses a date against numbers
		}
		return s.Apply(func(x float64) float64 {
			above := sort.Search(len(breaks), func(j int) bool { return breaks[j] > x || right && breaks[j] == x })
			switch {
			case 0 < above && above <= last:
				return float64(above - 1)
			case closed && (x == breaks[0] || x == breaks[last]):
				return float64(min(above, last-1))
			}
			return math.NaN()
		}, s.Evaluate(a.given["x"]))
	}
	if a.keep(call.takeNumbers(a.given["x"])); a.has("labels") && a.given["labels"].kind == exprLiteral {
		call.gives, call.order = typeNumber, nil
		place := call.compute
		call.compute = func(s *Scope) []float64 { return s.Combine("+", place(s), s.Filled(1)) }
	}
	return a.err
}

// cutLabels names the intervals as R does: (0,10], or for dates by the day on which each starts.
func cutLabels(a *arguments, breaks []float64, dates, right, closed bool) []string {
	labels := make([]string, len(breaks)-1)
	if given := a.given["labels"]; given != nil {
		return givenLabels(a, given, len(labels))
	}
	digits := 3
	if a.has("dig.lab") {
		digits = a.whole("dig.lab", 1, 17)
	}
	ends := make([]string, len(breaks))
	for ; ; digits++ { // 17 digits tell any two numbers apart
		for j, x := range breaks {
			if ends[j] = strconv.FormatFloat(x+0, 'g', digits, 64); math.IsInf(x, 1) {
				ends[j] = " Inf"
			}
		}
		if len(slices.Compact(slices.Clone(ends))) == len(ends) {
			break
		}
	}
	for j := range labels {
		opening, closing := "(", ")"
		if !right || closed && j == 0 {
			opening = "["
		}
		if right || closed && j == len(labels)-1 {
			closing = "]"
		}
		if labels[j] = opening + ends[j] + "," + ends[j+1] + closing; dates && !math.IsInf(breaks[j], 0) {
			labels[j] = LevelOfTime(math.Round(breaks[j] * SecondsPerDay))
		}
	}
	return labels
}

func givenLabels(a *arguments, given *Expr, n int) (labels []string) {
	if given.kind == exprLiteral && given.value == 0 { // FALSE numbers the intervals
		return nil
	}
	for _, item := range items(given) {
		if item.kind != exprString || item.text == "" || slices.Contains(labels, LevelOfText(item.text)) {
			a.fail(item, "the labels must be quoted, and all differ")
		}
		labels = append(labels, LevelOfText(item.text))
	}
	if len(labels) != n {
		a.fail(given, "there are %d intervals, and %d labels", n, len(labels))
	}
	return labels
}

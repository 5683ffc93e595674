package formula

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/blr-go/blr"
)

var (
	priorSyntax = regexp.MustCompile(`(?i)^\s*(?:(.*\S)\s*=)?\s*(flat|auto|ard|normal\s*\(([^,()]*),([^,()]*)\))\s*$`)
	priorKinds  = map[string]blr.WeightKind{"flat": blr.FlatWeight, "auto": blr.AutoWeight, "ard": blr.ARDWeight}
)

// parsePrior reads "[TERM=]SPEC".
func parsePrior(text string) (term string, prior blr.WeightPrior, err error) {
	match := priorSyntax.FindStringSubmatch(text)
	if match == nil {
		return "", prior, fmt.Errorf("the prior %q must be flat, normal(mean,sd), auto or ard, with TERM= in front for one term", text)
	}
	if kind, ok := priorKinds[strings.ToLower(match[2])]; ok {
		return match[1], blr.WeightPrior{Kind: kind}, nil
	}
	mean, meanErr := strconv.ParseFloat(strings.TrimSpace(match[3]), 64)
	sd, sdErr := strconv.ParseFloat(strings.TrimSpace(match[4]), 64)
	if meanErr != nil || sdErr != nil || !(sd > 0) || math.IsInf(sd, 0) || !finite(mean) {
		return "", prior, fmt.Errorf("the prior %q needs a finite mean and a positive standard deviation", text)
	}
	return match[1], blr.WeightPrior{Kind: blr.NormalWeight, Mean: mean, SD: sd}, nil
}

func finite(x float64) bool { return x-x == 0 }

func shrinks(p blr.WeightPrior) bool { return p.Kind == blr.AutoWeight || p.Kind == blr.ARDWeight }

// termPriors returns each term's prior. Where two texts cover a term, the one
// that names it wins, and then the later. If lenient, a text for a term that
// the design lacks is passed over.
func (d *design) termPriors(texts []string, lenient bool) ([]blr.WeightPrior, error) {
	priors, named := make([]blr.WeightPrior, len(d.terms)), make([]bool, len(d.terms))
	for _, text := range texts {
		name, prior, err := parsePrior(text)
		if err != nil {
			return nil, err
		}
		if name == "" {
			for t := range priors {
				switch {
				case named[t]:
				case len(d.terms[t]) == 0 && shrinks(prior):
					priors[t] = blr.WeightPrior{} // shrinking the intercept would depend on where zero is
				default:
					priors[t] = prior
				}
			}
		} else if t := d.findTerm(name); t >= 0 {
			priors[t], named[t] = prior, true
		} else if !lenient {
			return nil, fmt.Errorf("the prior %q is for a term that the formula lacks; %s", text, suggest(name, d.labels()))
		}
	}
	return priors, nil
}

// findTerm returns the term that a user means by name, or -1. Blanks,
// backquotes and the order of an interaction do not matter, and letter case
// matters only where it tells two terms apart.
func (d *design) findTerm(name string) int {
	bare := strings.NewReplacer(" ", "", "`", "")
	normal := func(label string) string {
		parts := strings.Split(bare.Replace(label), ":")
		slices.Sort(parts)
		return strings.Join(parts, ":")
	}
	labels := d.labels()
	for t := range labels {
		labels[t] = normal(labels[t])
	}
	for _, spelling := range []string{name, "factor(" + name + ")", "C(" + name + ")", "(" + name + ")"} {
		if found := matches(normal(spelling), labels); len(found) == 1 {
			return found[0]
		}
	}
	if name == "1" && d.hasIntercept() {
		return 0
	}
	return -1
}

// describePrior puts the terms' priors in words.
func (d *design) describePrior(priors []blr.WeightPrior) string {
	var distinct []blr.WeightPrior
	terms := map[blr.WeightPrior][]string{}
	for t, prior := range priors {
		if terms[prior] == nil {
			distinct = append(distinct, prior)
		}
		terms[prior] = append(terms[prior], d.label(t))
	}
	slices.SortStableFunc(distinct, func(a, b blr.WeightPrior) int { return len(terms[a]) - len(terms[b]) })
	phrases := make([]string, len(distinct))
	for i, prior := range distinct {
		covered := strings.Join(terms[prior], ", ")
		if len(distinct) == 1 {
			covered = "every weight"
		} else if i == len(distinct)-1 && len(terms[prior]) > 2 {
			covered = "the rest"
		}
		phrases[i] = map[blr.WeightKind]string{
			blr.FlatWeight:   "flat",
			blr.NormalWeight: fmt.Sprintf("normal with mean %v and sd %v", prior.Mean, prior.SD),
			blr.AutoWeight:   "auto (one learned shrinkage)",
			blr.ARDWeight:    "ard (a learned shrinkage each)",
		}[prior.Kind] + " on " + covered
	}
	return strings.Join(phrases, "; ")
}

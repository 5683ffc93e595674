package engine

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/terms"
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
// that names it wins, and then the later. While a "." is open, a text for
// a term that the formula lacks is passed over.
func termPriors(f *terms.Formula, texts []string) ([]blr.WeightPrior, error) {
	priors, named := make([]blr.WeightPrior, len(f.Terms)), make([]bool, len(f.Terms))
	for _, text := range texts {
		name, prior, err := parsePrior(text)
		if err != nil {
			return nil, err
		}
		if name == "" {
			for t := range f.Fixed {
				switch {
				case named[t]:
				case len(f.Terms[t]) == 0 && shrinks(prior):
					priors[t] = blr.WeightPrior{} // shrinking the intercept would depend on where zero is
				default:
					priors[t] = prior
				}
			}
		} else if t := f.FindTerm(name); t >= 0 {
			priors[t], named[t] = prior, true
		} else if !f.Open {
			return nil, fmt.Errorf("the prior %q is for a term that the formula lacks; %s", text, terms.Suggest(name, f.Labels()[:f.Fixed]))
		}
	}
	return priors, nil
}

// describePrior puts the terms' priors in words.
func (s *settings) describePrior() string {
	var distinct []blr.WeightPrior
	labels := map[blr.WeightPrior][]string{}
	for t, prior := range s.priors[:s.Fixed] {
		if labels[prior] == nil {
			distinct = append(distinct, prior)
		}
		labels[prior] = append(labels[prior], s.Label(t))
	}
	slices.SortStableFunc(distinct, func(a, b blr.WeightPrior) int { return len(labels[a]) - len(labels[b]) })
	phrases := make([]string, len(distinct))
	for i, prior := range distinct {
		covered := strings.Join(labels[prior], ", ")
		if len(distinct) == 1 {
			if covered = "every weight"; len(s.Bars) > 0 {
				covered = "the common weights"
			}
		} else if i == len(distinct)-1 && len(labels[prior]) > 2 {
			covered = "the rest"
		}
		phrases[i] = map[blr.WeightKind]string{
			blr.FlatWeight:   "flat",
			blr.NormalWeight: fmt.Sprintf("normal with mean %v and sd %v", prior.Mean, prior.SD),
			blr.AutoWeight:   "auto (one learned shrinkage)",
			blr.ARDWeight:    "ard (a learned shrinkage each)",
		}[prior.Kind] + " on " + covered
	}
	if len(s.Bars) > 0 {
		phrases = append(phrases, "normal with learned spreads in the bars")
	}
	return strings.Join(phrases, "; ")
}

package encode

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/family"
	"github.com/blr-go/blr/internal/terms"
)

// plainWords are no and yes by their meaning, in any letter case.
var plainWords = [][2]string{{"no", "yes"}, {"false", "true"}, {"n", "y"}, {"f", "t"}, {"0", "1"}}

// meaning returns 0 or 1 and its pair for a plain word, and otherwise NaN.
func meaning(word string) (y float64, pair [2]string) {
	for _, pair := range plainWords {
		if at := slices.Index(pair[:], strings.ToLower(word)); at >= 0 {
			return float64(at), pair
		}
	}
	return math.NaN(), pair
}

// ArePlain reports whether the words for no and yes, if there are any, go by their meaning.
func ArePlain(words []string) bool {
	for i, word := range words {
		if y, _ := meaning(word); y != float64(i) {
			return false
		}
	}
	return true
}

// OrderWords returns the words for no and yes, given the first one or two that a response has
// held. A plain word goes by its meaning. Of two others, yes is the later in R's order, and one alone stays alone.
func OrderWords(heard []string) []string {
	y, pair := meaning(heard[0])
	if other, _ := meaning(heard[len(heard)-1]); math.IsNaN(y + other) {
		side := func(word string) float64 {
			if y, _ := meaning(word); !math.IsNaN(y) {
				return y
			}
			return 0.5
		}
		return slices.SortedFunc(slices.Values(heard), func(a, b string) int {
			return cmp.Or(cmp.Compare(side(a), side(b)), terms.RankOf(a).Compare(terms.RankOf(b)))
		})
	}
	for i, word := range pair { // in the letter case of the one that was heard
		if heard[0] == strings.ToUpper(heard[0]) {
			pair[i] = strings.ToUpper(word)
		} else if heard[0] != strings.ToLower(heard[0]) {
			pair[i] = strings.ToUpper(word[:1]) + word[1:]
		}
	}
	return pair[:]
}

// takesWords reports whether the response may be a column of words.
func (e *Encoder) takesWords() bool { return e.Family == family.Binomial && e.Response.IsColumn() }

// EncodedWords returns those for no and yes that the rows were encoded with.
func (r *Rows) EncodedWords() []string { return r.encoder.Words }

// readsWords reports whether the batch's responses are words, as numbers are too if those for no and yes are not plain.
func (p *pass) readsWords() bool {
	return p.takesWords() && (p.input(p.Response.Label()).Kind == columnar.Text || !ArePlain(p.Words))
}

// response returns the left side as numbers. A word that is neither no nor yes is NaN.
func (p *pass) response() []float64 {
	r := p.rows
	if p.words = (Category{}); !p.readsWords() {
		return p.scope.Evaluate(p.Response)
	}
	p.words = categorise(p.input(p.Response.Label()), r.Len, &r.memory)
	values, observed := r.Scratch(len(p.words.Keys)), r.Scratch(r.Len)
	for code, word := range p.words.Keys {
		if at := slices.Index(p.Words, string(word)); at >= 0 {
			values[code] = float64(at)
		} else if values[code], _ = meaning(string(word)); !ArePlain(p.Words) {
			values[code] = math.NaN()
		}
	}
	for i, code := range p.words.Codes {
		if observed[i] = math.NaN(); code < 0 {
			continue
		}
		if observed[i] = values[code]; len(p.Words) < 2 && len(r.Words) < 2 {
			r.Words = appendNew(r.Words, string(p.words.Keys[code]))
		}
	}
	return observed
}

// encodeTrials makes the weights say how often each row happened. A prediction needs none.
func (p *pass) encodeTrials() {
	r := p.rows
	if r.Use == Predicting {
		r.Weight = nil
	} else if p.Outcomes != nil {
		trials := p.scope.Combine("+", p.scope.Evaluate(p.Outcomes[0]), p.scope.Evaluate(p.Outcomes[1]))
		for i, n := range trials {
			trials[i] = At(r.Weight, i, 1) * max(n, 0) // screenResponses names a count that is negative
		}
		r.Weight = trials
	}
}

// screenResponses refuses those outside the range of a linked family.
func (p *pass) screenResponses() {
	r := p.rows
	refuse := func(i int, n *terms.Expr, value any, must string) {
		p.reject(i, &terms.ColumnError{Column: append(n.Columns(nil), "")[0], Err: fmt.Errorf("%s is %v, and under the %s family must be %s", n.Label(), value, p.Family, must)})
	}
	for _, n := range p.Outcomes {
		for i, count := range p.scope.Evaluate(n) {
			if !family.IsCount(count) && !p.anyMissing(p.responses, i) {
				refuse(i, n, count, family.Poisson.Range())
			}
		}
	}
	for i, y := range r.Observed {
		switch {
		case p.Family.Takes(y, r.Weight != nil):
		case !math.IsNaN(y):
			refuse(i, p.Response, y, p.Family.Range())
		case p.words.Codes != nil && p.words.Codes[i] >= 0:
			words := "0 or 1, no or yes, or one of the two words of Options.Outcomes"
			if len(p.Words) == 2 {
				words = fmt.Sprintf("%q or %q", p.Words[0], p.Words[1])
			}
			refuse(i, p.Response, fmt.Sprintf("%q", p.words.Keys[p.words.Codes[i]]), words)
		}
	}
}

// StandIn gives the rows other responses and weights for good.
func (r *Rows) StandIn(y, weight []float64, passes []family.Pass) error {
	r.Given = r.Weight
	if r.Replaced, r.Y, r.Weight, r.Passes, r.Sum = r.Y, y, weight, passes, nil; r.pass == nil {
		return nil
	}
	r.pass.rows, r.pass.Encoder = r, r.encoder
	return r.pass.sumUp()
}

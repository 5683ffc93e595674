package terms

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// A Linear is a constant plus multiples of some named weights.
type Linear struct {
	Constant float64
	Times    map[string]float64
}

// A NameError is a name in an expression that stands for no weight.
type NameError struct {
	SyntaxError
	Name string
}

// ParseLinear reads an expression such as "(arm[B] + arm[C])/2 - arm[A]". A weight's name may
// hold any character, so the longest of the names that fits is taken; backquotes overrule that.
// The error for an unknown one is a [*NameError], whose Reason the caller may add to.
func ParseLinear(text string, names []string) (*Linear, error) {
	if len(text) > MaxBytes {
		return nil, fmt.Errorf("the expression is %d bytes long, and the limit is %d", len(text), MaxBytes)
	}
	tokens, err := lexWeights(text, names)
	if err != nil {
		return nil, inFormula(text, err)
	}
	p := &parser{text: text, tokens: tokens}
	n, err := p.expression(0)
	if err == nil && p.tokens[0].kind != tokenEnd {
		err = errorAt(p.tokens[0].offset, "expected +, -, *, / or the end")
	}
	if e, ok := err.(*SyntaxError); ok { //nolint:errorlint // errorAt's errors are never wrapped
		e.Reason = strings.NewReplacer("formula", "expression", "column", "weight").Replace(e.Reason)
		return nil, inFormula(text, e)
	}
	l, err := linearOf(n)
	if err == nil && len(l.Times) == 0 {
		err = errorAt(0, "the expression has no weight in it")
	}
	if err != nil {
		return nil, inFormula(text, err)
	}
	return l, nil
}

var (
	// nameLike matches what was meant for a weight's name, so that a message can quote it whole.
	nameLike = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:\(Intercept\)|` + namePattern + `)(?:\[[^\]]*\]?|\([^)]*\)|\s*\|\s*|[\pL\pM\pN_.:])*`)
	})
	// nameGoes matches a name that goes on, past what seemed its end.
	nameGoes = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:[\pL\pM\pN_.:[]|\s*\|)`)
	})
)

// lexWeights is lex for an expression of the named weights.
func lexWeights(text string, names []string) (tokens []token, _ error) {
	for rest := text; ; {
		rest = strings.TrimLeft(rest, blanks)
		offset := len(text) - len(rest)
		if rest == "" {
			return append(tokens, token{tokenEnd, "", offset}), nil
		}
		next, size := firstToken(rest)
		for _, name := range names {
			if len(name) > size && strings.HasPrefix(rest, name) && !nameGoes().MatchString(rest[len(name):]) {
				next, size = token{kind: tokenName, text: name}, len(name)
			}
		}
		meant := nameLike().FindString(rest)
		switch r, _ := utf8.DecodeRuneInString(rest); {
		case next.kind == tokenName && slices.Contains(names, next.text) && (r == '`' || !nameGoes().MatchString(rest[size:])):
		case next.kind == tokenNumber:
		case meant != "" || next.kind == tokenName:
			if meant == "" {
				meant = next.text
			}
			return nil, &NameError{SyntaxError{text, offset, fmt.Sprintf("there is no weight %q", meant)}, meant}
		case r == '`':
			return nil, errorAt(offset, "this ` is never closed")
		case r == '<' || r == '>':
			return nil, errorAt(offset, "write a - b for a > b: the answer has the probability that the expression is above zero")
		case !strings.ContainsRune("+-*/()", r) || size > 1:
			return nil, errorAt(offset, "%q means nothing here: an expression adds and subtracts weights, and multiplies or divides them by numbers", r)
		}
		next.offset = offset
		tokens, rest = append(tokens, next), rest[size:]
	}
}

func linearOf(n *Expr) (*Linear, error) {
	switch n.kind {
	case exprName:
		return &Linear{Times: map[string]float64{n.text: 1}}, nil
	case exprNumber:
		return &Linear{n.value, map[string]float64{}}, nil
	case exprBrackets:
		return linearOf(n.args[0])
	case exprOperator:
	default:
		return nil, errorAt(n.offset, "expected +, -, * or / between %s and the bracket", n.text)
	}
	sides := []*Linear{{Times: map[string]float64{}}} // -x is 0 - x
	for _, arg := range n.args {
		side, err := linearOf(arg)
		if err != nil {
			return nil, err
		}
		sides = append(sides, side)
	}
	a, b := sides[len(sides)-2], sides[len(sides)-1]
	switch {
	case n.text == "+":
		a.add(1, b)
	case n.text == "-":
		a.add(-1, b)
	case n.text == "*" && len(a.Times) == 0:
		a = b.times(a.Constant)
	case len(b.Times) > 0:
		return nil, errorAt(n.offset, "a weight can be multiplied or divided only by a number")
	case n.text == "*":
		a = a.times(b.Constant)
	case b.Constant == 0:
		return nil, errorAt(n.offset, "this divides by zero")
	default:
		a = a.times(1 / b.Constant)
	}
	const largest = 1e100 // whose square, in a variance, is still a number
	if slices.ContainsFunc(append(slices.Collect(maps.Values(a.Times)), a.Constant), func(x float64) bool { return !(math.Abs(x) <= largest) }) {
		return nil, errorAt(n.offset, "this makes a number above %g", largest)
	}
	return a, nil
}

func (l *Linear) add(c float64, other *Linear) {
	l.Constant += c * other.Constant
	for name, times := range other.Times {
		l.Times[name] += c * times
	}
}

func (l *Linear) times(c float64) *Linear {
	product := &Linear{Times: map[string]float64{}}
	product.add(c, l)
	return product
}

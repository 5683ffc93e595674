package terms

import (
	"math"
	"slices"
	"strings"
)

// arguments are those of one call, by name. Its readers keep the first fault
// in err and then return harmless values, so that a caller checks once.
type arguments struct {
	call  *Expr
	usage string
	given map[string]*Expr
	err   error
}

// matchArguments pairs a call's arguments with Names: by keyword first, and
// the rest in order. The first name is required.
func matchArguments(call *Expr, usage string, names ...string) *arguments {
	a := &arguments{call: call, usage: usage, given: map[string]*Expr{}}
	for _, arg := range call.args {
		switch {
		case arg.keyword == "":
		case !slices.Contains(names, arg.keyword):
			a.fail(arg, "%s() has no argument %q; it has %s", call.text, arg.keyword, strings.Join(names, ", "))
		case a.has(arg.keyword):
			a.fail(arg, "%s is given twice", arg.keyword)
		default:
			a.given[arg.keyword] = arg
		}
	}
	for _, arg := range call.args {
		if arg.keyword != "" {
			continue
		}
		if free := slices.IndexFunc(names, func(name string) bool { return !a.has(name) }); free >= 0 {
			a.given[names[free]] = arg
		} else {
			a.fail(arg, "too many arguments: write %s", usage)
		}
	}
	a.require(names[0])
	return a
}

func (a *arguments) has(name string) bool { return a.given[name] != nil }

func (a *arguments) fail(at *Expr, format string, args ...any) {
	if at == nil {
		at = a.call
	}
	a.keep(errorAt(at.offset, format, args...))
}

func (a *arguments) keep(err error) {
	if a.err == nil {
		a.err = err
	}
}

func (a *arguments) require(name string) {
	if !a.has(name) {
		a.fail(nil, "%s() needs %s: write %s", a.call.text, name, a.usage)
	}
}

// number returns the named constant, or otherwise if it was left out.
func (a *arguments) number(name string, otherwise float64) float64 {
	if !a.has(name) {
		return otherwise
	}
	value, err := constant(a.given[name])
	a.keep(err)
	return value
}

func (a *arguments) positive(name string, otherwise float64) float64 {
	value := a.number(name, otherwise)
	if !(value > 0) {
		a.fail(a.given[name], "%s must be above zero", name)
	}
	return value
}

// whole returns the named integer, which is required.
func (a *arguments) whole(name string, least, most int) int {
	a.require(name)
	value := a.number(name, float64(least))
	if value != math.Trunc(value) || value < float64(least) || value > float64(most) {
		a.fail(a.given[name], "%s must be a whole number from %d to %d", name, least, most)
		return least
	}
	return int(value)
}

// rising returns the named list, written c(1, 2, 3) or as one number.
func (a *arguments) rising(name string) []float64 {
	values, err := numbers(a.given[name])
	a.keep(err)
	for i, value := range values {
		if math.IsInf(value, 0) || i > 0 && value <= values[i-1] {
			a.fail(a.given[name], "%s must rise, and be finite", name)
		}
	}
	if len(values) == 0 || len(values) > MaxWeights {
		a.fail(a.given[name], "%s must list from 1 to %d numbers", name, MaxWeights)
		return []float64{0}
	}
	return values
}

// interval returns the arguments from and to.
func (a *arguments) interval() (from, to float64) {
	if !a.has("from") || !a.has("to") {
		a.fail(nil, "%s() would need a first pass to find the range, and blr reads each row once: write %s", a.call.text, a.usage)
	}
	if from, to = a.number("from", 0), a.number("to", 1); from >= to {
		a.fail(a.given["to"], "to must be above from")
	}
	return from, to
}

package terms

import (
	"math"
	"slices"
)

// functions are those of one number.
var functions = map[string]func(float64) float64{
	"abs":        math.Abs,
	"as.integer": math.Trunc,
	"as.numeric": func(x float64) float64 { return x },
	"ceiling":    math.Ceil,
	"cos":        math.Cos,
	"exp":        math.Exp,
	"floor":      math.Floor,
	"log10":      math.Log10,
	"log1p":      math.Log1p,
	"log2":       math.Log2,
	"sin":        math.Sin,
	"sqrt":       math.Sqrt,
	"trunc":      math.Trunc,
}

// calls check, and make ready, a call of any other function.
var calls map[string]func(call *Expr) error

func init() { // not an initialiser, since checking a call's arguments refers to calls
	calls = map[string]func(*Expr) error{
		"I": checkAsIs, "log": checkLog, "round": checkRound, "pmin": checkExtreme, "pmax": checkExtreme,
		"ifelse": checkIfElse, "is.na": checkIsNA, "cut": checkCut, "lag": checkLag,
	}
	for name := range calendarParts {
		calls[name] = checkCalendar
	}
}

var operators = map[string]func(a, b float64) float64{
	"+": func(a, b float64) float64 { return a + b },
	"-": func(a, b float64) float64 { return a - b },
	"*": func(a, b float64) float64 { return a * b },
	"/": func(a, b float64) float64 { return a / b },
	"^": func(a, b float64) float64 {
		if math.IsNaN(a) || math.IsNaN(b) {
			return math.NaN() // Pow makes 1 of NaN⁰, but a missing value must stay missing
		}
		return math.Pow(a, b)
	},
	"%%": modulo,
	"%/%": func(a, b float64) float64 {
		if b == 0 {
			return a / b
		}
		return math.Round((a - modulo(a, b)) / b)
	},
	"&": and,
	"|": func(a, b float64) float64 { return not(and(not(a), not(b))) },
}

// modulo has the sign of b.
func modulo(a, b float64) float64 {
	rest := math.Mod(a, b)
	if rest != 0 && (rest < 0) != (b < 0) {
		return math.Mod(rest+b, b) // the sum may round to b
	}
	return rest
}

// checkAsIs is for I(), which makes a number of a bare column or a part of a time.
func checkAsIs(call *Expr) error {
	if len(call.args) != 1 {
		return errorAt(call.offset, "I() takes one argument")
	}
	x := call.args[0]
	err := call.passOn(x)
	if x.gives == typeColumn && x.bare().name() != "" {
		call.gives, call.passes, call.compute = typeNumber, false, func(s *Scope) []float64 { return s.Evaluate(x) }
	}
	return err
}

func checkLog(call *Expr) error {
	a := matchArguments(call, "log(x) or log(x, base)", "x", "base")
	if call.value = a.positive("base", math.E); call.value == 1 {
		a.fail(a.given["base"], "1 is no base for a logarithm")
	}
	if a.err != nil {
		return a.err
	}
	log := logarithm(call.value)
	call.compute = func(s *Scope) []float64 { return s.Apply(log, s.Evaluate(a.given["x"])) }
	return call.takeNumbers(a.given["x"])
}

func logarithm(base float64) func(float64) float64 {
	switch base {
	case math.E:
		return math.Log
	case 2:
		return math.Log2
	}
	unit := math.Log(base)
	if base != 10 {
		return func(x float64) float64 { return math.Log(x) / unit }
	}
	return func(x float64) float64 {
		log := math.Log10(x)
		if whole := math.Round(log); math.Abs(whole) < 23 && x == math.Pow10(int(whole)) {
			return whole // exact as in R, for the sake of floor() and ==
		}
		return log
	}
}

func checkRound(call *Expr) error {
	a, digits := matchArguments(call, "round(x, digits)", "x", "digits"), 0
	if a.has("digits") {
		digits = a.whole("digits", -22, 22) // the powers of ten that are exact
	}
	if a.err != nil {
		return a.err
	}
	call.compute = func(s *Scope) []float64 {
		return s.Apply(func(x float64) float64 { return round(x, digits) }, s.Evaluate(a.given["x"]))
	}
	return call.takeNumbers(a.given["x"])
}

// round follows R 4: of the two candidates it takes the nearer as a float64, and the even
// one in a tie. So 0.15 goes down and 0.25 too, but 0.45 goes up.
func round(x float64, digits int) float64 {
	if digits == 0 {
		return math.RoundToEven(x)
	}
	size, power := math.Abs(x), math.Pow10(digits)
	scaled := float64(size * power)
	if !(scaled < 1e15) { // x has no digits to lose
		return x
	}
	down, up := math.Floor(scaled)/power, math.Ceil(scaled)/power
	if below, above := size-down, up-size; below < above || below == above && math.Mod(math.Floor(scaled), 2) == 0 {
		return math.Copysign(down, x)
	}
	return math.Copysign(up, x)
}

// checkExtreme is for pmin() and pmax().
func checkExtreme(call *Expr) error {
	operands := slices.Clone(call.args)
	if at := slices.IndexFunc(operands, func(x *Expr) bool { return x.keyword == "na.rm" }); at >= 0 {
		remove, err := constant(operands[at])
		if err != nil {
			return err
		}
		call.lenient, operands = remove != 0, slices.Delete(operands, at, at+1)
	}
	if len(operands) < 2 {
		return errorAt(call.offset, "%[1]s() compares two or more values in each row: write %[1]s(x, 0)", call.text)
	}
	least := call.text == "pmin"
	call.compute = func(s *Scope) []float64 {
		out := append(s.Take(s.Rows)[:0], s.Evaluate(operands[0])...)
		for _, operand := range operands[1:] {
			for i, x := range s.Evaluate(operand) {
				switch {
				case call.lenient && math.IsNaN(x):
				case call.lenient && math.IsNaN(out[i]):
					out[i] = x
				case least:
					out[i] = min(out[i], x)
				default:
					out[i] = max(out[i], x)
				}
			}
		}
		return out
	}
	return call.takeNumbers(operands...)
}

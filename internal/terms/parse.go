package terms

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

type exprKind uint8

const (
	exprName     exprKind = iota // text is a column
	exprNumber                   // value
	exprString                   // text
	exprLiteral                  // TRUE, FALSE or NA, as both text and value
	exprDot                      // every other column
	exprBrackets                 // one argument
	exprOperator                 // text, with one or two arguments
	exprCall                     // text is the function
)

// An Expr is part of a formula's syntax tree. One grammar serves both the
// algebra of terms and the arithmetic inside calls, as in R.
type Expr struct {
	kind    exprKind
	text    string
	value   float64
	args    []*Expr
	keyword string // of an argument passed as keyword = value
	offset  int

	// The rest is set when the expression is checked.
	gives    valueType
	operands []*Expr  // the arguments that depend on the row
	needs    Need     // of those
	passes   bool     // it is its one operand, unchanged
	lenient  bool     // it may have a value where an operand has none
	order    []string // of its levels, if the formula states them
	lag      Lag
	compute  func(*Scope) []float64
}

// String spells the expression in one standard way, so that it can name a term.
func (n *Expr) String() string {
	switch n.kind {
	case exprName:
		return quoteName(n.text)
	case exprNumber:
		if n.value == math.Pi {
			return "pi"
		}
		return strconv.FormatFloat(n.value, 'g', -1, 64)
	case exprLiteral:
		return n.text
	case exprString:
		return `"` + n.text + `"`
	case exprBrackets:
		return "(" + n.args[0].String() + ")"
	case exprOperator:
		if len(n.args) == 1 {
			return n.text + n.args[0].String()
		}
		if !slices.Contains([]string{"/", "^", ":", "%%", "%/%"}, n.text) {
			return n.args[0].String() + " " + n.text + " " + n.args[1].String()
		}
		return n.args[0].String() + n.text + n.args[1].String()
	case exprCall:
		args := make([]string, len(n.args))
		for i, arg := range n.args {
			if args[i] = arg.String(); arg.keyword != "" {
				args[i] = arg.keyword + " = " + args[i]
			}
		}
		return n.text + "(" + strings.Join(args, ", ") + ")"
	}
	return "."
}

// Label is how results name the expression: a bare column needs no backquotes.
func (n *Expr) Label() string {
	if n.kind == exprName {
		return n.text
	}
	return n.String()
}

// IsColumn reports whether n is a column as it stands, with nothing computed.
func (n *Expr) IsColumn() bool { return n.kind == exprName }

// hasDot reports whether there is a "." under n.
func (n *Expr) hasDot() bool {
	return n.has(func(x *Expr) bool { return x.kind == exprDot })
}

// quoteName spells a column's name as a formula must.
func quoteName(name string) string {
	if plainName.MatchString(name) && name != "." {
		return name
	}
	return "`" + name + "`"
}

// These are R's. Every operator between percent signs binds as %% does.
var (
	precedence = map[string]int{
		"|": 1, "||": 1, "&": 2, "&&": 2, "<": 4, "<=": 4, "==": 4, "!=": 4, ">=": 4, ">": 4,
		"+": 5, "-": 5, "*": 6, "/": 6, "%%": 7, ":": 8, "^": 10,
	}
	prefixPrecedence = map[string]int{"!": 3, "+": 9, "-": 9}
)

type parser struct {
	text   string
	tokens []token
	depth  int
	within []string // the calls whose arguments are being read
}

// named returns the constant that a name stands for here. Elsewhere it is a column, so that
// a table may have one called pi or NA.
func (p *parser) named(t token) (kind exprKind, value float64, ok bool) {
	in := func(calls ...string) bool {
		return slices.ContainsFunc(p.within, func(call string) bool { return slices.Contains(calls, call) })
	}
	switch {
	case t.kind != tokenName || p.text[t.offset] == '`':
	case t.text == "pi":
		return exprNumber, math.Pi, in("sin", "cos")
	case t.text == "TRUE" || t.text == "FALSE":
		return exprLiteral, truth(t.text == "TRUE"), len(p.within) > 0
	case t.text == "NA":
		return exprLiteral, math.NaN(), in("ifelse")
	}
	return 0, 0, false
}

// binding returns the precedence of the next token, which is 0 unless it is an operator.
// Outside a call, a bar is not one.
func (p *parser) binding() int {
	switch t := p.tokens[0]; {
	case t.kind != tokenSymbol || t.text[0] == '|' && len(p.within) == 0:
		return 0
	case t.text[0] == '%':
		return precedence["%%"]
	default:
		return precedence[t.text]
	}
}

// parse returns the two sides of "response ~ terms".
func parse(text string) (response, terms *Expr, err error) {
	if len(text) > MaxBytes {
		return nil, nil, fmt.Errorf("the formula is %d bytes long, and the limit is %d; \".\" stands for all other columns", len(text), MaxBytes)
	}
	defer func() { err = inFormula(text, err) }()
	p := &parser{text: text}
	if p.tokens, err = lex(text); err != nil {
		return nil, nil, err
	}
	if p.at("~") {
		return nil, nil, errorAt(p.tokens[0].offset, "the column to predict goes before the ~, as in y ~ x")
	}
	if response, err = p.expression(0); err != nil {
		return nil, nil, err
	}
	if !p.accept("~") {
		return nil, nil, p.unexpected("~, as in y ~ x")
	}
	if terms, err = p.expression(0); err != nil {
		return nil, nil, err
	}
	if p.at("|") || p.at("||") {
		return nil, nil, misplacedBar(p.tokens[0].offset)
	}
	if p.tokens[0].kind != tokenEnd {
		return nil, nil, p.unexpected("+ or the end")
	}
	return response, terms, nil
}

func (p *parser) at(symbol string) bool {
	return p.tokens[0].kind == tokenSymbol && p.tokens[0].text == symbol
}

func (p *parser) next() token {
	t := p.tokens[0]
	p.tokens = p.tokens[1:]
	return t
}

func (p *parser) accept(symbol string) bool {
	if !p.at(symbol) {
		return false
	}
	p.next()
	return true
}

func (p *parser) unexpected(want string) error {
	switch t := p.tokens[0]; t.kind {
	case tokenEnd:
		return errorAt(t.offset, "the formula ends early: expected %s", want)
	case tokenName, tokenNumber:
		return errorAt(t.offset, "expected %s; a column name with spaces or a leading digit goes in `backquotes`", want)
	default:
		return errorAt(t.offset, "expected %s", want)
	}
}

// expression parses operators that bind tighter than above.
func (p *parser) expression(above int) (*Expr, error) {
	if p.depth++; p.depth > MaxDepth {
		return nil, errorAt(p.tokens[0].offset, "the formula is nested more than %d deep", MaxDepth)
	}
	defer func() { p.depth-- }()
	left, err := p.operand()
	for err == nil && p.binding() > above {
		bound := p.binding()
		op := p.next()
		if comparisons[op.text] != nil && left.kind == exprOperator && comparisons[left.text] != nil {
			return nil, errorAt(op.offset, "comparisons cannot be chained; write a < x & x < b")
		}
		if op.text == "^" {
			bound-- // a^b^c is a^(b^c)
		}
		var right *Expr
		right, err = p.expression(bound)
		left = &Expr{kind: exprOperator, text: op.text, args: []*Expr{left, right}, offset: op.offset}
	}
	return left, err
}

func (p *parser) operand() (*Expr, error) {
	t := p.tokens[0]
	n := &Expr{text: t.text, offset: t.offset}
	switch kind, value, isNamed := p.named(t); {
	case isNamed:
		p.next()
		n.kind, n.value = kind, value
	case t.kind == tokenName:
		if p.next(); p.accept("(") {
			n.kind = exprCall
			return n, p.arguments(n)
		}
	case t.kind == tokenNumber:
		value, err := strconv.ParseFloat(p.next().text, 64)
		if err != nil {
			return nil, errorAt(t.offset, "%s is too large", t.text)
		}
		n.kind, n.value = exprNumber, value
	case t.kind == tokenString:
		p.next()
		n.kind = exprString
	case p.accept("."):
		n.kind = exprDot
	case p.accept("-"), p.accept("+"), p.accept("!"):
		arg, err := p.expression(prefixPrecedence[t.text])
		n.kind, n.args = exprOperator, []*Expr{arg}
		return n, err
	case p.accept("("):
		arg, err := p.expression(0)
		if bar := p.tokens[0]; err == nil && (p.accept("|") || p.accept("||")) {
			arg = &Expr{kind: exprOperator, text: bar.text, args: []*Expr{arg, nil}, offset: bar.offset}
			arg.args[1], err = p.expression(0)
		}
		if err == nil && !p.accept(")") {
			err = p.unexpected("a closing bracket")
		}
		n.kind, n.args = exprBrackets, []*Expr{arg}
		return n, err
	default:
		return nil, p.unexpected("a column, a number or a bracket")
	}
	return n, nil
}

// arguments parses what follows a call's opening bracket.
func (p *parser) arguments(call *Expr) error {
	defer func(outer []string) { p.within = outer }(p.within)
	p.within = append(p.within, call.text)
	for !p.accept(")") {
		if len(call.args) > 0 && !p.accept(",") {
			return p.unexpected("a comma or a closing bracket")
		}
		keyword := ""
		if p.tokens[0].kind == tokenName && p.tokens[1].kind == tokenSymbol && p.tokens[1].text == "=" {
			keyword = p.next().text
			p.next()
		}
		arg, err := p.expression(0)
		if err != nil {
			return err
		}
		arg.keyword = keyword
		call.args = append(call.args, arg)
	}
	return nil
}

package formula

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

type nodeKind uint8

const (
	nodeName     nodeKind = iota // text is a column
	nodeNumber                   // value
	nodeString                   // text
	nodeDot                      // every other column
	nodeBrackets                 // one argument
	nodeOperator                 // text, with one or two arguments
	nodeCall                     // text is the function
)

// A node is part of a formula's syntax tree. One grammar serves both the
// algebra of terms and the arithmetic inside calls, as in R.
type node struct {
	kind    nodeKind
	text    string
	value   float64
	args    []*node
	keyword string // of an argument passed as keyword = value
	offset  int
}

// String spells the node in one standard way, so that it can name a term.
func (n *node) String() string {
	switch n.kind {
	case nodeName:
		return quoteName(n.text)
	case nodeNumber:
		if n.value == math.Pi {
			return "pi"
		}
		return strconv.FormatFloat(n.value, 'g', -1, 64)
	case nodeString:
		return `"` + n.text + `"`
	case nodeBrackets:
		return "(" + n.args[0].String() + ")"
	case nodeOperator:
		if len(n.args) == 1 {
			return n.text + n.args[0].String()
		}
		if strings.Contains("+-*", n.text) {
			return n.args[0].String() + " " + n.text + " " + n.args[1].String()
		}
		return n.args[0].String() + n.text + n.args[1].String()
	case nodeCall:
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

// label is how results name the node: a bare column needs no backquotes.
func (n *node) label() string {
	if n.kind == nodeName {
		return n.text
	}
	return n.String()
}

// names appends to dst the names under n that it does not hold yet.
func (n *node) names(dst []string) []string {
	if n.kind == nodeName && !slices.Contains(dst, n.text) {
		dst = append(dst, n.text)
	}
	for _, arg := range n.args {
		dst = arg.names(dst)
	}
	return dst
}

// hasDot reports whether there is a "." under n.
func (n *node) hasDot() bool {
	return n.kind == nodeDot || slices.ContainsFunc(n.args, (*node).hasDot)
}

// quoteName spells a column's name as a formula must.
func quoteName(name string) string {
	if plainName.MatchString(name) && name != "." {
		return name
	}
	return "`" + name + "`"
}

// precedence is R's. A sign binds tighter than ":" and looser than "^".
var precedence = map[string]int{"+": 1, "-": 1, "*": 2, "/": 2, ":": 3, "^": 5}

const signPrecedence = 4

type parser struct {
	text   string
	tokens []token
	depth  int
	angle  bool // within sin() or cos(), where pi is the number and not a column
}

// parse returns the two sides of "response ~ terms".
func parse(text string) (response, terms *node, err error) {
	if len(text) > MaxFormulaBytes {
		return nil, nil, fmt.Errorf("the formula is %d bytes long, and the limit is %d; \".\" stands for all other columns", len(text), MaxFormulaBytes)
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
func (p *parser) expression(above int) (*node, error) {
	if p.depth++; p.depth > MaxFormulaDepth {
		return nil, errorAt(p.tokens[0].offset, "the formula is nested more than %d deep", MaxFormulaDepth)
	}
	defer func() { p.depth-- }()
	left, err := p.operand()
	for err == nil && p.tokens[0].kind == tokenSymbol && precedence[p.tokens[0].text] > above {
		op := p.next()
		bound := precedence[op.text]
		if op.text == "^" {
			bound-- // a^b^c is a^(b^c)
		}
		var right *node
		right, err = p.expression(bound)
		left = &node{kind: nodeOperator, text: op.text, args: []*node{left, right}, offset: op.offset}
	}
	return left, err
}

func (p *parser) operand() (*node, error) {
	t := p.tokens[0]
	n := &node{text: t.text, offset: t.offset}
	switch {
	case t.kind == tokenName && p.angle && t.text == "pi" && p.text[t.offset] != '`':
		p.next()
		n.kind, n.value = nodeNumber, math.Pi
	case t.kind == tokenName:
		if p.next(); p.accept("(") {
			n.kind = nodeCall
			return n, p.arguments(n)
		}
	case t.kind == tokenNumber:
		value, err := strconv.ParseFloat(p.next().text, 64)
		if err != nil {
			return nil, errorAt(t.offset, "%s is too large", t.text)
		}
		n.kind, n.value = nodeNumber, value
	case t.kind == tokenString:
		p.next()
		n.kind = nodeString
	case p.accept("."):
		n.kind = nodeDot
	case p.accept("-"), p.accept("+"):
		arg, err := p.expression(signPrecedence)
		n.kind, n.args = nodeOperator, []*node{arg}
		return n, err
	case p.accept("("):
		arg, err := p.expression(0)
		if err == nil && !p.accept(")") {
			err = p.unexpected("a closing bracket")
		}
		n.kind, n.args = nodeBrackets, []*node{arg}
		return n, err
	default:
		return nil, p.unexpected("a column, a number or a bracket")
	}
	return n, nil
}

// arguments parses what follows a call's opening bracket.
func (p *parser) arguments(call *node) error {
	defer func(outer bool) { p.angle = outer }(p.angle)
	p.angle = p.angle || call.text == "sin" || call.text == "cos"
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

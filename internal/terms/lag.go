package terms

import (
	"slices"
	"strconv"
)

// MaxLag is how many rows a lag may reach back.
const MaxLag = 100_000

// A Lag is a column that holds some value as it was Rows rows earlier in the same group.
type Lag struct {
	Name string // as the formula spells the call
	Rows int
}

// A Lagged value is one of which a formula has lags.
type Lagged struct {
	Value *Expr
	Lags  []Lag
}

func matchLag(call *Expr) (a *arguments, count string) {
	count = "k"
	if slices.ContainsFunc(call.args, func(arg *Expr) bool { return arg.keyword == "n" }) {
		count = "n" // as dplyr calls it
	}
	return matchArguments(call, "lag(x, k)", "x", count), count
}

func checkLag(call *Expr) error {
	a, count := matchLag(call)
	if call.lag = (Lag{call.String(), 1}); a.has(count) {
		call.lag.Rows = a.whole(count, 1, MaxLag)
	}
	if a.err != nil {
		return a.err
	}
	x := a.given["x"]
	if err := check(x); err != nil {
		return err
	} else if len(x.Columns(nil)) == 0 {
		return errorAt(x.offset, "%s uses no column", call)
	}
	call.operands, call.gives, call.order = []*Expr{x}, x.gives, x.order
	return nil
}

// eachLag returns a call for each k in lag(x, 1:3) or lag(x, c(1, 24)), and any other n alone.
func eachLag(n *Expr) ([]*Expr, error) {
	if !n.isCall("lag") {
		return []*Expr{n}, nil
	}
	a, count := matchLag(n)
	if a.err != nil || !a.has(count) || a.given[count].kind == exprNumber {
		return []*Expr{n}, a.err
	}
	ks, err := numbers(a.given[count])
	each := make([]*Expr, len(ks))
	for i, k := range ks {
		each[i] = &Expr{kind: exprCall, text: n.text, offset: n.offset, args: []*Expr{a.given["x"], {kind: exprNumber, value: k, offset: a.given[count].offset}}}
	}
	return each, err
}

// HasLag reports whether n reads an earlier row.
func (n *Expr) HasLag() bool { return n.has(func(x *Expr) bool { return x.isCall("lag") }) }

// addLags lists those under n, each after the ones that it reads.
func (f *Formula) addLags(n *Expr) {
	for _, x := range n.operands {
		f.addLags(x)
	}
	if !n.isCall("lag") {
		return
	}
	spelling := n.operands[0].String()
	at := slices.IndexFunc(f.Lagged, func(l Lagged) bool { return l.Value.String() == spelling })
	if at < 0 {
		at, f.Lagged = len(f.Lagged), append(f.Lagged, Lagged{Value: n.operands[0]})
	}
	if l := &f.Lagged[at]; !slices.Contains(l.Lags, n.lag) {
		l.Lags = append(l.Lags, n.lag)
	}
}

// ResponseLag returns the shortest way by which the right side reads an earlier response.
// Its Rows are 0 if there is none.
func (f *Formula) ResponseLag() (least Lag) {
	responses := f.Response.Columns(nil)
	var walk func(n *Expr, back int)
	walk = func(n *Expr, back int) {
		if back > 0 && n.kind == exprName && slices.Contains(responses, n.text) && (least.Rows == 0 || back < least.Rows) {
			least = Lag{"lag(" + n.String() + ", " + strconv.Itoa(back) + ")", back}
		}
		for _, x := range n.operands {
			walk(x, back+n.lag.Rows)
		}
	}
	for _, root := range f.roots() {
		walk(root, 0)
	}
	return least
}

package server

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/feed"
	"github.com/blr-go/blr/internal/report"
)

const defaultLevel = 0.95

// A query reads a request's parameters, which are named as the command's flags.
type query struct {
	values url.Values
	known  []string
	err    error
}

func parseQuery(r *http.Request) *query {
	q := &query{}
	if r.URL.RawQuery != "" {
		if q.values, q.err = url.ParseQuery(r.URL.RawQuery); q.err != nil {
			q.err = fmt.Errorf("the query is malformed: %w", q.err)
		}
		for name, values := range q.values {
			if plain := underscored(name); plain != name {
				q.values[plain] = append(q.values[plain], values...)
				delete(q.values, name)
			}
		}
	}
	return q
}

// underscored spells a flag's name as messages and JSON do. A request may use either.
func underscored(name string) string { return strings.ReplaceAll(name, "-", "_") }

// list returns every value of a parameter.
func (q *query) list(name string) []string {
	if name = underscored(name); len(q.values) > 0 {
		q.known = append(q.known, name)
	}
	return q.values[name]
}

// read calls parse with a parameter's value, if it has one.
func (q *query) read(name string, parse func(text string) error) {
	for _, text := range q.list(name) {
		if err := parse(text); err != nil {
			q.err = cmp.Or(q.err, badField(name, "%s=%s: %w", name, text, err))
		}
	}
}

// check returns the first error, once every parameter has been asked for. One
// that was not is an error too, since it may be a slip for one that matters.
func (q *query) check() error {
	for name := range q.values {
		switch {
		case len(q.known) == 0:
			return badField(name, "there is no parameter %q; this request takes none", name)
		case !slices.Contains(q.known, name):
			return badField(name, "there is no parameter %q; there are only %q", name, q.known)
		}
	}
	return q.err
}

// bare is for a request that takes no parameters. To ignore one could do harm:
// DELETE with ?group= would remove every group.
func bare(next handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if err := parseQuery(r).check(); err != nil {
			return err
		}
		return next(w, r)
	}
}

func (q *query) number(name string, take func(float64) error) {
	q.read(name, func(text string) error {
		x, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(x) {
			return errors.New("it must be a number")
		}
		return take(x)
	})
}

func (q *query) whole(name string, otherwise, least, most int64) int64 {
	q.read(name, func(text string) (err error) {
		if otherwise, err = strconv.ParseInt(text, 10, 64); err != nil || otherwise < least || otherwise > most {
			return fmt.Errorf("it must be a whole number from %d to %d", least, most)
		}
		return nil
	})
	return otherwise
}

// choice returns the place of a parameter's value among the choices, or else 0.
func (q *query) choice(name string, choices ...string) (place int) {
	q.read(name, func(text string) error {
		if place = slices.Index(choices, text); place < 0 {
			return fmt.Errorf("it must be %s", strings.Join(choices, " or "))
		}
		return nil
	})
	return max(place, 0)
}

func (q *query) level() float64 {
	level := defaultLevel
	q.number("level", func(x float64) error {
		level = x
		return formula.CheckLevel(x)
	})
	return level
}

func (q *query) layout() report.Layout {
	layout := report.Layout{Format: report.CSV, Level: q.level(), Target: formula.Target(q.choice("interval", "prediction", "mean"))}
	q.number("threshold", func(x float64) error {
		layout.Threshold = new(x)
		return nil
	})
	return layout
}

// tableOptions returns how to read the body, or nil for the usual way.
func (q *query) tableOptions() *feed.Options {
	if len(q.values) == 0 {
		return nil
	}
	asked := len(q.known)
	items := func(name string) []string {
		return strings.FieldsFunc(strings.Join(q.list(name), ","), func(r rune) bool { return r == ',' })
	}
	text := func(name string) string { return cmp.Or(q.list(name)...) }
	flag := func(name string) bool { return q.choice(name, "false", "true") == 1 }
	o := &feed.Options{
		NA: items("na"), KeepNA: flag("keep_na"), Columns: items("columns"), Sheet: text("sheet"),
		Decimal: text("decimal"), DateOrder: text("date_order"), FirstYear: int(q.whole("first_year", 0, 1000, 9900)),
		Encoding: text("encoding"), BackslashQuotes: flag("backslash_quotes"), KeepTotals: flag("keep_totals"),
	}
	if !slices.ContainsFunc(q.known[asked:], q.values.Has) {
		return nil
	}
	return o
}

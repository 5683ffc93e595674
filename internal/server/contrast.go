package server

import (
	"cmp"
	"io"
	"net/http"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/option"
	"github.com/blr-go/blr/internal/report"
)

func contrast(w http.ResponseWriter, r *http.Request, m *model) error {
	q := parseQuery(r)
	flag := func(name string) bool { return q.choice(name, "false", "true") == 1 }
	what, ownUnits := cmp.Or(q.list("what")...), q.choice("scale", "formula", "response") == 1
	options := formula.ContrastOptions{
		Level: q.level(), Against: cmp.Or(q.list("against")...),
		LowerIsBetter: flag("lower_is_better"), EachLevel: flag("each_level"), EachPair: flag("each_pair"),
	}
	asCSV := q.choice("format", "json", "csv") == 1
	part, err := m.part(w, q, func(m *engine.Model) int64 { return contrasting(m, options) })
	switch {
	case err != nil:
		return err
	case what == "" || len(q.values["what"]) > 1:
		return badField("what", "say once what to contrast: a category, as in what=arm, or an expression, in which + is spelt %%2B")
	case ownUnits:
		if options.Scale, err = (*formula.Model)(part).ResponseScale(); err != nil {
			return badField("scale", "%w", err)
		}
	}
	format, mediaType := report.JSON, jsonType
	if asCSV {
		format, mediaType = report.CSV, csvType
	} else if len(part.Options().By) > 0 && !q.values.Has("group") {
		mediaType = linesType
	}
	return stream(w, mediaType, func(w io.Writer) error {
		unsaid := func(string) {} // a reply has room only for what its JSON holds
		return report.Contrasts(w, (*formula.Model)(part), part.Groups(), what, options, format, report.Remarks{Spell: option.AsParameters, Note: unsaid, Warn: unsaid})
	})
}

// contrasting returns the memory that a contrast takes beside the model: one group's solution, as
// much again for its levels, and a kilobyte for each pair.
func contrasting(m *engine.Model, options formula.ContrastOptions) int64 {
	const pairBytes = 1 << 10
	group := shareOf(m, 1)
	bytes := 2 * solveCopies(m) * group
	if options.EachLevel {
		bytes *= 2
	}
	if options.EachPair {
		bytes += pairBytes * min(group, formula.MaxPairs) // a group has more bytes than pairs
	}
	return bytes
}

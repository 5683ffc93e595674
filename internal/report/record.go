package report

import (
	"fmt"
	"io"
	"math"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/family"
)

// Records writes a row for each record, led by what tells it apart.
type Records struct {
	*Table
	halfLives []string
	kind      family.Kind
}

// NewRecords starts a table of records. It has a column named by, unless that is empty,
// and one for the half-lives, unless they are nil. Outcomes of yes or no have no coverage, and get other columns.
func NewRecords(w io.Writer, format Format, by string, halfLives []string, kind family.Kind) Records {
	var columns []string
	if by != "" {
		columns = append(columns, by)
	}
	if halfLives != nil {
		columns = append(columns, "half_life")
	}
	last := []string{"level", "coverage"}
	switch kind {
	case family.Binomial:
		last = []string{"log_loss", "calibration_error"}
	case family.Student:
		last = append(last, "outliers")
	}
	return Records{NewTable(w, format, append(append(columns, "rows", "unbounded", "rmse", "log_score"), last...)...), halfLives, kind}
}

// Add appends each model's record, after the level if the table has a column for one.
func (t Records) Add(records []formula.Record, level ...string) {
	for i, r := range records {
		cells := Cells(level)
		if t.halfLives != nil {
			cells = append(cells, t.halfLives[i])
		}
		if cells = append(cells, r.Scored, r.Unbounded, r.RMSE(), r.LogScore()); t.kind == family.Binomial {
			t.Table.Add(append(cells, r.LogLoss(), r.CalibrationError())...)
		} else if t.kind == family.Student {
			t.Table.Add(append(cells, r.Level, r.Coverage(), r.Outliers)...)
		} else {
			t.Table.Add(append(cells, r.Level, r.Coverage())...)
		}
	}
}

// RecordLine puts a record in one line.
func RecordLine(r formula.Record) string {
	line := fmt.Sprintf("rows scored: %d", r.Scored)
	if r.Unbounded > 0 {
		line += fmt.Sprintf(" (unbounded: %d)", r.Unbounded)
	}
	if r.Robust {
		line += fmt.Sprintf(", and outliers: %d", r.Outliers)
	}
	if r.Scored == 0 {
		return line
	}
	if loss := r.LogLoss(); !math.IsNaN(loss) {
		return fmt.Sprintf("%s; log loss %s", line, rounded(loss))
	}
	return fmt.Sprintf("%s; RMSE %s, mean log score %s, %.6g%% intervals covered %.1f%%", line, rounded(r.RMSE()), rounded(r.LogScore()), 100*r.Level, 100*r.Coverage())
}

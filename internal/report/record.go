package report

import (
	"fmt"
	"io"

	"github.com/blr-go/blr/formula"
)

// Records writes a row for each record. Unless halfLives is nil, it tells them
// apart.
func Records(w io.Writer, format Format, records []formula.Record, halfLives []string) error {
	columns := []string{"half_life", "rows", "unbounded", "rmse", "log_score", "level", "coverage"}
	first := 0
	if halfLives == nil {
		first, halfLives = 1, make([]string, len(records))
	}
	t := NewTable(w, format, columns[first:]...)
	for i, r := range records {
		t.Add([]any{halfLives[i], r.Scored, r.Unbounded, r.RMSE(), r.LogScore(), r.Level, r.Coverage()}[first:]...)
	}
	return t.Close()
}

// RecordLine puts a record in one line.
func RecordLine(r formula.Record) string {
	line := fmt.Sprintf("rows scored: %d", r.Scored)
	if r.Unbounded > 0 {
		line += fmt.Sprintf(" (unbounded: %d)", r.Unbounded)
	}
	if r.Scored == 0 {
		return line
	}
	return fmt.Sprintf("%s; RMSE %s, mean log score %s, %.6g%% intervals covered %.1f%%", line, rounded(r.RMSE()), rounded(r.LogScore()), 100*r.Level, 100*r.Coverage())
}

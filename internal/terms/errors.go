package terms

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// A ColumnError is an error that one column of a table is to blame for.
type ColumnError struct {
	Column string
	Err    error
}

func (e *ColumnError) Error() string { return e.Err.Error() }

func (e *ColumnError) Unwrap() error { return e.Err }

// A SyntaxError is a fault in a formula. Its message draws a caret.
type SyntaxError struct {
	Formula string
	Offset  int // in bytes
	Reason  string
}

func (e *SyntaxError) Error() string {
	indent := strings.Repeat(" ", utf8.RuneCountInString(e.Formula[:e.Offset]))
	line := strings.NewReplacer("\n", " ", "\t", " ", "\r", " ").Replace(e.Formula)
	return fmt.Sprintf("%s\n    %s\n    %s^", e.Reason, line, indent)
}

// errorAt returns a SyntaxError that [inFormula] completes.
func errorAt(offset int, format string, args ...any) error {
	return &SyntaxError{Offset: offset, Reason: fmt.Sprintf(format, args...)}
}

// inFormula gives an error from [errorAt] the text that it points into.
func inFormula(text string, err error) error {
	if e, ok := err.(*SyntaxError); ok { //nolint:errorlint // errorAt's errors are never wrapped
		e.Formula = text
	}
	return err
}

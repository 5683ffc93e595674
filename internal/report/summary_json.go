package report

import (
	"bytes"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/blr-go/blr/formula"
)

// summaryRest hides the members that writeJSON spells itself.
type summaryRest struct {
	*formula.Summary
	Formula       hidden `json:"formula,omitzero"`
	Group         hidden `json:"group,omitzero"`
	Rows          hidden `json:"rows,omitzero"`
	Skipped       hidden `json:"skipped,omitzero"`
	EffectiveRows hidden `json:"effective_rows,omitzero"`
	DF            hidden `json:"df,omitzero"`
	NoiseSD       hidden `json:"noise_sd,omitzero"`
	RSquared      hidden `json:"r_squared,omitzero"`
	LogEvidence   hidden `json:"log_evidence,omitzero"`
	Coefficients  hidden `json:"coefficients,omitzero"`
}

type hidden bool

// writeJSON writes a summary as encoding/json would, but spells the numbers, which
// are most of the work, several times as fast.
func writeJSON(w *bytes.Buffer, s *formula.Summary) error {
	text := appendString(append(w.AvailableBuffer(), `{"formula":`...), s.Formula)
	if text = append(text, `,"group":`...); s.Group == nil {
		text = append(text, "null"...)
	} else {
		text = append(text, '{')
		for _, name := range slices.Sorted(maps.Keys(s.Group)) {
			text = append(appendString(append(appendString(text, name), ':'), s.Group[name]), ',')
		}
		text[len(text)-1] = '}'
	}
	text = strconv.AppendInt(append(text, `,"rows":`...), s.Rows, 10)
	text = strconv.AppendInt(append(text, `,"skipped":`...), s.Skipped, 10)
	text = appendMember(appendMember(text, `,"effective_rows":`, s.EffectiveRows), `,"df":`, s.DF)
	text = appendMember(appendMember(text, `,"noise_sd":`, s.NoiseSD), `,"r_squared":`, s.RSquared)
	w.Write(appendMember(text, `,"log_evidence":`, s.LogEvidence))

	brace := w.Len()
	if err := newEncoder(w).Encode(&summaryRest{Summary: s}); err != nil {
		return err
	}
	w.Bytes()[brace] = ','
	w.Truncate(w.Len() - len("}\n"))

	text = append(w.AvailableBuffer(), `,"coefficients":[`...)
	for i := range s.Coefficients {
		c := &s.Coefficients[i]
		if i > 0 {
			text = append(text, ',')
		}
		text = appendString(append(text, `{"term":`...), c.Term)
		text = appendMember(appendMember(text, `,"estimate":`, c.Estimate), `,"std_error":`, c.StdError)
		text = appendMember(appendMember(text, `,"lower":`, c.Lower), `,"upper":`, c.Upper)
		if text = appendMember(text, `,"p_positive":`, c.PPositive); c.Robust != nil {
			text = appendMember(appendMember(text, `,"robust_std_error":`, c.Robust.StdError), `,"robust_lower":`, c.Robust.Lower)
			text = appendMember(appendMember(text, `,"robust_upper":`, c.Robust.Upper), `,"robust_df":`, c.DF)
		}
		if c.Ratio != nil {
			text = appendEncoded(append(text, `,"ratio":`...), c.Ratio)
		}
		if c.Assumes != nil {
			text = appendEncoded(append(text, `,"assumes_zero":`...), c.Assumes)
		}
		text = append(text, '}')
	}
	w.Write(append(text, "]}\n"...))
	return nil
}

func newEncoder(w *bytes.Buffer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

// appendEncoded appends a value that cannot fail to encode.
func appendEncoded(dst []byte, value any) []byte {
	w := bytes.NewBuffer(dst)
	_ = newEncoder(w).Encode(value)
	return w.Bytes()[:w.Len()-1]
}

func appendString(dst []byte, s string) []byte {
	for i := range len(s) {
		if s[i] < ' ' || s[i] > '~' || s[i] == '"' || s[i] == '\\' {
			return appendEncoded(dst, s)
		}
	}
	return append(append(append(dst, '"'), s...), '"')
}

func appendMember(dst []byte, name string, x formula.Float) []byte {
	if dst = append(dst, name...); math.Abs(float64(x)) <= math.MaxFloat64 {
		return appendNumber(dst, float64(x))
	}
	return append(dst, "null"...)
}

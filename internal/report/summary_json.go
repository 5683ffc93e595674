package report

import (
	"bytes"
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strconv"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/read/number"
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
		names := make([]string, 0, 4)
		for name := range s.Group {
			names = append(names, name)
		}
		slices.Sort(names)
		for _, name := range names {
			text = append(appendString(append(appendString(text, name), ':'), s.Group[name]), ',')
		}
		text[len(text)-1] = '}'
	}
	text = strconv.AppendInt(append(text, `,"rows":`...), s.Rows, 10)
	text = strconv.AppendInt(append(text, `,"skipped":`...), s.Skipped, 10)
	text = appendMember(appendMember(text, `,"effective_rows":`, s.EffectiveRows), `,"df":`, s.DF)
	text = appendMember(appendMember(text, `,"noise_sd":`, s.NoiseSD), `,"r_squared":`, s.RSquared)
	w.Write(appendMember(text, `,"log_evidence":`, s.LogEvidence))
	if err := writeRest(w, s); err != nil {
		return err
	}

	text = append(w.AvailableBuffer(), `,"coefficients":[`...)
	for i := range s.Coefficients {
		c := &s.Coefficients[i]
		if i > 0 {
			text = append(text, ',')
		}
		text = appendString(append(text, `{"term":`...), c.Term)
		text = appendMembers(text, &[4]string{`,"estimate":`, `,"std_error":`, `,"lower":`, `,"upper":`}, c.Estimate, c.StdError, c.Lower, c.Upper)
		if text = appendMember(text, `,"p_positive":`, c.PPositive); c.Robust != nil {
			text = appendMembers(text, &[4]string{`,"robust_std_error":`, `,"robust_lower":`, `,"robust_upper":`, `,"robust_df":`}, c.Robust.StdError, c.Robust.Lower, c.Robust.Upper, c.DF)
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

// writeRest writes the members between the numbers and the coefficients. Among many groups most have
// nothing unusual to say, and are spared package json.
func writeRest(w *bytes.Buffer, s *formula.Summary) error {
	unusual := *s
	unusual.Formula, unusual.Group, unusual.Rows, unusual.Skipped, unusual.Coefficients = "", nil, 0, 0, nil
	unusual.EffectiveRows, unusual.DF, unusual.NoiseSD, unusual.RSquared, unusual.LogEvidence = 0, 0, 0, 0, 0
	unusual.Prior, unusual.Forgetting, unusual.Notes, unusual.Warnings, unusual.Level = "", "", nil, nil, 0
	if s.Notes != nil && s.Warnings != nil && len(s.Notes)+len(s.Warnings) == 0 && reflect.ValueOf(&unusual).Elem().IsZero() {
		text := appendString(append(w.AvailableBuffer(), `,"prior":`...), s.Prior)
		text = appendString(append(text, `,"forgetting":`...), s.Forgetting)
		w.Write(appendMember(text, `,"notes":[],"warnings":[],"level":`, formula.Float(s.Level)))
		return nil
	}
	brace := w.Len()
	if err := newEncoder(w).Encode(&summaryRest{Summary: s}); err != nil {
		return err
	}
	w.Bytes()[brace] = ','
	w.Truncate(w.Len() - len("}\n"))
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

// appendMembers is appendMember for as many numbers as are spelt at once.
func appendMembers(dst []byte, names *[4]string, a, b, c, d formula.Float) []byte {
	var digits [4]number.Decimal
	xs := [...]float64{float64(a) + 0, float64(b) + 0, float64(c) + 0, float64(d) + 0}
	number.Decimals(digits[:], xs[:])
	for i, x := range &xs {
		if dst = append(dst, names[i]...); math.Abs(x) <= math.MaxFloat64 {
			dst = digits[i].Append(dst)
		} else {
			dst = append(dst, "null"...)
		}
	}
	return dst
}

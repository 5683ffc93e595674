package server

import (
	"bytes"
	"math"
	"net/http"
	"strconv"
	"strings"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/feed"
	"github.com/blr-go/blr/internal/report"
)

// maxReplyBytes bounds a reply of predictions. It is held until the last row has
// proved good, since an error cannot follow a success.
const maxReplyBytes = 256 << 20

// A form is how predictions are written, which is as their rows were.
type form uint8

const (
	asCSV form = iota
	asArray
	asLines
	asObjects // a lone object, or else JSON Lines
)

func (b *body) form() form {
	mediaType, opening := b.request.Header.Get("Content-Type"), b.opening()
	switch {
	case bytes.HasPrefix(opening, []byte("[")) && !strings.Contains(mediaType, "csv"):
		return asArray
	case strings.Contains(mediaType, "ndjson") || strings.Contains(mediaType, "jsonl"):
		return asLines
	case bytes.HasPrefix(opening, []byte("{")):
		return asObjects
	case strings.Contains(mediaType, "json"): // compressed
		return asArray
	}
	return asCSV
}

func (s *server) predict(w http.ResponseWriter, r *http.Request, m *model) error {
	q := parseQuery(r)
	layout, options := q.layout(), q.tableOptions()
	if q.choice("scale", "formula", "response") == 1 {
		var err error
		if layout.Scale, err = (*formula.Model)(m.current.Load().Model).ResponseScale(); err != nil {
			return badField("scale", "%v", err)
		}
	}
	if err := q.check(); err != nil {
		return err
	}
	sent, err := s.readBody(w, r, s.MaxBody)
	if err != nil {
		return err
	}
	defer sent.close()
	b, v, f := rowBody{sent, options}, m.current.Load(), sent.form()
	if b.noRows() {
		return answer(w, jsonType, []byte("[]\n"))
	}
	taken, err := v.withLoneRow(b, encode.Predicting, func(p *loneRow) error {
		if err := m.predict(v, &p.predicted, &p.rows, layout); err != nil {
			return err
		}
		p.text = appendPredictions(p.text[:0], p.dists, layout, '\n')
		return s.predicted(w, f, 1, p.text)
	})
	if taken || err != nil {
		return err
	}
	rows, parts, err := m.predictTable(v, b, f, layout)
	if err != nil {
		return err
	}
	return s.predicted(w, f, rows, parts...)
}

func (m *model) predict(v *version, into *predicted, rows *encode.Rows, layout report.Layout) error {
	return m.solutions.with(v, len(rows.Parts), func() (err error) {
		into.dists, err = v.Predict(into.dists, rows, engine.Target(layout.Target))
		return err
	})
}

// predicted answers with the parts, of which there is at least one.
func (s *server) predicted(w http.ResponseWriter, f form, rows int, parts ...[]byte) error {
	s.metrics.predicted.Add(float64(rows))
	switch last := &parts[len(parts)-1]; {
	case f == asCSV:
		return answer(w, csvType, parts...)
	case f == asArray:
		*last = bytes.TrimSuffix(*last, []byte(","))
		return answer(w, jsonType, append(parts, []byte("]\n"))...)
	case f == asObjects && rows == 1:
		return answer(w, jsonType, parts...)
	}
	return answer(w, linesType, parts...)
}

// predictTable returns the reply in parts, since one slice would be copied as it grew.
func (m *model) predictTable(v *version, b rowBody, f form, layout report.Layout) (rows int, parts [][]byte, err error) {
	t, err := b.openTable(v.Model)
	if err != nil {
		return 0, nil, err
	}
	defer t.close()
	sheet, end := report.NewPredictions(layout, t.Names()), byte('\n')
	parts, size := [][]byte{nil}, 0
	switch f {
	case asCSV:
		t.KeepRows()
		parts[0] = sheet.Header(t.AppendHeader(nil))
	case asArray:
		parts[0], end = []byte("["), ','
	}
	err = t.run(v.Model, encode.Predicting,
		feed.Parallel(func(p *piece) error {
			if err := m.predict(v, &p.Own, &p.Rows, layout); err != nil {
				return err
			}
			if f == asCSV {
				p.Own.text = sheet.Append(p.Own.text[:0], p.AppendRow, 0, p.Own.dists, nil)
			} else {
				p.Own.text = appendPredictions(p.Own.text[:0], p.Own.dists, layout, end)
			}
			return nil
		}),
		feed.InOrder(func(p *piece) error {
			if rows, size = rows+p.Len, size+len(p.Own.text); size > maxReplyBytes {
				return refuse(http.StatusRequestEntityTooLarge, "the reply would pass the limit of %d MiB; send the rows in parts", maxReplyBytes>>20)
			}
			if err := b.memory.take(int64(len(p.Own.text))); err != nil {
				return err
			}
			parts = append(parts, bytes.Clone(p.Own.text))
			return nil
		}))
	return rows, parts, err
}

// appendPredictions appends a JSON object for each prediction, and end after each.
func appendPredictions(dst []byte, dists []blr.Dist, layout report.Layout, end byte) []byte {
	for _, d := range dists {
		lower, upper, above := math.NaN(), math.NaN(), math.NaN()
		if d.Bounded() && !math.IsNaN(d.Scale) {
			if lower, upper = layout.Scale.Interval(d, layout.Level); layout.Threshold != nil {
				above = layout.Scale.Above(d, *layout.Threshold)
			}
		}
		prediction, stdError := layout.Centre(d)
		dst = appendMember(dst, `{"prediction":`, prediction)
		dst = appendMember(dst, `,"std_error":`, stdError)
		dst = appendMember(dst, `,"lower":`, lower)
		dst = appendMember(dst, `,"upper":`, upper)
		if layout.Threshold != nil {
			dst = appendMember(dst, `,"p_above":`, above)
		}
		dst = append(dst, '}', end)
	}
	return dst
}

func appendMember(dst []byte, opening string, x float64) []byte {
	if dst = append(dst, opening...); math.IsNaN(x) || math.IsInf(x, 0) {
		return append(dst, "null"...)
	}
	return strconv.AppendFloat(dst, x, 'g', -1, 64)
}

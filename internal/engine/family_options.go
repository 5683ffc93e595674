package engine

import (
	"errors"
	"fmt"
	"slices"

	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/family"
	"github.com/blr-go/blr/internal/terms"
)

// family returns the options' family, unless the formula or another option does not go with it.
func (o Options) family(f *terms.Formula) (family.Kind, error) {
	k, err := family.Parse(o.Family)
	switch {
	case err != nil:
		return k, err
	case f.Outcomes != nil && k != family.Binomial:
		return k, fmt.Errorf("%s counts successes and failures, and needs Options.Family binomial", f.Response)
	case len(o.Outcomes) > 0 && (k != family.Binomial || !f.Response.IsColumn()):
		return k, errors.New("Options.Outcomes names the words in the response of Options.Family binomial") //nolint:staticcheck // it starts with a name
	case len(o.Outcomes) > 0 && (len(o.Outcomes) != 2 || o.Outcomes[0] == o.Outcomes[1] || slices.Contains(o.Outcomes, "")):
		return k, fmt.Errorf("Options.Outcomes is %q, and must be two words: that for no, and then that for yes", o.Outcomes) //nolint:staticcheck // likewise
	case k == family.Normal:
	case o.NoiseSD > 0:
		return k, fmt.Errorf("the %s family finds the noise for itself, so Options.NoiseSD does not go with it", k)
	case o.Adapt:
		return k, fmt.Errorf("Options.Adapt carries errors forward as if they were normal, and does not go with the %s family; forget with Options.HalfLife instead", k) //nolint:staticcheck // likewise
	case o.Horizon != "" && k.Linked():
		return k, fmt.Errorf("Options.Horizon learns its intervals from errors in the response's units, and does not go with the %s family; lag the predictors instead", k) //nolint:staticcheck // likewise
	}
	return k, nil
}

// noiseSD is the known noise of the rows in a summary, or 0.
func (s *settings) noiseSD() float64 {
	if s.Family.Linked() {
		return 1
	}
	return s.options.NoiseSD
}

// sameFamily returns an error unless two models read their responses alike.
func (s *settings) sameFamily(other *settings) error {
	a, b := s.Words, other.Words
	if s.Family != other.Family {
		return fmt.Errorf("the families differ: %s, and %s", s.Family, other.Family)
	} else if a != nil && b != nil && !slices.Equal(a, b) && (!encode.ArePlain(a) || !encode.ArePlain(b)) {
		return fmt.Errorf("the words for no and yes differ: %q, and %q", a, b)
	}
	return nil
}

// needsNormal refuses what works only on a summary of the rows themselves.
func (s *settings) needsNormal(what, instead string) error {
	if s.Family == family.Normal {
		return nil
	}
	return fmt.Errorf("under the %s family, the summary describes the rows only near this model's own weights, so it gives no %s; %s", s.Family, what, instead)
}

// withWords returns the same settings with words for no and yes.
func (s *settings) withWords(words []string) *settings {
	c, encoder := &settings{options: s.options, forget: s.forget, priors: s.priors}, *s.Encoder
	if c.Encoder, encoder.Words = &encoder, words; len(words) == 2 {
		c.options.Outcomes = words
	}
	return c.with(s.Design)
}

// Hear lets a model that has learned nothing take its words for no and yes from rows, which it must
// be given in order. It reports whether they must now be encoded again.
//
// Which of two words is yes cannot be told from the first alone. A fit may go on meanwhile, since it
// reads its rows again, but any other model must then be told.
func (m *Model) Hear(rows *encode.Rows) (again bool, err error) {
	if len(rows.Words) == 0 || !rows.Use.Learns() {
		return false, nil
	}
	m.writer.Lock()
	defer m.writer.Unlock()
	s := m.settings.Load()
	if learned, _ := m.Rows(); len(s.Words) == 1 || len(s.Words) == 0 && learned == 0 {
		heard := slices.Concat(s.Words, slices.DeleteFunc(slices.Clone(rows.Words), func(word string) bool { return slices.Contains(s.Words, word) }))
		words := encode.OrderWords(heard[:min(2, len(heard))])
		if len(words) == 1 && (m.pass == nil || m.pass.spool == nil) {
			name := s.Response.Label()
			return false, &terms.ColumnError{Column: name, Err: fmt.Errorf("%s is %q in the first rows, and it is not known whether that is no or yes; name both words with Options.Outcomes", name, words[0])}
		}
		s = s.withWords(words)
		m.replace(s, m.state)
	}
	return !slices.Equal(s.Words, rows.EncodedWords()), nil
}

// HearFrom gives a model that lacks words for no and yes those of another.
func (m *Model) HearFrom(other *Model) {
	m.writer.Lock()
	defer m.writer.Unlock()
	if s, words := m.settings.Load(), other.settings.Load().Words; s.Words == nil && words != nil && s.Family == family.Binomial {
		m.replace(s.withWords(words), m.state)
	}
}

package engine

import (
	"cmp"
	"errors"

	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/family"
)

// familyFile is a generalized learner's part of a group in the model file.
type familyFile struct {
	State     family.State  `json:"state"`
	Totals    *totalsFile   `json:"totals,omitempty"`
	First     []encode.Kept `json:"first,omitempty"`
	Due       int           `json:"due,omitempty"`
	Started   bool          `json:"started,omitempty"`
	Separated []string      `json:"separated,omitzero"`
	Sides     *sidesFile    `json:"sides,omitempty"`
	Pass      *family.Pass  `json:"pass,omitempty"`
	Before    *groupFile    `json:"before,omitempty"`
}

var errFamilyState = errors.New("a group's state does not fit its family")

func (l *generalized) save(to *groupFile) {
	l.learner.save(to)
	to.Family = &familyFile{State: l.state, Totals: l.totals.save(), First: l.first, Due: l.due, Started: l.started, Separated: l.separated}
	if to.Rows > 0 && to.settings.Family.Linked() {
		to.Family.Sides = l.sides.save(to.settings.Design)
	}
	if f := l.fitting; f != nil {
		if to.Family.Pass = &f.pass; f.before != nil {
			to.Family.Before = &groupFile{Rows: to.Rows}
			f.before.save(to.Family.Before)
		}
	}
}

func (l *generalized) load(from *groupFile, s *settings) error {
	file := from.Family
	if file == nil || !file.State.Valid(s.Family) || int64(len(file.First)) > from.Rows || file.Due < 0 || file.Before != nil && (file.Pass == nil || s.Design == nil) {
		return errFamilyState
	}
	for _, row := range file.First {
		if err := row.Check(s.Design); err != nil {
			return err
		} else if !s.Family.Takes(row.Y, false) || !(row.Weight > 0) {
			return errFamilyState
		}
	}
	l.state, l.first, l.due, l.started, l.separated = file.State, file.First, file.Due, file.Started, file.Separated
	if file.Sides != nil {
		if err := l.sides.load(file.Sides, s.Design); err != nil {
			return err
		}
	}
	if file.Pass != nil {
		l.fitting = &fitting{pass: *file.Pass}
	}
	if file.Before != nil {
		if l.fitting.before = s.ownLearner(); !s.forget.byWindow() {
			l.fitting.before = newSumming() // which is saved without its folds
		}
		if err := file.Before.checkKept(s); err != nil {
			return err
		} else if err := l.fitting.before.load(file.Before, s); err != nil {
			return err
		}
	}
	return cmp.Or(l.learner.load(from, s), l.totals.load(file.Totals, s))
}

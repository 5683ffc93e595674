package engine

import (
	"errors"
	"slices"

	"github.com/blr-go/blr/internal/encode"
)

// foldsFile is the folds' part of a group in the model file.
type foldsFile struct {
	Room   int64      `json:"room,omitempty"`
	Hashed bool       `json:"hashed,omitempty"`
	List   []foldFile `json:"list"`
}

type foldFile struct {
	Cluster      uint64            `json:"cluster,omitempty"`
	Combinations []combinationFile `json:"cells,omitempty"`
	Sums         *sumsFile         `json:"sums"`
	Uniform      []uniformColumn   `json:"uniform,omitempty"`
}

// A uniformColumn is one in which too few rows stand apart to stop counting them. Column 0 is y.
type uniformColumn struct {
	Column int `json:"column"`
	variety
}

func (l *folding) save(to *groupFile) {
	l.summing.save(to)
	s := to.settings
	if l.folds == nil || s == nil || s.forget != (forgetting{}) {
		return
	}
	// Joining folds fails only past a width that the whole would have refused.
	f, err := l.folds.concealed(s)
	if err != nil || len(f.list) < 2 && f.clusters == nil {
		return
	}
	to.Folds = &foldsFile{Room: f.room, Hashed: f.hashed}
	for _, fold := range f.list {
		var saved groupFile
		fold.save(&saved)
		file := foldFile{Cluster: fold.key, Combinations: saved.Combinations, Sums: saved.Sums}
		for column, v := range fold.knownVarieties() {
			if v.Apart < leastApart(s.Design) && f.clusters == nil {
				file.Uniform = append(file.Uniform, uniformColumn{column, v})
			}
		}
		to.Folds.List = append(to.Folds.List, file)
	}
}

var errFolds = errors.New("a group's folds do not fit its summary and the options")

func (l *folding) load(from *groupFile, s *settings) error {
	file, clustered := from.Folds, s.Cluster != ""
	if err := l.summing.load(from, s); err != nil || file == nil && (!clustered || from.Rows == 0) {
		return err
	}
	f, most := &folds{}, mostFolds
	if clustered {
		f.clusters, most = map[uint64]int32{}, mostClusters
	}
	if file == nil || from.Rows == 0 || s.forget != (forgetting{}) || len(s.Bars) > 0 || len(file.List) > most || file.Room < 0 {
		return errFolds
	}
	f.room, f.hashed = file.Room, file.Hashed
	for i := range file.List {
		next, err := file.List[i].fold(s.Design, clustered)
		if err != nil {
			return err
		}
		_, repeated := f.clusters[next.key]
		if repeated || f.hashed && next.key >= mostClusters || slices.ContainsFunc(next.listed, func(c encode.Combination) bool { return !l.knows(c) }) {
			return errFolds
		}
		if f.rows += next.rows; clustered {
			f.clusters[next.key] = int32(i)
		}
		f.append(next)
	}
	if l.folds = f; f.rows != l.count() || f.rows == 0 {
		return errFolds
	}
	return nil
}

func (file *foldFile) fold(d *encode.Design, clustered bool) (*fold, error) {
	f := &fold{key: file.Cluster}
	if file.Sums == nil {
		return nil, errFolds
	} else if err := f.load(&groupFile{Combinations: file.Combinations, Sums: file.Sums}, d); err != nil {
		return nil, err
	}
	if f.rows = int64(f.stats.Count()); !clustered {
		f.varieties = slices.Repeat([]variety{{Apart: leastApart(d)}}, 1+f.width)
	}
	for _, u := range file.Uniform {
		if u.Column < 0 || u.Column >= len(f.varieties) || u.Apart < 0 || u.Lead < 0 {
			return nil, errFolds
		}
		f.varieties[u.Column] = u.variety
	}
	return f, nil
}

package engine

import (
	"cmp"
	"slices"
	"sync"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/encode"
)

// mostClusters is how many clusters get a fold each. More share so many folds by their hashes,
// which moves a standard error by about 2%, and does not bias it.
const mostClusters = 1024

// placeOf returns the place of a cluster's fold, which it adds if need be. One cluster too many
// moves them all.
func (f *folds) placeOf(hash uint64, d *encode.Design) (int32, error) {
	if f.hashed {
		hash %= mostClusters
	}
	at, known := f.clusters[hash]
	switch {
	case known:
	case len(f.list) == mostClusters:
		if err := f.hash(); err != nil {
			return 0, err
		}
		return f.placeOf(hash, d)
	default:
		at = int32(len(f.list))
		f.clusters[hash] = at
		f.append(&fold{summary: newSummary(d), key: hash})
	}
	return at, nil
}

// hash makes clusters share folds from now on.
func (f *folds) hash() error {
	exact := &folds{list: f.list}
	f.list, f.bytes, f.clusters, f.hashed = nil, 0, map[uint64]int32{}, true
	return f.mergeClusters(exact)
}

func (f *folds) mergeClusters(other *folds) error {
	if other.hashed && !f.hashed {
		if err := f.hash(); err != nil {
			return err
		}
	}
	for _, theirs := range other.list {
		at, err := f.placeOf(theirs.key, theirs.design)
		if err == nil {
			err = f.change(int(at), func(ours *fold) error { return ours.absorb(theirs) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// sortedRows are scratch space for addByCluster.
var sortedRows = sync.Pool{New: func() any { return new(encode.Rows) }}

// addByCluster sorts the rows by their folds, and adds each fold's at once.
func (f *folds) addByCluster(p part) error {
	defer p.rows.Release(p.rows.Mark())
	list, places := p.rows.Places(p.len())[:0], p.rows.Places(p.len())[:0]
	wasHashed := f.hashed
	for stretch := range p.taught() {
		for i := stretch.from; i < stretch.to; i++ {
			at, err := f.placeOf(uint64(p.rows.Cluster[i]), p.Design)
			if err != nil {
				return err
			} else if f.hashed != wasHashed {
				return f.addByCluster(p)
			}
			list, places = append(list, int32(i)), append(places, at)
		}
	}
	f.rows += int64(len(list))
	if len(list) == 1 {
		return f.addToCluster(places[0], p.rows, int(list[0]), int(list[0])+1)
	}

	ends, order := p.rows.Places(len(f.list)), p.rows.Places(len(list))
	clear(ends) // first each fold's count, then its start, and then its end
	for _, at := range places {
		ends[at]++
	}
	total := int32(0)
	for at, count := range ends {
		ends[at], total = total, total+count
	}
	for k, at := range places {
		order[ends[at]] = list[k]
		ends[at]++
	}
	sorted := sortedRows.Get().(*encode.Rows)
	defer sortedRows.Put(sorted)
	p.rows.Gather(sorted, order)
	var runs []blr.Run
	var err error
	from := 0
	for at, end := range ends {
		switch to := int(end); {
		case from == to:
		case p.Design.HasCategories:
			err = cmp.Or(err, f.addToCluster(int32(at), sorted, from, to))
		default:
			cluster := f.ownFold(at)
			cluster.rows += int64(to - from)
			runs = append(slices.Grow(runs, len(ends)-at), blr.Run{Stats: cluster.stats, From: from, To: to})
		}
		from = int(end)
	}
	if len(runs) > 0 {
		return blr.AddRuns(sorted.DenseColumns(), runs)
	}
	return err
}

func (f *folds) addToCluster(at int32, rows *encode.Rows, from, to int) error {
	return f.change(int(at), func(cluster *fold) error {
		cluster.rows += int64(to - from)
		return cluster.addRows(rows, from, to, nil)
	})
}

package server

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/table"
)

// withIDs returns rows whose ids a float64 could not tell apart.
func withIDs(from, to int, note string) string {
	var rows strings.Builder
	rows.WriteString("id,x,y,note\n")
	for i := from; i < to; i++ {
		fmt.Fprintf(&rows, "%d,%d,%d,%s\n", 1<<60+i, i%17, i%5, note)
	}
	return rows.String()
}

func TestEachIDIsLearnedOnce(t *testing.T) {
	s := start(t).create(`{"formula": "y ~ x", "id": "id"}`)
	s.learn(withIDs(0, 5, "")).has(`{"learned":5,"skipped":0}`)
	s.learn(withIDs(3, 8, "")).has(`{"learned":3,"skipped":0,"repeated":2}`)
	s.learn(`{"id": "late", "x": 1, "y": null}`).has(`{"learned":0,"skipped":1}`)
	s.learn(`{"id": "late", "x": 1, "y": 2}`).has(`{"learned":1,"skipped":0}`)
	s.learn(`{"id": 1152921504606846977, "x": 1, "y": 2}`).has(`{"learned":0,"skipped":0,"repeated":1}`)
	s.want(400, "POST /v1/models/m/learn", `{"id": null, "x": 1, "y": 2}`).has("id is missing")
	s.want(200, "POST /v1/models/m/predict", `{"x": 1}`)
	s.want(409, "PUT /v1/models/m", `{"formula": "y ~ x"}`)
	s.restart() // and so replays the log
	s.wantRows(9)

	// Requests that overlap race each other, and one is too large for the log.
	var writers sync.WaitGroup
	learned := make([]int, 20)
	for i := range learned {
		body := withIDs(10*i, 10*i+50, "")
		if i == 0 {
			body = withIDs(0, 1100, strings.Repeat("z", 1000))
		}
		writers.Go(func() { learned[i] = decode[struct{ Learned int }](s.learn(body)).Learned })
	}
	writers.Wait()
	total := 0
	for _, n := range learned {
		total += n
	}
	if s.restart(); total != 1092 {
		t.Errorf("the replies count %d rows", total)
	}
	wantSameFit(t, s.model(), fit("y ~ x", formula.Options{}, withIDs(0, 1100, "")+"late,1,,\nlate,1,2,\n"))
	s.want(409, "POST /v1/models/m/merge", s.file()).has("would count twice")
}

func TestMergeRefusesATableThatWasLearned(t *testing.T) {
	m := must(formula.New("y ~ x", formula.Options{}))
	if err := table.Learn(t.Context(), m, table.Options{}, table.Reader("five", strings.NewReader(five))); err != nil {
		t.Fatal(err)
	}
	s := start(t)
	s.want(201, "PUT /v1/models/m/file", saved(m))
	s.want(409, "POST /v1/models/m/merge", saved(m)).has("all_new")
	s.want(200, "POST /v1/models/m/merge?all_new=true", saved(m))
	s.learn(five)
	s.wantRows(15)
}

package main

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
)

func TestQuotesSurviveARestart(t *testing.T) {
	path := filepath.Join(t.TempDir(), "m.blr")
	m, err := open(path)
	if err != nil {
		t.Fatal(err)
	}
	post := func(path, body string) *httptest.ResponseRecorder {
		w := httptest.NewRecorder()
		routes(m).ServeHTTP(w, httptest.NewRequest(http.MethodPost, path, strings.NewReader(body)))
		return w
	}
	const ask = `{"km": 6, "vehicle": "bike"}`
	if w := post("/quote", ask); w.Code != http.StatusUnprocessableEntity {
		t.Errorf("with no deliveries, got %d %s", w.Code, w.Body)
	}
	for i, minutes := range []int{2, 4, 5, 4, 5} {
		post("/deliveries", fmt.Sprintf(`{"km": %d, "vehicle": "bike", "minutes": %d}`, i+1, minutes))
	}
	if err := m.SaveFile(path); err != nil {
		t.Fatal(err)
	}
	if m, err = open(path); err != nil {
		t.Fatal(err)
	}
	var q Quote
	if err := json.NewDecoder(post("/quote", ask).Body).Decode(&q); err != nil || math.Abs(q.Minutes-5.8) > 0.01 || q.Least >= q.Minutes {
		t.Errorf("got %+v and %v", q, err)
	}
}

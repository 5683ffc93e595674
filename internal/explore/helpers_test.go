package explore

import (
	"bytes"
	"encoding/json"
	"io"
	"log"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/feed"
	"github.com/blr-go/blr/internal/refdata"
	"gonum.org/v1/gonum/mat"
)

const fivePoints = "x,y\n1,2\n2,4\n3,5\n4,4\n5,5\n"

// serverOf returns a server that opens on a table.
func serverOf(t testing.TB, text, table string, options formula.Options) *Server {
	t.Helper()
	s := New()
	m, err := formula.New(text, options)
	if err == nil {
		err = s.Offer(t.Context(), m, "table.csv", strings.NewReader(table), feed.Options{})
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func realTable(t testing.TB, name string) string {
	t.Helper()
	content, err := os.ReadFile(refdata.Path(t, "real/"+name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// post sends a string as it is, and anything else as JSON.
func post(t testing.TB, s *Server, path string, body any) *httptest.ResponseRecorder {
	t.Helper()
	content, err := json.Marshal(body)
	if text, ok := body.(string); ok {
		content = []byte(text)
	} else if err != nil {
		t.Fatal(err)
	}
	w := httptest.NewRecorder()
	s.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "http://localhost"+s.Path()+path, bytes.NewReader(content)))
	return w
}

func ask[T any](t testing.TB, s *Server, path string, body any) (answer T) {
	t.Helper()
	w := post(t, s, path, body)
	if err := json.Unmarshal(w.Body.Bytes(), &answer); err != nil || w.Code != http.StatusOK {
		t.Fatalf("%s: status %d, %v: %s", path, w.Code, err, w.Body)
	}
	return answer
}

// firstState returns the state in which the page opens.
func firstState(t testing.TB, s *Server) state {
	t.Helper()
	return ask[opening](t, s, "api/open", map[string]string{"file": s.files[0].ID, "formula": s.files[0].Formula}).State
}

func sceneOf(t testing.TB, s *Server, st state) sceneJSON {
	t.Helper()
	return ask[sceneJSON](t, s, "api/scene?points", st)
}

func near[F ~float64](t testing.TB, what string, got F, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(float64(got)-want) <= tolerance) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

// A textbook is the posterior by Bishop's equations 3.53 and 3.54, and the log
// evidence as a product of predictions.
type textbook struct {
	mean        *mat.VecDense
	cov         *mat.Dense
	logEvidence float64
}

// newTextbook takes rows that end with their response.
func newTextbook(dim int, priorSD, noiseSD float64, rows ...[]float64) textbook {
	b := textbook{mean: mat.NewVecDense(dim, nil), cov: mat.NewDense(dim, dim, nil)}
	precision, moment := mat.NewDense(dim, dim, nil), mat.NewVecDense(dim, nil)
	for j := range dim {
		precision.Set(j, j, 1/(priorSD*priorSD))
		b.cov.Set(j, j, priorSD*priorSD)
	}
	beta := 1 / (noiseSD * noiseSD)
	for _, row := range rows {
		x, y := mat.NewVecDense(dim, row[:dim]), row[dim]
		variance, miss := 1/beta+mat.Inner(x, b.cov, x), y-mat.Dot(x, b.mean)
		b.logEvidence -= (math.Log(2*math.Pi*variance) + miss*miss/variance) / 2
		precision.RankOne(precision, beta, x, x)
		moment.AddScaledVec(moment, beta*y, x)
		if err := b.cov.Inverse(precision); err != nil {
			panic(err)
		}
		b.mean.MulVec(b.cov, moment)
	}
	return b
}

// distance returns the squared Mahalanobis distance of w in the plane of two weights.
func (b textbook) distance(i, j int, w [2]float64) float64 {
	u, v := w[0]-b.mean.AtVec(i), w[1]-b.mean.AtVec(j)
	uu, uv, vv := b.cov.At(i, i), b.cov.At(i, j), b.cov.At(j, j)
	return (u*u*vv - 2*u*v*uv + v*v*uu) / (uu*vv - uv*uv)
}

// quietLog hides the stack of a panic that a test expects.
func quietLog(t testing.TB) {
	log.SetOutput(io.Discard)
	t.Cleanup(func() { log.SetOutput(os.Stderr) })
}

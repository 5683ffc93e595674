package table_test

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/table"
)

func learned(t *testing.T, formulaText, rows string) *formula.Model {
	t.Helper()
	m := newModel(t, formulaText, formula.Options{})
	if err := table.Learn(t.Context(), m, table.Options{}, text(rows)); err != nil {
		t.Fatal(err)
	}
	return m
}

func predictedAs(t *testing.T, format table.Format, m *formula.Model, src table.Source) string {
	t.Helper()
	var out strings.Builder
	if err := table.Predict(t.Context(), m, table.Options{}, src, table.Output{Writer: &out, Format: format}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// asCSV spells a table of any format, by way of a model that reads none of it.
func asCSV(t *testing.T, content string) string {
	t.Helper()
	m := learned(t, "unread ~ 1", "unread\n1\n1\n")
	spelt := predictedAs(t, table.CSV, m, text(content))
	return strings.ReplaceAll(strings.Replace(spelt, ",prediction,std_error,lower,upper\n", "\n", 1), ",1,0,1,1\n", "\n")
}

func TestTypedOutputHoldsWhatCSVDoes(t *testing.T) {
	line, mean := learned(t, "y ~ x", "x,y\n1,2\n2,4\n3,5\n"), learned(t, "unread ~ 1", "unread\n1\n2\n")
	var long strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&long, "%d,row %d\n", i, i)
	}
	check := func(name string, m *formula.Model, src func() table.Source) {
		want := predictedAs(t, table.CSV, m, src())
		for _, format := range []table.Format{table.Arrow, table.Parquet} {
			if got := asCSV(t, predictedAs(t, format, m, src())); got != want {
				t.Errorf("%s as %s holds\n%.900s\nand as CSV\n%.900s", name, format, got, want)
			}
		}
	}
	for name, rows := range map[string]string{
		"no rows":     "x,note\n",
		"missing":     "note,x\na,1\n,2\nb,\n",
		"quotes":      "x,note\n1,\"a,\"\"b\"\"\nc\"\n2,007\n",
		"guarded":     `{"x":1,"note":"=1+1"}` + "\n" + `{"x":2,"note":"'tis"}` + "\n",
		"many chunks": "x,note\n" + long.String(),
	} {
		check(name, line, func() table.Source { return text(rows) })
	}
	for _, name := range []string{"types-pyarrow.parquet", "types-polars.arrow", "categorical.parquet", "period.parquet", "int128.arrow", "book.xlsx"} {
		check(name, mean, func() table.Source { return table.Path(filepath.Join("../internal/read/testdata", name)) })
	}
}

// batchesOf lists each column of an Arrow stream as its name, its type and its values.
func batchesOf(t *testing.T, stream io.Reader, columns int) string {
	t.Helper()
	r, err := ipc.NewReader(stream)
	if err != nil {
		t.Fatal(err)
	}
	var listed []string
	for r.Next() {
		for j, column := range r.RecordBatch().Columns()[:columns] {
			listed = append(listed, fmt.Sprint(r.Schema().Field(j).Name, " ", column.DataType(), " ", column))
		}
	}
	return strings.Join(listed, "; ")
}

func TestAStreamInArrow(t *testing.T) {
	const rows = "id;x;y;note\n7;1,5;2;a\n8;bad;3;b\n7;1,5;2;c\n9;2,5;NA;NA\n"
	for _, c := range []struct {
		bare    bool
		columns int
		want    string
	}{
		{false, 4, `id utf8 ["7" "8" "9"]; x float64 [1.5 (null) 2.5]; y float64 [2 (null) (null)]; note utf8 ["a" "b" "NA"]`},
		{true, 1, "row int64 [0 1 3]"},
	} {
		var out bytes.Buffer
		m := newModel(t, "y ~ log(x)", formula.Options{ID: "id"})
		if _, err := table.Stream(t.Context(), m, table.Options{}, text(rows), table.Output{Writer: &out, Format: table.Arrow, Bare: c.bare}, table.State{}); err != nil {
			t.Fatal(err)
		}
		if got := batchesOf(t, &out, c.columns); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

func TestTypedOutputThatIsRefused(t *testing.T) {
	keep := table.State{Save: func(*formula.Model) error { return nil }}
	for _, c := range []struct {
		rows  string
		out   table.Output
		state table.State
		want  string
	}{
		{"x,y,lower\n1,2,3\n", table.Output{Format: table.Arrow}, table.State{}, `two columns named "lower"`},
		{"x,y\n1,2\n", table.Output{Format: table.Parquet}, keep, "could lose predictions"},
		{"x,y\n1,2\n", table.Output{Format: "orc"}, table.State{}, `the format is "orc"`},
		{"x,y\n1,2\n", table.Output{Bare: true}, table.State{}, "must be arrow or parquet"},
	} {
		c.out.Writer = io.Discard
		_, err := table.Stream(t.Context(), newModel(t, "y ~ x", formula.Options{}), table.Options{}, text(c.rows), c.out, c.state)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestNaNIsNoLevel(t *testing.T) {
	schema := arrow.NewSchema([]arrow.Field{{Name: "g", Type: arrow.PrimitiveTypes.Float64}}, nil)
	rows := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	rows.Field(0).(*array.Float64Builder).AppendValues([]float64{1, math.NaN(), 2}, nil)
	var stream bytes.Buffer
	if err := ipc.NewWriter(&stream, ipc.WithSchema(schema)).Write(rows.NewRecordBatch()); err != nil {
		t.Fatal(err)
	}
	got := predictedAs(t, table.CSV, learned(t, "y ~ factor(g)", "g,y\n1,1\n1,2\n2,4\n"), table.Reader("rows", &stream))
	if !strings.Contains(got, "\nNaN,,,,\n") {
		t.Errorf("the row without its level has a prediction:\n%s", got)
	}
}

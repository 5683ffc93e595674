package explore

import (
	"fmt"
	"strings"
	"testing"

	"github.com/blr-go/blr/formula"
)

func TestADateCountsFromItsFirstDayOnlyWhereTheLinesStayTheSame(t *testing.T) {
	table := "day,g,daylight,y\n"
	for i := range 20 {
		table += fmt.Sprintf("2024-03-%02d,%c,%d,%d\n", 5+i, 'a'+i%2, i*i%7, i+i*i%5)
	}
	for text, moved := range map[string]bool{
		"y ~ day": true, "y ~ .": true, "y ~ day * g": true, "y ~ poly(day, 2) + log1p(daylight)": true, "y ~ day + fourier(day, 1, 7)": true,
		"y ~ 0 + day + daylight": false, "y ~ day:g": false, "y ~ day + day:daylight": false, "y ~ log(day)": false,
		"y ~ day + offset(day^2/1e6)": false, `y ~ bs(day, 4, "2024-03-01", "2024-04-01")`: false,
	} {
		s := serverOf(t, text, table, formula.Options{})
		o := ask[opening](t, s, "api/open", map[string]string{"file": s.files[0].ID, "formula": text})
		if got := strings.Contains(fmt.Sprint(o.Notes), "since 2024-03-05"); got != moved {
			t.Errorf("%s has the notes %q", text, o.Notes)
		}
		// With a prior from the command line, the dates stay as blr fit has them.
		plain := serverOf(t, text, table, formula.Options{Priors: []string{"flat"}})
		st, plainState := o.State, firstState(t, plain)
		st.Edits = []edit{{"add", 0, "day", 1.71e9, 30}}
		plainState.Edits = st.Edits
		got, want := sceneOf(t, s, st), sceneOf(t, plain, plainState)
		near(t, text+": the new point's date", got.Points.Xs[0], 1.71e9, 0)
		for i := range want.Xs {
			near(t, text+": a date on the axis", got.Xs[i], want.Xs[i], 1e-3)
			near(t, text+": the band", got.Mean.Upper[i], float64(want.Mean.Upper[i]), 1e-5)
		}
	}
}

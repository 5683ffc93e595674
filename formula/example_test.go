package formula_test

import (
	"fmt"
	"log"

	"github.com/blr-go/blr/formula"
)

func Example() {
	m, err := formula.New("price ~ area + district", formula.Options{})
	if err != nil {
		log.Fatal(err)
	}
	err = m.Learn(formula.NewBatch(
		formula.Numbers("price", 310, 420, 365, 345, 455, 500),
		formula.Numbers("area", 52, 75, 66, 48, 70, 80),
		formula.Texts("district", "east", "east", "east", "west", "west", "west")))
	if err != nil {
		log.Fatal(err)
	}

	fit := m.Fit()
	summary, _ := fit.Summary(0.95)
	for _, c := range summary.Coefficients {
		fmt.Printf("%-14s %5.1f ± %.1f\n", c.Term, c.Estimate, c.StdError)
	}
	flats := formula.NewBatch(formula.Numbers("area", 60, 60), formula.Texts("district", "west", "harbour"))
	predictions, _ := fit.Predict(flats, formula.Observation)
	for _, d := range predictions {
		lower, upper := d.Interval(0.95)
		fmt.Printf("%.0f to %.0f\n", lower, upper)
	}
	// Output:
	// (Intercept)     55.2 ± 13.9
	// area             4.8 ± 0.2
	// district[west]  60.3 ± 4.9
	// 382 to 427
	// -Inf to +Inf
}

func ExampleModel_Step() {
	m, _ := formula.New("y ~ 0 + x", formula.Options{Priors: []string{"normal(0,1)"}, NoiseSD: 1})
	before, _ := m.Step(formula.NewBatch(formula.Numbers("x", 1, 1), formula.Numbers("y", 10, 10)), formula.Observation)
	fmt.Println(before[0].Loc, before[1].Loc)
	// Output: 0 5
}

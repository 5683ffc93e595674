// Package formula fits Bayesian linear models to named columns: it adds categories,
// groups, forgetting and a model file to package blr. For files, see package table.
//
// Make a [Model] from a formula as R writes them, and give it structs or maps, one
// or many at a time. It is safe for concurrent use, and predicts from its first row.
//
//	type Flat struct {
//		Price    float64
//		Area     float64
//		District string
//	}
//	m, err := formula.New("price ~ area + district", formula.Options{})
//	err = m.Learn(Flat{310, 52, "east"})
//	d, err := m.Predict(Flat{Area: 70, District: "east"})
//	lower, upper := d.Interval(0.95)
//	err = m.SaveFile("flats.blr")
//
// Rows that are already in columns go in as a [Batch]. A [Fit] is the posterior at one
// moment, for summaries and for predicting many rows:
//
//	err = m.Learn(formula.NewBatch(
//		formula.Numbers("price", 310, 420, 295, 510),
//		formula.Numbers("area", 52, 75, 61, 80),
//		formula.Texts("district", "east", "east", "west", "west")))
//	fit := m.Fit()
//	summary, err := fit.Summary(0.95)
//	predictions, err := fit.Predict(newRows, formula.Observation)
//
// [Model.Step] predicts each row and then learns it. [Model.Merge] joins models
// that learned apart, and [Model.Save] and [Load] use the command's model file.
//
// To spread a source of your own over several cores, call [Model.Fields] once with its
// header, run [Model.Encode] on many batches at a time, and hand the resulting [Rows] in
// order to [Model.Commit] or [Model.StepRows], or in any order to [Fit.PredictRows].
package formula

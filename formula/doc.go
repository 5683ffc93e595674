// Package formula fits Bayesian linear models to tables: it adds names,
// categories, groups, forgetting and a model file to package blr.
//
// Make a [Model] from a formula as R writes them, give it batches of rows, and
// ask its [Fit]:
//
//	m, err := formula.New("price ~ area + district", formula.Options{})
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
// To use several cores, call [Model.Fields] once with the table's header, run
// [Model.Encode] on many batches at a time, and hand the resulting [Rows] in
// order to [Model.Commit] or [Model.StepRows], or in any order to
// [Fit.PredictRows].
package formula

package server

import "testing"

func TestARequestIsReadLikeAFile(t *testing.T) {
	s := start(t)
	s.want(201, "PUT /v1/models/m", `{"formula": "y ~ x"}`)
	for range 2 { // the first settles the columns, and the second goes to the log
		s.want(200, "POST /v1/models/m/learn?na=-9", "g;x;y\na;1.000;1,5\nb;2.000;2,5\nc;4.000;4,5\nTotal;7.000;8,5\n").
			has(`"learned":3`, `"notes":["body: left out the totals`)
	}
	s.want(200, "POST /v1/models/m/learn", `{"x": -9, "y": 1}`).has(`{"learned":0,"skipped":1}`)
	s.want(200, "POST /v1/models/m/predict", "x\n3.000\n").has("3.000,3.5")
	s.want(200, "POST /v1/models/m/predict", `{"x": 3.000}`).has(`"prediction":0.50`)
	s.want(400, "POST /v1/models/m/learn", "x,y\n1,2\ny,x\n2,1\n").has("second table")
}

package server

import (
	"math"
	"testing"

	"github.com/blr-go/blr/formula"
)

func TestAUsersRowsAreOneClusterAcrossRequestsAndRestarts(t *testing.T) {
	s := start(t).create(`{"formula": "y ~ 1", "cluster": "user"}`)
	s.learn("user,y\n1,0\n2,1\n")
	s.learn(`{"user": 3, "y": 5}`)
	s.restart()
	s.learn("user,y\n3,7\n2,3\n")
	s.learn(`{"user": "1", "y": 2}`)
	mean := decode[formula.Summary](s.want(200, "GET /v1/models/m", "").has(`"folds":3`, `"errors":"robust"`)).Coefficients[0]
	wantNear(t, "the error of the mean of 1, 2 and 6", float64(mean.Robust.StdError), math.Sqrt(7.0/3), 1e-12)
	s.want(409, "PUT /v1/models/m", `{"formula": "y ~ 1", "cluster": "user", "errors": "textbook"}`).has("the errors differ")
	s.want(409, "PUT /v1/models/m", `{"formula": "y ~ 1"}`).has("the clusters differ")
}

package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/server/servetest"
)

const bulkRows, bulkInputs = 2_000_000, 16

// compareBulk times one large CSV as a request's body and as blr fit's file.
func compareBulk(ctx context.Context, blr *servetest.Process, binary, dir string) error {
	path := filepath.Join(dir, "bulk.csv")
	megabytes, err := writeBulk(path)
	if err != nil {
		return err
	}
	loads := []*load{{name: fmt.Sprintf("Learn a CSV body of %.0f MB", megabytes), must: "0.50", server: blr}}
	if unpaced != nil {
		sender := *blr
		sender.Client = unpaced
		loads = append(loads, &load{name: "The same, sent with TCP Reno in place of the system's choice", server: &sender})
	}
	var theirs []float64
	for range 2*rounds - 1 {
		start := time.Now()
		output, err := exec.CommandContext(ctx, binary, "fit", "y ~ .", path, "--format", "json").Output()
		theirs = append(theirs, megabytes/time.Since(start).Seconds())
		var want formula.Summary
		if err := errors.Join(err, json.Unmarshal(output, &want)); err != nil {
			return err
		}
		for _, l := range loads {
			took, err := upload(ctx, l.server, path, want)
			if err != nil {
				return err
			}
			l.rates = append(l.rates, megabytes/took.Seconds())
		}
	}
	for _, l := range loads {
		l.print("MB/s", "`blr fit`", theirs)
	}
	return nil
}

// upload times a new model from its first byte to its summary, which it checks.
func upload(ctx context.Context, blr *servetest.Process, path string, want formula.Summary) (time.Duration, error) {
	const model = "/v1/models/bulk"
	if _, err := blr.Send(ctx, http.MethodPut, model, `{"formula": "y ~ ."}`); err != nil {
		return 0, err
	}
	file, err := os.Open(path) // the request closes it
	if err != nil {
		return 0, err
	}
	start := time.Now()
	if _, _, err = blr.Call(ctx, http.MethodPost, model+"/learn", "", file); err != nil {
		return 0, err
	}
	got, err := summary(ctx, blr, model)
	took := time.Since(start)
	if err != nil {
		return 0, err
	}
	for j, c := range want.Coefficients {
		if got.Rows != bulkRows || !(math.Abs(float64(got.Coefficients[j].Estimate/c.Estimate-1)) < 1e-12) {
			return 0, fmt.Errorf("the service has %+v, and blr fit %+v", got.Coefficients[j], c)
		}
	}
	_, err = blr.Send(ctx, http.MethodDelete, model, "")
	return took, err
}

func writeBulk(path string) (megabytes float64, err error) {
	file, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	out, rng := bufio.NewWriterSize(file, 1<<20), rand.New(rand.NewPCG(3, 4))
	for j := range bulkInputs {
		fmt.Fprintf(out, "x%d,", j+1)
	}
	fmt.Fprintln(out, "y")
	// Spelling each number afresh would take longer than all the timings.
	var block []byte
	const blockRows = 100_000
	for range blockRows {
		y := rng.NormFloat64()
		for j := range bulkInputs {
			x := rng.NormFloat64()
			block, y = append(strconv.AppendFloat(block, x, 'f', 6, 64), ','), y+float64(j+1)*x
		}
		block = append(strconv.AppendFloat(block, y, 'f', 6, 64), '\n')
	}
	for range bulkRows / blockRows {
		_, _ = out.Write(block) // Flush reports it
	}
	return float64(len(block)) * bulkRows / blockRows / 1e6, errors.Join(out.Flush(), file.Sync())
}

func summary(ctx context.Context, blr *servetest.Process, model string) (s formula.Summary, err error) {
	reply, err := blr.Send(ctx, http.MethodGet, model, "")
	if err == nil {
		err = json.Unmarshal(reply, &s)
	}
	return s, err
}

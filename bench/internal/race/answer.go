package race

import (
	"bufio"
	"encoding/json"
	"log"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
)

// The outputs are read piecemeal, because Linux counts the memory of this process at the time that
// it starts a job towards that job's peak.

// Numbers returns the numbers in a peer's output.
func Numbers(path string) (values []float64) {
	file := must(os.Open(path))
	defer file.Close()
	words := bufio.NewScanner(file)
	for words.Split(bufio.ScanWords); words.Scan(); {
		values = append(values, must(strconv.ParseFloat(words.Text(), 64)))
	}
	check(words.Err())
	return values
}

// Estimates returns, from a file of blr's JSON summaries, those of the terms that have a prefix.
func Estimates(path, prefix string) (values []float64) {
	file := must(os.Open(path))
	defer file.Close()
	for summaries := json.NewDecoder(file); summaries.More(); {
		var summary struct {
			Coefficients []struct {
				Term     string
				Estimate float64
			}
		}
		check(summaries.Decode(&summary))
		for _, c := range summary.Coefficients {
			if strings.HasPrefix(c.Term, prefix) {
				values = append(values, c.Estimate)
			}
		}
	}
	return values
}

// Spreads returns, from a JSON summary, the standard deviations of the bars and the noise, in rising order.
func Spreads(path string) []float64 {
	var summary struct {
		Spreads []struct{ SD *float64 }
		NoiseSD float64 `json:"noise_sd"`
	}
	check(json.Unmarshal(must(os.ReadFile(path)), &summary))
	values := []float64{summary.NoiseSD}
	for _, s := range summary.Spreads {
		if s.SD != nil {
			values = append(values, *s.SD)
		}
	}
	slices.Sort(values)
	return values
}

// Agree ends the program unless two answers agree to 8 digits.
func Agree(ours, theirs []float64) { AgreeTo(8, ours, theirs) }

// AgreeTo is Agree for any number of digits. A number that happens to be near zero is held to the
// digits of a typical one, since a peer that works in float64 has no more.
func AgreeTo(digits int, ours, theirs []float64) {
	if len(ours) == 0 || len(ours) != len(theirs) {
		log.Fatalf("blr gives %d numbers and the peer %d", len(ours), len(theirs))
	}
	sizes := make([]float64, len(theirs))
	for i, v := range theirs {
		sizes[i] = math.Abs(v)
	}
	slices.Sort(sizes)
	typical := sizes[(len(sizes)-1)/2]
	for i, v := range theirs {
		if !(math.Abs(ours[i]-v) <= math.Pow10(-digits)*max(math.Abs(v), typical)) {
			log.Fatalf("number %d of %d differs: blr gives %v and the peer %v", i+1, len(ours), ours[i], v)
		}
	}
}

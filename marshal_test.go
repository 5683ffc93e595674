package blr

import (
	"encoding/binary"
	"hash/crc32"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestStatsSurviveToTheBit(t *testing.T) {
	_, d := sparseBatch(50, true)
	s := d.stats(t)
	var loaded Stats
	check(t, loaded.UnmarshalBinary(ok(s.MarshalBinary())(t)))
	if !reflect.DeepEqual(loaded.Sums(), s.Sums()) {
		t.Error("the sums differ")
	}
}

func TestResumingEqualsNotStopping(t *testing.T) {
	d := gaussianRows(seeded(1), 100, 3)
	for _, prior := range append([]Prior{nil, &Flat{NoiseSD: 2}}, properPriors...) {
		for _, stop := range []int{0, 2, 70} {
			whole := ok(New(3, prior))(t)
			check(t, whole.SetHalfLife(30))
			d.slice(0, stop).teach(t, whole)
			var resumed Model
			check(t, resumed.UnmarshalBinary(ok(whole.MarshalBinary())(t)))
			want := d.slice(stop, 100).teach(t, whole)
			for r, got := range d.slice(stop, 100).teach(t, &resumed) {
				sameDist(t, "prediction", got, want[r], 1e-11)
			}
		}
	}
}

// Every field is set, so that one added to a prior and not to its codec fails here.
func TestEveryFieldOfEveryPriorSurvives(t *testing.T) {
	var fill func(v reflect.Value)
	next := 0
	fill = func(v reflect.Value) {
		switch next++; v.Kind() {
		case reflect.Struct:
			for i := range v.NumField() {
				fill(v.Field(i))
			}
		case reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), 2, 2))
			fill(v.Index(0))
			fill(v.Index(1))
		default:
			v.Set(reflect.ValueOf(next).Convert(v.Type()))
		}
	}
	for _, pointer := range []Prior{&Flat{}, &Normal{}, &NormalInverseGamma{}, &PerWeight{}, &Auto{}, &ARD{}} {
		fill(reflect.ValueOf(pointer).Elem())
		saved, loaded := savedModel{prior: pointer}, savedModel{}
		check(t, unmarshal(ok(marshal(modelTag, saved.fields))(t), modelTag, "model", loaded.fields))
		if want := reflect.ValueOf(pointer).Elem().Interface(); !reflect.DeepEqual(loaded.prior, want) {
			t.Errorf("loaded %+v, want %+v", loaded.prior, want)
		}
	}
}

func TestModelOwnsItsPrior(t *testing.T) {
	prior := Normal{SD: []float64{2}, NoiseSD: 1}
	m := ok(New(1, prior))(t)
	prior.SD[0] = 5
	within(t, "sd", ok(m.Posterior())(t).Coef(0).Scale, 2, 0)
}

// frozenModel is the five points under NormalInverseGamma{SD: {1}, Shape: 1, Scale: 1}, as version 1 saved them.
func frozenModel(t testing.TB) []byte { return ok(os.ReadFile("testdata/model-v1.bin"))(t) }

func TestFirstFormatStillLoads(t *testing.T) {
	var m Model
	check(t, m.UnmarshalBinary(frozenModel(t)))
	fit := fitExactly(fivePoints(withIntercept), imaginedRows([]float64{0, 0}, []float64{1, 1}))
	x := []float64{1, 6}
	sameDist(t, "prediction", m.Predict(x), fit.predict(x, 1, (2+fit.squares())/7, 7), 1e-14)
}

func TestDamagedDataIsRefused(t *testing.T) {
	saved := frozenModel(t)
	m := fivePoints(withIntercept).model(t, nil)
	want := m.Predict([]float64{1, 6})
	for i := range saved {
		flipped := slices.Clone(saved)
		flipped[i] ^= 0x10
		if m.UnmarshalBinary(saved[:i]) == nil || m.UnmarshalBinary(flipped) == nil {
			t.Fatalf("damage at byte %d went unnoticed", i)
		}
	}
	sameDist(t, "prediction after the failures", m.Predict([]float64{1, 6}), want, 0)

	if err := new(Stats).UnmarshalBinary(saved); err == nil || !strings.Contains(err.Error(), "not a saved summary") {
		t.Errorf("a model read as a summary: %v", err)
	}
	saved[4] = 2
	if err := m.UnmarshalBinary(saved); err == nil || !strings.Contains(err.Error(), "version 2") {
		t.Errorf("a later version: %v", err)
	}
}

// The fuzzer's bytes get a true checksum, or they would never reach the fields.
func FuzzUnmarshalModel(f *testing.F) {
	saved := frozenModel(f)
	f.Add(saved[:len(saved)-4])
	f.Fuzz(func(t *testing.T, data []byte) {
		var m, again Model
		if m.UnmarshalBinary(binary.LittleEndian.AppendUint32(slices.Clip(data), crc32.ChecksumIEEE(data))) != nil {
			return
		}
		check(t, again.UnmarshalBinary(ok(m.MarshalBinary())(t)))
		ok(m.Learn(make([]float64, m.Dim()), 1))(t)
	})
}

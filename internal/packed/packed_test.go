package packed

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"testing/iotest"
)

type tree struct {
	Names map[string]string `json:"names,omitempty"`
	List
	Other    *List  `json:"other,omitempty"`
	Branches []tree `json:"branches,omitempty"`
}

// plain is tree for package json alone, which is the oracle.
type plain struct {
	Names    map[string]string `json:"names,omitempty"`
	Packed   []byte            `json:"packed,omitempty"`
	Other    *plain            `json:"other,omitempty"`
	Branches []plain           `json:"branches,omitempty"`
}

func words(numbers []float64) (b []byte) {
	for _, x := range numbers {
		b = binary.LittleEndian.AppendUint64(b, math.Float64bits(x))
	}
	return b
}

func (t *tree) same(p plain) bool {
	return bytes.Equal(words(t.Numbers()), p.Packed) && t.Names["packed"] == p.Names["packed"] &&
		(t.Other == nil) == (p.Other == nil) && (t.Other == nil || bytes.Equal(words(t.Other.Numbers()), p.Other.Packed)) &&
		slices.EqualFunc(t.Branches, p.Branches, func(t tree, p plain) bool { return t.same(p) })
}

func sample(t testing.TB, n int) (written []byte, want plain) {
	rng, numbers := rand.New(rand.NewPCG(1, uint64(n))), make([]float64, n+2)
	for i := range numbers {
		numbers[i] = math.Float64frombits(rng.Uint64())
	}
	names, other := map[string]string{"packed": "number", `"packed`: "text"}, Of(numbers[1:])
	var file bytes.Buffer
	out := bufio.NewWriter(&file)
	err := Write(out, &tree{Names: names, Other: &other, Branches: []tree{{List: Of(numbers[:1], numbers[1:])}, {}, {List: Of(numbers[2:])}}})
	if err = errors.Join(err, out.Flush()); err != nil {
		t.Fatal(err)
	}
	return file.Bytes(), plain{Names: names, Other: &plain{Packed: words(numbers[1:])}, Branches: []plain{{Packed: words(numbers)}, {}, {Packed: words(numbers[2:])}}}
}

func asFile(t *testing.T, content []byte) io.Reader {
	file, err := fstest.MapFS{"f": {Data: content}}.Open("f")
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestAsPackageJSON(t *testing.T) {
	for _, n := range []int{1, 2, 3, 100, 3 * pieceTriples, 7 * pieceTriples} {
		written, want := sample(t, n)
		if oracle, _ := json.Marshal(want); !bytes.Equal(written, oracle) {
			t.Errorf("%d numbers are not written as package json writes them", n)
		}
		indented, _ := json.MarshalIndent(want, "", " ")
		for name, r := range map[string]io.Reader{
			"whole":    bytes.NewReader(written),
			"a file":   asFile(t, written),
			"bytewise": iotest.OneByteReader(bytes.NewReader(written)),
			"indented": iotest.DataErrReader(bytes.NewReader(indented)),
			"escaped":  iotest.HalfReader(strings.NewReader(strings.ReplaceAll(string(written), "A/", `A\/`))),
		} {
			var got tree
			if err := NewDecoder(r).Decode(&got); err != nil || !got.same(want) {
				t.Errorf("%d numbers, %s: read wrongly, with the error %v", n, name, err)
			}
		}
	}
}

func TestDamage(t *testing.T) {
	written, _ := sample(t, 3*pieceTriples)
	good, at, broken := string(written), len(written)/2, errors.New("broken")
	for name, c := range map[string]struct {
		r    io.Reader
		want error
	}{
		"cut":          {strings.NewReader(good[:at]), io.ErrUnexpectedEOF},
		"failing":      {io.MultiReader(strings.NewReader(good[:at]), iotest.ErrReader(broken)), broken},
		"a wrong byte": {strings.NewReader(good[:at] + "!" + good[at+1:]), errWords},
		"lost bytes":   {strings.NewReader(good[:at] + good[at+4:]), errWords},
		"a false mark": {strings.NewReader(`{"packed":"9#",` + good[1:]), errWords},
		"a mark twice": {strings.NewReader(`{"packed":"1#",` + good[1:]), errWords},
	} {
		if err := NewDecoder(c.r).Decode(new(tree)); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestEveryWrongByteIsRefused(t *testing.T) {
	written, _ := sample(t, 100)
	for b := range 256 {
		damaged, at := slices.Clone(written), len(written)/2+b%64
		damaged[at] = byte(b)
		if err := NewDecoder(bytes.NewReader(damaged)).Decode(new(tree)); (err == nil) != (json.Unmarshal(damaged, new(plain)) == nil) {
			t.Errorf("with the byte %#x, the error is %v", b, err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	written, _ := sample(f, 7)
	f.Add(written)
	f.Fuzz(func(t *testing.T, file []byte) {
		var got tree
		var want plain
		if NewDecoder(bytes.NewReader(file)).Decode(&got) != nil || json.Unmarshal(file, &want) != nil {
			return
		}
		if !bytes.Equal(words(got.Numbers()), want.Packed) && want.Packed != nil {
			t.Errorf("read %v, where package json reads %v", words(got.Numbers()), want.Packed)
		}
	})
}

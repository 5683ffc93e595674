// Command gen writes the assembly of package kernel. Each routine is described once, in terms of
// an isa, and emitted for AVX2 and for AVX-512. The portable twin of each states what it computes.
package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

var tiles = map[isa][]tile{
	avx2: {
		{4, 1, 0, false}, {4, 1, 1, false}, {2, 3, 0, false}, {2, 3, 1, false},
		{4, 1, 0, true}, {4, 1, 1, true}, {4, 1, 2, true}, {2, 3, 0, true},
	},
	avx512: {{8, 1, 0, false}, {8, 1, 1, false}, {4, 1, 0, false}, {4, 1, 1, false}, {1, 4, 0, false}, {1, 4, 1, false}},
}

func main() {
	ConstraintExpr("!purego")
	declareTables()
	for _, a := range []isa{avx2, avx512} {
		a.addScaled()
		a.axpy()
		a.mulAdd()
		a.dot()
		a.dots()
		a.setRows()
		a.measure()
		a.weigh()
		for _, t := range tiles[a] {
			a.cross(t)
		}
		a.gather()
		a.triangle(false)
		a.triangle(true)
		a.solve()
		a.rotate()
	}
	pack()
	transpose()
	prefetch()
	span()
	Generate()
}

// function starts a routine. None keeps a pointer that it is given.
func (a isa) function(name, signature string) {
	TEXT(name+a.name, 0, signature)
	Pragma("noescape")
}

func finish() {
	VZEROUPPER()
	RET()
}

func integer(param string) reg.Register { return Load(Param(param), GP64()) }

func pointer(param string) Mem { return Mem{Base: integer(param)} }

// scalar returns the address of a parameter.
func scalar(param string) Mem {
	resolved, err := Param(param).Resolve()
	if err != nil {
		panic(err)
	}
	return resolved.Addr
}

func copyOf(r reg.Register) reg.Register {
	c := GP64()
	MOVQ(r, c)
	return c
}

func zeroed() reg.Register {
	r := GP64()
	XORQ(r, r)
	return r
}

var labels int

func newLabel(name string) string {
	labels++
	return fmt.Sprint(name, labels)
}

// repeat runs body count times, which must be at least once, and uses count up.
func repeat(count reg.Register, body func()) {
	top := newLabel("repeat")
	Label(top)
	body()
	DECQ(count)
	JNZ(LabelRef(top))
}

// whileBelow runs body while i < limit, adding step to i each time.
func whileBelow(i, limit reg.Register, step int, body func()) {
	top, end := newLabel("while"), newLabel("end")
	CMPQ(i, limit)
	JGE(LabelRef(end))
	Label(top)
	body()
	ADDQ(U32(step), i)
	CMPQ(i, limit)
	JLT(LabelRef(top))
	Label(end)
}

// unless runs body, unless jump is taken on the flags as they stand.
func unless(jump func(Op), body func()) {
	end := newLabel("skip")
	jump(LabelRef(end))
	body()
	Label(end)
}

// Command gen writes the AVX2 assembly of package bitmap or number, whichever
// is named after the flags. The portable twin of each routine states what it computes.
package main

import (
	"flag"
	"log"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	flag.Parse()
	ConstraintExpr("!purego")
	switch flag.Arg(0) {
	case "bitmap":
		match()
		denseOffsets()
		sparseOffsets()
	case "number":
		column()
		decimals()
	default:
		log.Fatal("name a package: bitmap or number")
	}
	Generate()
}

// function starts a routine. None keeps a pointer that it is given.
func function(name, signature string) {
	TEXT(name, NOSPLIT, signature)
	Pragma("noescape")
}

func base(param string) Mem { return Mem{Base: Load(Param(param).Base(), GP64())} }

func length(param string) reg.Register { return Load(Param(param).Len(), GP64()) }

// broadcast fills a vector with copies of the low four bytes of r.
func broadcast(r reg.GPVirtual) reg.VecVirtual {
	v := YMM()
	VMOVD(r.As32(), v.AsX())
	VPBROADCASTD(v.AsX(), v)
	return v
}

// constant fills a vector with copies of four bytes.
func constant(pattern uint32) reg.VecVirtual {
	r := GP64()
	MOVL(U32(pattern), r.As32())
	return broadcast(r)
}

// everyByte fills a vector with copies of a parameter.
func everyByte(param string) reg.VecVirtual {
	r := GP64()
	Load(Param(param), r)
	IMUL3L(U32(0x01010101), r.As32(), r.As32())
	return broadcast(r)
}

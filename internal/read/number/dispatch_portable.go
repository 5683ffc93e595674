//go:build !amd64 || purego

package number

var column = columnPortable

func decimalsVector([]Decimal, []float64) int { return 0 }

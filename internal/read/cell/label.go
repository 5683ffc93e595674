package cell

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// IsSummaryLabel reports whether value may head a row of totals or of other statistics.
func IsSummaryLabel(value []byte) bool {
	words := labelWords(value)
	return namesSums(words) || len(words) == 1 && statisticWords()[words[0]]
}

// IsSumLabel reports whether value may head a row of totals.
func IsSumLabel(value []byte) bool { return namesSums(labelWords(value)) }

// labelWords splits a value that could be a label into words in lower case.
func labelWords(value []byte) []string {
	const longest = 48
	if value = bytes.Trim(value, " *_:"); len(value) < len("sum") || len(value) > longest || value[0] < 'A' {
		return nil
	}
	return strings.FieldsFunc(strings.ToLower(string(value)), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func namesSums(words []string) bool {
	switch {
	case len(words) == 0:
		return false
	case len(words) == 1 && slices.Contains([]string{"all", "overall", "sum", "suma", "soma", "summa", "somme", "ergebnis"}, words[0]):
		return true
	case len(words) == 2 && words[0] == "all" && strings.HasSuffix(words[1], "s"): // All pages
		return true
	}
	return totalWords()[words[0]] || totalWords()[words[len(words)-1]]
}

var (
	// totalWords may start or end a longer label, as in Grand total and Total: account.
	totalWords = wordSet(`total totals totale totali totales totaux totais totalt totaal eindtotaal subtotal subtotals
		summe zwischensumme gesamtsumme gesamt insgesamt gesamtergebnis razem ogółem celkem spolu összesen yhteensä kokku
		ukupno toplam jumlah σύνολο итого итог всего всього разом 合计 总计 小计 合計 總計 総計 小計 합계 총계 รวม المجموع الإجمالي`)
	statisticWords = wordSet(`average avg mean median mittelwert durchschnitt moyenne promedio count std stdev min max minimum maximum`)
)

func wordSet(words string) func() map[string]bool {
	return sync.OnceValue(func() map[string]bool {
		set := map[string]bool{}
		for _, word := range strings.Fields(words) {
			set[word] = true
		}
		return set
	})
}

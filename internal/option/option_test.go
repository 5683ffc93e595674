package option

import "testing"

func TestEachInterfaceSpellsItsOwn(t *testing.T) {
	for _, c := range []struct{ message, flags, parameters string }{
		{"say which with Options.DateOrder dmy", "say which with --date-order dmy", "say which with date_order dmy"},
		{"give Options.NoiseSD, or Options.NA.", "give --noise-sd, or --na.", "give noise_sd, or na."},
		{"Options.Priors auto would", "--prior auto would", "prior auto would"},
		{`column "a\"Options.By" needs Options.By`, `column "a\"Options.By" needs --by`, `column "a\"Options.By" needs by`},
	} {
		if got := AsFlags(c.message); got != c.flags {
			t.Errorf("got %s, want %s", got, c.flags)
		}
		if got := AsParameters(c.message); got != c.parameters {
			t.Errorf("got %s, want %s", got, c.parameters)
		}
	}
}

package main

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestExploreServesOnLoopbackUntilStopped(t *testing.T) {
	for want, args := range map[string][]string{
		`[{"id":"example0"`: {"explore", "--port", "0"},
		`"name":"standard input","formula":"b ~ I(a^2)"`: {"explore", "b ~ I(a^2)", "-", "--columns", "a,b", "--na", "none"},
	} {
		ctx, stop := context.WithCancel(t.Context())
		out, in := io.Pipe()
		done := make(chan error, 1)
		go func() {
			done <- run(ctx, args, strings.NewReader("1,2\n2,none\n3,5\n"), in, io.Discard)
			in.Close()
		}()
		address, _ := bufio.NewReader(out).ReadString('\n')
		if !strings.HasPrefix(address, "http://127.0.0.1:") {
			stop()
			t.Fatalf("%q printed %q: %v", args, address, <-done)
		}
		response, err := http.Get(strings.TrimSpace(address) + "api/files")
		if err != nil {
			t.Fatal(err)
		}
		if body, _ := io.ReadAll(response.Body); !strings.Contains(string(body), want) {
			t.Errorf("%q offers %s, want %s", args, body, want)
		}
		response.Body.Close()
		stop()
		if err := <-done; err != nil {
			t.Error(err)
		}
	}
}

func TestExploreRefusesBeforeServing(t *testing.T) {
	for _, c := range []struct {
		args      []string
		want      string
		wrongCall bool
	}{
		{[]string{"y ~ x"}, "both a formula and a file", true},
		{[]string{"--prior", "auto"}, "needs a FORMULA and a FILE", true},
		{[]string{"--port", "70000"}, "out of range", true},
		{[]string{"y ~ z", "-"}, `no column "z"`, false},
		{[]string{"y ~ x", "-"}, "standard input:3", false},
		{[]string{"y ~ x", "-", "--skip-bad", "--prior", "z=auto"}, "a term that the formula lacks", true},
		{[]string{"y ~ .", "-", "--skip-bad", "--prior", "z=auto"}, "a term that the formula lacks", false},
		{[]string{"y ~ x", "absent.csv"}, "absent.csv", false},
	} {
		// A call that is wrongly accepted stops as soon as it prints its address.
		ctx, stop := context.WithCancel(t.Context())
		err := run(ctx, append([]string{"explore"}, c.args...), strings.NewReader("x,y\n1,2\n3kg,4\n5,5\n"), stopOnWrite(stop), io.Discard)
		stop()
		if _, wrongCall := errors.AsType[usageError](err); err == nil || !strings.Contains(err.Error(), c.want) || wrongCall != c.wrongCall {
			t.Errorf("%q: got %v, want %q", c.args, err, c.want)
		}
	}
}

type stopOnWrite func()

func (stop stopOnWrite) Write(p []byte) (int, error) {
	stop()
	return len(p), nil
}

// Service is a small HTTP service that embeds a model of delivery times. It learns each
// delivery as it ends, quotes new ones with an interval, and keeps its model in a file.
//
//	go run ./examples/service
//	curl localhost:8080/deliveries -d '{"km": 4.2, "vehicle": "bike", "minutes": 19}'
//	curl localhost:8080/quote -d '{"km": 3, "vehicle": "bike"}'
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"log"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/blr-go/blr/formula"
)

// A Delivery is one row. A pointer tells a value that was left out from a zero.
type Delivery struct {
	Km      *float64 `json:"km"`
	Vehicle string   `json:"vehicle"`
	Minutes *float64 `json:"minutes"`
}

// A Quote holds nine deliveries in ten.
type Quote struct {
	Minutes float64 `json:"minutes"`
	Least   float64 `json:"least"`
	Most    float64 `json:"most"`
}

func open(path string) (*formula.Model, error) {
	m, err := formula.LoadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return formula.New("minutes ~ km * vehicle", formula.Options{HalfLife: "5000"})
	}
	return m, err
}

// routes needs no lock: a model is safe for concurrent use.
func routes(m *formula.Model) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /deliveries", withDelivery(func(_ http.ResponseWriter, d Delivery) error {
		_, err := m.Step(d, formula.Observation) // unlike Learn, it keeps the record that makes quotes hold
		return err
	}))
	mux.HandleFunc("POST /quote", withDelivery(func(w http.ResponseWriter, d Delivery) error {
		belief, err := m.Predict(d)
		if err != nil {
			return err
		}
		if !belief.Bounded() {
			return errors.New("the deliveries so far say too little about this one")
		}
		least, most := belief.Interval(0.9)
		return json.NewEncoder(w).Encode(Quote{belief.Loc, least, most})
	}))
	return mux
}

func withDelivery(handle func(http.ResponseWriter, Delivery) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var d Delivery
		err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<16)).Decode(&d)
		if err == nil {
			err = handle(w, d)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		}
	}
}

// serve saves the model every minute, and once more when the last request has ended.
func serve(ctx context.Context, addr, path string) error {
	m, err := open(path)
	if err != nil {
		return err
	}
	server, failed := &http.Server{Addr: addr, Handler: routes(m), ReadTimeout: 10 * time.Second}, make(chan error, 1)
	go func() { failed <- server.ListenAndServe() }()
	for due := time.Tick(time.Minute); ; {
		select {
		case <-due:
			if err := m.SaveFile(path); err != nil {
				log.Print(err)
			}
		case <-ctx.Done():
			return errors.Join(server.Shutdown(context.Background()), m.SaveFile(path))
		case err := <-failed:
			return err
		}
	}
}

func main() {
	addr, path := flag.String("addr", "127.0.0.1:8080", "where to listen"), flag.String("model", "deliveries.blr", "the model file")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := serve(ctx, *addr, *path)
	if stop(); err != nil {
		log.Fatal(err)
	}
}

package server

import (
	"cmp"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

type metrics struct {
	registry           *prometheus.Registry
	requests           *prometheus.HistogramVec
	commits            prometheus.Histogram
	failedCommits      prometheus.Counter
	learned, predicted prometheus.Counter
	chosen, rewarded   prometheus.Counter
}

func newMetrics(s *server) *metrics {
	m := &metrics{registry: prometheus.NewRegistry()}
	add, seconds := promauto.With(m.registry), prometheus.ExponentialBuckets(50e-6, 4, 11)
	counter := func(name, help string) prometheus.Counter {
		return add.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	gauge := func(name, help string, value func() float64) {
		add.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, value)
	}
	m.requests = add.NewHistogramVec(prometheus.HistogramOpts{Name: "blr_request_duration_seconds", Help: "Time to answer a request.", Buckets: seconds}, []string{"route", "code"})
	m.commits = add.NewHistogram(prometheus.HistogramOpts{Name: "blr_commit_duration_seconds", Help: "Time to put a group of writes on disk.", Buckets: seconds})
	m.failedCommits = counter("blr_commit_failures_total", "Groups of writes that the disk refused.")
	m.learned = counter("blr_rows_learned_total", "Rows learned or merged in.")
	m.predicted = counter("blr_rows_predicted_total", "Rows predicted.")
	m.chosen = counter("blr_choices_total", "Arms chosen.")
	m.rewarded = counter("blr_rewards_total", "Rewards learned.")
	gauge("blr_models", "Models served.", func() float64 { return float64(s.models.len()) })
	gauge("blr_bandits", "Bandits served.", func() float64 { return float64(s.bandits.len()) })
	gauge("blr_store_bytes", "Size of the store.", func() float64 { return float64(s.store.Size()) })
	gauge("blr_memory_limit_bytes", "The memory budget.", func() float64 { return float64(s.budget.limit) })
	gauge("blr_memory_kept_bytes", "The budget's use by models and bandits.", func() float64 { kept, _ := s.budget.used(); return float64(kept) })
	gauge("blr_memory_borrowed_bytes", "The budget's use by work in progress.", func() float64 { _, borrowed := s.budget.used(); return float64(borrowed) })
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), coverageCollector(s))
	return m
}

// coverageCollector reports counts, and not their ratio, so that a query can
// take the coverage of any span of time.
func coverageCollector(s *server) prometheus.Collector {
	scored := prometheus.NewDesc("blr_model_scored_total", "Rows that had a bounded prediction just before they were learned.", []string{"model"}, nil)
	covered := prometheus.NewDesc("blr_model_covered_total", "Scored rows that fell within their 95% interval.", []string{"model"}, nil)
	return prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		for name, m := range s.models.all() {
			if totals := m.progress.totals(); totals.Scored > 0 && totals.Trials == 0 {
				out <- prometheus.MustNewConstMetric(scored, prometheus.CounterValue, float64(totals.Scored), name)
				out <- prometheus.MustNewConstMetric(covered, prometheus.CounterValue, float64(totals.Covered), name)
			}
		}
	})
}

func (m *metrics) handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

func (m *metrics) committed(took time.Duration, err error) {
	if m.commits.Observe(took.Seconds()); err != nil {
		m.failedCommits.Inc()
	}
}

// An observed reply remembers how it went. Every handler writes to one.
type observed struct {
	client
	memory *account
	status int // 0 until something is written
	err    error
}

func (o *observed) WriteHeader(status int) {
	o.status = status
	o.ResponseWriter.WriteHeader(status)
}

func (o *observed) Write(p []byte) (int, error) {
	o.status = cmp.Or(o.status, http.StatusOK)
	return o.client.Write(p)
}

// memoryOf returns the account of the request that w answers.
func memoryOf(w http.ResponseWriter) *account { return w.(*observed).memory }

// observe counts and logs every request: a success at level debug, a refusal at
// info, and a failure at error.
func (s *server) observe(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		o, start := &observed{client: client{ResponseWriter: w}}, time.Now()
		o.memory = s.budget.borrow(&o.client)
		defer func() {
			o.memory.close()
			took, status := time.Since(start), cmp.Or(o.status, http.StatusOK)
			s.metrics.requests.WithLabelValues(r.Pattern, strconv.Itoa(status)).Observe(took.Seconds())
			level := slog.LevelDebug
			if status >= http.StatusInternalServerError {
				level = slog.LevelError
			} else if status >= http.StatusBadRequest || o.err != nil {
				level = slog.LevelInfo
			}
			if !s.Logger.Enabled(r.Context(), level) {
				return
			}
			fields := []any{"method", r.Method, "path", r.URL.Path, "status", status, "seconds", took.Seconds(), "client", r.RemoteAddr}
			if o.err != nil {
				fields = append(fields, "error", o.err.Error())
			}
			s.Logger.Log(r.Context(), level, "request", fields...)
		}()
		next.ServeHTTP(o, r)
	})
}

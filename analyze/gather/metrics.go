package gather

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"sync/atomic"
	"time"

	"github.com/VictoriaMetrics/metrics"

	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A metricsServer gives Prometheus each counter's growth since the start, so wraps and clearings are
// dealt with already. A counter that the last round did not tell is left out.
type metricsServer struct {
	address string
	server  *http.Server
	set     atomic.Pointer[metrics.Set]
	sums    map[string]float64 // by series
}

// serveMetrics listens on loopback unless the address names a host.
func serveMetrics(ctx context.Context, address string) (*metricsServer, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		port = address
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		err = failed.Err
	}
	if err != nil {
		return nil, source.Problemf(source.Position{}, "--listen %s: %v: write a free port, such as 127.0.0.1:9477", address, err)
	}
	m := &metricsServer{address: listener.Addr().String(), sums: map[string]float64{}}
	m.set.Store(metrics.NewSet())
	metrics.ExposeMetadata(true)
	mux := http.NewServeMux()
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		m.set.Load().WritePrometheus(w)
	})
	m.server = &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second, WriteTimeout: time.Minute}
	go func() { _ = m.server.Serve(listener) }() // until close
	return m, nil
}

func (m *metricsServer) show(r round) error {
	set := metrics.NewSet()
	add := func(series string, growth float64) {
		m.sums[series] += growth
		set.GetOrCreateFloatCounter(series).Set(m.sums[series])
	}
	for _, d := range r.Devices {
		labels := fmt.Sprintf(`device=%q,kind=%q,simulated="%t"`, d.Name, d.Kind, d.Simulated)
		if up := set.NewGauge("rocelab_device_up{"+labels+"}", nil); d.Error == "" {
			up.Set(1)
		}
		if d.Interval.Known {
			add("rocelab_counted_seconds_total{"+labels+"}", float64(d.Interval.V)/float64(unit.Second))
		}
		for _, p := range d.Ports {
			for i, c := range p.counts() {
				if c.Known {
					add(fmt.Sprintf("rocelab_%s_total{%s,port=%q}", columns[i], labels, notInALabel.ReplaceAllString(p.Port, "_")), float64(c.V))
				}
			}
		}
	}
	m.set.Store(set)
	return nil
}

var notInALabel = regexp.MustCompile(`[^\w./:@-]`)

func (*metricsServer) end(summary) error { return nil }

func (m *metricsServer) close() { _ = m.server.Close() } // it holds nothing to lose

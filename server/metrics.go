package server

import (
	"fmt"
	"log/slog"
	"net/http"

	"github.com/VictoriaMetrics/metrics"
)

func (s *Server) newMetricsServer() *http.Server {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /metrics", s.serveMetrics)
	return &http.Server{
		Handler: mux, ReadTimeout: handshakeTimeout, WriteTimeout: handshakeTimeout, MaxHeaderBytes: 16 << 10,
		ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelDebug),
	}
}

func (s *Server) serveMetrics(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	h := s.health()
	for _, f := range h.figures() {
		if f.isCounter {
			metrics.WriteCounterFloat64(w, f.name, f.value)
		} else {
			metrics.WriteGaugeFloat64(w, f.name, f.value)
		}
	}
	metrics.WriteGaugeUint64(w, fmt.Sprintf("server_state{state=%q}", h.mode), 1)
	metrics.WriteProcessMetrics(w)
	metrics.WriteFDMetrics(w)
}

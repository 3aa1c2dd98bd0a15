package click

import "github.com/prometheus/client_golang/prometheus"

var (
	acceptedMetric = prometheus.NewDesc("hop_clicks_accepted_total", "Redirects that this node served, robots' too: counted + pending + dropped.", nil, nil)
	countedMetric  = prometheus.NewDesc("hop_clicks_counted_total", "This node's clicks that have reached the reports.", nil, nil)
	pendingMetric  = prometheus.NewDesc("hop_clicks_pending", "This node's clicks that wait in memory or in the log.", nil, nil)
	droppedMetric  = prometheus.NewDesc("hop_clicks_dropped_total", "Clicks given up because the log was away or too slow.", nil, nil)
)

// ledger collects the four figures at one moment, so that they always add up.
type ledger struct{ *Recorder }

func (l ledger) Describe(descs chan<- *prometheus.Desc) { prometheus.DescribeByCollect(l, descs) }

func (l ledger) Collect(metrics chan<- prometheus.Metric) {
	l.mu.Lock()
	accepted, dropped := l.buffer.totals()
	counted, dropped := l.counted, dropped+l.lost
	l.mu.Unlock()
	metrics <- prometheus.MustNewConstMetric(acceptedMetric, prometheus.CounterValue, float64(accepted))
	metrics <- prometheus.MustNewConstMetric(countedMetric, prometheus.CounterValue, float64(counted))
	metrics <- prometheus.MustNewConstMetric(pendingMetric, prometheus.GaugeValue, float64(accepted-counted-dropped))
	metrics <- prometheus.MustNewConstMetric(droppedMetric, prometheus.CounterValue, float64(dropped))
}

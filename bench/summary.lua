-- Appended to each script: prints the line that wrk.go reads.
function done(summary, latency)
  local e = summary.errors
  io.write(string.format("summary: %d %f %f %d %d\n", summary.requests, summary.duration / 1e6,
    latency:percentile(99) / 1e3, e.connect + e.read + e.write + e.timeout, e.status))
end

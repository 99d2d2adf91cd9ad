# The smallest OpenTelemetry Collector that scripts/test-collector needs.
dist:
  name: collector
  output_path: .
receivers:
  - gomod: go.opentelemetry.io/collector/receiver/otlpreceiver v0.165.0
exporters:
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/exporter/fileexporter v0.165.0

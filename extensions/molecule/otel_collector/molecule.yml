---
scenario:
  name: otel_collector

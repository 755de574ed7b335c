# Values for the chart victoria-metrics-k8s-stack: single databases for logs and traces, and a collector on each node.
vlsingle: {enabled: true}
vlagent: {enabled: true}
vtsingle: {enabled: true}

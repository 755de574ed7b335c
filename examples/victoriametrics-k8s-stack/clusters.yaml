# Values for the chart victoria-metrics-k8s-stack: clusters for metrics, logs and traces, and a collector on each node.
vmsingle: {enabled: false}
vmcluster: {enabled: true}
vlcluster: {enabled: true}
vlagent: {enabled: true}
vtcluster: {enabled: true}

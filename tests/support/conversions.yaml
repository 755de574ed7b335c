# Each: a kind, a source's spec, the target's spec, and the paths below spec that are reported as dropped.
---
nothing-but-what-is-required: [PodMonitor, null, {podMetricsEndpoints: []}, []]
endpoint:
  - ServiceMonitor
  - serviceDiscoveryRole: EndpointSlice
    attachMetadata: {node: false}
    namespaceSelector: {any: false}
    selector: {matchLabels: {any: ""}}
    sampleLimit: 0
    targetLimit: 5
    endpoints:
      - {}
      - {scheme: HTTPS, proxyUrl: p, followRedirects: false, honorLabels: false, filterRunning: true, params: {a: []},
         bearerTokenSecret: {name: "", key: "", optional: true}, bearerTokenFile: /etc/prometheus/secrets/etc/prometheus/secrets,
         tlsConfig: {ca: {secret: {}}, caFile: /etc/prometheus/configmaps/a, keyFile: /x/etc/prometheus/secrets, minVersion: TLS12}}
  - discoveryRole: endpointslice
    attach_metadata: {node: false}
    selector: {matchLabels: {any: ""}}
    endpoints:
      - {}
      - {scheme: https, proxyURL: p, follow_redirects: false, params: {a: []}, bearerTokenFile: /etc/vm/secrets/etc/prometheus/secrets,
         tlsConfig: {caFile: /etc/vm/configs/a, keyFile: /x/etc/prometheus/secrets}}
  - [targetLimit, "endpoints[1].filterRunning", "endpoints[1].tlsConfig.minVersion"]
relabel-rules-and-oauth2:
  - PodMonitor
  - podMetricsEndpoints:
      - relabelings: [{action: Keep, regex: a}, {action: Drop, sourceLabels: [a], separator: ""}, {replacement: ""}]
        metricRelabelings: [{action: hashmod, sourceLabels: []}]
        oauth2: {tokenUrl: t, proxyUrl: p, noProxy: x, tlsConfig: {serverName: s}, endpointParams: {a: ""}}
  - podMetricsEndpoints:
      - relabelConfigs: [{action: Drop, sourceLabels: [a], separator: ""}, {replacement: ""}]
        oauth2: {token_url: t, proxy_url: p, tls_config: {serverName: s}, endpoint_params: {a: ""}}
  - ["podMetricsEndpoints[0].relabelings[0]", "podMetricsEndpoints[0].metricRelabelings[0]", "podMetricsEndpoints[0].oauth2.noProxy"]
rules:
  - PrometheusRule
  - groups: [{name: a, query_offset: 1m, partial_response_strategy: warn}, {name: b, rules: [{expr: 0}, {expr: " up\n"}]}]
  - groups: [{name: a, eval_delay: 1m, rules: []}, {name: b, rules: [{expr: "0"}, {expr: " up\n"}]}]
  - ["groups[0].partial_response_strategy"]
probe:
  - Probe
  - prober: {url: u, scheme: HTTP, proxyUrl: p, noProxy: x}
    params: [{name: a, values: [b]}, {name: c}]
    targets: {staticConfig: {static: [t]}, ingress: {}}
  - vmProberSpec: {url: u, scheme: http}
    proxyURL: p
    params: {a: [b], c: []}
    targets: {static: {targets: [t], labels: {namespace: shop}}}
  - [prober.noProxy, targets.ingress]
probe-in-a-namespace-of-its-choice:
  - Probe
  - {targets: {staticConfig: {static: [t], labels: {namespace: other}}}}
  - {targets: {static: {targets: [t], labels: {namespace: other}}}}
  - []
pattern-that-reads-as-null:
  - ScrapeConfig
  - {relabelings: [{action: labeldrop, regex: "null"}]}
  - {relabelConfigs: [{action: labeldrop, regex: "(?:null)"}]}
  - []
discovery:
  - ScrapeConfig
  - {scheme: HTTPS, jobName: j, enableCompression: true, metricsPath: /m, linodeSDConfigs: [{}],
     kubernetesSDConfigs: [{role: Pod, selectors: [{role: Node}], attachMetadata: {node: true}, followRedirects: true}],
     hetznerSDConfigs: [{role: Hcloud}, {role: Robot}], consulSDConfigs: [{scheme: http, refreshInterval: 1s}],
     dockerSwarmSDConfigs: [{role: Tasks}]}
  - {scheme: HTTPS, vm_scrape_params: {disable_compression: false}, path: /m, relabelConfigs: [{targetLabel: job, replacement: j}],
     kubernetesSDConfigs: [{role: pod, selectors: [{role: node}], attach_metadata: {node: true}, followRedirects: true}],
     hetznerSDConfigs: [{role: hcloud}, {role: Robot}], consulSDConfigs: [{scheme: HTTP}], dockerSwarmSDConfigs: [{role: tasks}]}
  - [linodeSDConfigs, "consulSDConfigs[0].refreshInterval"]
routing:
  - AlertmanagerConfig
  - route:
      continue: false
      matchers: [{name: a, value: "\\\"\n"}, {name: b, regex: true}, {name: c, matchType: "!=", regex: true}]
      routes: [{routes: [{groupBy: [a], group_wait: 1s}]}]
    inhibitRules: [{sourceMatch: [{name: a, value: b}]}]
    muteTimeIntervals: [{name: m, timeIntervals: [{daysOfMonth: [{end: -1}], times: [{startTime: "09:00"}]}]}]
  - route: {matchers: ['a="\\\"\n"', 'b=~""', 'c!=""'], routes: [{routes: [{group_by: [a]}]}]}
    inhibit_rules: [{source_matchers: ['a="b"']}]
    time_intervals: [{name: m, time_intervals: [{days_of_month: ["0:-1"], times: [{start_time: "09:00"}]}]}]
  - ["route.matchers[2].regex", "route.routes[0].routes[0].group_wait"]
receivers:
  - AlertmanagerConfig
  - receivers:
      - emailConfigs: [{requireTLS: false, headers: [{key: a, value: "1"}, {key: a, value: "2"}, {key: b}]}]
        telegramConfigs: [{messageThreadID: 1, httpConfig: {proxyURL: old, proxyUrl: new}}]
        opsgenieConfigs: [{apiURL: u, updateAlerts: false, httpConfig: {proxyURL: old}}]
        rocketchatConfigs: [{tokenID: {name: s, key: k}, fields: [{short: false}]}]
  - receivers:
      - email_configs: [{require_tls: false, headers: {a: "2", b: ""}}]
        telegram_configs: [{message_thread_id: 1, http_config: {proxyURL: new}}]
        opsgenie_configs: [{apiURL: u, http_config: {proxyURL: old}}]
        rocketchat_configs: [{token_id: {name: s, key: k}, fields: [{short: false}]}]
  - ["receivers[0].emailConfigs[0].headers[0]", "receivers[0].telegramConfigs[0].httpConfig.proxyURL"]

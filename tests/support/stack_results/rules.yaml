# Whole rule files of a VMAlert. The form is that of scrape.yaml.
---
every-field:
  children:
    - - VMRule
      - shop/web
      - groups:
          - &full
            name: web
            interval: 1m
            limit: 5
            eval_offset: 30s
            eval_alignment: false
            concurrency: 2
            labels: {team: shop}
            params: {nocache: ["1"]}
            type: prometheus
            headers: ["A: b"]
            notifier_headers: ["C: d"]
            rules:
              - alert: Down
                expr: "rate(x{a=\")\"}) default 0 # (it's fine"
                for: 1h30m
                keep_firing_for: 5m
                debug: false
                update_entries_limit: 0
                labels: {severity: page}
                annotations:
                  summary: '{{ range $key, $text := $labels }}{{ $key }}={{ $text | printf "%s}}" }}{{ end }} {{- /* a note */ -}} 5%{x}'
              - {record: "job:up", expr: sum(up)}
          - {name: late, eval_delay: 1m, limit: 0, rules: []}
          - &logs {name: logs, type: vlogs, rules: [{record: slow, expr: "took:range[1, 5) | stats count() n"}]}
  expected: {groups: [*full, {name: late, eval_delay: 1m, rules: []}, *logs]}

the-namespace-label-is-enforced-after-deduplication:
  annotations: {operator.victoriametrics.com/vmalert-deduplicate-rules: "yes"}
  parent: {enforcedNamespaceLabel: tenant}
  children:
    - - VMRule
      - shop/web
      - groups:
          - name: g
            rules:
              - {alert: A, expr: up, for: 1m}
              - {alert: A, expr: up, for: 2m}
              - {alert: A, expr: up, labels: {tenant: other, a: b}}
  expected:
    groups: [{name: g, rules: [{alert: A, expr: up, for: 1m, labels: {tenant: shop}}, {alert: A, expr: up, labels: {tenant: shop, a: b}}]}]

with-no-notifier-only-recording-rules-stay:
  parent: {notifier: null}
  children:
    - [VMRule, a/b-c, {groups: [{name: alerts, rules: [{alert: A, expr: up}]}, {name: both, rules: [{alert: A, expr: up}, &record {record: r, expr: up}]}]}]
    - [VMRule, a-b/c, {groups: [{name: first, rules: [*record]}]}]
  expected: {groups: [{name: first, rules: [*record]}, {name: both, rules: [*record]}]}

what-newer-releases-have:
  newer: true
  children:
    - - VMRule
      - shop/web
      - groups: &newer
          - {name: g, interval: 1m, eval_offset: -5s, rules: [{alert: A, expr: up, annotations: {a: "{{ now }} {{ $type }}"}}]}
  expected: {groups: *newer}

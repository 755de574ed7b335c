# Texts that the programs take. Between them they use every part of each grammar. The tests change one token of each.
metricsql:
  - up == 0
  - sum(rate(http_requests_total{job="api",code=~"5.."}[5m])) by (job) / sum without (code) (rate(http_requests_total[5m])) > 0.05
  - histogram_quantile(0.99, sum by (le, path,) (rate(latency_bucket{path!~'/health|/ready',}[1h30m]))) >= bool 1.5e-1
  - max_over_time(deriv(queue_length[10m:1m] offset -1h)[1d:]) unless on (queue) paused @ end()
  - a * on (pod, namespace) group_left (node) b + ignoring (x) group_right c
  - a / on (x) group_left (*) prefix "node_" b
  - topk(3, cpu) by (host) limit 10 default 0
  - (rate(a) + rate(b)) keep_metric_names or abs(c) keep_metric_names
  - free_bytes < 10GiB and used > 1.5Ki if total != 0x1F ifnot missing ^ 1_000 % 017 atan2 -Inf
  - '{__name__=~"node_.+", mode!="idle" or job="edge"}[5m:30s] offset 1w @ 1700000000'
  - '{"my.metric", "my.label"="a\tb\u00e9"} + http\-server\x20requests{path=`/users/\d+`}'
  - label_replace(up, "host", "$1", "instance", "(.*):.*") * time() - 2h5m
  - ru(free, limit_bytes) > 90 or ttf(free) < 3d or alias(range_median(x), "m")
  - WITH (common = {job="api"}, w = 5m, ratio(a, b) = rate(a{common}[w]) / rate(b{common, code!="200"}[w:w])) ratio(errors, requests)
  - with (prefix = "app_", m = up{env="prod"}, f(q, l) = sum(q) by (l)) f(m{job=~prefix + ".+"} offset 1m, (zone, rack))
  - with (a = x[1h], unused = nothing(y)) a{b="c"} + with (s = "x" + "y") label_set(a, "k", s + s)
  - |
    # The errors of the last hour.
    increase(errors_total[$__interval])   # per pod
      > SUM(limits) BY (pod)
  - union(a, b) + (c, d) - +-e[300] * température{pays=~"\\pL+"}
  - quantile_over_time(.9, x[:1m]) or count_values("v", y) WITHOUT () or absent(z{})
  - rate_prometheus(x[5m]) + histogram_fraction(0, 1, y)
  - a + fill(0) b - on (x) fill_left(-1) fill_right(NaN) c
  - sum by ("service.name") ({"a"="b" or "c"})
graphite:
  - sumSeries(servers.web*.cpu.{user,system})
  - alias(scale(stats.counts.[a-c]x, -0.5), "errors") | movingAverage('5min', xFilesFactor=1e-1) | keepLastValue
  - filterSeries(seriesByTag('name=a', "b=\"c\""), 'last', '>', 0x10, None, True)
  - a\ b.c-d:e | transformNull(+3,)
logsql:
  - '_time:5m error | stats count() as errors | filter errors:>10'
  - 'env:prod AND (status:~"5.." OR "connection refused") NOT path:/health* | stats by (service, host) count(*) total, count_uniq(user) limit 10 users'
  - '{app="nginx", zone=~"a|b" or team!="x"} -debug !trace level:in(warn, error) | by (app) sum(bytes) b, avg(took) if (took:>=1.5s) slow | math b / 1KiB + round(slow, 2) as score | sort by (score desc) limit 5'
  - '_time:[2024-01-02T10:00:00Z, now) _time:day_range[08:00, 18:00) offset 2h _time:week_range[Mon, Fri] | count()'
  - 'i(error*) exact("a b") seq("a", "b") re("x+") size:range[1, 10MB) name:len_range(1, 5) ip:ipv4_range("10.0.0.0/8") s:string_range(a, b) | quantile(0.9, took) p90, max(took) m'
  - 'user:in(login | fields user) code:=200 code:!=404 n:<5 | unpack_json from body fields (a, b) result_prefix p_ | extract if (x) "ip=<ip> " from _msg keep_original_fields | stats by (n:10, ip:/24) rate() r'
  - '* | extract_regexp "(?P<user>\\w+)" | replace ("a", "b") at x limit 1 | replace_regexp ("a+", "b") | format "<a>:<q:b>" as c | uniq by (c) with hits limit 100 | count() n | rename n as m | copy m k | keep m'
  - 'options(concurrency=2) * | join by (id) (app:b | stats by (id) min(t) first_seen) inner | top 5 by (id) hits as h | union (x | limit 3) | stats median(h) a, row_any() b | delete b | first 3 by (a)'
  - '_stream:{a="b"} _time:>2024-05 | unpack_logfmt | unpack_syslog offset 1h | unroll (tags) | len(tags) as n | hash(n) h | pack_json fields (n) as j | collapse_nums at j prettify | drop_empty_fields | offset 2 | stats histogram(n) x, values(h) limit 3 y'
  - '* | split "," from a as b | time_add 1h | sample 10 | stats by (b) count() n | running_stats by (b) sum(n) t | where t:>1'
  - 'a:contains_any(x, y) b:eq_field(c) *err* pattern_match("<N>") | stats count() switch (case (a:1) one, default other), stddev(x) s | limit 5'
templates:
  - '{{ $labels.instance }} is at {{ $value | humanizePercentage }} for {{ $for }}'
  - '{{ if gt $value 1e3 }}{{ printf "%.2f\n" $value }}{{ else if eq .Labels.job `api` }}api{{ else }}-{{ end }}'
  - '{{ range $i, $m := query "up" | sortByLabel "job" }}{{ if $i }}, {{ continue }}{{ end }}{{ $m | label "job" }}{{ else }}none{{ end }}'
  - '{{- with $x := index $labels "app-name" -}} {{ $x | toUpper }} {{- else with $.Expr }}{{ . }}{{ end -}}'
  - '{{/* a comment */}}{{ define "link" }}{{ externalURL }}/{{ .arg0 }}{{ end }}{{ template "link" (args $alertID) }}{{ template "link" }}'
  - '{{ $n := 0x1F }}{{ $n = len (slice $expr 0 -1) }}{{ (first (query $expr)).Labels.job }} {{ and true nil ''x'' 1.5i 1+2i }}'
  - '{{ block "b" $activeAt }}{{ .Unix | humanizeTimestamp }}{{ end }} {{ reReplaceAll "(.*):.*" "$1" $externalLabels.site }}'
  - '{{ $type }} {{ $isPartial }} {{ now | formatTime "15:04" }} {{ $interval }}'
alertmanager-templates:
  - '{{ define "title" }}[{{ .Status | toUpper }}] {{ .GroupLabels.SortedPairs.Values | join " " }}{{ end }}'
  - '{{ define "text" }}{{ range $i, $a := .Alerts }}{{ $a.StartsAt | since | humanizeDuration }}{{ break }}{{ end }}{{ end }}'
  - '{{ define "a" }}{{ . | toJson }}{{ end }}{{ define "b" }} {{/* empty */}} {{ end }}{{ define "b" }}{{ template "a" . }}{{ end }}'
selectors:
  - up
  - '{job="web", path=~"/users/\\d+"}'
  - 'http_.total{code!~''5..'', env!=`dev` or "a.b"="c",}'
  - '({__name__=~"go_(gc|mem).*"})'
regexes:
  - '(.+?)(?::\d+)?;(\d{2,5})'
  - '^(?i)kube-(system|public)$|\Q.*\E'
  - '(?P<host>[^:\s]+)(?<port>[[:digit:]a-f\-]*)\b'
  - '\p{Greek}\PL[\p{Lu}\x41-\x{5A}]\101(?s-m:.)*\z'
  - '((a{10}){10}){1,10}\p{Old_Italic}'
  - '\p{letter}\p{^ASCII}'
matchers:
  - severity="page"
  - '{team=~"shop|billing", env!=dev,}'
  - '"service.name" !~ "a\\d+\n"'

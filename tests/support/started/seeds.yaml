# Each seed has a parent's `kind`, and may have its `spec`, one selected `child`, and a `file` that the Secret and the
# ConfigMap `own` hold. The child is what changes, or else all the rest. `since` is the first release that takes it.
# A value such as <cert> stands for that key of the Secret `login`.
receivers-that-call-a-url:
  kind: VMAlertmanager
  child:
    route: {receiver: a, group_by: [alertname, job], group_wait: 30s, repeat_interval: 4h, mute_time_intervals: [night],
            routes: [{receiver: a, matchers: ['severity="page"'], group_interval: 5m}]}
    inhibit_rules: [{source_matchers: [a=b], target_matchers: ['c=~"d.*"'], equal: [job]}]
    time_intervals:
      - name: night
        time_intervals:
          - {times: [{start_time: "01:00", end_time: "05:00"}], weekdays: ["monday:friday"], months: ["1:3"],
             days_of_month: ["1:-1"], years: ["2030"], location: UTC}
    receivers:
      - name: a
        webhook_configs: [{url: "http://hook.example/a?b=c", max_alerts: 3, timeout: 5s}, {url_secret: &url {name: login, key: url}}]
        discord_configs: [{webhook_url: "https://chat.example/a", title: "{{ .Status }}"}]
        msteams_configs: [{webhook_url_secret: *url}]
receivers-with-tls:
  kind: VMAlertmanager
  child:
    route: {receiver: a}
    receivers:
      - name: a
        webhook_configs:
          - url: https://hook.example
            http_config:
              tls_config: &tls {ca: {secret: {name: login, key: ca}}, cert: {secret: {name: login, key: cert}}, keySecret: {name: login, key: key}}
              basic_auth: &basic {username: {name: login, key: user}, password: &token {name: login, key: token}}
              proxyURL: http://proxy.example:3128
              noProxy: example.test
          - url: https://hook.example
            http_config:
              oauth2: &oauth2 {client_id: {secret: {name: login, key: user}}, client_secret: *token, token_url: "https://id.example/token"}
              http_headers: {X-Team: {values: [shop]}}
        email_configs: [{to: a@example.test, from: b@example.test, smarthost: "mail.example:25", tls_config: *tls, headers: {Subject: s}}]
receivers-of-services:
  kind: VMAlertmanager
  child:
    route: {receiver: a}
    receivers:
      - name: a
        slack_configs: [{api_url: *url, fields: [{title: t, value: v}], actions: [{type: button, text: t, name: n, confirm: {text: t}}]}]
        pagerduty_configs: [{routing_key: *token, url: "https://page.example", links: [{href: h}]}]
        opsgenie_configs: [{api_key: *token, apiURL: "https://genie.example", responders: [{name: n, type: team}]}]
        pushover_configs: [{user_key: *token, token: *token, retry: 1m, expire: 1h}]
        victorops_configs: [{api_key: *token, routing_key: r, custom_fields: {a: b}}]
        wechat_configs: [{api_secret: *token, corp_id: c, message_type: text}]
        telegram_configs: [{bot_token: *token, chat_id: 1, parse_mode: HTML, api_url: "https://bot.example"}]
        webex_configs: [{room_id: r, http_config: {authorization: {type: Bearer, credentials: *token}}}]
        sns_configs: [{topic_arn: t, api_url: "https://sns.example", sigv4: {region: r, access_key: a, secret_key_selector: *token}}]
        rocketchat_configs: [{token: *token, token_id: *token, actions: [{type: button, url: u, msg: m, text: t}]}]
receivers-of-newer-releases:
  kind: VMAlertmanager
  since: [0, 31]
  child:
    route: {receiver: a}
    receivers:
      - name: a
        webhook_configs: [{url: "http://{{ .GroupLabels.team }}.example/hook"}]
        incidentio_configs: [{url: "https://incident.example", alert_source_token: *token, http_config: {follow_redirects: true}}]
        mattermost_configs: [{url: "https://chat.example", text: t, attachments: [{fields: [{title: t, value: v}]}]}]
        jira_configs: [{api_url: "https://jira.example", project: p, issue_type: Bug, reopen_duration: 1d}]
base-with-routes:
  kind: VMAlertmanager
  spec:
    configRawYaml:
      global: {resolve_timeout: 5m, smtp_from: a@example.test, smtp_smarthost: "mail.example:25", slack_api_url: "https://chat.example"}
      route:
        receiver: "null"
        group_by: [job]
        group_wait: 30s
        routes:
          - {receiver: a, match: {team: shop}, match_re: {job: "a|b"}, continue: true, repeat_interval: 1d, mute_time_intervals: [night]}
          - {matchers: ['severity="page"'], group_by: ["..."]}
      inhibit_rules: [{source_match: {a: b}, target_match_re: {c: "d.*"}, equal: [job]}]
      time_intervals: [{name: night, time_intervals: [{times: [{start_time: "01:00", end_time: "05:00"}], weekdays: [monday], years: [2030]}]}]
      receivers: [{name: "null"}, {name: a, email_configs: [{to: b@example.test, headers: {Subject: s}}], slack_configs: [{channel: c}]}]
base-with-receivers:
  kind: VMAlertmanager
  spec: {configSecret: own}
  file:
    route: {receiver: a}
    receivers:
      - name: a
        webhook_configs:
          - url: http://hook.example
            timeout: 5s
            max_alerts: 1
            http_config:
              basic_auth: {username: u, password: p}
              tls_config: {ca: <ca>, cert: <cert>, key: <key>, min_version: TLS12}
              proxy_url: http://proxy.example
              http_headers: {X-Team: {values: [a]}}
          - {url_file: /url, http_config: {oauth2: {client_id: c, client_secret: s, token_url: "https://id.example"}}}
        slack_configs: [{api_url: "https://chat.example", fields: [{title: t, value: v}], actions: [{type: button, text: t, url: u}]}]
        pagerduty_configs: [{routing_key: k, details: {a: b}}]
        opsgenie_configs: [{api_key: k, responders: [{name: n, type: team}]}]
        pushover_configs: [{user_key: k, token: t, retry: 1m}]
        victorops_configs: [{api_key: k, routing_key: r}]
        wechat_configs: [{api_secret: s, corp_id: c}]
        telegram_configs: [{bot_token: t, chat_id: 1}]
        webex_configs: [{room_id: r, http_config: {authorization: {credentials: c}}}]
        discord_configs: [{webhook_url: "https://chat.example"}]
        sns_configs: [{topic_arn: t, sigv4: {region: r}}]
alertmanager:
  kind: VMAlertmanager
  spec:
    retention: 120h
    externalURL: https://alerts.example/am
    extraArgs: {web.timeout: 5s}
    templates: [{name: own, key: title.tmpl}]
    webConfig:
      tls_server_config:
        cert_secret_ref: {name: login, key: cert}
        key_secret_ref: {name: login, key: key}
        client_ca_secret_ref: {name: login, key: ca}
        client_auth_type: RequireAndVerifyClientCert
        cipher_suites: [TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256]
        curve_preferences: [X25519]
      http_server_config: {headers: {X-Frame-Options: deny}}
      basic_auth_users: {a: $2y$04$abcdefghijklmnopqrstuuabcdefghijklmnopqrstuvwxyzABCDE}
user-with-routes:
  kind: VMAuth
  child:
    username: u
    passwordRef: *token
    headers: ["X-Team: shop"]
    response_headers: ["X-From: vmauth"]
    metric_labels: {team: shop}
    max_concurrent_requests: 5
    default_url: ["http://other.example/"]
    tlsConfig: *tls
    targetRefs:
      - {static: {url: "http://a.example:8428/select?a=b"}, paths: ["/api/.*"], hosts: [a.example], retry_status_codes: [503]}
      - static: {urls: ["http://b.example", "https://c.example"]}
        src_query_args: [db=a, "tenant=~t.+"]
        src_headers: ["X-Kind: a"]
        query_args: [{name: extra_label, values: [team=shop]}]
        target_path_suffix: /prometheus
        drop_src_path_prefix_parts: 1
user-with-keys:
  kind: VMAuth
  since: [1, 147]
  child:
    jwt:
      publicKeys: [<public>]
      publicKeyRefs: [{name: login, key: public}]
      matchClaims: {email: ".*@example.test"}
      defaultVMAccessClaim: {metricsAccountID: 1}
    headers: ["AccountID: {{.LogsAccountID}}"]
    targetRefs:
      - {static: {url: "http://a.example/select/{{.MetricsTenant}}/?extra_label={{.MetricsExtraLabels}}"}}
      - {static: {url: "http://b.example"}, target_path_suffix: "/{{.MetricsTenant}}", query_args: [{name: a, values: ["{{.LogsExtraFilters}}"]}]}
user-with-an-issuer:
  kind: VMAuth
  since: [1, 138]
  child: {jwt: {oidc: {issuer: "https://id.example"}, matchClaims: {team: shop}}, targetRefs: [{static: {url: "http://a.example"}}]}
vmauth:
  kind: VMAuth
  spec:
    extraArgs: {maxConcurrentRequests: "100"}
    unauthorizedUserAccessSpec:
      headers: ["X-Team: none"]
      url_map: [{src_paths: [/health], src_hosts: [a.example], url_prefix: "http://a.example"}]
tokens-in-a-file:
  kind: VMAuth
  since: [1, 138]
  spec: {configSecret: own}
  file:
    users:
      - {jwt: {public_keys: [<public>], match_claims: {team: "a|b"}}, url_prefix: "http://a.example/{{.MetricsTenant}}/"}
      - {jwt: {oidc: {issuer: "https://id.example"}}, url_prefix: "http://a.example", headers: ["A: {{.LogsAccountID}}"]}
users-in-a-file:
  kind: VMAuth
  spec: {externalConfig: {secretRef: {name: own, key: file}}}
  file:
    users:
      - {username: u, password: p, url_prefix: "http://a.example", metric_labels: {a: b}, load_balancing_policy: first_available}
      - bearer_token: t
        max_concurrent_requests: 2
        url_map: [{src_paths: ["/a.*"], src_query_args: [a=b], headers: ["A: b"], url_prefix: ["http://a.example", "http://b.example"]}]
    unauthorized_user: {url_prefix: "http://a.example", retry_status_codes: [500]}
scrape-of-static-targets:
  kind: VMAgent
  child_kind: VMStaticScrape
  child: {jobName: a, targetEndpoints: [{targets: ["a:80"], labels: {a: b}, scheme: https, bearerTokenSecret: *token}]}
scrape-of-nodes:
  kind: VMAgent
  child_kind: VMNodeScrape
  child: {port: "9100", selector: {matchLabels: {a: b}}, interval: 1m, vm_scrape_params: {scrape_align_interval: 1m}}
scrape-of-services:
  kind: VMAgent
  child_kind: VMServiceScrape
  child:
    selector: {matchLabels: {app: web}, matchExpressions: [{key: tier, operator: In, values: [a]}]}
    targetLabels: [team]
    jobLabel: app
    endpoints:
      - port: http
        path: /metrics
        interval: 30s
        scrapeTimeout: 10s
        max_scrape_size: 16MiB
        sampleLimit: 100
        proxyURL: http://proxy.example:3128
        tlsConfig: *tls
        basicAuth: *basic
        params: {a: [b]}
        vm_scrape_params: {headers: ["A: b"], scrape_offset: 1s, proxy_client_config: {bearer_token: *token}}
        relabelConfigs:
          - {sourceLabels: [a, b], separator: ";", regex: "(.+);(.+)", targetLabel: c, replacement: $1}
          - {action: keep, if: '{a="b"}'}
          - {action: hashmod, sourceLabels: [a], targetLabel: b, modulus: 2}
        metricRelabelConfigs:
          - {action: drop_metrics, regex: [a, b]}
          - {action: graphite, match: "a.*", labels: {b: $1}}
          - {action: keep_if_equal, sourceLabels: [a, b]}
scrape-of-pods:
  kind: VMAgent
  child_kind: VMPodScrape
  child:
    selector: {matchLabels: {app: web}}
    podMetricsEndpoints: [{port: http, oauth2: *oauth2}, {targetPort: web, authorization: {type: Bearer, credentials: *token}}]
scrape-of-a-prober:
  kind: VMAgent
  child_kind: VMProbe
  child:
    vmProberSpec: {url: "prober:9115", path: /probe}
    module: http
    jobName: probe
    targets: {static: {targets: [a.example], labels: {a: b}, relabelingConfigs: [{action: labeldrop, regex: a}]}}
scrape-with-discovery:
  kind: VMAgent
  child_kind: VMScrapeConfig
  child:
    staticConfigs: [{targets: ["a:80"], labels: {a: b}}]
    httpSDConfigs: [{url: "http://targets.example", basicAuth: *basic}]
    dnsSDConfigs: [{names: [a.example], type: A, port: 80}]
    consulSDConfigs: [{server: "consul.example:8500", tokenRef: *token, services: [a]}]
    gceSDConfigs: [{project: p, zone: z}]
    kubernetesSDConfigs: [{role: pod, namespaces: {names: [shop]}, selectors: [{role: pod, label: a=b}]}]
jobs-of-an-agent:
  kind: VMAgent
  spec:
    inlineScrapeConfig:
      - job_name: a
        scrape_interval: 30s
        scheme: https
        honor_labels: true
        sample_limit: 10
        max_scrape_size: 1MB
        params: {a: [b]}
        headers: ["A: b"]
        proxy_url: socks5://proxy.example
        basic_auth: {username: u, password: p}
        tls_config: {ca: <ca>, cert: <cert>, key: <key>, min_version: TLS12}
        static_configs: [{targets: ["a:80"], labels: {a: b}}]
        relabel_configs: [{source_labels: [a], regex: "(.+)", target_label: b}, {action: drop, if: ['{a="b"}']}]
      - job_name: b
        oauth2: {client_id: c, client_secret: s, token_url: "https://id.example"}
        kubernetes_sd_configs: [{role: pod, namespaces: {names: [mon]}}]
        dns_sd_configs: [{names: [a.example]}]
rules-of-an-agent:
  kind: VMAgent
  spec:
    inlineRelabelConfig: [{targetLabel: a, replacement: b}]
    streamAggrConfig:
      dedupInterval: 10s
      keepInput: false
      rules:
        - {match: '{a="b"}', interval: 1m, outputs: [total, "quantiles(0.5, 0.9)"], by: [a], staleness_interval: 5m}
        - {interval: 30s, outputs: [last], keep_metric_names: true, without: [b], dedup_interval: 15s, ignoreFirstSampleInterval: 1m}
aggregation-in-a-file:
  kind: VMAgent
  spec: {streamAggrConfig: {configmap: {name: own, key: file}}}
  file: [{match: [a], interval: 1m, outputs: [sum_samples], by: [a], input_relabel_configs: [{action: labeldrop, regex: b}]}]
relabeling-in-a-file:
  kind: VMAgent
  spec: {relabelConfig: {name: own, key: file}}
  file: [{source_labels: [a], regex: [b, c], action: keep}, {target_label: a, replacement: b}, {action: keep_metrics, regex: a}]
vmagent:
  kind: VMAgent
  spec:
    scrapeInterval: 30s
    externalLabels: {a: b}
    extraArgs: {promscrape.maxScrapeSize: 32MiB}
    remoteWriteSettings: {flushInterval: 5s, maxBlockSize: 100000, label: {a: b}, queues: 2, maxDiskUsagePerURL: 1GB}
    remoteWrite:
      - {url: "http://a.example/write", sendTimeout: 30s, headers: ["A: b"], basicAuth: *basic, proxyURL: "http://proxy.example"}
      - {url: "https://b.example/write", oauth2: *oauth2, tlsConfig: *tls, maxDiskUsage: 2GiB}
vmalert:
  kind: VMAlert
  spec:
    selectAllByDefault: false
    evaluationInterval: 30s
    externalLabels: {a: b}
    extraArgs: {external.url: "https://alerts.example"}
    datasource: {url: "http://a.example", basicAuth: *basic, headers: ["A: b"]}
    remoteWrite: {url: "http://b.example", flushInterval: 5s, concurrency: 2, maxBatchSize: 10, maxQueueSize: 100, oauth2: *oauth2}
    remoteRead: {url: "https://c.example", lookback: 1h, tlsConfig: *tls}
    notifier: {url: "http://d.example", bearerTokenSecret: *token}
notifiers-in-a-file:
  kind: VMAlert
  spec: {notifier: null, notifierConfigRef: {name: own, key: file}}
  file:
    timeout: 10s
    static_configs: [{targets: ["a.example:9093"], basic_auth: {username: u, password: p}}]
    alert_relabel_configs: [{action: labeldrop, regex: a}]
vmsingle:
  kind: VMSingle
  spec: {retentionPeriod: 30d, extraArgs: {dedup.minScrapeInterval: 10s}}
cluster:
  kind: VMCluster
  spec:
    retentionPeriod: "3"
    replicationFactor: 1
    vmstorage: {extraArgs: {loggerLevel: INFO}}
    vmselect: {extraArgs: {search.maxQueryDuration: 30s}}
    vminsert: {extraArgs: {maxLabelsPerTimeseries: "40"}}

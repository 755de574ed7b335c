# Whole scrape configurations. `parent` is added to a VMAgent mon/main that selects everything. Each child is its kind,
# its namespace and name, and its spec. The Secrets are in tests/support/stack.py. `newer` marks what 1.112 refuses.
---
the-global-section:
  newer: true
  parent:
    scrapeInterval: 1m
    scrapeTimeout: 20s
    sampleLimit: 9
    externalLabels: {region: north}
    vmAgentExternalLabelName: old
    externalLabelName: agent
    globalScrapeRelabelConfigs: [{action: labeldrop, regex: [tmp_.*]}]
    globalScrapeMetricRelabelConfigs: [{action: drop, if: [up, '{a="b" or c=~"d.*"}']}]
  expected:
    global:
      scrape_interval: 1m
      scrape_timeout: 20s
      sample_limit: 9
      external_labels: {agent: mon/main, region: north}
      relabel_configs: [{action: labeldrop, regex: tmp_.*}]
      metric_relabel_configs: [{action: drop, if: [up, '{a="b" or c=~"d.*"}']}]
    scrape_configs: []

an-empty-label-name-removes-the-label:
  parent: {vmAgentExternalLabelName: ""}
  expected: {global: {scrape_interval: 30s, external_labels: {}}, scrape_configs: []}

every-field-of-an-endpoint:
  children:
    - - VMStaticScrape
      - shop/web
      - jobName: web
        sampleLimit: 5
        seriesLimit: 6
        targetEndpoints:
          - targets: ["web:80"]
            labels: {answer: "y", size: "1e3", at: "17:00"}
            honorLabels: true
            honorTimestamps: false
            interval: 5s
            scrape_interval: 10s
            scrapeTimeout: 4s
            sampleLimit: 7
            seriesLimit: -1
            path: /stats
            proxyURL: socks5://proxy.example:1080
            scheme: HTTPS
            follow_redirects: false
            params: {format: [text]}
            max_scrape_size: 16MiB
            basicAuth: {username: &user {name: login, key: user}, password: &password {name: login, key: password}}
            bearerTokenSecret: {name: "", key: ""}
            tlsConfig:
              ca: {configMap: {name: trust, key: ca}}
              cert: {secret: {name: login, key: cert}}
              keySecret: {name: missing, key: key}
              keyFile: /keys/web
              serverName: web.example
              insecureSkipVerify: true
            vm_scrape_params:
              scrape_align_interval: 1m
              scrape_offset: 2s
              stream_parse: false
              disable_compression: true
              no_stale_markers: true
              disable_keep_alive: false
              headers: ["X-Team: shop"]
              proxy_client_config: {authorization: {credentials: &token {name: login, key: token}}, tls_config: {serverName: proxy}}
            relabelConfigs:
              - {sourceLabels: [a], source_labels: [ignored], target_label: b, separator: "", replacement: "", regex: ""}
              - {action: HashMod, source_labels: [a], targetLabel: shard, modulus: 4}
            metricRelabelConfigs:
              - {action: graphite, match: "a.*", labels: {part: $1}}
              - {action: keep_metrics, regex: [up, go_.*]}
          - targets: ["web:81"]
            labels: {}
            oauth2: &oauth2
              client_id: {secret: *user}
              client_secret: *password
              token_url: https://login.example/token
              scopes: [read]
              endpoint_params: {a: b}
              proxy_url: http://proxy.example
              tls_config: {caFile: /ca}
            vm_scrape_params: {proxy_client_config: {oauth2: *oauth2}}
          - {targets: ["web:82"], authorization: {type: Token, credentialsFile: /token}, basicAuth: {}, tlsConfig: {}}
          - {targets: ["web:83"], bearerTokenFile: /token, bearerTokenSecret: *token, authorization: {type: Unused}}
          - targets: ["web:84"]
            bearerTokenSecret: *token
            vm_scrape_params: {proxy_client_config: {bearer_token: *token, bearer_token_file: /unused}}
  expected:
    global: &global {scrape_interval: 30s, external_labels: {prometheus: mon/main}}
    scrape_configs:
      - job_name: staticScrape/shop/web/0
        static_configs: [{targets: ["web:80"], labels: {answer: "y", size: "1e3", at: "17:00"}}]
        honor_labels: true
        honor_timestamps: false
        scrape_interval: 10s
        scrape_timeout: 4s
        sample_limit: 7
        metrics_path: /stats
        proxy_url: socks5://proxy.example:1080
        scheme: https
        follow_redirects: false
        params: {format: [text]}
        max_scrape_size: 16MiB
        basic_auth: &basic {username: shop-user, password: " shop-password"}
        tls_config:
          ca_file: /etc/vmagent-tls/certs/shop_configmap_trust_ca
          cert_file: /etc/vmagent-tls/certs/shop_login_cert
          key_file: /keys/web
          server_name: web.example
          insecure_skip_verify: true
        scrape_align_interval: 1m
        scrape_offset: 2s
        stream_parse: false
        disable_compression: true
        no_stale_markers: true
        disable_keepalive: false
        headers: ["X-Team: shop"]
        proxy_authorization: &bearer {type: Bearer, credentials: shop-token}
        proxy_tls_config: {server_name: proxy}
        relabel_configs:
          - &job {target_label: job, replacement: web}
          - {source_labels: [a], target_label: b, separator: "", replacement: "", regex: ""}
          - {action: HashMod, source_labels: [a], target_label: shard, modulus: 4}
        metric_relabel_configs:
          - {action: graphite, match: "a.*", labels: {part: $1}}
          - {action: keep_metrics, regex: [up, go_.*]}
      - <<: &static {honor_labels: false, sample_limit: 5, series_limit: 6, relabel_configs: [*job]}
        job_name: staticScrape/shop/web/1
        static_configs: [{targets: ["web:81"], labels: {}}]
        oauth2: &oauth2-written
          client_id: shop-user
          client_secret: " shop-password"
          token_url: https://login.example/token
          scopes: [read]
          endpoint_params: {a: b}
          proxy_url: http://proxy.example
          tls_config: {ca_file: /ca}
        proxy_oauth2: *oauth2-written
      - <<: *static
        job_name: staticScrape/shop/web/2
        static_configs: [{targets: ["web:82"]}]
        authorization: {type: Token, credentials_file: /token}
      - {<<: *static, job_name: staticScrape/shop/web/3, static_configs: [{targets: ["web:83"]}], bearer_token_file: /token}
      - <<: *static
        job_name: staticScrape/shop/web/4
        static_configs: [{targets: ["web:84"]}]
        bearer_token: shop-token
        proxy_bearer_token: shop-token

what-the-parent-enforces:
  parent:
    overrideHonorLabels: true
    overrideHonorTimestamps: true
    minScrapeInterval: 60s
    maxScrapeInterval: 5m
    scrapeTimeout: 9s
    enforcedNamespaceLabel: tenant
    staticScrapeRelabelTemplate: [{targetLabel: kind, replacement: static}]
    additionalScrapeConfigs: {name: login, key: jobs}
    inlineScrapeConfig: "- {job_name: inline, honor_labels: true, params: {at: [17:00, 2024-01-02]}}"
  children:
    - - VMStaticScrape
      - shop/web
      - targetEndpoints:
          - targets: [a]
            interval: 1m
            honorLabels: true
            honorTimestamps: true
            relabelConfigs: [{targetLabel: tenant, replacement: other}]
            metricRelabelConfigs: [{target_label: tenant, replacement: other}, {action: labelmap, regex: "x_(.*)"}]
          - {targets: [a], interval: 1h}
          - {targets: [a], interval: "90"}
    - [VMScrapeConfig, shop/web, {}]
  expected:
    global: {<<: *global, scrape_timeout: 9s}
    scrape_configs:
      - <<: &enforced
          static_configs: [{targets: [a]}]
          honor_labels: false
          honor_timestamps: false
          scrape_timeout: 9s
          relabel_configs: [&kind {target_label: kind, replacement: static}, &tenant {target_label: tenant, replacement: shop}]
          metric_relabel_configs: [*tenant]
        job_name: staticScrape/shop/web/0
        scrape_interval: 60s
        relabel_configs: [{target_label: tenant, replacement: other}, *kind, *tenant]
        metric_relabel_configs: [{action: labelmap, regex: "x_(.*)"}, *tenant]
      - {<<: *enforced, job_name: staticScrape/shop/web/1, scrape_interval: 5m}
      - {<<: *enforced, job_name: staticScrape/shop/web/2, scrape_interval: "90"}
      - job_name: scrapeConfig/shop/web
        honor_labels: false
        honor_timestamps: false
        relabel_configs: [*tenant]
        metric_relabel_configs: [*tenant]
      - {job_name: mon-job}
      - {job_name: inline, honor_labels: true, params: {at: ["17:00", "2024-01-02"]}}

service-scrapes:
  children:
    - - VMServiceScrape
      - shop/a
      - selector: &selector
          matchLabels: {tier: "", app.kubernetes.io/name: web}
          matchExpressions:
            - {key: zone, operator: In, values: [b, a]}
            - {key: env, operator: NotIn, values: [test]}
            - {key: live, operator: Exists}
            - {key: old, operator: DoesNotExist}
        namespaceSelector: {matchNames: [shop, billing]}
        jobLabel: a/job
        targetLabels: [a/team]
        podTargetLabels: [version]
        attach_metadata: {node: true}
        endpoints: [{port: metrics, targetPort: 1}]
    - [VMServiceScrape, shop/b, {discoveryRole: endpointslices, namespaceSelector: {any: true}, endpoints: [{targetPort: 8080}]}]
    - [VMServiceScrape, shop/c, {discoveryRole: service, podTargetLabels: [x], attach_metadata: {node: true}, endpoints: [{targetPort: http}]}]
  expected:
    global: *global
    scrape_configs:
      - job_name: serviceScrape/shop/a/0
        honor_labels: false
        kubernetes_sd_configs: [{role: endpoints, namespaces: {names: [shop, billing]}, attach_metadata: {node: true}}]
        relabel_configs:
          - {action: keep, source_labels: [__meta_kubernetes_service_label_app_kubernetes_io_name], regex: web}
          - {action: keep, source_labels: [__meta_kubernetes_service_label_tier, __meta_kubernetes_service_labelpresent_tier], regex: "();true"}
          - {action: keep, source_labels: [__meta_kubernetes_service_label_zone], regex: b|a}
          - {action: drop, source_labels: [__meta_kubernetes_service_label_env], regex: test}
          - {action: keep, source_labels: [__meta_kubernetes_service_labelpresent_live], regex: "true"}
          - {action: drop, source_labels: [__meta_kubernetes_service_labelpresent_old], regex: "true"}
          - {action: keep, source_labels: [__meta_kubernetes_endpoint_port_name], regex: metrics}
          - &node
            source_labels: [__meta_kubernetes_endpoint_address_target_kind, __meta_kubernetes_endpoint_address_target_name]
            separator: ;
            regex: Node;(.*)
            replacement: ${1}
            target_label: node
          - {<<: *node, regex: Pod;(.*), target_label: pod}
          - &pod {source_labels: [__meta_kubernetes_pod_name], target_label: pod}
          - &container {source_labels: [__meta_kubernetes_pod_container_name], target_label: container}
          - &namespace {source_labels: [__meta_kubernetes_namespace], target_label: namespace}
          - &service {source_labels: [__meta_kubernetes_service_name], target_label: service}
          - {<<: &fill {regex: (.+), replacement: "${1}"}, source_labels: [__meta_kubernetes_service_label_a_team], target_label: a_team}
          - &version {<<: *fill, source_labels: [__meta_kubernetes_pod_label_version], target_label: version}
          - &service-job {source_labels: [__meta_kubernetes_service_name], target_label: job, replacement: "${1}"}
          - {<<: *fill, source_labels: [__meta_kubernetes_service_label_a_job], target_label: job}
          - {target_label: endpoint, replacement: metrics}
      - job_name: serviceScrape/shop/b/0
        honor_labels: false
        kubernetes_sd_configs: [{role: endpointslices}]
        relabel_configs:
          - {action: keep, source_labels: [__meta_kubernetes_pod_container_port_number], regex: "8080"}
          - &slice-node
            <<: *node
            source_labels: [__meta_kubernetes_endpointslice_address_target_kind, __meta_kubernetes_endpointslice_address_target_name]
          - &slice-pod {<<: *slice-node, regex: Pod;(.*), target_label: pod}
          - *pod
          - *container
          - *namespace
          - *service
          - *service-job
          - {target_label: endpoint, replacement: "8080"}
      - job_name: serviceScrape/shop/c/0
        honor_labels: false
        kubernetes_sd_configs: [{role: service, namespaces: &shop {names: [shop]}}]
        relabel_configs: [*namespace, *service, *service-job]

selectors-that-the-api-server-applies:
  options: {enforce_endpoint_slices: true}
  parent:
    enableKubernetesAPISelectors: true
    ignoreNamespaceSelectors: true
    apiServerConfig: {host: "https://api.example", authorization: {credentials: *token}, tlsConfig: {ca: {secret: {name: login, key: ca}}}}
  children:
    - [VMServiceScrape, shop/a, {selector: *selector, namespaceSelector: {any: true}, endpoints: [{}]}]
  expected:
    global: *global
    scrape_configs:
      - job_name: serviceScrape/shop/a/0
        honor_labels: false
        kubernetes_sd_configs:
          - role: endpointslice
            namespaces: *shop
            api_server: https://api.example
            authorization: {type: Bearer, credentials: mon-token}
            tls_config: {ca_file: /etc/vmagent-tls/certs/mon_login_ca}
            selectors:
              - {role: endpointslice, label: &text "app.kubernetes.io/name=web,env notin (test),live,!old,tier=,zone in (a,b)"}
              - {role: service, label: *text}
        relabel_configs: [*slice-node, *slice-pod, *pod, *container, *namespace, *service, *service-job]

pod-scrapes-of-a-daemon-set:
  parent: {daemonSetMode: true}
  children:
    - - VMPodScrape
      - shop/web
      - selector: {matchLabels: {app: web}}
        jobLabel: app
        podTargetLabels: [version]
        podMetricsEndpoints: [{port: http, portNumber: 80}, {portNumber: 80, filterRunning: false}]
    - [VMStaticScrape, shop/not-selected, {targetEndpoints: [{targets: [a]}]}]
  expected:
    global: *global
    scrape_configs:
      - job_name: podScrape/shop/web/0
        honor_labels: false
        kubernetes_sd_configs: &own-node [{role: pod, namespaces: *shop, selectors: [{role: pod, field: "spec.nodeName=%{KUBE_NODE_NAME}"}]}]
        relabel_configs:
          - &running {action: drop, source_labels: [__meta_kubernetes_pod_phase], regex: (Failed|Succeeded)}
          - &app {action: keep, source_labels: [__meta_kubernetes_pod_label_app], regex: web}
          - {action: keep, source_labels: [__meta_kubernetes_pod_container_port_name], regex: http}
          - *namespace
          - *container
          - *pod
          - *version
          - &own-job {target_label: job, replacement: shop/web}
          - &app-job {<<: *fill, source_labels: [__meta_kubernetes_pod_label_app], target_label: job}
          - {target_label: endpoint, replacement: http}
      - job_name: podScrape/shop/web/1
        honor_labels: false
        kubernetes_sd_configs: *own-node
        relabel_configs:
          - *app
          - {action: keep, source_labels: [__meta_kubernetes_pod_container_port_number], regex: 80}
          - *namespace
          - *container
          - *pod
          - *version
          - *own-job
          - *app-job

probes-and-nodes:
  parent: {scrapeClasses: [{name: c, default: true, relabelConfigs: [{targetLabel: class, replacement: c}]}]}
  children:
    - [VMNodeScrape, shop/web, {selector: {matchLabels: {pool: a.*}}, targetLabels: [zone], jobLabel: pool, port: "9100"}]
    - - VMProbe
      - shop/a
      - vmProberSpec: {url: "prober:9115", scheme: https, path: /check}
        scheme: http
        module: http_2xx
        params: {module: [old], debug: ["1"]}
        jobName: web
        targets: {staticConfig: {targets: [web.example], labels: {a: b}, relabelingConfigs: [{action: labeldrop, regex: a}]}}
    - - VMProbe
      - shop/b
      - vmProberSpec: {url: "prober:9115"}
        targets: {ingress: {namespaceSelector: {any: true}}, kubernetes: [{role: pod, selector: {matchLabels: {app: web}}}]}
  expected:
    global: *global
    scrape_configs:
      - job_name: probe/shop/a
        honor_labels: false
        metrics_path: /check
        scheme: https
        params: {module: [http_2xx], debug: ["1"]}
        static_configs: [{targets: [web.example], labels: {a: b}}]
        relabel_configs:
          - {source_labels: [__address__], target_label: __param_target}
          - {action: labeldrop, regex: a}
          - *job
          - &instance {source_labels: [__param_target], target_label: instance}
          - &prober {target_label: __address__, replacement: "prober:9115"}
      - job_name: probe/shop/b
        honor_labels: false
        metrics_path: /probe
        kubernetes_sd_configs: [{role: pod, namespaces: *shop}]
        relabel_configs:
          - *app
          - action: replace
            source_labels: [__meta_kubernetes_pod_annotation_operator_victoriametrics_com_probe_path]
            target_label: __meta_kubernetes_pod_path
          - action: replace
            if: '{__meta_kubernetes_pod_annotationpresent_operator_victoriametrics_com_probe_path!="true"}'
            target_label: __meta_kubernetes_pod_path
            replacement: /
          - action: replace
            source_labels: [__meta_kubernetes_pod_annotation_operator_victoriametrics_com_probe_scheme]
            target_label: __meta_kubernetes_pod_scheme
          - action: replace
            if: '{__meta_kubernetes_pod_annotationpresent_operator_victoriametrics_com_probe_scheme!="true"}'
            target_label: __meta_kubernetes_pod_scheme
            replacement: http
          - &address {action: replace, source_labels: [__address__], separator: ;, regex: (.*), target_label: __tmp_pod_address, replacement: $1}
          - &url
            action: replace
            source_labels: [__meta_kubernetes_pod_scheme, __address__, __meta_kubernetes_pod_path]
            separator: ;
            regex: (.+);(.+);(.+)
            target_label: __param_target
            replacement: ${1}://${2}${3}
          - *namespace
          - *pod
          - *instance
          - *prober
      - job_name: probe/shop/b/1
        honor_labels: false
        metrics_path: /probe
        kubernetes_sd_configs: [{role: ingress}]
        relabel_configs:
          - {target_label: job, replacement: probe/shop/b}
          - {<<: *address, target_label: __tmp_ingress_address}
          - {<<: *url, source_labels: [__meta_kubernetes_ingress_scheme, __address__, __meta_kubernetes_ingress_path]}
          - *namespace
          - {source_labels: [__meta_kubernetes_ingress_name], target_label: ingress}
          - *instance
          - *prober
      - job_name: nodeScrape/shop/web
        honor_labels: false
        kubernetes_sd_configs: [{role: node}]
        relabel_configs:
          - {action: keep, source_labels: [__meta_kubernetes_node_label_pool], regex: a.*}
          - {source_labels: [__meta_kubernetes_node_name], target_label: node}
          - {<<: *fill, source_labels: [__meta_kubernetes_node_label_zone], target_label: zone}
          - *own-job
          - {<<: *fill, source_labels: [__meta_kubernetes_node_label_pool], target_label: job}
          - {source_labels: [__address__], target_label: __address__, regex: "^(.*):(.*)", replacement: "${1}:9100"}
          - {target_label: class, replacement: c}

scrape-classes-fill-gaps:
  parent:
    arbitraryFSAccessThroughSMs: {deny: true}
    scrapeClasses:
      - name: basic
        default: true
        basicAuth: {username: *user, password_file: /class/password}
        tlsConfig: {caFile: /class/ca, certFile: /class/cert, serverName: class, insecureSkipVerify: true}
        relabelConfigs: [{targetLabel: first, replacement: class}]
        metricRelabelConfigs: [{action: labeldrop, regex: class}]
      - {name: oauth2, oauth2: *oauth2}
      - {name: token, authorization: {type: Class, credentialsFile: /class/token}}
  children:
    - - VMStaticScrape
      - shop/a
      - targetEndpoints:
          - {targets: [a], relabelConfigs: [{targetLabel: second, replacement: own}]}
          - {targets: [a], basicAuth: {password: *password}, tlsConfig: {ca: {secret: {name: login, key: ca}}}}
          - {targets: [a], bearerTokenSecret: *token}
    - [VMScrapeConfig, shop/b, {scrapeClass: oauth2, oauth2: {scopes: [own], tls_config: {serverName: own}}}]
    - [VMScrapeConfig, shop/c, {scrapeClass: token, authorization: {type: Own}}]
  expected:
    global: *global
    scrape_configs:
      - <<: &classed
          static_configs: [{targets: [a]}]
          honor_labels: false
          tls_config: {ca_file: /class/ca, cert_file: /class/cert, server_name: class, insecure_skip_verify: true}
          relabel_configs: [&first {target_label: first, replacement: class}]
          metric_relabel_configs: [{action: labeldrop, regex: class}]
        job_name: staticScrape/shop/a/0
        basic_auth: {username: shop-user, password_file: /class/password}
        relabel_configs: [*first, {target_label: second, replacement: own}]
      - <<: *classed
        job_name: staticScrape/shop/a/1
        basic_auth: *basic
        tls_config: {ca_file: /etc/vmagent-tls/certs/shop_login_ca, cert_file: /class/cert, server_name: class}
      - {<<: *classed, job_name: staticScrape/shop/a/2, bearer_token: shop-token}
      - job_name: scrapeConfig/shop/b
        honor_labels: false
        relabel_configs: []
        oauth2: {<<: *oauth2-written, scopes: [own], tls_config: {ca_file: /ca, server_name: own}}
      - {job_name: scrapeConfig/shop/c, honor_labels: false, relabel_configs: [], authorization: {type: Own, credentials_file: /class/token}}

metadata-and-folders-of-newer-releases:
  newer: true
  parent: {scrapeClasses: [{name: c, default: true, attachMetadata: {node: false, namespace: false}}]}
  children:
    - [VMPodScrape, shop/web, {attach_metadata: {node: true}, podMetricsEndpoints: [{attach_metadata: {namespace: true}}]}]
    - [VMScrapeConfig, shop/cloud, {yandexCloudSDConfigs: [{service: compute, folderIDs: [a]}], basicAuth: {password: *password}}]
  expected:
    global: *global
    scrape_configs:
      - job_name: podScrape/shop/web/0
        honor_labels: false
        kubernetes_sd_configs: [{role: pod, namespaces: *shop, attach_metadata: {namespace: true}}]
        relabel_configs: [*running, *namespace, *container, *pod, *own-job]
      - job_name: scrapeConfig/shop/cloud
        honor_labels: false
        relabel_configs: []
        basic_auth: {password: " shop-password"}
        yandexcloud_sd_configs: [{service: compute, folder_ids: [a]}]

every-kind-of-discovery:
  children:
    - - VMScrapeConfig
      - shop/web
      - staticConfigs: [{targets: [a], labels: {b: c}}, {}]
        fileSDConfigs: [{files: [/targets/*.json]}]
        httpSDConfigs:
          - <<: &http
              basicAuth: {username: *user, password: *password}
              tlsConfig: {serverName: sd}
              proxyURL: http://proxy.example
              followRedirects: false
              proxy_client_config: {basic_auth: {username: *user, password: *password}}
            url: https://sd.example
          - {url: "https://sd.example", oauth2: *oauth2}
        kubernetesSDConfigs:
          - role: pod
            apiServer: https://api.example
            authorization: {credentials: *token}
            proxyURL: http://proxy.example
            namespaces: {ownNamespace: true}
            attach_metadata: {node: true}
            selectors: [{role: pod, label: a=b}]
          - {role: node, attach_metadata: {node: true, namespace: true}}
        consulSDConfigs:
          - {server: s, tokenRef: *token, datacenter: "", namespace: ns, partition: p, scheme: HTTPS, services: [a], tags: [t]}
          - {<<: *http, server: s, tagSeparator: "", nodeMeta: {a: b}, allowStale: false, filter: f}
        consulAgentSDConfigs:
          - {<<: *http, server: s, tokenRef: *token, datacenter: d, namespace: "", scheme: HTTP, services: [a], tagSeparator: ;, filter: f}
        dnsSDConfigs: [{names: [a.example], type: A, port: 0}]
        ec2SDConfigs: [{region: r, accessKey: *user, secretKey: *token, roleARN: arn, port: 1, filters: &filters [{name: a, values: []}]}]
        azureSDConfigs:
          - {<<: *http, environment: e, authenticationMethod: OAuth, subscriptionID: s, tenantID: t, clientID: c, clientSecret: *token}
          - {subscriptionID: s, resourceGroup: g, port: 1}
        gceSDConfigs: [{project: p, zone: [a], filter: f, port: 1, tagSeparator: ;}, {project: p, zone: [a, b]}]
        openstackSDConfigs:
          - {role: Instance, region: r, identityEndpoint: e, username: u, userid: i, password: *token, domainName: d, domainID: di}
          - {role: hypervisor, region: r, projectName: p, projectID: pi, applicationCredentialName: a, applicationCredentialId: ai}
          - {role: instance, region: r, applicationCredentialSecret: *token, allTenants: false, port: 1, availability: Public, tlsConfig: {serverName: sd}}
        digitalOceanSDConfigs: [{<<: *http, port: 1, server: s}]
        hetznerSDConfigs: [{<<: *http, role: Cloud, port: 1}, {role: Robot}]
        eurekaSDConfigs: [{<<: *http, server: s}]
        puppetDBSDConfigs: [{<<: *http, url: u, query: q, includeParameters: true, port: 1}]
        vultrSDConfigs: [{<<: *http, label: l, mainIP: i, region: r, firewallGroupID: f, hostname: h, port: 1}]
        kumaSDConfigs: [{<<: *http, server: s, clientID: c}]
        ovhcloudSDConfigs: [{<<: *http, applicationKey: k, applicationSecret: *token, consumerKey: *user, endpoint: e, service: DedicatedServer}]
        nomadSDConfigs: [{<<: *http, server: s, namespace: "", region: r, tagSeparator: ;, allowStale: true}]
        dockerSDConfigs: [{<<: *http, host: "tcp://docker.example", port: 1, filters: *filters, hostNetworkingHost: h, matchFirstNetwork: false}]
        dockerSwarmSDConfigs: [{<<: *http, host: "tcp://docker.example", role: tasks, port: 1, filters: *filters}]
        marathonSDConfigs: [{<<: *http, servers: [s]}]
        yandexCloudSDConfigs: [{service: compute, yandexPassportOAuthToken: *token, apiEndpoint: e, tlsConfig: {serverName: sd}}]
  expected:
    global: *global
    scrape_configs:
      - job_name: scrapeConfig/shop/web
        honor_labels: false
        relabel_configs: []
        static_configs: [{targets: [a], labels: {b: c}}, {targets: [], labels: {}}]
        file_sd_configs: [{files: [/targets/*.json]}]
        http_sd_configs:
          - <<: &client
              basic_auth: *basic
              tls_config: {server_name: sd}
              proxy_url: http://proxy.example
              follow_redirects: false
              proxy_basic_auth: *basic
            url: https://sd.example
          - {url: "https://sd.example", oauth2: *oauth2-written}
        kubernetes_sd_configs:
          - role: pod
            api_server: https://api.example
            authorization: *bearer
            proxy_url: http://proxy.example
            namespaces: {names: [], own_namespace: true}
            attach_metadata: {node: true}
            selectors: [{role: pod, label: a=b, field: ""}]
          - {role: node}
        consul_sd_configs:
          - {server: s, bearer_token: shop-token, datacenter: "", namespace: ns, partition: p, scheme: https, services: [a], tags: [t]}
          - {<<: *client, server: s, tag_separator: "", node_meta: {a: b}, allow_stale: false, filter: f}
        consulagent_sd_configs: [{<<: *client, server: s, token: shop-token, datacenter: d, scheme: http, services: [a], tag_separator: ;, filter: f}]
        dns_sd_configs: [{names: [a.example], type: A, port: 0}]
        ec2_sd_configs: [{region: r, access_key: shop-user, secret_key: shop-token, role_arn: arn, port: 1, filters: *filters}]
        azure_sd_configs:
          - {<<: *client, environment: e, authentication_method: OAuth, subscription_id: s, tenant_id: t, client_id: c, client_secret: shop-token}
          - {subscription_id: s, resource_group: g, port: 1}
        gce_sd_configs: [{project: p, zone: a, filter: f, port: 1, tag_separator: ;}, {project: p, zone: [a, b]}]
        openstack_sd_configs:
          - {role: instance, region: r, identity_endpoint: e, username: u, userid: i, password: shop-token, domain_name: d, domain_id: di}
          - {role: hypervisor, region: r, project_name: p, project_id: pi, application_credential_name: a, application_credential_id: ai}
          - role: instance
            region: r
            application_credential_secret: shop-token
            all_tenants: false
            port: 1
            availability: public
            tls_config: {server_name: sd}
        digitalocean_sd_configs: [{<<: *client, port: 1, server: s}]
        hetzner_sd_configs: [{<<: *client, role: hcloud, port: 1}, {role: robot}]
        eureka_sd_configs: [{<<: *client, server: s}]
        puppetdb_sd_configs: [{<<: *client, url: u, query: q, include_parameters: true, port: 1}]
        vultr_configs: [{<<: *client, label: l, main_ip: i, region: r, firewall_group_id: f, hostname: h, port: 1}]
        kuma_sd_configs: [{<<: *client, server: s, client_id: c}]
        ovhcloud_sd_configs:
          - {<<: *client, application_key: k, application_secret: shop-token, consumer_key: shop-user, endpoint: e, service: dedicated_server}
        nomad_sd_configs: [{<<: *client, server: s, namespace: "", region: r, tag_separator: ;, allow_stale: true}]
        docker_sd_configs: [{<<: *client, host: "tcp://docker.example", port: 1, filters: *filters, host_networking_host: h, match_first_network: false}]
        dockerswarm_sd_configs: [{<<: *client, host: "tcp://docker.example", role: tasks, port: 1, filters: *filters}]
        marathon_sd_configs: [{<<: *client, servers: [s]}]
        yandexcloud_sd_configs: [{service: compute, yandex_passport_oauth_token: shop-token, api_endpoint: e, tls_config: {server_name: sd}}]

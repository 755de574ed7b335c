# Each case has a source's kind and spec, the whole spec of its target, and the paths below spec that are reported as dropped.
# Together the cases use every field that the conversion carries.
---
parts:
  - &key {name: creds, key: token, optional: false}
  - &other-key {name: creds, key: other}
  - &basic-auth {username: {name: login, key: user}, password: {name: login, key: word}}
  - &authorization {type: Bearer, credentials: *key, credentialsFile: /etc/prometheus/secrets/not-moved}
  - &tls
    ca: {configMap: {name: trust, key: ca.crt}}
    cert: {secret: {name: client, key: tls.crt}}
    keySecret: {name: client, key: tls.key}
    serverName: till.shop.test
    insecureSkipVerify: true
    caFile: /etc/prometheus/configmaps/trust/ca.crt
    certFile: /etc/prometheus/secrets/client/tls.crt
    keyFile: /etc/prometheus/secrets/client/tls.key
  - &vm-tls
    <<: *tls
    caFile: /etc/vm/configs/trust/ca.crt
    certFile: /etc/vm/secrets/client/tls.crt
    keyFile: /etc/vm/secrets/client/tls.key
  - &oauth2
    clientId: {configMap: {name: sso, key: id}}
    clientSecret: {name: sso, key: secret}
    tokenUrl: https://sso.test/token
    endpointParams: {audienceName: tills}
    scopes: [read, list]
    proxyUrl: http://sso-proxy.test
    tlsConfig: *tls
  - &vm-oauth2
    client_id: {configMap: {name: sso, key: id}}
    client_secret: {name: sso, key: secret}
    token_url: https://sso.test/token
    endpoint_params: {audienceName: tills}
    scopes: [read, list]
    proxy_url: http://sso-proxy.test
    tls_config: *vm-tls
  - &auth
    basicAuth: *basic-auth
    authorization: *authorization
    bearerTokenSecret: *other-key
    bearerTokenFile: /etc/prometheus/secrets/till/token
    tlsConfig: *tls
    oauth2: *oauth2
  - &vm-auth
    basicAuth: *basic-auth
    authorization: *authorization
    bearerTokenSecret: *other-key
    bearerTokenFile: /etc/vm/secrets/till/token
    tlsConfig: *vm-tls
    oauth2: *vm-oauth2
  - &http {<<: *auth, followRedirects: false, proxyUrl: "http://proxy.test"}
  - &vm-http {<<: *vm-auth, followRedirects: false, proxyURL: "http://proxy.test"}
  - &relabel
    - {action: HashMod, sourceLabels: [zone, rack], separator: "/", targetLabel: shard, modulus: 3}
    - {action: replace, regex: "a|b", replacement: "$1", targetLabel: side}
  - &metric-relabel [{action: labeldrop, regex: session}]
  - &selectors
    selector:
      matchLabels: {app: till}
      matchExpressions: [{key: tier, operator: NotIn, values: [test, canary]}]
    namespaceSelector: {any: true, matchNames: [shop, depot]}
  - &monitor {<<: *selectors, jobLabel: team, podTargetLabels: [version], sampleLimit: 700, scrapeClass: slow}
  - &endpoint-copied
    port: stats
    path: /stats
    params: {outputFormat: [text, plain]}
    interval: 45s
    scrapeTimeout: 9s
    honorLabels: true
    honorTimestamps: false
  - &endpoint
    <<: [*endpoint-copied, *http]
    scheme: HTTPS
    relabelings: *relabel
    metricRelabelings: *metric-relabel
  - &vm-endpoint
    <<: [*endpoint-copied, *vm-auth]
    scheme: https
    proxyURL: http://proxy.test
    follow_redirects: false
    relabelConfigs: *relabel
    metricRelabelConfigs: *metric-relabel
  - &filters [{name: state, values: [up, starting]}]
  - &fields [{title: Till, value: "{{ .CommonLabels.till }}", short: true}]
  - &pairs [{key: tillNumber, value: "7"}, {key: aisle, value: north}]
  - &map {tillNumber: "7", aisle: north}
  - &receiver {sendResolved: false, httpConfig: {followRedirects: true}}
  - &vm-receiver {send_resolved: false, http_config: {follow_redirects: true}}

cases:
  service-monitor:
    kind: ServiceMonitor
    source:
      <<: *monitor
      targetLabels: [owner]
      serviceDiscoveryRole: Endpoints
      attachMetadata: {node: true}
      endpoints: [*endpoint, {targetPort: 9100}, {targetPort: admin}]
    target:
      <<: *monitor
      targetLabels: [owner]
      discoveryRole: endpoints
      attach_metadata: {node: true}
      endpoints: [*vm-endpoint, {targetPort: 9100}, {targetPort: admin}]

  service-monitor-with-only-what-is-dropped:
    kind: ServiceMonitor
    source:
      targetLimit: 1
      labelLimit: 2
      labelNameLengthLimit: 3
      labelValueLengthLimit: 4
      keepDroppedTargets: 5
      bodySizeLimit: 6MB
      scrapeProtocols: [PrometheusProto]
      fallbackScrapeProtocol: PrometheusText0.0.4
      selectorMechanism: RoleSelector
      nativeHistogramBucketLimit: 7
      endpoints:
        - {enableHttp2: true, trackTimestampsStaleness: true, noProxy: a.test, proxyFromEnvironment: true,
           proxyConnectHeader: {Via: [*key]}, tlsConfig: {maxVersion: TLS13}}
    target: {endpoints: [{}]}
    dropped:
      [targetLimit, labelLimit, labelNameLengthLimit, labelValueLengthLimit, keepDroppedTargets, bodySizeLimit,
       scrapeProtocols, fallbackScrapeProtocol, selectorMechanism, nativeHistogramBucketLimit,
       "endpoints[0].enableHttp2", "endpoints[0].trackTimestampsStaleness", "endpoints[0].noProxy",
       "endpoints[0].proxyFromEnvironment", "endpoints[0].proxyConnectHeader", "endpoints[0].tlsConfig.maxVersion"]

  empty-service-monitor: {kind: ServiceMonitor, source: {jobLabel: "", selector: {}}, target: {endpoints: []}}

  pod-monitor:
    kind: PodMonitor
    source:
      <<: *monitor
      attachMetadata: {node: true}
      podMetricsEndpoints:
        - *endpoint
        - {portNumber: 9100, targetPort: 9101, filterRunning: false, tlsConfig: {insecureSkipVerify: false}}
        - relabelings: [{action: drop}, {action: keep}, {action: HashMod}, {action: labelkeep, regex: a}]
    target:
      <<: *monitor
      attach_metadata: {node: true}
      podMetricsEndpoints:
        - *vm-endpoint
        - {portNumber: 9100, targetPort: 9101, filterRunning: false}
        - relabelConfigs: [{action: labelkeep, regex: a}]
    dropped:
      - podMetricsEndpoints[2].relabelings[0]
      - podMetricsEndpoints[2].relabelings[1]
      - podMetricsEndpoints[2].relabelings[2]

  prometheus-rule:
    kind: PrometheusRule
    source:
      groups:
        - name: tills
          interval: 2m
          limit: 40
          labels: {team: checkout, note: ""}
          query_offset: 20s
          rules: &rules
            - {record: "till:sales:rate5m", expr: "rate(sales_total[5m])\n", labels: {unit: euro}}
            - alert: TillIsSilent
              expr: till:sales:rate5m == 0
              for: 15m
              keep_firing_for: 3m
              annotations: {summary: "{{ $labels.till }} sells nothing", runbook: ""}
    target:
      groups:
        - {name: tills, interval: 2m, limit: 40, labels: {team: checkout, note: ""}, eval_delay: 20s, rules: *rules}

  empty-prometheus-rule: {kind: PrometheusRule, source: {}, target: {groups: []}}

  probe:
    kind: Probe
    source:
      <<: *auth
      jobName: doors
      module: http_2xx
      interval: 1m
      scrapeTimeout: 8s
      sampleLimit: 50
      scrapeClass: slow
      followRedirects: true
      enableHttp2: true
      params: [{name: debug, values: ["on", full]}]
      metricRelabelings: *metric-relabel
      prober: {url: "prober.test:9115", path: /check, scheme: HTTPS, proxyUrl: "http://proxy.test"}
      targets:
        staticConfig: {static: [b.test, a.test], labels: {side: front}, relabelingConfigs: *metric-relabel}
    target:
      <<: *vm-auth
      jobName: doors
      module: http_2xx
      interval: 1m
      scrapeTimeout: 8s
      sampleLimit: 50
      scrapeClass: slow
      follow_redirects: true
      params: {debug: ["on", full]}
      metricRelabelConfigs: *metric-relabel
      vmProberSpec: {url: "prober.test:9115", path: /check, scheme: https}
      proxyURL: http://proxy.test
      targets:
        static:
          targets: [b.test, a.test]
          labels: {side: front, namespace: shop}
          relabelingConfigs:
            - {targetLabel: job, replacement: doors}
            - &instance {sourceLabels: [__param_target], targetLabel: instance}
            - &prober {targetLabel: __address__, replacement: "prober.test:9115"}
            - {action: labeldrop, regex: session}
    dropped: [enableHttp2]

  probe-of-ingresses:
    kind: Probe
    source:
      prober: {url: "prober.test:9115"}
      targets: {ingress: {<<: *selectors, relabelingConfigs: *metric-relabel}}
    target:
      vmProberSpec: {url: "prober.test:9115"}
      targets:
        kubernetes: [{<<: *selectors, role: ingress, relabelingConfigs: [*instance, *prober, {action: labeldrop, regex: session}]}]

  scrape-config:
    kind: ScrapeConfig
    source:
      <<: *auth
      scheme: HTTP
      params: {depth: ["2"]}
      scrapeTimeout: 7s
      honorLabels: true
      honorTimestamps: true
      sampleLimit: 90
      scrapeClass: slow
      metricsPath: /federate
      scrapeInterval: 3m
      proxyUrl: http://proxy.test
      relabelings: *relabel
      metricRelabelings: *metric-relabel
      enableCompression: false
      enableHTTP2: true
      nameValidationScheme: UTF8
      nameEscapingScheme: Dots
      ionosSDConfigs: [{datacenterID: a}]
      lightSailSDConfigs: [{region: b}]
      scalewaySDConfigs: [{role: Instance}]
    target:
      <<: *vm-auth
      scheme: HTTP
      params: {depth: ["2"]}
      scrapeTimeout: 7s
      honorLabels: true
      honorTimestamps: true
      sampleLimit: 90
      scrapeClass: slow
      path: /federate
      scrape_interval: 3m
      proxyURL: http://proxy.test
      relabelConfigs: *relabel
      metricRelabelConfigs: *metric-relabel
      vm_scrape_params: {disable_compression: true}
    dropped: [enableHTTP2, nameValidationScheme, nameEscapingScheme, ionosSDConfigs, lightSailSDConfigs, scalewaySDConfigs]

  discovery-that-is-copied-as-it-is:
    kind: ScrapeConfig
    source: &copied
      staticConfigs: [{targets: ["till-1.test:80"], labels: {floor: ground}}]
      fileSDConfigs: [{files: [/etc/prometheus/configmaps/tills/*.json]}]
      dnsSDConfigs: [{names: [tills.test], type: NS, port: 81}]
      ec2SDConfigs: [{region: north-1, accessKey: *key, secretKey: *other-key, roleARN: "arn:reader", port: 82, filters: *filters}]
      gceSDConfigs: [{project: shop, zone: north-a, filter: name=till, port: 83, tagSeparator: ";"}]
      ovhcloudSDConfigs: [{applicationKey: app, applicationSecret: *key, consumerKey: *other-key, service: VPS, endpoint: ovh-eu}]
    target: *copied

  discovery-over-http:
    kind: ScrapeConfig
    source:
      httpSDConfigs: [{<<: [&http-sd {url: "http://list.test"}, *http], refreshInterval: 1m}]
      azureSDConfigs:
        - <<:
            - &azure {environment: AzureCloud, authenticationMethod: SDK, subscriptionID: s-1, tenantID: t-1, clientID: c-1,
                      clientSecret: *key, resourceGroup: tills, port: 84}
            - *http
      digitalOceanSDConfigs: [{<<: *http, port: 85}]
      dockerSDConfigs:
        - <<: [&docker {host: "tcp://dock.test", port: 86, hostNetworkingHost: node.test, matchFirstNetwork: false, filters: *filters}, *http]
      dockerSwarmSDConfigs: [{<<: [&swarm {host: "tcp://swarm.test", port: 87, filters: *filters}, *http], role: Nodes}]
      eurekaSDConfigs: [{<<: *http, server: "http://eureka.test"}]
      hetznerSDConfigs: [{<<: *http, role: Hcloud, port: 88}]
      kumaSDConfigs: [{<<: *http, server: "http://kuma.test", clientID: c-2}]
      nomadSDConfigs:
        - <<: [&nomad {server: "http://nomad.test", namespace: jobs, region: north, allowStale: false, tagSeparator: "+"}, *http]
      puppetDBSDConfigs:
        - <<: [&puppet {url: "http://puppet.test", query: "nodes {}", includeParameters: true, port: 89}, *http]
        - {url: "http://other.test", includeParameters: false}
    target:
      httpSDConfigs: [{<<: [*http-sd, *vm-http]}]
      azureSDConfigs: [{<<: [*azure, *vm-http]}]
      digitalOceanSDConfigs: [{<<: *vm-http, port: 85}]
      dockerSDConfigs: [{<<: [*docker, *vm-http]}]
      dockerSwarmSDConfigs: [{<<: [*swarm, *vm-http], role: nodes}]
      eurekaSDConfigs: [{<<: *vm-http, server: "http://eureka.test"}]
      hetznerSDConfigs: [{<<: *vm-http, role: hcloud, port: 88}]
      kumaSDConfigs: [{<<: *vm-http, server: "http://kuma.test", clientID: c-2}]
      nomadSDConfigs: [{<<: [*nomad, *vm-http]}]
      puppetDBSDConfigs: [{<<: [*puppet, *vm-http]}, {url: "http://other.test"}]
    dropped: ["httpSDConfigs[0].refreshInterval"]

  kubernetes-discovery:
    kind: ScrapeConfig
    source:
      kubernetesSDConfigs:
        - <<: *http
          apiServer: https://api.test
          role: EndpointSlice
          namespaces: {names: [depot], ownNamespace: true}
          selectors: [{role: Service, label: app=till, field: metadata.name=till}]
          attachMetadata: {node: true}
    target:
      kubernetesSDConfigs:
        - <<: *vm-http
          apiServer: https://api.test
          role: endpointslice
          namespaces: {names: [depot], ownNamespace: true}
          selectors: [{role: service, label: app=till, field: metadata.name=till}]
          attach_metadata: {node: true}

  consul-and-openstack-discovery:
    kind: ScrapeConfig
    source:
      consulSDConfigs:
        - <<:
            - &consul {server: "consul.test:8500", tokenRef: *key, datacenter: dc2, namespace: apps, partition: east,
                       services: [till], tags: [live], tagSeparator: "|", nodeMeta: {rackName: ""}, allowStale: true, filter: Port == 80}
            - *http
          scheme: https
      openstackSDConfigs:
        - <<: &openstack
            {role: Instance, region: one, identityEndpoint: "https://keystone.test", username: reader, userid: u-1, password: *key,
             domainName: shop, domainID: d-1, projectName: tills, projectID: p-1, applicationCredentialName: scraper,
             applicationCredentialId: a-1, applicationCredentialSecret: *other-key, allTenants: true, port: 90, availability: Internal}
          tlsConfig: *tls
    target:
      consulSDConfigs: [{<<: [*consul, *vm-http], scheme: HTTPS}]
      openstackSDConfigs: [{<<: *openstack, tlsConfig: *vm-tls}]

  routes-inhibitions-and-time-intervals:
    kind: AlertmanagerConfig
    source:
      route:
        receiver: desk
        continue: true
        groupBy: [till, aisle]
        groupWait: 10s
        groupInterval: 4m
        repeatInterval: 6h
        muteTimeIntervals: [closed]
        activeTimeIntervals: [open]
        matchers: [{name: severity, value: "page|call", matchType: "=~"}, {name: aisle, value: n.*, regex: true}]
        routes: [{receiver: night, groupWait: 1s, routes: [{matchers: [{name: till, value: "7", matchType: "!~"}]}]}]
      inhibitRules:
        - {sourceMatch: [{name: power, value: "off"}], targetMatch: [{name: power, matchType: "!="}], equal: [aisle]}
      muteTimeIntervals:
        - name: closed
          timeIntervals:
            - {weekdays: [sunday], months: ["june:july"], years: ["2031"], times: [{startTime: "20:00", endTime: "23:30"}],
               daysOfMonth: [{start: 2, end: 5}, {start: 9}]}
    target:
      route:
        receiver: desk
        continue: true
        group_by: [till, aisle]
        group_wait: 10s
        group_interval: 4m
        repeat_interval: 6h
        mute_time_intervals: [closed]
        active_time_intervals: [open]
        matchers: ['severity=~"page|call"', 'aisle=~"n.*"']
        routes: [{receiver: night, group_wait: 1s, routes: [{matchers: ['till!~"7"']}]}]
      inhibit_rules: [{source_matchers: ['power="off"'], target_matchers: ['power!=""'], equal: [aisle]}]
      time_intervals:
        - name: closed
          time_intervals:
            - {weekdays: [sunday], months: ["june:july"], years: ["2031"], times: [{start_time: "20:00", end_time: "23:30"}],
               days_of_month: ["2:5", "9:0"]}

# Each has one item of a receiver's list, the whole item that it becomes, and the item's fields that are reported as dropped.
receivers:
  webhook:
    source:
      url: http://hook.test
      urlSecret: *key
      maxAlerts: 12
      timeout: 5s
      payload: "{}"
      sendResolved: true
      httpConfig:
        authorization: *authorization
        noProxy: near.test
        proxyFromEnvironment: true
        proxyConnectHeader: {ProxyToken: [*key]}
        basicAuth: *basic-auth
        bearerTokenSecret: *other-key
        followRedirects: false
        tlsConfig: *tls
        oauth2: *oauth2
        proxyUrl: http://proxy.test
    target:
      url: http://hook.test
      url_secret: *key
      max_alerts: 12
      timeout: 5s
      send_resolved: true
      http_config:
        authorization: *authorization
        noProxy: near.test
        proxyFromEnvironment: true
        proxyConnectHeader: {ProxyToken: [*key]}
        basic_auth: *basic-auth
        bearer_token_secret: *other-key
        follow_redirects: false
        tls_config: *vm-tls
        oauth2: *vm-oauth2
        proxyURL: http://proxy.test
    dropped: [payload]
  email:
    source:
      {sendResolved: true, to: desk@shop.test, from: alerts@shop.test, hello: shop.test, smarthost: "mail.test:25",
       authUsername: alerts, authPassword: *key, authSecret: *other-key, authIdentity: shop, html: <b>Down</b>, text: Down,
       requireTLS: true, headers: *pairs, tlsConfig: *tls, forceImplicitTLS: true, threading: {threadByDate: Daily}}
    target:
      {send_resolved: true, to: desk@shop.test, from: alerts@shop.test, hello: shop.test, smarthost: "mail.test:25",
       auth_username: alerts, auth_password: *key, auth_secret: *other-key, auth_identity: shop, html: <b>Down</b>, text: Down,
       require_tls: true, headers: *map, tls_config: *vm-tls}
    dropped: [forceImplicitTLS, threading]
  pagerduty:
    source:
      {<<: *receiver, routingKey: *key, serviceKey: *other-key, url: "https://pd.test", client: shop, clientURL: "https://shop.test",
       description: Down, severity: error, class: power, group: tills, component: scanner, details: *pairs,
       pagerDutyImageConfigs: [{href: "https://graph.test", alt: Graph, src: "https://graph.test/1.png"}],
       pagerDutyLinkConfigs: [{href: "https://book.test", alt: Runbook}], source: till-7, timeout: 4s}
    target:
      {<<: *vm-receiver, routing_key: *key, service_key: *other-key, url: "https://pd.test", client: shop, client_url: "https://shop.test",
       description: Down, severity: error, class: power, group: tills, component: scanner, details: *map,
       images: [{href: "https://graph.test", alt: Graph, source: "https://graph.test/1.png"}],
       links: [{href: "https://book.test", text: Runbook}]}
    dropped: [source, timeout]
  pushover:
    source:
      {<<: *receiver, userKey: *key, token: *other-key, title: Till, message: Down, url: "https://shop.test", urlTitle: Shop,
       sound: bell, priority: "2", retry: 1m, expire: 1h, html: true,
       userKeyFile: /u, tokenFile: /t, ttl: 2h, device: phone, monospace: true}
    target:
      {<<: *vm-receiver, user_key: *key, token: *other-key, title: Till, message: Down, url: "https://shop.test", url_title: Shop,
       sound: bell, priority: "2", retry: 1m, expire: 1h, html: true}
    dropped: [userKeyFile, tokenFile, ttl, device, monospace]
  slack:
    source:
      {<<: *receiver, apiURL: *key, channel: "#tills", username: bot, color: red, title: Till, titleLink: "https://shop.test",
       pretext: Look, text: Down, fields: *fields, shortFields: true, footer: Shop, fallback: Alert, callbackId: cb-1,
       iconEmoji: ":bell:", iconURL: "https://i.test/icon", imageURL: "https://i.test/image", thumbURL: "https://i.test/thumb",
       linkNames: true, mrkdwnIn: [text], updateMessage: true, messageText: Hello, timeout: 3s,
       actions: [{type: button, text: Mute, url: "https://mute.test", style: danger, name: mute, value: "1",
                  confirm: {text: Sure, title: Muting, okText: Go, dismissText: Stop}}]}
    target:
      {<<: *vm-receiver, api_url: *key, channel: "#tills", username: bot, color: red, title: Till, title_link: "https://shop.test",
       pretext: Look, text: Down, fields: *fields, short_fields: true, footer: Shop, fallback: Alert, callback_id: cb-1,
       icon_emoji: ":bell:", icon_url: "https://i.test/icon", image_url: "https://i.test/image", thumb_url: "https://i.test/thumb",
       link_names: true, mrkdwn_in: [text], update_message: true,
       actions: [{type: button, text: Mute, url: "https://mute.test", style: danger, name: mute, value: "1",
                  confirm: {text: Sure, title: Muting, ok_text: Go, dismiss_text: Stop}}]}
    dropped: [messageText, timeout]
  slack-with-false-switches:
    list: slack
    source: {shortFields: false, linkNames: false, updateMessage: false, httpConfig: {proxyFromEnvironment: false}}
    target: {update_message: false}
  webhook-with-the-older-proxy-field:
    list: webhook
    source: {httpConfig: {proxyURL: "http://proxy.test"}}
    target: {http_config: {proxyURL: "http://proxy.test"}}
  pushover-with-a-false-switch: {list: pushover, source: {html: false}, target: {}}
  opsgenie:
    source:
      {<<: *receiver, apiKey: *key, apiURL: "https://og.test", message: Down, description: Till down, source: shop, tags: "a,b",
       note: Hurry, priority: P2, entity: till, actions: restart, updateAlerts: true, details: *pairs,
       responders: [{id: r-1, name: desk, username: duty, type: team}]}
    target:
      {<<: *vm-receiver, api_key: *key, apiURL: "https://og.test", message: Down, description: Till down, source: shop, tags: "a,b",
       note: Hurry, priority: P2, entity: till, actions: restart, update_alerts: true, details: *map,
       responders: [{id: r-1, name: desk, username: duty, type: team}]}
  victorops:
    source:
      {<<: *receiver, apiKey: *key, apiUrl: "https://vo.test", routingKey: desk, messageType: CRITICAL, entityDisplayName: Till,
       stateMessage: Down, monitoringTool: vmalert, customFields: *pairs}
    target:
      {<<: *vm-receiver, api_key: *key, api_url: "https://vo.test", routing_key: desk, message_type: CRITICAL, entity_display_name: Till,
       state_message: Down, monitoring_tool: vmalert, custom_fields: *map}
  wechat:
    source:
      {<<: *receiver, apiSecret: *key, apiURL: "https://wc.test", corpID: corp, agentID: agent, toUser: duty, toParty: desk,
       toTag: tills, message: Down, messageType: markdown}
    target:
      {<<: *vm-receiver, api_secret: *key, api_url: "https://wc.test", corp_id: corp, agent_id: agent, to_user: duty, to_party: desk,
       to_tag: tills, message: Down, message_type: markdown}
  telegram:
    source:
      {<<: *receiver, apiURL: "https://tg.test", botToken: *key, chatID: -77, messageThreadID: 4, message: Down,
       disableNotifications: false, parseMode: HTML, botTokenFile: /t}
    target:
      {<<: *vm-receiver, api_url: "https://tg.test", bot_token: *key, chat_id: -77, message_thread_id: 4, message: Down,
       disable_notifications: false, parse_mode: HTML}
    dropped: [botTokenFile]
  msteams:
    source: {<<: *receiver, title: Till, text: Down, webhookUrl: *key, summary: Alert}
    target: {<<: *vm-receiver, title: Till, text: Down, webhook_url_secret: *key}
    dropped: [summary]
  msteamsv2:
    source: {<<: *receiver, title: Till, text: Down, webhookURL: *key}
    target: {<<: *vm-receiver, title: Till, text: Down, webhook_url_secret: *key}
  discord:
    source: {<<: *receiver, title: Till, message: Down, content: Look, username: bot, avatarURL: "https://i.test/bot", apiURL: *key}
    target:
      {<<: *vm-receiver, title: Till, message: Down, content: Look, username: bot, avatar_url: "https://i.test/bot", webhook_url_secret: *key}
  sns:
    source:
      {<<: *receiver, apiURL: "https://sns.test", topicARN: "arn:topic", targetARN: "arn:target", subject: Till, phoneNumber: "+100",
       message: Down, attributes: {tillNumber: ""}, useAWSHTTPClient: true,
       sigv4: {region: north-1, profile: alerts, roleArn: "arn:sender", accessKey: *key, secretKey: *other-key, useFIPSSTSEndpoint: true}}
    target:
      {<<: *vm-receiver, api_url: "https://sns.test", topic_arn: "arn:topic", target_arn: "arn:target", subject: Till, phone_number: "+100",
       message: Down, attributes: {tillNumber: ""},
       sigv4: {region: north-1, profile: alerts, role_arn: "arn:sender", access_key_selector: *key, secret_key_selector: *other-key}}
    dropped: [useAWSHTTPClient, sigv4.useFIPSSTSEndpoint]
  webex:
    source: {<<: *receiver, apiURL: "https://wx.test", roomID: room-1, message: Down}
    target: {<<: *vm-receiver, api_url: "https://wx.test", room_id: room-1, message: Down}
  rocketchat:
    source:
      {<<: *receiver, apiURL: "https://rc.test", channel: tills, token: *key, tokenID: *other-key, color: red, emoji: ":bell:",
       iconURL: "https://i.test/icon", imageURL: "https://i.test/image", thumbURL: "https://i.test/thumb", title: Till,
       titleLink: "https://shop.test", text: Down, fields: *fields, shortFields: true, linkNames: true,
       actions: [{text: Mute, url: "https://mute.test", msg: Muted}]}
    target:
      {<<: *vm-receiver, api_url: "https://rc.test", channel: tills, token: *key, token_id: *other-key, color: red, emoji: ":bell:",
       icon_url: "https://i.test/icon", image_url: "https://i.test/image", thumb_url: "https://i.test/thumb", title: Till,
       title_link: "https://shop.test", text: Down, fields: *fields, short_fields: true, link_names: true,
       actions: [{text: Mute, url: "https://mute.test", msg: Muted}]}

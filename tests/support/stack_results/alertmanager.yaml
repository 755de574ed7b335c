# Whole configurations of a VMAlertmanager. The form is that of scrape.yaml, and `newer` marks what 0.28 refuses.
---
no-base-and-no-child:
  kind: VMAlertmanager
  expected: {global: {resolve_timeout: 5m}, route: {receiver: blackhole}, receivers: [{name: blackhole}]}

routes-beside-a-base:
  parent:
    enforcedNamespaceLabel: tenant
    enforcedTopRouteMatchers: [env="live"]
    templates: [{name: texts, key: a.tmpl}, {name: texts, key: b.tmpl}, {name: texts, key: a.tmpl}]
    configRawYaml: |
      route: {receiver: ops, group_wait: 0, routes: [{matchers: [a=b], mute_time_intervals: [night]}]}
      receivers: [{name: ops}]
      mute_time_intervals: [{name: night, time_intervals: [{times: [{start_time: 17:00, end_time: 24:00}]}]}]
      templates: [b.tmpl, /own/*.tmpl]
  children:
    - - VMAlertmanagerConfig
      - shop/web
      - route:
          receiver: a
          matchers: ['{team="shop", "a b"=~"x\\d"}']
          group_by: ["..."]
          group_wait: 0s
          group_interval: 1h30m
          repeat_interval: 4h
          mute_time_intervals: [always]
          routes: [{continue: false, matchers: [a!=b], routes: [{receiver: a, continue: true, active_time_intervals: [office]}]}]
        receivers: [{name: a}]
        inhibit_rules: [{source_matchers: [a=b], equal: [job]}]
        time_intervals:
          - {name: always, time_intervals: [{}]}
          - {name: never, time_intervals: []}
          - name: office
            time_intervals: &office
              - times: [{start_time: "09:00", end_time: "24:00"}]
                weekdays: ["Monday:friday"]
                days_of_month: ["1:-1", "-3"]
                months: ["january:6"]
                years: ["2030:2031"]
                location: UTC
  expected:
    route:
      receiver: ops
      group_wait: 0
      routes:
        - {matchers: [a=b], mute_time_intervals: [night]}
        - receiver: shop-web-a
          continue: true
          matchers: ['{team="shop", "a b"=~"x\\d"}', &tenant tenant = "shop", env="live"]
          group_by: ["..."]
          group_wait: 0s
          group_interval: 1h30m
          repeat_interval: 4h
          mute_time_intervals: [shop-web-always]
          routes: [{matchers: [a!=b], routes: [{receiver: shop-web-a, continue: true, active_time_intervals: [shop-web-office]}]}]
    receivers: [{name: ops}, {name: shop-web-a}]
    inhibit_rules: [{source_matchers: [a=b, *tenant], target_matchers: [*tenant], equal: [job]}]
    mute_time_intervals: [{name: night, time_intervals: [{times: [{start_time: "17:00", end_time: "24:00"}]}]}]
    time_intervals:
      - {name: shop-web-always, time_intervals: [{}]}
      - {name: shop-web-never, time_intervals: []}
      - {name: shop-web-office, time_intervals: *office}
    templates: [/etc/vm/templates/texts/b.tmpl, /own/*.tmpl, /etc/vm/templates/texts/a.tmpl]

no-matcher-and-no-forced-continue:
  parent:
    disableNamespaceMatcher: true
    disableRouteContinueEnforce: true
    configRawYaml: "global: {smtp_from: a@example.org, smtp_smarthost: 'mail.example:25', slack_api_url_file: /slack}"
  children:
    - - VMAlertmanagerConfig
      - shop/web
      - route: {receiver: a}
        inhibit_rules: [{target_matchers: [a=b]}]
        receivers: [{name: a, email_configs: [{to: b@example.org}], slack_configs: [{channel: c}]}]
  expected:
    global: {smtp_from: a@example.org, smtp_smarthost: "mail.example:25", slack_api_url_file: /slack}
    route: {receiver: blackhole, routes: [{receiver: shop-web-a}]}
    inhibit_rules: [{target_matchers: [a=b]}]
    receivers: [{name: blackhole}, {name: shop-web-a, email_configs: [{to: b@example.org}], slack_configs: [{channel: c}]}]
    templates: []

every-form-of-http-config:
  children:
    - - VMAlertmanagerConfig
      - shop/web
      - receivers:
          - name: a
            webhook_configs:
              - url: &hook https://hook.example
                http_config:
                  basic_auth: {username: &user {name: login, key: user}, password: &token {name: login, key: token}}
                  tls_config: {ca: {secret: {name: login, key: pem-cert}}, certFile: /cert, keySecret: {name: login, key: pem-key}}
                  http_headers: {X-A: {values: [v], files: [/f], secrets: [*token]}}
                  proxyURL: http://proxy.example
                  noProxy: localhost
                  proxyConnectHeader: {X-B: [*token]}
                  follow_redirects: false
              - {url: *hook, http_config: {bearer_token_secret: *token, proxyFromEnvironment: true}}
              - {url: *hook, http_config: {bearer_token_file: /token}}
              - {url: *hook, http_config: {authorization: {credentials: *token}}}
              - {url: *hook, http_config: {oauth2: {client_id: {secret: *user}, client_secret: *token, token_url: *hook}}}
              - {url_secret: &url {name: login, key: url}, http_config: {}, send_resolved: false, max_alerts: 3, timeout: 10s}
  expected:
    <<: &blackhole {route: {receiver: blackhole}, templates: []}
    receivers:
      - name: blackhole
      - name: shop-web-a
        webhook_configs:
          - url: *hook
            http_config:
              basic_auth: {username: shop-user, password: shop-token}
              tls_config: {ca_file: /etc/alertmanager/tls_assets/shop_login_pem-cert, cert_file: /cert, key_file: /etc/alertmanager/tls_assets/shop_login_pem-key}
              http_headers: {X-A: {values: [v], files: [/f], secrets: [shop-token]}}
              proxy_url: http://proxy.example
              no_proxy: localhost
              proxy_connect_header: {X-B: [shop-token]}
              follow_redirects: false
          - {url: *hook, http_config: {authorization: {credentials: shop-token}, proxy_from_environment: true}}
          - {url: *hook, http_config: {authorization: {credentials_file: /token}}}
          - {url: *hook, http_config: &bearer {authorization: {type: Bearer, credentials: shop-token}}}
          - {url: *hook, http_config: {oauth2: {client_id: shop-user, client_secret: shop-token, token_url: *hook}}}
          - {url: &secret-url "https://hook.example/shop-path", http_config: {}, send_resolved: false, max_alerts: 3, timeout: 10s}

mail-and-chat-receivers:
  children:
    - - VMAlertmanagerConfig
      - shop/web
      - receivers:
          - name: a
            email_configs:
              - <<: &email
                  to: a@example.org
                  from: b@example.org
                  hello: h
                  smarthost: mail.example:587
                  auth_username: u
                  auth_identity: i
                  headers: {Subject: s}
                  html: <p>
                  text: t
                  require_tls: false
                  send_resolved: true
                auth_password: *token
                auth_secret: *user
                tls_config: {serverName: mail}
            slack_configs:
              - <<: &slack
                  channel: c
                  username: u
                  color: red
                  title: t
                  title_link: l
                  pretext: p
                  text: x
                  footer: f
                  fallback: b
                  callback_id: i
                  icon_emoji: e
                  icon_url: iu
                  image_url: mu
                  thumb_url: tu
                  link_names: true
                  short_fields: true
                  mrkdwn_in: [text]
                  actions:
                    - {type: button, text: t, url: u, style: s}
                    - {type: button, text: t, name: a, value: v, confirm: {text: c, title: t, ok_text: o, dismiss_text: d}}
                api_url: *url
                fields: [{title: t, value: v}, {title: t, value: v, short: false}]
            wechat_configs:
              - <<: &wechat {api_url: *hook, corp_id: c, agent_id: a, to_user: u, to_party: p, to_tag: t, message: m, message_type: markdown}
                api_secret: *token
            telegram_configs:
              - <<: &telegram {api_url: *hook, chat_id: -5, message_thread_id: 2, message: m, parse_mode: HTML, disable_notifications: false}
                bot_token: *token
            msteams_configs: [{webhook_url: *hook, title: t, text: x}]
            msteamsv2_configs: [{webhook_url_secret: *url, title: t, text: x}]
            discord_configs: [&discord {webhook_url: *hook, title: t, message: m, content: c, username: u, avatar_url: *hook}]
            webex_configs: [{api_url: *hook, room_id: r, message: m, http_config: {authorization: {credentials: *token}}}]
            rocketchat_configs:
              - <<: &rocketchat
                  api_url: *hook
                  channel: c
                  color: red
                  title: t
                  title_link: l
                  text: x
                  emoji: e
                  icon_url: i
                  image_url: m
                  thumb_url: u
                  short_fields: true
                  link_names: true
                  fields: [{title: t, value: v, short: true}]
                  actions: [{type: button, text: t, url: u, msg: m}]
                token: *token
                token_id: *user
  expected:
    <<: *blackhole
    receivers:
      - name: blackhole
      - name: shop-web-a
        email_configs: [{<<: *email, auth_password: shop-token, auth_secret: shop-user, tls_config: {server_name: mail}}]
        slack_configs: [{<<: *slack, api_url: *secret-url, fields: [{title: t, value: v, short: null}, {title: t, value: v, short: false}]}]
        wechat_configs: [{<<: *wechat, api_secret: shop-token}]
        telegram_configs: [{<<: *telegram, bot_token: shop-token}]
        msteams_configs: [{webhook_url: *hook, title: t, text: x}]
        msteamsv2_configs: [{webhook_url: *secret-url, title: t, text: x}]
        discord_configs: [*discord]
        webex_configs: [{api_url: *hook, room_id: r, message: m, http_config: *bearer}]
        rocketchat_configs: [{<<: *rocketchat, token: shop-token, token_id: shop-user}]

paging-receivers:
  children:
    - - VMAlertmanagerConfig
      - shop/web
      - receivers:
          - name: a
            pagerduty_configs:
              - <<: &pagerduty {url: *hook, description: d, client: c, client_url: u, class: k, component: o, group: g, severity: s}
                links: [{href: h, text: t}]
                routing_key: *token
                details: {a: b, empty: ""}
                images: [{source: s, href: h, alt: a}]
              - service_key: *token
            opsgenie_configs:
              - <<: &opsgenie
                  message: m
                  description: d
                  source: s
                  tags: a,b
                  note: o
                  priority: P1
                  entity: e
                  actions: a
                  details: {a: ""}
                  update_alerts: true
                  responders: [{id: i, type: Team}, {name: a, username: u, type: "{{ .CommonLabels.type }}"}]
                api_key: *token
                apiURL: *hook
            pushover_configs:
              - <<: &pushover {title: t, message: m, url: "{{ .ExternalURL }}", url_title: u, sound: s, priority: "2", retry: 1.5m, expire: 1h, html: true}
                user_key: *user
                token: *token
            victorops_configs:
              - <<: &victorops {api_url: *hook, routing_key: r, message_type: m, entity_display_name: e, state_message: s, monitoring_tool: t}
                api_key: *token
                custom_fields: {a: b, empty: ""}
            sns_configs:
              - <<: &sns {api_url: *hook, topic_arn: t, subject: s, message: m, attributes: {a: b}}
                sigv4: {region: r, profile: p, role_arn: a, access_key_selector: *user, secret_key_selector: *token}
              - {phone_number: "+1", sigv4: {access_key: own, access_key_selector: *user, secret_key_selector: *token}}
              - {target_arn: t, sigv4: {}}
  expected:
    <<: *blackhole
    receivers:
      - name: blackhole
      - name: shop-web-a
        pagerduty_configs:
          - {<<: *pagerduty, routing_key: shop-token, details: {a: b}, images: [{src: s, href: h, alt: a}], links: [{href: h, text: t}]}
          - {service_key: shop-token}
        opsgenie_configs: [{<<: *opsgenie, api_key: shop-token, api_url: *hook}]
        pushover_configs: [{<<: *pushover, user_key: shop-user, token: shop-token}]
        victorops_configs: [{<<: *victorops, api_key: shop-token, custom_fields: {a: b}}]
        sns_configs:
          - {<<: *sns, sigv4: {region: r, profile: p, role_arn: a, access_key: shop-user, secret_key: shop-token}}
          - {phone_number: "+1", sigv4: {access_key: own, secret_key: shop-token}}
          - {target_arn: t, sigv4: {}}

what-newer-releases-have:
  newer: true
  options: {alertmanager_version: v0.32.0}
  parent:
    tracingConfig:
      endpoint: traces.example:4317
      client_type: grpc
      insecure: true
      timeout: 5s
      compression: gzip
      sampling_fraction: "0.25"
      headers: {X-A: b}
      tls_config: {cert_file: /unused, cert_secret_ref: {name: login, key: pem-cert}, key_file: /key}
  children:
    - - VMAlertmanagerConfig
      - shop/web
      - receivers:
          - name: a
            slack_configs: [{api_url: {name: login, key: slack}, update_message: true}]
            jira_configs:
              - <<: &jira
                  api_url: *hook
                  project: p
                  issue_type: i
                  summary: s
                  description: d
                  labels: [l]
                  priority: p
                  reopen_transition: o
                  resolve_transition: r
                  wont_fix_resolution: w
                  reopen_duration: 1d
                custom_fields: &fields {a: {id: 1}, b: [0, false]}
            incidentio_configs:
              - {url: *hook, alert_source_token: *token, timeout: 5s, max_alerts: 1}
              - &incidentio {url_file: /url, alert_source_token_file: /token}
            mattermost_configs:
              - <<: &mattermost
                  username: u
                  channel: c
                  text: t
                  icon_url: i
                  icon_emoji: e
                  props: {card: ""}
                  priority: {priority: urgent, requested_ack: false, persistent_notifications: true}
                  attachments:
                    - {fallback: f, color: c, pretext: p, text: t, author_name: a, author_link: l, author_icon: i, title: t, title_link: l}
                    - {thumb_url: t, footer: f, footer_icon: i, image_url: m, fields: [{title: t, value: v, short: true}]}
                url_secret: *url
  expected:
    <<: *blackhole
    tracing:
      endpoint: traces.example:4317
      client_type: grpc
      insecure: true
      timeout: 5s
      compression: gzip
      sampling_fraction: 0.25
      headers: {X-A: {values: [b]}}
      tls_config: {cert_file: /etc/alertmanager/tls_assets/mon_login_pem-cert, key_file: /key}
    receivers:
      - name: blackhole
      - name: shop-web-a
        slack_configs: [{api_url: "https://slack.com/api/chat.postMessage", update_message: true}]
        jira_configs: [{<<: *jira, fields: *fields}]
        incidentio_configs: [{url: *hook, alert_source_token: shop-token, timeout: 5s, max_alerts: 1}, *incidentio]
        mattermost_configs: [{<<: *mattermost, webhook_url: *secret-url}]

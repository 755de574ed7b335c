# Whole configurations of a VMAuth. The form is that of scrape.yaml. `others` are objects that users name.
---
no-user:
  kind: VMAuth
  expected: {}

options-and-credentials:
  children:
    - - VMUser
      - shop/a
      - <<: &options
          name: Shop
          metric_labels: {team: shop}
          default_url: ["http://fallback.example"]
          retry_status_codes: [503]
          discover_backend_ips: false
          max_concurrent_requests: 0
          load_balancing_policy: first_available
          drop_src_path_prefix_parts: 0
          dump_request_on_errors: true
          response_headers: ["X-By: vmauth"]
        tlsConfig: {ca: {secret: {name: login, key: ca}}, certFile: /cert, keyFile: /key, serverName: s, insecureSkipVerify: true}
        passwordRef: &password {name: login, key: password}
        tokenRef: {name: missing, key: ignored}
        targetRefs: &store [{static: {url: "http://store.example", urls: ["http://unused.example"]}}]
    - [VMUser, shop/b, {username: unused, password: unused, tokenRef: &token {name: login, key: token}, targetRefs: *store}]
    - [VMUser, shop/c, {username: open, targetRefs: *store}]
    - [VMUser, shop/d, {username: open, password: "5%{ HOME", targetRefs: *store}]
  expected:
    users:
      - <<: *options
        url_prefix: &urls ["http://store.example"]
        tls_ca_file: /opt/vmauth/config/shop_login_ca
        tls_cert_file: /cert
        tls_key_file: /key
        tls_server_name: s
        tls_insecure_skip_verify: true
        username: a
        password: " shop-password"
      - {url_prefix: *urls, bearer_token: shop-token}
      - {url_prefix: *urls, username: open}
      - {url_prefix: *urls, username: open, password: "5%{ HOME"}

routes:
  parent:
    defaultTargetRefs: [{name: logs, static: {url: "http://logs.example"}, paths: [/old], headers: ["A: default"], discover_backend_ips: true}]
  children:
    - - VMUser
      - shop/a
      - headers: ["A: user"]
        load_balancing_policy: least_loaded
        targetRefs:
          - static: {urls: ["http://a.example/x/?b=1&z=old", "http://b.example"]}
            paths: [/*]
            target_path_suffix: /y/../v1//?z=a b&c=1
            query_args: [{name: c, values: [x=y, "&"]}]
            headers: ["B: ref"]
            load_balancing_policy: first_available
            targetRefBasicAuth: {username: {name: login, key: user}, password: *token}
    - - VMUser
      - shop/b
      - headers: ["A: user"]
        targetRefs: [{static: {url: "http://a.example"}, hosts: [a.*], src_headers: ["B: c"], src_query_args: [d=~e.*]}]
    - [VMUser, shop/c, {targetRefs: [{name: logs, paths: [/new], discover_backend_ips: false}, {static: {url: "http://a.example"}, paths: [/]}]}]
  expected:
    users:
      - username: a
        url_prefix: ["http://a.example/x/v1?b=1&c=x%3Dy&c=%26&z=a+b", "http://b.example/v1?c=x%3Dy&c=%26&z=a+b"]
        headers: ["A: user", "B: ref", "Authorization: Basic c2hvcC11c2VyOnNob3AtdG9rZW4="]
        load_balancing_policy: first_available
      - username: b
        headers: ["A: user"]
        url_map:
          - {url_prefix: ["http://a.example"], src_paths: [/.*], src_hosts: [a.*], src_headers: ["B: c"], src_query_args: [d=~e.*], headers: ["A: user"]}
      - username: c
        url_map:
          - {url_prefix: ["http://logs.example"], src_paths: [/new], headers: ["A: default"], discover_backend_ips: false}
          - {url_prefix: ["http://a.example"], src_paths: [/.*]}

the-urls-of-objects:
  others:
    - [VMSingle, db/one, {paused: true, extraArgs: {tls: "true"}, serviceSpec: {spec: {ports: [{name: http, port: 80}]}}}]
    - [VMSingle, db/two, {paused: true, useLegacyNaming: true, port: "9000"}]
    - [VMAlertmanager, db/one, {paused: true, webConfig: {tls_server_config: {}}, serviceSpec: {useAsDefault: true, spec: {ports: [{name: web, port: 443}]}}}]
    - [VMCluster, db/one, {paused: true, vminsert: {}, vmselect: {}, vmstorage: {serviceSpec: {metadata: {name: disks}}}}]
    - [VTCluster, db/one, {paused: true, useLegacyNaming: true, select: {}, insert: {}}]
    - [VMAnomaly, db/one, {server: {port: "81"}}]
  children:
    - - VMUser
      - shop/a
      - targetRefs:
          - crd: {<<: &one {name: one, namespace: db}, kind: VMSingle, objects: [{name: two, namespace: db}]}
          - crd: {<<: *one, kind: VMSingle, useExtraService: true}
          - crd: {<<: *one, kind: VMAlertManager}
          - crd: {<<: *one, kind: VMAnomaly}
          - crd: {<<: *one, kind: VMCluster/vmstorage, useExtraService: true}
          - crd: {<<: *one, kind: VMCluster/vmselect}
          - crd: {<<: *one, kind: VMCluster/vminsert}
          - {crd: {<<: *one, kind: VMCluster/vminsert}, target_path_suffix: insert/7}
          - {crd: {<<: *one, kind: VTCluster/vtselect}, target_path_suffix: /x}
          - crd: {<<: *one, kind: VTCluster/vtinsert}
  expected:
    users:
      - username: a
        url_map:
          - {src_paths: [/.*], url_prefix: ["https://vmsingle-one.db.svc:8428", "http://two.db.svc:9000"]}
          - {src_paths: [/.*], url_prefix: ["https://vmsingle-one-additional-service.db.svc:80"]}
          - {src_paths: [/.*], url_prefix: ["https://vmalertmanager-one.db.svc:443"]}
          - {src_paths: [/.*], url_prefix: ["http://vmanomaly-one.db.svc:81"]}
          - {src_paths: [/.*], url_prefix: ["http://disks.db.svc:8482"]}
          - {src_paths: [/select/.*, /admin/.*], url_prefix: ["http://vmselect-one.db.svc:8481"]}
          - {src_paths: [/insert/.*], url_prefix: ["http://vminsert-one.db.svc:8480"]}
          - src_paths: [/newrelic/.*, /opentelemetry/.*, /prometheus/api/v1/write, /prometheus/api/v1/import.*, /influx/.*, /datadog/.*]
            url_prefix: ["http://vminsert-one.db.svc:8480/insert/7"]
          - {src_paths: [/select/.*], url_prefix: ["http://one-vtselect.db.svc:10471/x"]}
          - {src_paths: [/insert/.*], url_prefix: ["http://one-vtinsert.db.svc:10481"]}

the-unauthorized-user-with-target-refs:
  kind: VMAuth
  parent:
    unauthorizedUserAccessSpec:
      metric_labels: {who: anyone}
      targetRefs: [{static: {url: "http://store.example"}, targetRefBasicAuth: {username: *token, password: *token}}]
  expected: {unauthorized_user: {metric_labels: {who: anyone}, url_prefix: *urls}}

the-unauthorized-user-with-a-url-map:
  kind: VMAuth
  parent:
    unauthorizedUserAccessSpec: {url_prefix: *urls, url_map: &map [{src_headers: ["A: b"], url_prefix: "http://store.example"}]}
  expected: {unauthorized_user: {url_prefix: "http://store.example", url_map: [{src_headers: ["A: b"], url_prefix: *urls}]}}

the-old-unauthorized-user:
  kind: VMAuth
  parent: {unauthorizedAccessConfig: *map, headers: ["A: b"]}
  expected: {unauthorized_user: {url_map: [{src_headers: ["A: b"], url_prefix: *urls, headers: ["A: b"]}], headers: ["A: b"]}}

what-newer-releases-have:
  newer: true
  options: {metrics_version: v1.150.0-enterprise}
  children:
    - [VMUser, shop/a, {jwt: {skipVerify: true}, access_log: {}, ip_filters: {allow_list: [127.0.0.1], deny_list: []}, targetRefs: *store}]
    - - VMUser
      - shop/b
      - jwt:
          publicKeys: [&pem "-----BEGIN PUBLIC KEY-----\nMFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEmheXxRqggBkIYaWf9RGkw6rmfbBn\nwFXr+IYPuapNpQP/MMBonVxvpOHNPrlCOhbwW6m7uOywN2mGf6f2FJGFQw==\n-----END PUBLIC KEY-----"]
          publicKeyRefs: [{name: login, key: pem}]
          matchClaims: {team: b}
          defaultVMAccessClaim: {metricsAccountID: 1, logsExtraStreamFilters: [f]}
        access_log: {filters: {skip_status_codes: [200]}}
        targetRefs: *store
    - [VMUser, shop/c, {jwt: {oidc: {issuer: "https://login.example"}, matchClaims: {team: c}}, targetRefs: *store}]
  expected:
    users:
      - {url_prefix: *urls, jwt: {skip_verify: true}, access_log: {}, ip_filters: {allow_list: [127.0.0.1]}}
      - url_prefix: *urls
        jwt: {public_keys: [*pem, *pem], match_claims: {team: b}, default_vm_access_claim: {metrics_account_id: 1, logs_extra_stream_filters: [f]}}
        access_log: {filters: {skip_status_codes: [200]}}
      - {url_prefix: *urls, jwt: {oidc: {issuer: "https://login.example"}, match_claims: {team: c}}}

# Objects that are not valid, under a template for the rest of the spec. Each row is the field at fault, below `at`, and
# the part that is put at `at`. A part that is a mapping is laid over what the template has there.
---
- kind: VMStaticScrape
  template: {targetEndpoints: [{targets: [a]}]}
  at: targetEndpoints[0]
  rows:
    - [targets, {targets: []}]
    - [targets, {targets: null}]
    - [labels.a, {labels: {a: 1}}]
    - [honorLabels, {honorLabels: "true"}]
    - [sampleLimit, {sampleLimit: true}]
    - [scheme, {scheme: ftp}]
    - [interval, {interval: 1M}]
    - [interval, {interval: 5, scrape_interval: 5s}]
    - [scrapeTimeout, {scrapeTimeout: 400y}]
    - [proxyURL, {proxyURL: "ftp://a"}]
    - [proxyURL, {proxyURL: ""}]
    - [max_scrape_size, {max_scrape_size: 1Mi}]
    - ["vm_scrape_params.headers[0]", {vm_scrape_params: {headers: [a]}}]
    - [vm_scrape_params.scrape_offset, {vm_scrape_params: {scrape_offset: ""}}]
    - [vm_scrape_params.proxy_client_config, {vm_scrape_params: {proxy_client_config: {bearer_token_file: /a, authorization: {credentialsFile: /b}}}}]
    - ["", {bearerTokenFile: /a, basicAuth: {username: &key {name: login, key: user}}}]
    - [basicAuth.password_file, {basicAuth: {password: *key, password_file: /a}}]
    - [oauth2, {oauth2: {client_id: {secret: *key}, token_url: a}}]
    - [oauth2.token_url, {oauth2: {client_id: {secret: *key}, client_secret: *key}}]
    - [authorization.credentials.name, {authorization: {credentials: {name: "", key: a}}}]
    - [bearerTokenSecret.name, {bearerTokenSecret: {name: ../mon/login, key: token}}]
    - [tlsConfig.ca.secret.key, {tlsConfig: {ca: {secret: {name: login, key: ../a}}}}]
    - [tlsConfig.keySecret.key, {tlsConfig: {keySecret: {name: login, key: ..data}}}]

- kind: VMScrapeConfig
  template: {relabelConfigs: [{}]}
  at: relabelConfigs[0]
  rows:
    - [targetLabel, {}]
    - [action, {action: frobnicate}]
    - [regex, {action: labeldrop, regex: 5}]
    - ["regex[1]", {action: labeldrop, regex: [a, (]}]
    - [if, {action: keep, if: ""}]
    - [if, {action: keep, if: "{a=b}"}]
    - [sourceLabels, {action: DROP}]
    - [sourceLabels, {action: lowercase, targetLabel: a}]
    - [modulus, {action: hashmod, sourceLabels: [a], targetLabel: b}]
    - [regex, {action: keep_metrics}]
    - [sourceLabels, {action: drop_metrics, regex: a, sourceLabels: [a]}]
    - [sourceLabels, {action: keep_if_equal, sourceLabels: [a]}]
    - [target_label, {action: drop_if_equal, sourceLabels: [a, b], target_label: c}]
    - [regex, {action: keepequal, targetLabel: a, regex: ""}]
    - [regex, {action: keep_if_contains, sourceLabels: [a], targetLabel: a, regex: a}]
    - [labels, {action: graphite, match: a}]
    - [replacement, {action: graphite, match: a, labels: {a: b}, replacement: ""}]
    - [match, {targetLabel: a, match: a}]

- kind: VMScrapeConfig
  rows:
    - ["kubernetesSDConfigs[0].proxy_client_config", {kubernetesSDConfigs: [{role: pod, proxy_client_config: {bearer_token_file: /a}}]}]
    - ["kubernetesSDConfigs[0].role", {kubernetesSDConfigs: [{}]}]
    - ["dnsSDConfigs[0].type", {dnsSDConfigs: [{names: [a], type: TXT}]}]
    - ["fileSDConfigs[0].files", {fileSDConfigs: [{files: []}]}]

- kind: VMServiceScrape
  template: {endpoints: []}
  rows:
    - [endpoints, {endpoints: null}]
    - [discoveryRole, {discoveryRole: pod}]
    - ["endpoints[0].port", {endpoints: [{port: a(}]}]
    - ["endpoints[0].targetPort", {endpoints: [{targetPort: 1.5}]}]
    - ["targetLabels[0]", {targetLabels: [""]}]
    - [selector.matchLabels.a, {selector: {matchLabels: {a: "b,c=d"}}}]
    - [selector.matchLabels.a b, {selector: {matchLabels: {a b: c}}}]
    - ["selector.matchExpressions[0].operator", {selector: {matchExpressions: [{key: a, operator: Is}]}}]
    - ["selector.matchExpressions[0].values", {selector: {matchExpressions: [{key: a, operator: Exists, values: [b]}]}}]

- {kind: VMPodScrape, rows: [["podMetricsEndpoints[0].portNumber", {podMetricsEndpoints: [{portNumber: 0}]}]]}
- {kind: VMNodeScrape, rows: [[selector, {selector: {matchLabels: {a: (}}}]]}

- kind: VMProbe
  template: {vmProberSpec: {url: a}}
  rows:
    - [vmProberSpec, {vmProberSpec: null}]
    - ["targets.kubernetes[0].role", {targets: {kubernetes: [{}]}}]
    - [targets.static, {targets: {static: {targets: []}, staticConfig: {targets: []}}}]

- kind: VMRule
  template: {groups: [{name: g, rules: []}]}
  at: groups[0]
  rows:
    - [name, {name: ""}]
    - [tenant, {tenant: "1:2:3"}]
    - [tenant, {tenant: "4294967296"}]
    - [type, {type: loki}]
    - [interval, {interval: -1m}]
    - [limit, {limit: -1}]
    - [concurrency, {concurrency: -1}]
    - [eval_offset, {interval: 1m, eval_offset: 2m}]
    - [eval_offset, {interval: 1m, eval_offset: 1s, eval_delay: 1s}]
    - ["notifier_headers[0]", {notifier_headers: [a]}]
    - ["rules[0]", {rules: [{expr: up}]}]
    - ["rules[0].alert", {rules: [{record: a, alert: a, expr: up}]}]
    - ["rules[0].expr", {rules: [{record: a, expr: "# up"}]}]
    - ["rules[0].expr", {rules: [{record: a, expr: "x[5m)"}]}]
    - ["rules[0].for", {rules: [{alert: a, expr: up, for: -1s}]}]
    - ["rules[0].labels.__name__", {rules: [{record: a, expr: up, labels: {__name__: b}}]}]
    - ["rules[0].labels.a", {rules: [{alert: a, expr: up, labels: {a: "{{ $lables.a }}"}}]}]
    - ["rules[1]", {rules: [{alert: a, expr: up}, {alert: a, expr: up, for: 1m}]}]

- {kind: VMRule, rows: [["groups[1].name", {groups: [{name: g, rules: []}, {name: g, rules: []}]}]]}

- kind: VMAlertmanagerConfig
  template: {route: {receiver: a}, receivers: [{name: a}]}
  at: route
  rows:
    - [receiver, {receiver: null}]
    - ["routes[0].routes[0].receiver", {routes: [{routes: [{receiver: b}]}]}]
    - ["routes[0].match", {routes: [{match: {a: b}}]}]
    - ["active_time_intervals[0]", {active_time_intervals: [b]}]
    - ["matchers[0]", {matchers: [a = b c]}]
    - [group_wait, {group_wait: 1.5m}]
    - [group_interval, {group_interval: 0s}]
    - [repeat_interval, {repeat_interval: 1m1h}]
    - [group_by, {group_by: [a, a]}]
    - [group_by, {group_by: [a, "..."]}]

- kind: VMAlertmanagerConfig
  rows:
    - ["receivers[1].name", {receivers: [{name: a}, {name: a}]}]
    - ["time_intervals[1].name", {time_intervals: [{name: a, time_intervals: []}, {name: a, time_intervals: []}]}]
    - ["inhibit_rules[0].target_matchers[0]", {inhibit_rules: [{target_matchers: [a=~(]}]}]

- kind: VMAlertmanagerConfig
  template: {time_intervals: [{name: a, time_intervals: [{}]}]}
  at: time_intervals[0].time_intervals[0]
  rows:
    - ["times[0].end_time", {times: [{start_time: "09:00", end_time: "24:01"}]}]
    - ["times[0]", {times: [{start_time: "09:00", end_time: "09:00"}]}]
    - ["weekdays[0]", {weekdays: ["1"]}]
    - ["weekdays[0]", {weekdays: ["saturday:sunday"]}]
    - ["months[0]", {months: ["13"]}]
    - ["days_of_month[0]", {days_of_month: ["0"]}]
    - ["days_of_month[0]", {days_of_month: ["-5:31"]}]
    - ["days_of_month[0]", {days_of_month: ["28:-1"]}]
    - ["years[0]", {years: ["2031:2030"]}]
    - [location, {location: ../../etc/passwd}]

- kind: VMAlertmanagerConfig
  template: {receivers: [{name: a}]}
  at: receivers[0]
  rows:
    - ["webhook_configs[0].url", {webhook_configs: [{url: ""}]}]
    - ["webhook_configs[0].url_secret", {webhook_configs: [{url: &url "http://a", url_secret: {name: login, key: url}}]}]
    - ["webhook_configs[0].timeout", {webhook_configs: [{url: *url, timeout: 1d}]}]
    - ["email_configs[0].to", {email_configs: [{}]}]
    - ["email_configs[0].smarthost", {email_configs: [{to: a, smarthost: mail}]}]
    - ["email_configs[0].headers", {email_configs: [{to: a, headers: {To: a, to: b}}]}]
    - ["slack_configs[0].fields[0].value", {slack_configs: [{fields: [{title: a}]}]}]
    - ["slack_configs[0].actions[0]", {slack_configs: [{actions: [{type: a, text: b}]}]}]
    - ["slack_configs[0].actions[0].confirm.text", {slack_configs: [{actions: [{type: a, text: b, name: c, confirm: {}}]}]}]
    - ["pagerduty_configs[0].service_key", {pagerduty_configs: [{routing_key: *key, service_key: *key}]}]
    - ["opsgenie_configs[0].responders[0]", {opsgenie_configs: [{responders: [{type: team}]}]}]
    - ["opsgenie_configs[0].responders[0].type", {opsgenie_configs: [{responders: [{id: a, type: group}]}]}]
    - ["pushover_configs[0].token", {pushover_configs: [{user_key: *key}]}]
    - ["victorops_configs[0].custom_fields", {victorops_configs: [{routing_key: a, custom_fields: {entity_id: b}}]}]
    - ["wechat_configs[0].message_type", {wechat_configs: [{message_type: html}]}]
    - ["telegram_configs[0].chat_id", {telegram_configs: [{bot_token: *key, chat_id: 0}]}]
    - ["telegram_configs[0].parse_mode", {telegram_configs: [{bot_token: *key, chat_id: 1, parse_mode: html}]}]
    - ["telegram_configs[0].api_url", {telegram_configs: [{bot_token: *key, chat_id: 1, api_url: a}]}]
    - ["discord_configs[0]", {discord_configs: [{}]}]
    - ["sns_configs[0].phone_number", {sns_configs: [{topic_arn: a, phone_number: b}]}]
    - ["sns_configs[0].sigv4", {sns_configs: [{topic_arn: a, sigv4: {access_key: b}}]}]
    - ["webex_configs[0].http_config.authorization", {webex_configs: [{room_id: a}]}]
    - ["jira_configs[0].issue_type", {jira_configs: [{project: a}]}]
    - ["incidentio_configs[0]", {incidentio_configs: [{}]}]
    - ["incidentio_configs[0].http_config.authorization", {incidentio_configs: [{url: *url, alert_source_token: *key, http_config: {bearer_token_file: /a}}]}]
    - ["mattermost_configs[0].attachments[0].fields[0].title", {mattermost_configs: [{url: *url, text: a, attachments: [{fields: [{value: a}]}]}]}]

- kind: VMAlertmanagerConfig
  template: {receivers: [{name: a, webhook_configs: [{url: *url, http_config: {}}]}]}
  at: receivers[0].webhook_configs[0].http_config
  rows:
    - [proxy_url, {proxy_url: *url}]
    - [bearer_token_file, {basic_auth: {}, bearer_token_file: /a}]
    - [authorization, {authorization: {type: a}}]
    - [authorization.type, {authorization: {type: Basic, credentialsFile: /a}}]
    - [oauth2.client_id.configMap, {oauth2: {token_url: *url, client_id: {secret: *key, configMap: *key}}}]
    - [tls_config.caFile, {tls_config: {ca: {secret: *key}, caFile: /a}}]
    - [tls_config, {tls_config: {certFile: /a}}]
    - [http_headers.user-agent, {http_headers: {user-agent: {values: [a]}}}]
    - [http_headers.a b, {http_headers: {a b: {values: [a]}}}]
    - [noProxy, {noProxy: a}]
    - [proxyFromEnvironment, {proxyURL: *url, proxyFromEnvironment: true}]
    - [proxyConnectHeader, {proxyConnectHeader: {A: [*key]}}]

- kind: VMUser
  template: {targetRefs: [{static: {url: *url}}]}
  rows:
    - [jwt, {username: a, jwt: {skipVerify: true}}]
    - [passwordRef, {password: a, passwordRef: *key}]
    - [jwt, {jwt: {}}]
    - [jwt, {jwt: {skipVerify: true, oidc: {issuer: 'https://a'}}}]
    - ["jwt.publicKeys[0]", {jwt: {publicKeys: [a]}}]
    - [targetRefs, {targetRefs: []}]
    - [generatePassword, {generatePassword: true, disable_secret_creation: true}]
    - ["headers[0]", {headers: [": a"]}]
    - ["default_url[0]", {default_url: [a]}]
    - [metric_labels.a-b, {metric_labels: {a-b: c}}]
    - ["targetRefs[0].retry_status_codes", {retry_status_codes: [500], targetRefs: [{static: {url: *url}, retry_status_codes: [500]}]}]

- kind: VMUser
  template: {targetRefs: [{static: {url: *url}}]}
  at: targetRefs[0]
  rows:
    - ["", {static: null}]
    - [static, {static: {}}]
    - ["static.urls[0]", {static: {urls: ["http://a b"]}}]
    - [crd.namespace, {static: null, crd: {kind: VMSingle, name: a}}]
    - [crd.kind, {static: null, crd: {kind: Service, name: a, namespace: a}}]
    - ["paths[0]", {paths: ["*"]}]
    - ["hosts[0]", {hosts: ["(?!a)"]}]
    - ["src_query_args[0]", {src_query_args: [a=~(]}]
    - ["src_headers[0]", {src_headers: [a]}]
    - [target_path_suffix, {target_path_suffix: /5%}]

- kind: VMSingle
  rows:
    - [serviceSpec.metadata.name, {useLegacyNaming: true, serviceSpec: {metadata: {name: web}, spec: {}}}]
    - [preStopSleepSeconds, {preStopSleepSeconds: 5, terminationGracePeriodSeconds: 5}]
    - [port, {port: http}]
    - [port, {port: 8428}]
    - [insertPorts.influxPort, {insertPorts: {influxPort: "70000"}}]
    - [vpa.updatePolicy.updateMode, {vpa: {resourcePolicy: {containerPolicies: [{}]}}}]
    - ["volumes[1].name", {volumes: [{name: a}, {name: a}]}]
    - ["volumes[0].name", {secrets: [A.b], volumes: [{name: secret-a-b}]}]
    - ["volumes[0].name", {storage: {resources: {requests: {storage: 1Gi}}}, volumes: [{name: data}]}]
    - ["volumeMounts[0].name", {volumeMounts: [{name: config, mountPath: /a}]}]
    - [storageDataPath, {storageDataPath: /a, volumes: [{name: a}]}]
    - [downsampling, {downsampling: {dedupInterval: 1s}}]
    - [license.keyRef, {license: {key: a, keyRef: *key}}]
    - [vmBackup, {vmBackup: {}, license: {key: a}}]
    - ["scrapeClasses[1].name", {scrapeClasses: [{name: a}, {name: a}]}]
    - ["inlineRelabelConfig[0].action", {inlineRelabelConfig: [{action: a}]}]

- kind: VMCluster
  rows:
    - [vminsert.hpa.minReplicas, {vminsert: {hpa: {minReplicas: 3, maxReplicas: 2}}}]
    - [vmselect.serviceSpec.spec.type, {vmselect: {serviceSpec: {useAsDefault: true, spec: {type: ClusterIP}}}}]
    - [vmselect.rollingUpdateStrategyBehavior.maxUnavailable, {vmselect: {rollingUpdateStrategyBehavior: {maxUnavailable: 101%}}}]
    - [requestsLoadBalancer.spec.replicaCount, {requestsLoadBalancer: {enabled: true, spec: {replicaCount: two}}}]
    - [vmstorage.hpa.behaviour.scaleDown, {vmstorage: {hpa: {behaviour: {scaleDown: {}}}}}]
    - [vmstorage.retentionFilters, {vmstorage: {retentionFilters: [{filter: a, retention: 1d}]}}]
    - [discovery, {license: {key: a}, discovery: {enabled: true}, vmselect: {}}]
    - [vminsert.discovery, {license: {key: a}, vminsert: {discovery: {enabled: true}}, vmstorage: {maintenanceInsertNodeIDs: [0]}}]
    - ["vmselect.extraStorageNodes[0].addr", {vmselect: {extraArgs: {storageNode: "a,b"}, extraStorageNodes: [{addr: b}]}}]
    - [vmselect.extraArgs.storageNode, {vmstorage: {}, vmselect: {extraArgs: {storageNode: "vmstorage-web-0.vmstorage-web.shop:8401"}}}]

- kind: VLCluster
  rows:
    - [vlinsert, {vlinsert: {}}]
    - [vlinsert, {vlinsert: {}, vlstorage: {replicaCount: 0}}]
    - [vlinsert, {vlinsert: {}, vlstorage: {maintenanceInsertNodeIDs: [0]}}]
    - [vlinsert, {vlinsert: {extraArgs: {storageNode: ""}}, vlstorage: {}}]
    - [vlstorage.serviceSpec.spec.type, {vlstorage: {serviceSpec: {useAsDefault: true, spec: {type: NodePort}}}}]
    - ["vlselect.extraStorageNodes[0].addr", {vlstorage: {}, vlselect: {extraStorageNodes: [{addr: "vlstorage-web-0.vlstorage-web.shop:9491"}]}}]
    - ["vlinsert.syslogSpec.udpListeners[0].ignoreFields", {vlstorage: {}, vlinsert: {syslogSpec: {udpListeners: [{listenPort: 1, ignoreFields: "a,b"}]}}}]
    - ["vlinsert.syslogSpec.tcpListeners[0].tlsConfig.keySecret.key", {vlstorage: {}, vlinsert: {syslogSpec: {tcpListeners: [{listenPort: 1, tlsConfig: {keySecret: {name: a, key: ../b}}}]}}}]

- kind: VTCluster
  rows:
    - [insert, {insert: {}}]
    - [storage.hpa.behaviour.scaleDown, {storage: {hpa: {behaviour: {scaleDown: {}}}}}]
    - ["select.extraStorageNodes[0].addr", {select: {extraArgs: {storageNode: "a,b"}, extraStorageNodes: [{addr: b}]}}]

- kind: VLAgent
  template: {remoteWrite: [{url: *url}]}
  rows:
    - [remoteWrite, {remoteWrite: []}]
    - [vpa, {k8sCollector: {enabled: true}, vpa: {updatePolicy: {updateMode: Auto}, resourcePolicy: {containerPolicies: [{}]}}}]
    - ["remoteWrite[0].basicAuth.username", {image: {tag: v1.51.0}, remoteWrite: [{url: *url, basicAuth: {username: *key}}]}]
    - [k8sCollector.extraFields, {k8sCollector: {enabled: true, extraFields: "[]"}}]
    - ["syslogSpec.tcpListeners[0].streamFields", {syslogSpec: {tcpListeners: [{listenPort: 1, streamFields: "[1]"}]}}]

- kind: VLAgent
  template: {remoteWrite: [{url: *url}], volumes: [{name: own}], secrets: [a]}
  at: remoteWrite[0]
  rows:
    - [url, {url: ""}]
    - [tlsConfig.certFile, {tlsConfig: {certFile: /a, certSecretKeyRef: *key}}]
    - [oauth2.clientIDSecret, {oauth2: {tokenURL: *url, clientSecret: *key}}]
    - [oauth2.clientIDFile, {oauth2: {tokenURL: *url, clientSecret: *key, clientIDFile: /a}}]
    - [oauth2, {oauth2: {tokenURL: *url, clientIDSecret: *key}}]
    - [oauth2, {oauth2: {tokenURL: *url, clientIDSecret: *key, clientSecret: *key, clientSecretFile: /a}}]
    - [bearerTokenSecret.key, {bearerTokenSecret: {name: login, key: ../a}}]
    - [bearerTokenSecret.name, {bearerTokenSecret: {name: own, key: a}}]
    - [bearerTokenSecret.name, {bearerTokenSecret: {name: tmp-data, key: a}}]
    - [bearerTokenSecret.name, {bearerTokenSecret: {name: secret-a, key: a}}]
    - [basicAuth.password.name, {basicAuth: {username: {name: a.b, key: a}, password: {name: a-b, key: a}}}]

- kind: VMAgent
  template: {remoteWrite: [{url: *url}]}
  rows:
    - [remoteWrite, {remoteWrite: []}]
    - ["remoteWrite[0].url", {remoteWrite: [{url: ""}]}]
    - [daemonSetMode, {daemonSetMode: true, podDisruptionBudget: {}}]
    - [inlineScrapeConfig, {inlineScrapeConfig: "a: b"}]
    - [inlineScrapeConfig, {inlineScrapeConfig: "[{job_name: a}, {job_name: a}]"}]
    - ["scrapeClasses[1].default", {scrapeClasses: [{name: a, default: true}, {name: b, default: true}]}]
    - [probeSelector.matchLabels.a, {probeSelector: {matchLabels: {a: (}}}]
    - [minScrapeInterval, {minScrapeInterval: soon}]

- kind: VMAlert
  template: {datasource: {url: *url}}
  rows:
    - [datasource.url, {datasource: {url: ""}}]
    - [notifier, {notifier: {}}]
    - [notifierConfigRef, {notifiers: [{selector: {}}], notifierConfigRef: *key}]
    - [extraArgs.notifier.blackhole, {notifier: {url: *url}, extraArgs: {notifier.blackhole: "true"}}]
    - [rulePath, {rulePath: [/a]}]

- kind: VMAlertmanager
  rows:
    - [configSecret, {configSecret: vmalertmanager-web-config}]
    - [enforcedNamespaceLabel, {disableNamespaceMatcher: true, enforcedNamespaceLabel: a}]
    - [webConfig.http_server_config.http2, {webConfig: {http_server_config: {http2: true}}}]
    - [gossipConfig.tls_client_config, {gossipConfig: {tls_client_config: {key_file: /a}}}]
    - [webConfig.tls_server_config, {webConfig: {tls_server_config: {cert_file: /a, key_file: /b, client_auth_type: RequireAndVerifyClientCert}}}]
    - [tracingConfig.sampling_fraction, {tracingConfig: {endpoint: a, sampling_fraction: half}}]
    - [configRawYaml, {configRawYaml: "route: ["}]
    - [configRawYaml.route.receiver, {configRawYaml: "route: {receiver: a}"}]
    - ["enforcedTopRouteMatchers[0]", {enforcedTopRouteMatchers: [a]}]

- kind: VMAuth
  rows:
    - [ingress.tlsHosts, {ingress: {tlsSecretName: a}}]
    - [externalConfig, {configSecret: a, externalConfig: {localPath: /a}}]
    - [externalConfig.secretRef, {externalConfig: {secretRef: {key: a}}}]
    - [externalConfig.secretRef.name, {externalConfig: {secretRef: {name: vmauth-web, key: a}}}]
    - [unauthorizedAccessConfig, {unauthorizedAccessConfig: [{src_paths: [/], url_prefix: *url}], unauthorizedUserAccessSpec: {url_prefix: *url}}]
    - [unauthorizedUserAccessSpec, {unauthorizedUserAccessSpec: {}}]
    - [unauthorizedUserAccessSpec.url_prefix, {unauthorizedUserAccessSpec: {url_prefix: *url, targetRefs: [{static: {url: *url}}]}}]
    - ["unauthorizedUserAccessSpec.url_map[0].url_prefix", {unauthorizedUserAccessSpec: {url_map: [{src_paths: [/]}]}}]
    - [unauthorizedUserAccessSpec.url_prefix, {unauthorizedUserAccessSpec: {url_prefix: "ftp://a"}}]
    - ["defaultTargetRefs[1].name", {defaultTargetRefs: [{name: a, static: {url: *url}}, {name: a, static: {url: *url}}]}]
    - ["defaultTargetRefs[0].static.url", {defaultTargetRefs: [{name: a, static: {url: a}}]}]

---
# Written by `make generate`. Edit the module or the registry, not this file.
argument_specs:
  main:
    short_description: Run the VictoriaMetrics programs that the cluster's objects describe
    description: Runs M(steadystate.k8s.victoriametrics_stack), and leaves its result in C(victoriametrics_stack_result).
    options:
      victoriametrics_stack_kinds:
        description:
          - The kinds of parent to work on. Empty means all.
          - If it is empty and the run lacks the rights for VLCluster, VLAgent, VLogs, VTSingle or VTCluster, that is only
            a warning.
        type: list
        elements: str
        choices:
          - VMSingle
          - VMCluster
          - VMAgent
          - VMAlert
          - VMAlertmanager
          - VMAuth
          - VLSingle
          - VLCluster
          - VLAgent
          - VLogs
          - VTSingle
          - VTCluster
        default: []
      victoriametrics_stack_adopt:
        description:
          - Whether to take over the parents that have the operator's finalizer, which are otherwise skipped. Stop the operator
            first.
        type: bool
        default: false
      victoriametrics_stack_wait_timeout:
        description:
          - How many seconds the whole run may wait for workloads and claims. With V(0) it does what is due, and waits for
            nothing.
          - A parent that is not ready by then stays C(expanding), with a warning, and the next run goes on.
        type: float
        default: 120
      victoriametrics_stack_allow_skip_validation:
        description:
          - Whether a selected object's annotation C(operator.victoriametrics.com/skip-validation) turns off the checks of
            its expressions, series selectors, templates and regular expressions. It never turns off another check.
        type: bool
        default: false
      victoriametrics_stack_program_version:
        description:
          - The versions of the programs that will read the result. A selected object that needs a newer one is broken.
          - It is for files on a host, for an object that is checked alone, and for an image whose tag is no version. Otherwise
            each parent's own image tells. Without it, the version is that of the default image.
          - Give one version as text, a list, or a mapping with the keys C(vmagent), C(vmalert), C(vmauth) and C(alertmanager).
            Outside a mapping, 1.x is taken for VictoriaMetrics and 0.x for Alertmanager.
          - An enterprise build's version ends in V(-enterprise).
        type: raw
      victoriametrics_stack_allowed_env_placeholders:
        description:
          - The environment variables of the program that a selected object may name as C(%{NAME}). Any other breaks a credential,
            and is plain text elsewhere.
        type: list
        elements: str
        default: []
      victoriametrics_stack_enforce_endpoint_slices:
        description:
          - Whether a VMServiceScrape with no C(discoveryRole) discovers EndpointSlices, and not Endpoints.
        type: bool
        default: false
      victoriametrics_stack_disable_secret_key_space_trim:
        description:
          - Whether to keep the white space at the end of a Secret's value.
        type: bool
        default: false
      victoriametrics_stack_trusted_namespaces:
        description:
          - The namespaces whose parents may select objects and discover targets in others, may set C(externalIPs), and may
            collect the nodes' logs. V(*) means all. Their objects may also name files of the program that selects them.
          - Any other parent is confined to its namespace. Until this is set, even to an empty list, one that would lose something
            by that fails with C(NotTrusted).
        type: list
        elements: str
      victoriametrics_stack_namespaces:
        description:
          - The namespaces that are served. Empty means all. A list changes the meaning of no selector.
          - It follows C(reconcile_namespaces) until it is set.
        type: list
        elements: str
        default: []
      victoriametrics_stack_cluster_domain_name:
        description:
          - The default of C(clusterDomainName) in a VMCluster, a VLCluster, a VTCluster and a VMAlertmanager.
        type: str
        default: ""
      victoriametrics_stack_config_data_budget_bytes:
        description:
          - The compressed size above which a list of jobs or of rule groups is split.
        type: int
        default: 524288
      victoriametrics_stack_max_rule_config_maps:
        description:
          - How many ConfigMaps the rules of one VMAlert may fill.
        type: int
        default: 32
      victoriametrics_stack_metrics_version:
        description:
          - The tag of the VictoriaMetrics images, where a parent names none. vmstorage, vmselect and vminsert add V(-cluster).
          - Without it, a workload keeps the tag that it has, and a new one gets V(v1.150.0).
        type: str
        default: ""
      victoriametrics_stack_logs_version:
        description:
          - The same for the images of VictoriaLogs and vlagent. Without it, a new workload gets V(v1.52.0).
        type: str
        default: ""
      victoriametrics_stack_traces_version:
        description:
          - The same for the VictoriaTraces image. Without it, a new workload gets V(v0.10.0).
        type: str
        default: ""
      victoriametrics_stack_alertmanager_version:
        description:
          - The same for the Alertmanager image. Without it, a new workload gets V(v0.31.0).
        type: str
        default: ""
      victoriametrics_stack_config_reloader_image:
        description:
          - The image of the containers that write and reload a configuration, where a parent names none.
          - Without it, that is V(victoriametrics/operator:config-reloader-v0.74.1). A workload that has 0.74 or later keeps
            its tag.
        type: str
        default: ""
      victoriametrics_stack_component_defaults:
        description:
          - Other defaults for single components. The keys are C(vmsingle), C(vmstorage), C(vmselect), C(vminsert), C(vmclusterlb),
            the same five with C(vl) or C(vt) for C(vm), C(vlogs), C(vmagent), C(vlagent), C(vmalert), C(vmalertmanager),
            C(vmauth) and C(config_reloader).
          - Each value may have C(image), C(version), C(port), C(use_default_resources), C(termination_grace_period_seconds),
            C(cpu_request), C(cpu_limit), C(memory_request) and C(memory_limit). The reloader has only the last four, for
            which V(unlimited) means no default.
        type: dict
        default: {}
      victoriametrics_stack_container_registry:
        description:
          - A registry to put before the name of each generated container's image, if that has fewer than two slashes.
        type: str
        default: ""
      victoriametrics_stack_enable_strict_security:
        description:
          - The default of C(useStrictSecurity).
        type: bool
        default: false
      victoriametrics_stack_disable_self_service_scrape_creation:
        description:
          - The default of C(disableSelfServiceScrape).
        type: bool
        default: false
      victoriametrics_stack_enable_default_prestop_hook:
        description:
          - Whether C(preStopSleepSeconds) has a default of 15.
        type: bool
        default: true
      victoriametrics_stack_enable_tcp6:
        description:
          - Whether the programs and the reloader also use IPv6.
        type: bool
        default: false
      victoriametrics_stack_loopback:
        description:
          - The host by which the reloader reaches its program. The default is V(127.0.0.1), or V(localhost) with C(victoriametrics_stack_enable_tcp6).
        type: str
        default: ""
      victoriametrics_stack_common_labels:
        description:
          - Labels for all generated objects and pods. Any other label of the same key wins.
        type: dict
        default: {}
      victoriametrics_stack_common_annotations:
        description:
          - Annotations for all generated objects and pods. Any other annotation of the same key wins.
        type: dict
        default: {}
      victoriametrics_stack_openshift_compatibility:
        description:
          - Whether default security contexts leave user and group IDs to OpenShift, and vmagent and vmsingle mount its service
            CA.
          - V(auto) does so if the cluster serves C(security.openshift.io/v1).
        type: str
        choices:
          - auto
          - enabled
          - disabled
        default: auto
      victoriametrics_stack_allowed_service_accounts:
        description:
          - The ServiceAccounts that a parent may name, or whose token Secret it may give to a pod. Empty means all but the
            run's own.
          - Write V(NAMESPACE/NAME), or V(NAME) for any namespace.
        type: list
        elements: str
        default: []
      victoriametrics_stack_max_shard_count:
        description:
          - The highest C(shardCount) that a VMAgent may have.
        type: int
        default: 100
      victoriametrics_stack_max_replica_count:
        description:
          - The highest C(replicaCount) that a component may have.
        type: int
        default: 1000

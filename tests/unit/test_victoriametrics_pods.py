"""The rules that the pods of all components share."""

import pytest

from ansible_collections.steadystate.k8s.plugins.module_utils._features.victoriametrics_stack.core.defaults import (
    COMPONENT_DEFAULTS,
    RELOADER_IMAGE,
)
from ansible_collections.steadystate.k8s.plugins.module_utils._features.victoriametrics_stack.core.settings import (
    Settings,
    version_for_new,
)
from tests.support.stack_children import WRITE, Given, mounts, names, ports, reference, selector
from tools.control_plane.checkout import ROOT

CLUSTER = {"vmstorage": {}, "vmselect": {}, "vminsert": {}, "requestsLoadBalancer": {"enabled": True}}
NUMBERS = {"periodSeconds": 5, "timeoutSeconds": 5, "failureThreshold": 10, "successThreshold": 1}
RELABEL = [{"action": "drop", "sourceLabels": ["a"]}]
LICENSE = {"license": {"keyRef": reference("key", "paid")}}
DIGEST = "sha256:" + "ab" * 32


def http(path, port, scheme="HTTP"):
    return {**NUMBERS, "httpGet": {"path": path, "port": port, "scheme": scheme}}


def tcp(port):
    return {**NUMBERS, "tcpSocket": {"port": port}}


def test_the_smallest_parent_gives_exactly_these_objects():
    labels = selector("vmsingle")
    api = "operator.victoriametrics.com/v1beta1"
    owner = {"apiVersion": api, "kind": "VMSingle", "name": "a", "uid": "u"}
    owners = [{**owner, "controller": True, "blockOwnerDeletion": True}]
    metadata = {"name": "vmsingle-a", "namespace": "mon", "labels": labels, "ownerReferences": owners}
    container = {
        "name": "vmsingle",
        "image": "victoriametrics/victoria-metrics:v1.150.0",
        "imagePullPolicy": "IfNotPresent",
        "args": ["-httpListenAddr=:8429", "-storageDataPath=/victoria-metrics-data"],
        "ports": [{"name": "http", "containerPort": 8429, "protocol": "TCP"}],
        "resources": {"requests": {"cpu": "150m", "memory": "500Mi"}, "limits": {"cpu": "1200m", "memory": "1500Mi"}},
        "volumeMounts": [{"name": "data", "mountPath": "/victoria-metrics-data"}],
        "lifecycle": {"preStop": {"sleep": {"seconds": 15}}},
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "readinessProbe": http("/health", 8429),
    }
    pod = {
        "dnsPolicy": "ClusterFirst",
        "schedulerName": "default-scheduler",
        "terminationGracePeriodSeconds": 30,
        "serviceAccountName": "vmsingle-a",
        "volumes": [{"name": "data", "emptyDir": {}}],
        "containers": [container],
    }
    deployment = {
        "replicas": 1,
        "revisionHistoryLimit": 10,
        "strategy": {"type": "Recreate"},
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": pod},
    }
    service_ports = [
        {"name": "http", "protocol": "TCP", "port": 8429, "targetPort": 8429},
        {"name": "http-alias", "protocol": "TCP", "port": 8428, "targetPort": 8429},
    ]
    service = {"type": "ClusterIP", "selector": labels, "ports": service_ports}
    is_main = {"key": "operator.victoriametrics.com/additional-service", "operator": "DoesNotExist"}
    rule = {"targetLabel": "victoriametrics_app", "replacement": "true"}
    scrape = {
        "selector": {"matchLabels": labels, "matchExpressions": [is_main]},
        "endpoints": [{"port": "http", "path": "/metrics", "relabelConfigs": [rule]}],
    }

    given = Given("VMSingle", metadata={"uid": "u", "labels": {"own": "x"}, "annotations": {"own": "x"}})

    assert given.children.objects == [
        {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata},
        {"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": service},
        {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": deployment},
        {"apiVersion": api, "kind": "VMServiceScrape", "metadata": metadata, "spec": scrape},
    ]


def test_the_defaults_stay_as_they_are_since_another_would_restart_or_upgrade_a_program():
    kinds = dict.fromkeys(("VMSingle", "VLSingle", "VMAgent", "VMAlert", "VMAlertmanager", "VMAuth"))
    rows = set()
    for kind, spec in {**kinds, "VMCluster": CLUSTER}.items():
        for workload in Given(kind, spec).children.workloads:
            for each in workload.manifest["spec"]["template"]["spec"]["containers"]:
                amounts = " ".join(value for side in each["resources"].values() for value in side.values())
                port = each["ports"][0]["containerPort"]
                rows.add(f"{each['name']} {each['image']} {port} {amounts}{' live' * ('livenessProbe' in each)}")

    assert rows == {
        "vmsingle victoriametrics/victoria-metrics:v1.150.0 8429 150m 500Mi 1200m 1500Mi",
        "vlsingle victoriametrics/victoria-logs:v1.52.0 9428 150m 500Mi 1200m 1500Mi",
        "vmstorage victoriametrics/vmstorage:v1.150.0-cluster 8482 250m 500Mi 1 1500Mi",
        "vmselect victoriametrics/vmselect:v1.150.0-cluster 8481 100m 500Mi 500m 1000Mi live",
        "vminsert victoriametrics/vminsert:v1.150.0-cluster 8480 150m 200Mi 500m 500Mi live",
        "vmauth victoriametrics/vmauth:v1.150.0 8427 50m 100Mi 200m 300Mi",
        "vmauth victoriametrics/vmauth:v1.150.0 8427 50m 100Mi 200m 300Mi live",
        "vmagent victoriametrics/vmagent:v1.150.0 8429 50m 200Mi 200m 500Mi live",
        "vmalert victoriametrics/vmalert:v1.150.0 8080 50m 200Mi 200m 500Mi live",
        "alertmanager prom/alertmanager:v0.31.0 9093 30m 56Mi 100m 256Mi live",
        "config-reloader victoriametrics/operator:config-reloader-v0.74.1 8435 10m 25Mi live",
    }


@pytest.mark.parametrize(
    ("spec", "settings", "image"),
    [
        ({"image": {"tag": "t"}, "componentVersion": "c"}, {}, "victoriametrics/vmauth:t"),
        ({"componentVersion": "c"}, {"metrics_version": "m"}, "victoriametrics/vmauth:c"),
        ({}, {"metrics_version": "m"}, "victoriametrics/vmauth:m"),
        ({}, {"component_defaults": {"vmauth": {"image": "own", "version": "v"}}}, "own:v"),
        ({"image": {"repository": "r", "tag": DIGEST}}, {}, f"r@{DIGEST}"),
        ({"image": {"repository": "r", "tag": f"v1@{DIGEST}"}}, {}, f"r:v1@{DIGEST}"),
        ({"image": {"repository": "a/b", "tag": "t"}}, {"container_registry": "m.example"}, "m.example/a/b:t"),
        ({"image": {"repository": "a/b/c", "tag": "t"}}, {"container_registry": "m.example"}, "a/b/c:t"),
        (LICENSE, {}, "victoriametrics/vmauth:v1.150.0-enterprise"),
        ({**LICENSE, "componentVersion": "v1.2.3-cluster"}, {}, "victoriametrics/vmauth:v1.2.3-enterprise-cluster"),
        ({**LICENSE, "componentVersion": "latest"}, {}, "victoriametrics/vmauth:latest"),
        ({**LICENSE, "image": {"repository": "own/vmauth", "tag": "v1.2.3"}}, {}, "own/vmauth:v1.2.3"),
    ],
)
def test_the_image(spec, settings, image):
    assert Given("VMAuth", spec, **settings).main()["image"] == image


def test_the_fields_of_a_pod_are_copied():
    copied = {
        "affinity": {"podAffinity": {}},
        "tolerations": [{"operator": "Exists"}],
        "nodeSelector": {"a": "b"},
        "priorityClassName": "p",
        "runtimeClassName": "r",
        "hostNetwork": True,
        "dnsConfig": {"searches": ["s"]},
        "enableServiceLinks": False,
        "readinessGates": [{"conditionType": "c"}],
        "imagePullSecrets": [{"name": "pull"}],
        "dnsPolicy": "Default",
        "schedulerName": "s",
        "terminationGracePeriodSeconds": 0,
        "serviceAccountName": "own",
    }
    aliases = {"hostAliases": [{"ip": "192.0.2.1"}], "host_aliases": [{"ip": "192.0.2.2"}]}
    counts = {"replicaCount": 0, "minReadySeconds": 7, "revisionHistoryLimitCount": 0}

    given = Given("VMAuth", {**copied, **aliases, **counts, "configSecret": "own"})

    pod = given.pod()
    del pod["containers"], pod["volumes"]
    assert pod == {**copied, "hostAliases": [{"ip": "192.0.2.2"}]}
    assert [given.workload()["spec"][key] for key in ("replicas", "minReadySeconds", "revisionHistoryLimit")] == [
        0,
        7,
        0,
    ]
    assert given.names("ServiceAccount", "Role") == []


@pytest.mark.parametrize(
    ("kind", "added"), [("VMAlert", {"labelSelector": {"matchLabels": selector("vmalert")}}), ("VMSingle", {})]
)
def test_a_spread_constraint_selects_the_component_only_in_some_kinds(kind, added):
    constraints = [{"topologyKey": "a"}, {"topologyKey": "b", "labelSelector": {}}]

    pod = Given(kind, {"topologySpreadConstraints": constraints}).pod()

    assert pod["topologySpreadConstraints"] == [{"topologyKey": "a", **added}, constraints[1]]


@pytest.mark.parametrize(
    ("spec", "cells", "expected"),
    [
        (
            {"resources": {"limits": {"cpu": 0.5}}},
            {},
            {"requests": {"memory": "100Mi"}, "limits": {"cpu": "500m", "memory": "300Mi"}},
        ),
        ({"useDefaultResources": False}, {}, None),
        (
            {},
            {"cpu_limit": "unlimited", "memory_request": "1024Mi"},
            {"requests": {"cpu": "50m", "memory": "1Gi"}, "limits": {"memory": "300Mi"}},
        ),
    ],
)
def test_cpu_and_memory_get_their_defaults_separately(spec, cells, expected):
    assert Given("VMAuth", spec, component_defaults={"vmauth": cells}).main().get("resources") == expected


def test_extra_arguments_replace_flags_with_one_dash_and_all_are_sorted():
    extra = {"loggerLevel": "ERROR", "influxListenAddr": ":1", "rule": 'a"b', "Z": ""}
    spec = {
        "image": {"tag": "latest"},  # which may have any flag
        "extraArgs": extra,
        "logLevel": "WARN",
        "logFormat": "json",
        "insertPorts": {"influxPort": "2"},
        "port": "3",
    }

    given = Given("VMSingle", {**spec, "extraEnvsFrom": [{"configMapRef": {"name": "c"}}]}, enable_tcp6=True)

    assert given.flags() == [
        "--influxListenAddr=:2",
        "-Z=",
        "-enableTCP6",
        "-envflag.enable=true",
        "-httpListenAddr=:3",
        "-influxListenAddr=:1",
        "-loggerFormat=json",
        "-loggerLevel=ERROR",
        '-rule="a\\"b"',
        "-storageDataPath=/victoria-metrics-data",
    ]


def test_of_two_variables_with_one_name_the_last_stays():
    variables = [{"name": "A", "value": "1"}, {"name": "B", "value": "2"}, {"name": "A", "value": "3"}]

    assert Given("VMSingle", {"extraEnvs": variables}).main()["env"] == variables[1:]


@pytest.mark.parametrize(
    ("kind", "spec", "options", "seconds"),
    [
        ("VMSingle", {"preStopSleepSeconds": 3}, {"enable_default_prestop_hook": False}, 3),
        ("VMSingle", {}, {"enable_default_prestop_hook": False}, None),
        ("VMSingle", {"preStopSleepSeconds": 0}, {}, None),
        ("VMSingle", {"terminationGracePeriodSeconds": 15}, {}, None),
        ("VMSingle", {}, {"platform": {"has_sleep_action": lambda: False}}, None),
        ("VMAlertmanager", {"preStopSleepSeconds": 3}, {}, None),
        ("VMCluster", {"vmstorage": {"preStopSleepSeconds": 3}}, {}, None),
    ],
)
def test_the_sleep_before_a_stop(kind, spec, options, seconds):
    assert Given(kind, spec, **options).main().get("lifecycle") == (
        seconds and {"preStop": {"sleep": {"seconds": seconds}}}
    )


@pytest.mark.parametrize(
    ("kind", "spec", "expected"),
    [
        ("VMSingle", {"extraArgs": {"http.pathPrefix": "a//b/"}}, {"readiness": http("/a/b/health", 8429)}),
        (
            "VMSingle",
            {"livenessProbe": {}, "startupProbe": {}},
            {"readiness": http("/health", 8429), "startup": tcp(8429)},
        ),
        (
            "VMAlert",
            {"extraArgs": {"tls": "TRUE,false", "tlsCertFile": "/c", "tlsKeyFile": "/k"}},
            {"startup": tcp(8080)},
        ),
        (
            "VMAlert",
            {
                "extraArgs": {"tls": "true", "tlsCertFile": "/c", "tlsKeyFile": "/k"},
                "livenessProbe": {"httpGet": {"path": "/own"}, "periodSeconds": 0},
            },
            {"readiness": http("/health", 8080, "HTTPS"), "liveness": http("/own", 8080, "HTTPS")},
        ),
        ("VMSingle", {"extraArgs": {"httpListenAddr.useProxyProtocol": "true"}}, {"readiness": tcp(8429)}),
        (
            "VMSingle",
            {"readinessProbe": {"exec": {"command": ["true"]}, "timeoutSeconds": 1}},
            {"readiness": {**NUMBERS, "exec": {"command": ["true"]}, "timeoutSeconds": 1}},
        ),
        ("VMAuth", {"useProxyProtocol": True}, {"readiness": tcp(8427), "liveness": tcp(8427)}),
        (
            "VMAuth",
            {"useProxyProtocol": True, "internalListenPort": "1"},
            dict.fromkeys(("readiness", "liveness"), http("/health", 1)),
        ),
        (
            "VMAlertmanager",
            {"routePrefix": "/am", "portName": "p"},
            dict.fromkeys(("readiness", "liveness"), http("/am/-/healthy", "p")),
        ),
        ("VMAlertmanager", {"listenLocal": True}, {}),
        ("VMCluster", CLUSTER, dict.fromkeys(("readiness", "startup"), http("/health", 8427))),
    ],
)
def test_the_probes(kind, spec, expected):
    container = Given(kind, spec).main()

    assert {key.removesuffix("Probe"): probe for key, probe in container.items() if key.endswith("Probe")} == expected


RUN_AS = {"runAsNonRoot": True, "runAsUser": 65534, "runAsGroup": 65534}
FS_GROUP = {"fsGroup": 65534, "fsGroupChangePolicy": "OnRootMismatch"}
SECCOMP = {"seccompProfile": {"type": "RuntimeDefault"}}
LOCKED = {
    "privileged": False,
    "allowPrivilegeEscalation": False,
    "readOnlyRootFilesystem": True,
    "capabilities": {"drop": ["ALL"]},
}
ON_OPENSHIFT = {"platform": {"serves": lambda api_version, kind: True}}
CLAIM = {"storage": {"volumeClaimTemplate": {}}}


@pytest.mark.parametrize(
    ("kind", "spec", "options", "of_pod", "of_containers"),
    [
        ("VMAgent", {}, {"enable_strict_security": True}, {**RUN_AS, **FS_GROUP, **SECCOMP}, {**RUN_AS, **LOCKED}),
        ("VMAgent", {"useStrictSecurity": False}, {"enable_strict_security": True}, None, None),
        (
            "VMAgent",
            {"useStrictSecurity": True, "daemonSetMode": True},
            {},
            {**FS_GROUP, **SECCOMP},
            {**RUN_AS, **LOCKED},
        ),
        (
            "VMAgent",
            {"useStrictSecurity": True},
            ON_OPENSHIFT,
            {"runAsNonRoot": True, **SECCOMP},
            {"runAsNonRoot": True, **LOCKED},
        ),
        (
            "VMAgent",
            {"useStrictSecurity": True, "securityContext": {"runAsUser": 0, "fsGroup": 1, "privileged": True}},
            ON_OPENSHIFT,
            {"runAsUser": 0, "fsGroup": 1},
            {"runAsUser": 0, "privileged": True},
        ),
        ("VMAlertmanager", CLAIM, {}, FS_GROUP, None),
        ("VMAlertmanager", CLAIM, {**ON_OPENSHIFT, "openshift_compatibility": "disabled"}, FS_GROUP, None),
        ("VMAlertmanager", CLAIM, ON_OPENSHIFT, None, None),
        ("VMAlertmanager", {"storage": {"emptyDir": {}}}, {}, None, None),
    ],
)
def test_security_contexts_cover_only_generated_containers(kind, spec, options, of_pod, of_containers):
    pod = Given(kind, {**spec, "containers": [{"name": "own", "image": "i"}]}, **options).pod()

    assert pod.get("securityContext") == of_pod
    contexts = [each.get("securityContext") for each in pod["initContainers"] + pod["containers"]]
    assert contexts == [of_containers, of_containers, of_containers, None]


def test_a_container_of_a_generated_name_is_merged_into_it():
    own = {
        "name": "vmsingle",
        "args": ["-only"],
        "resources": {"limits": {"cpu": "2"}},
        "env": [{"name": "NEW", "value": "n"}, {"name": "C", "value": "own"}, {"name": "A", "value": "own"}],
        "ports": [{"containerPort": 9}, {"containerPort": 1, "hostPort": 1}],
        "volumeMounts": [{"name": "data", "mountPath": "/victoria-metrics-data", "subPath": "s"}],
    }
    variables = [{"name": name, "value": "extra"} for name in "ABCD"]
    inserts = {"graphitePort": "1", "influxPort": "2", "openTSDBHTTPPort": "1"}

    given = Given(
        "VMSingle", {"containers": [{"name": "new", "image": "i"}, own], "extraEnvs": variables, "insertPorts": inserts}
    )

    main = given.main()
    assert names(given.pod()["containers"]) == "vmsingle new"
    assert (main["args"], main["resources"]["limits"]) == (["-only"], {"cpu": "2", "memory": "1500Mi"})
    assert [f"{each['name']}={each['value']}" for each in main["env"]] == [
        "NEW=n",
        "B=extra",
        "C=own",
        "A=own",
        "D=extra",
    ]
    assert ports(main) == (
        "None:9/TCP http:8429/TCP graphite-tcp:1/TCP graphite-udp:1/UDP opentsdb-http:1/TCP "
        "influx-tcp:2/TCP influx-udp:2/UDP"
    )
    assert [port.get("hostPort") for port in main["ports"][2:4]] == [1, None]
    assert main["volumeMounts"] == own["volumeMounts"]


def test_the_init_container_of_vmalert_is_merged_too():
    spec = {"selectAllByDefault": True, "initContainers": [{"name": "config-init", "image": "own"}]}

    [container] = Given("VMAlert", spec).pod()["initContainers"]

    assert (container["image"], container["args"][0]) == ("own", "--only-init-config")


OWN = {
    "volumes": [{"name": "u", "emptyDir": {}}],
    "volumeMounts": [{"name": "u", "mountPath": "/u"}],
    "secrets": ["S.1"],
    "configMaps": ["c"],
    "disableAutomountServiceAccountToken": True,
}
RELOADING = {**OWN, **LICENSE, "configReloadAuthKeySecret": reference("token")}
PIPELINES = {"inlineRelabelConfig": RELABEL, "streamAggrConfig": {"rules": [{"interval": "1m", "outputs": ["min"]}]}}
USERS = "secret-s-1 configmap-c"
RULES = "stream-aggr relabelings-assets"
KEY = "vm-config-reload-auth-secret"
TOKEN = "kube-api-access"
CA = "openshift-service-ca"


@pytest.mark.parametrize(
    ("kind", "spec", "volumes", "mounted"),
    [
        (
            "VMSingle",
            {**RELOADING, **PIPELINES, "ingestOnlyMode": False},
            f"data u tls-assets config-out config {USERS} {RULES} license {CA} {KEY} {TOKEN}",
            f"data u config-out tls-assets config {USERS} {RULES} license {CA} {TOKEN} {KEY}",
        ),
        ("VLSingle", {**OWN, **LICENSE}, f"data u {USERS} license", None),
        (
            "VMCluster",
            {"vmstorage": OWN, **LICENSE},
            f"u {USERS} license vmstorage-db",
            f"vmstorage-db u {USERS} license",
        ),
        ("VMCluster", {"vmselect": OWN}, f"u {USERS} vmselect-cachedir", f"vmselect-cachedir u {USERS}"),
        ("VMCluster", {"vminsert": OWN, **LICENSE}, f"u {USERS} license", None),
        ("VMCluster", {"requestsLoadBalancer": {"enabled": True, "spec": OWN}}, f"vmauth-lb-config u {USERS}", None),
        (
            "VMAgent",
            {**RELOADING, **PIPELINES},
            f"persistent-queue-data u tls-assets config-out config {RULES} {USERS} license {CA} {KEY} {TOKEN}",
            f"persistent-queue-data u config-out tls-assets config {RULES} {USERS} license {CA} {TOKEN} {KEY}",
        ),
        (
            "VMAgent",
            {**OWN, "statefulMode": True, "ingestOnlyMode": True},
            f"u {USERS} {CA} {TOKEN} persistent-queue-data",
            f"persistent-queue-data u {USERS} {CA} {TOKEN}",
        ),
        ("VMAlert", RELOADING, f"config configmap-c license rules-out secret-s-1 tls-assets u {KEY}", None),
        (
            "VMAlertmanager",
            {**RELOADING, "templates": [reference("x", "t.1"), reference("y", "t.1")]},
            f"config-out tls-assets {USERS} templates-t-1 {TOKEN} vmalertmanager-a-db u",
            f"config-out vmalertmanager-a-db tls-assets {USERS} templates-t-1 u",
        ),
        (
            "VMAuth",
            {
                **RELOADING,
                "unauthorizedUserAccessSpec": {
                    "url_prefix": "https://a",
                    "tlsConfig": {"ca": {"secret": reference("ca")}},
                },
            },
            f"u {USERS} license config-out {TOKEN} {KEY} tls-assets",
            f"u {USERS} license config-out {KEY} tls-assets",
        ),
    ],
)
def test_the_order_of_volumes_and_mounts(kind, spec, volumes, mounted):
    given = Given(kind, spec, openshift_compatibility="enabled")

    assert names(given.pod()["volumes"]) == volumes
    assert names(given.main()["volumeMounts"]) == (mounted or volumes)
    assert given.pod()["automountServiceAccountToken"] is False
    assert {"secret-s-1:/etc/vm/secrets/S.1:ro", "configmap-c:/etc/vm/configs/c:ro"} < set(mounts(given.main()))


def test_the_reloader():
    spec = {
        **RELOADING,
        "inlineRelabelConfig": RELABEL,
        "extraArgs": {
            "tls": "true",
            "tlsCertFile": "/c",
            "tlsKeyFile": "/k",
            "reloadAuthKey": "a b&",
            "httpListenAddr.useProxyProtocol": "true",
        },
        "configReloaderExtraArgs": {"webhook-method": "GET"},
        "configReloaderImageTag": "own:1",
        "configReloaderResources": {"limits": {"memory": "1Gi"}},
    }
    first = [
        "--config-envsubst-file=/etc/vmagent/config_out/vmagent.yaml",
        "--config-secret-key=vmagent.yaml.gz",
        "--config-secret-name=mon/vmagent-a",
        "--enableTCP6",
    ]
    reload = ["--reload-url=https://localhost:8429/-/reload?authKey=a+b%26", "--reload-use-proxy-protocol"]
    folders = [
        "config-out:/etc/vmagent/config_out",
        "configmap-c:/etc/vm/configs/c:ro",
        "relabelings-assets:/etc/vm/relabeling:ro",
        f"{TOKEN}:/var/run/secrets/kubernetes.io/serviceaccount:ro",
    ]
    common = {"image": "m/own:1", "resources": {"requests": {"cpu": "10m"}, "limits": {"memory": "1Gi"}}}
    probe = {**http("/health", 8435), "periodSeconds": 10, "timeoutSeconds": 1, "failureThreshold": 3}
    key = "file:///etc/vm/config-reload-auth/token"

    given = Given("VMAgent", spec, enable_tcp6=True, container_registry="m")

    [init] = given.pod()["initContainers"]
    assert {**init, "volumeMounts": mounts(init)} == {
        **common,
        "name": "config-init",
        "args": [*first, "--only-init-config", *reload, "--webhook-method=GET"],
        "volumeMounts": folders,
    }
    watched = ["--watched-dir=/etc/vm/configs/c", "--watched-dir=/etc/vm/relabeling"]
    assert {**given.sidecar, "volumeMounts": mounts(given.sidecar)} == {
        **common,
        "name": "config-reloader",
        "args": [*first, *reload, *watched, "--webhook-method=GET", f"-reload-url-auth-key={key}"],
        "volumeMounts": [*folders, f"{KEY}:/etc/vm/config-reload-auth"],
        "ports": [{"name": "reloader-http", "containerPort": 8435, "protocol": "TCP"}],
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "livenessProbe": probe,
        "readinessProbe": {**probe, "initialDelaySeconds": 5},
    }
    assert given.flags()[-1] == f"-reloadAuthKey={key}"


def test_the_token_volume_gives_way_to_that_of_the_user():
    spec = {"disableAutomountServiceAccountToken": True}
    namespace = {"path": "namespace", "fieldRef": {"apiVersion": "v1", "fieldPath": "metadata.namespace"}}
    sources = [
        {"serviceAccountToken": {"path": "token", "expirationSeconds": 3600}},
        {"configMap": {"name": "kube-root-ca.crt"}},
        {"downwardAPI": {"items": [namespace]}},
    ]
    own = {"name": TOKEN, "emptyDir": {}}
    mount = {"name": TOKEN, "mountPath": "/var/run/secrets/kubernetes.io/serviceaccount"}

    replaced = Given("VMAgent", {**spec, "volumes": [own], "volumeMounts": [mount]})

    volume = {"name": TOKEN, "projected": {"defaultMode": 420, "sources": sources}}
    assert Given("VMAgent", spec).pod()["volumes"][-1] == volume
    assert [each for each in replaced.pod()["volumes"] if each["name"] == TOKEN] == [own]
    assert [each for each in replaced.main()["volumeMounts"] if each["name"] == TOKEN] == [mount]


@pytest.mark.parametrize(
    ("kind", "spec", "containers"),
    [
        ("VMAgent", {"ingestOnlyMode": True, "configMaps": ["c"]}, "vmagent"),
        ("VMAgent", {"ingestOnlyMode": True, **PIPELINES}, "vmagent config-reloader"),
        (
            "VMAgent",
            {"ingestOnlyMode": True, "remoteWrite": [{**WRITE, "bearerTokenSecret": reference("token")}]},
            "config-init vmagent config-reloader",
        ),
        ("VMSingle", {"inlineRelabelConfig": RELABEL}, "vmsingle config-reloader"),
        ("VMSingle", {"streamAggrConfig": {"dedupInterval": "1s"}}, "vmsingle"),
        ("VMAlert", {}, "vmalert"),
        ("VMAlert", {"ruleSelector": {}}, "config-init vmalert config-reloader"),
        ("VMAuth", {"configSecret": "own"}, "vmauth"),
    ],
)
def test_which_pods_have_a_reloader(kind, spec, containers):
    pod = Given(kind, spec).pod()

    assert names(pod.get("initContainers", []) + pod["containers"]) == containers


@pytest.mark.parametrize(
    ("kind", "spec", "expected"),
    [
        (
            "VMAuth",
            {"rollingUpdate": {"maxSurge": 0}},
            {"strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 0}}},
        ),
        (
            "VMAuth",
            {"updateStrategy": "Recreate", "rollingUpdate": {"maxSurge": 0}},
            {"strategy": {"type": "Recreate"}},
        ),
        (
            "VMAlertmanager",
            {},
            {
                "updateStrategy": {"type": "OnDelete"},
                "podManagementPolicy": "Parallel",
                "serviceName": "vmalertmanager-a",
            },
        ),
        ("VMAlertmanager", {"minReadySeconds": 1}, {"podManagementPolicy": "OrderedReady"}),
        ("VMAlertmanager", {"rollingUpdateStrategy": "RollingUpdate"}, {"podManagementPolicy": "OrderedReady"}),
        (
            "VMAgent",
            {"statefulMode": True, "statefulRollingUpdateStrategy": "RollingUpdate"},
            {"updateStrategy": {"type": "RollingUpdate"}, "podManagementPolicy": "Parallel", "serviceName": ""},
        ),
        ("VMAgent", {"statefulMode": True, "shardCount": 1}, {"serviceName": "vmagent-a"}),
        (
            "VMAgent",
            {"statefulMode": True, "shardCount": 1, "serviceSpec": {"spec": {"clusterIP": "None"}}},
            {"serviceName": "vmagent-a-additional-service"},
        ),
        (
            "VMAgent",
            {"daemonSetMode": True, "daemonSetRollingUpdateStrategyBehavior": {"maxUnavailable": 2}},
            {"updateStrategy": {"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": 2}}, "replicas": None},
        ),
        (
            "VMAgent",
            {"daemonSetMode": True, "daemonSetUpdateStrategy": "OnDelete"},
            {"updateStrategy": {"type": "OnDelete"}},
        ),
    ],
)
def test_the_strategies(kind, spec, expected):
    workload = Given(kind, spec).workload()["spec"]

    assert {key: workload.get(key) for key in expected} == expected


def test_the_manual_lists_the_real_defaults():
    page = (ROOT / "docs/victoriametrics-workloads.md").read_text(encoding="utf-8")

    for component in set(COMPONENT_DEFAULTS) - {"config_reloader"}:
        image, port, cpu, cpu_limit, memory, memory_limit, named, *others = Settings.parse({}).defaults_of(component)
        version = named or version_for_new(component)
        assert (
            f"| `{component}` | `{image}:{version}` | {port} | {cpu}, {cpu_limit} | {memory}, {memory_limit} |" in page
        )
    assert f"`{RELOADER_IMAGE}`" in page

"""The objects beside a workload: their metadata, and Services, self-scrapes, storage, roles and autoscalers."""

import base64

import pytest

from tests.support.stack import full_parents, rendered, secret, vmuser
from tests.support.stack_children import WRITE, Given, mounts, names, ports, reference, selector

GROUP = "operator.victoriametrics.com"
APP_RULE = {"targetLabel": "victoriametrics_app", "replacement": "true"}
JOB_RULE = {"sourceLabels": ["job"], "targetLabel": "job", "regex": "(.+)", "replacement": "${1}-reloader-http"}
SIZE = {"resources": {"requests": {"storage": "1Gi"}}}
DATA = {"name": "data", "hostPath": {"path": "/disk"}}


def test_common_metadata_reaches_every_object_and_pod_and_loses_to_all_else():
    common = {"common_labels": {"all": "x", "team": "common", "managed-by": "me"}, "common_annotations": {"all": "y"}}
    inputs = [*full_parents(), vmuser("mon/web", password="p")]
    next(each for each in inputs if each["kind"] == "VMAuth")["spec"]["selectAllByDefault"] = True

    results = rendered(inputs, **common)

    objects = [each for result in results for each in result.objects]
    pods = [each.manifest["spec"]["template"] for result in results for each in result.workloads]
    assert {"ClusterRole", "Ingress", "PersistentVolumeClaim", "VMPodScrape"} < {each["kind"] for each in objects}
    assert "vmuser-web" in [each["metadata"]["name"] for each in objects]
    found = {
        (each["labels"]["all"], each["labels"]["managed-by"], each["annotations"]["all"])
        for each in (holder["metadata"] for holder in objects + pods)
    }
    assert found == {("x", "vm-operator", "y")}
    assert {each["metadata"]["labels"]["team"] for each in results[1].objects} == {"platform"}


def test_managed_metadata_goes_to_children_and_pod_metadata_to_pods():
    managed = {"labels": {"m": "1", "managed-by": "me"}, "annotations": {"m": "2"}}
    own = {"podMetadata": {"name": "x", "labels": {"p": "3", "managed-by": "me"}, "annotations": {"p": "4"}}}

    cluster = Given("VMCluster", {"managedMetadata": managed, "vminsert": own})
    agent = Given("VMAgent", {"managedMetadata": managed})
    alert = Given("VMAlert", {"managedMetadata": managed, "selectAllByDefault": True})

    workload = cluster.workload()
    part = {"m": "1", "app.kubernetes.io/part-of": "vmcluster"}
    assert workload["metadata"]["labels"] == {**part, **selector("vminsert")}
    assert workload["metadata"]["annotations"] == {"m": "2"}
    assert workload["spec"]["template"]["metadata"] == {
        "labels": {"p": "3", **selector("vminsert")},
        "annotations": {"p": "4"},
    }
    assert cluster["ServiceAccount/vmcluster-a"]["metadata"]["labels"] == {**part, **selector("vmcluster")}
    assert agent["Secret/vmagent-a"]["metadata"]["annotations"] == {"generated": "true"}
    assert alert["Secret/vmalert-a"]["metadata"]["annotations"] == {"m": "2"}
    assert "annotations" not in alert["ConfigMap/vm-a-rulefiles-0"]["metadata"]


@pytest.mark.parametrize(
    ("kind", "spec", "expected"),
    [
        ("VMAgent", {}, "a monitoring:mon:a tls-assets-a"),
        ("VMAuth", {}, "a vmauth-config-a"),
        ("VMAlertmanager", {}, "a a-config"),
        (
            "VMCluster",
            {"vmstorage": {}, "vminsert": {}, "requestsLoadBalancer": {"enabled": True}},
            "a-vmcluster a-vmclusterlb a-vminsert a-vminsert-internal a-vmstorage",
        ),
    ],
)
def test_legacy_names(kind, spec, expected):
    objects = Given(kind, {**spec, "useLegacyNaming": True}).children.objects

    assert sorted({each["metadata"]["name"] for each in objects}) == expected.split()


SERVICE_METADATA = {"name": "own", "labels": {"l": "own", "k": "own"}, "annotations": {"a": "own", "b": "own"}}
MANAGED = {"managedMetadata": {"labels": {"l": "managed"}, "annotations": {"a": "managed"}}}


def test_a_second_service_takes_what_it_lacks_from_the_main_one():
    given = Given(
        "VMAlertmanager", {**MANAGED, "serviceSpec": {"metadata": SERVICE_METADATA, "spec": {"type": "NodePort"}}}
    )

    service = given["Service/own"]
    labels = {"k": "own", "l": "managed", f"{GROUP}/additional-service": "managed", **selector("vmalertmanager")}
    assert (service["metadata"]["labels"], service["metadata"]["annotations"]) == (labels, {"a": "own", "b": "own"})
    assert {**service["spec"], "ports": ports(service["spec"])} == {
        "type": "NodePort",
        "selector": selector("vmalertmanager"),
        "ports": "http:9093/TCP>web tcp-mesh:9094/TCP udp-mesh:9094/UDP",
    }


def test_a_service_spec_can_replace_the_main_service():
    spec = {"selector": {"x": "y"}, "sessionAffinity": "ClientIP", "ports": [{"name": "tcp-mesh", "port": 1}]}

    given = Given(
        "VMAlertmanager", {**MANAGED, "serviceSpec": {"useAsDefault": True, "metadata": SERVICE_METADATA, "spec": spec}}
    )

    service = given["Service/vmalertmanager-a"]
    assert given.names("Service") == ["Service/vmalertmanager-a"]
    assert service["metadata"]["labels"] == {"k": "own", "l": "managed", **selector("vmalertmanager")}
    assert service["metadata"]["annotations"] == {"a": "managed", "b": "own"}
    assert {**service["spec"], "ports": ports(service["spec"])} == {
        "type": "ClusterIP",
        "clusterIP": "None",
        "publishNotReadyAddresses": True,
        "sessionAffinity": "ClientIP",
        "selector": selector("vmalertmanager"),
        "ports": "tcp-mesh:1/TCP http:9093/TCP>web udp-mesh:9094/UDP",
    }
    assert given.warned_fields == ["spec.serviceSpec.metadata.name"]


def test_the_services_behind_the_balancer():
    spec = {
        "vminsert": {
            "serviceSpec": {"useAsDefault": True, "spec": {"type": "NodePort", "externalTrafficPolicy": "Local"}}
        },
        "vmselect": {"serviceSpec": {"spec": {}}},
        "requestsLoadBalancer": {
            "enabled": True,
            "disableSelectBalancing": True,
            "spec": {
                "port": "1",
                "serviceSpec": {"spec": {"type": "LoadBalancer"}},
                "serviceScrapeSpec": {"selector": {"matchLabels": {"x": "y"}}},
            },
        },
    }

    given = Given("VMCluster", spec)

    def summary(service):
        own = [value for key, value in service["metadata"]["labels"].items() if key.startswith(GROUP)]
        rest = {key: value for key, value in service["spec"].items() if key not in ("ports", "selector")}
        return service["spec"]["selector"]["app.kubernetes.io/name"], ports(service["spec"]), own, rest

    balancer = "vmclusterlb-vmauth-balancer"
    headless = {"type": "ClusterIP", "clusterIP": "None"}
    assert {name.partition("/")[2]: summary(given[name]) for name in given.names("Service")} == {
        "vmclusterlb-a": (balancer, "http:1/TCP", ["vmauth"], {"type": "LoadBalancer"}),
        "vminsert-a": (balancer, "http:8480/TCP>1", ["insert"], {"type": "NodePort", "externalTrafficPolicy": "Local"}),
        "vminsertinternal-a": ("vminsert", "http:8480/TCP", ["vminsert-a"], headless),
        "vmselect-a": ("vmselect", "http:8481/TCP", [], {**headless, "publishNotReadyAddresses": True}),
        "vmselect-a-additional-service": ("vmselect", "http:8481/TCP", ["managed"], {"type": "ClusterIP"}),
    }
    assert given["VMServiceScrape/vminsertinternal-a"]["spec"]["jobLabel"] == f"{GROUP}/vmauthlb-proxy-job-name"
    selected = {"matchLabels": {"x": "y", f"{GROUP}/vmauthlb-proxy-name": "vmauth"}}
    assert given["VMServiceScrape/vmclusterlb-a"]["spec"]["selector"] == selected


@pytest.mark.parametrize(
    ("own", "expected"),
    [
        (
            [{"port": "other", "relabelConfigs": [{"target_label": "victoriametrics_app"}]}],
            [
                {"port": "other", "relabelConfigs": [{"target_label": "victoriametrics_app"}]},
                {
                    "port": "http",
                    "path": "/p/metrics",
                    "scheme": "https",
                    "tlsConfig": {"insecureSkipVerify": True},
                    "params": {"authKey": ["k"]},
                    "relabelConfigs": [APP_RULE],
                },
            ],
        ),
        (
            [{"port": "http", "relabelConfigs": [{"targetLabel": "x"}]}],
            [{"port": "http", "path": "/p/metrics", "relabelConfigs": [{"targetLabel": "x"}, APP_RULE]}],
        ),
    ],
)
def test_a_self_scrape_starts_from_the_given_spec(own, expected):
    flags = {"tls": "true", "tlsCertFile": "/c", "tlsKeyFile": "/k", "metricsAuthKey": "k", "http.pathPrefix": "/p"}
    given = {"endpoints": own, "selector": {"matchLabels": {"x": "y"}}, "jobLabel": "j"}

    scrape = Given("VMAuth", {"extraArgs": flags, "serviceScrapeSpec": given})["VMServiceScrape/vmauth-a"]

    of_reloader = {"targetPort": 8435, "path": "/metrics", "relabelConfigs": [JOB_RULE]}
    assert scrape["spec"] == {**given, "endpoints": [*expected, of_reloader]}


def test_a_daemon_set_is_scraped_by_its_pods():
    endpoints = [{"port": "other", "bearerTokenFile": "/t"}, {"port": "http", "path": "/own", "basicAuth": {}}]
    own = {"endpoints": endpoints, "sampleLimit": 5, "jobLabel": "j"}

    given = Given("VMAgent", {**MANAGED, "daemonSetMode": True, "shardCount": 2, "serviceScrapeSpec": own})

    assert given.names("DaemonSet", "VMPodScrape", "VMServiceScrape") == [
        "DaemonSet/vmagent-a",
        "VMPodScrape/vmagent-a",
    ]
    assert given["VMPodScrape/vmagent-a"]["metadata"]["labels"] == selector("vmagent")
    assert given["VMPodScrape/vmagent-a"]["spec"] == {
        "sampleLimit": 5,
        "selector": {"matchLabels": selector("vmagent")},
        "podMetricsEndpoints": [
            {"port": "http", "path": "/own", "relabelConfigs": [APP_RULE]},
            {"port": "other", "relabelConfigs": [APP_RULE]},
            {"portNumber": 8435, "path": "/metrics", "relabelConfigs": [JOB_RULE]},
        ],
    }
    assert given.main()["env"] == [
        {"name": "KUBE_NODE_NAME", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}
    ]


@pytest.mark.parametrize(
    ("spec", "options", "count"),
    [
        ({"disableSelfServiceScrape": True}, {}, 0),
        ({}, {"disable_self_service_scrape_creation": True}, 0),
        ({"disableSelfServiceScrape": False}, {"disable_self_service_scrape_creation": True}, 1),
        ({}, {"platform": {"serves": lambda api_version, kind: False}}, 0),
        ({"useProxyProtocol": True}, {}, 0),
        ({"useProxyProtocol": True, "internalListenPort": "1"}, {}, 1),
    ],
)
def test_when_there_is_a_self_scrape(spec, options, count):
    given = Given("VMAuth", spec, **options)

    assert (given.faults, len(given.names("VMServiceScrape"))) == ([], count)


@pytest.mark.parametrize(
    ("kind", "spec", "is_owned"),
    [
        ("VMSingle", {}, False),
        ("VMSingle", {"removePvcAfterDelete": True}, True),
        ("VLSingle", {"removePvcAfterDelete": True}, False),
    ],
)
def test_a_claim_has_an_owner_only_on_request(kind, spec, is_owned):
    name = f"{kind.lower()}-a"
    metadata = {"name": "x", "labels": {"l": "own", "managed-by": "me"}, "annotations": {"b": "own"}}

    given = Given(kind, {**spec, **MANAGED, "storage": SIZE, "storageMetadata": metadata})

    claim = given[f"PersistentVolumeClaim/{name}"]
    assert bool(claim["metadata"].pop("ownerReferences", None)) is is_owned
    labels = {"l": "own", **selector(kind.lower())}
    assert claim["metadata"] == {
        "name": name,
        "namespace": "mon",
        "labels": labels,
        "annotations": {"a": "managed", "b": "own"},
    }
    assert claim["spec"] == {"accessModes": ["ReadWriteOnce"], **SIZE}
    assert given.pod()["volumes"] == [{"name": "data", "persistentVolumeClaim": {"claimName": name}}]


def test_the_data_volume_and_its_mount_may_be_those_of_the_user():
    volumes = [{"name": "u", "emptyDir": {}}, DATA]
    spec = {"volumes": volumes, "volumeMounts": [{"name": "data", "mountPath": "/d/"}], "storageDataPath": "/d/vm"}

    given = Given("VMSingle", spec)

    assert (given.pod()["volumes"], mounts(given.main())) == (volumes, ["data:/d/"])
    assert given.names("PersistentVolumeClaim") == []


def mounting(name, path):
    return {"volumes": [{"name": name, "emptyDir": {}}], "volumeMounts": [{"name": name, "mountPath": path}]}


@pytest.mark.parametrize(
    ("kind", "spec", "field"),
    [
        ("VMSingle", {"storage": SIZE, "volumes": [DATA]}, "spec.volumes[0].name"),
        ("VMSingle", mounting("u", "/"), "spec.volumeMounts[0].name"),
        ("VLSingle", mounting("data", "/victoria-logs"), "spec.volumeMounts[0].mountPath"),
        ("VMAgent", mounting("u", "/tmp"), "spec.volumeMounts[0].name"),
        (
            "VMCluster",
            {"vmstorage": {"storage": {"volumeClaimTemplate": {"spec": SIZE}}, **mounting("vmstorage-db", "/x")}},
            "spec.vmstorage.volumes[0].name",
        ),
    ],
)
@pytest.mark.parametrize("annotations", [{}, {f"{GROUP}/skip-validation": "true"}])
def test_a_volume_or_mount_that_would_hide_the_data_fails_the_parent(kind, spec, field, annotations):
    given = Given(kind, spec, metadata={"annotations": annotations})

    assert (given.faults, given.objects) == ([field], {})


def test_the_claim_templates():
    template = {"metadata": {"name": "own", "labels": {"l": "x"}}, "spec": SIZE, "status": {"phase": "Bound"}}
    policy = {"whenDeleted": "Delete"}
    spec = {
        "storage": {"volumeClaimTemplate": template},
        "claimTemplates": [{"metadata": {"name": "more"}, "spec": SIZE}],
        "persistentVolumeClaimRetentionPolicy": policy,
    }
    data = {"metadata": template["metadata"], "spec": {"accessModes": ["ReadWriteOnce"], **SIZE}}
    more = {"metadata": {"name": "more"}, "spec": SIZE}

    storage = Given("VMCluster", {"vmstorage": spec})
    alertmanager = Given("VMAlertmanager", spec)
    agent = Given("VMAgent", {"statefulMode": True, "statefulStorage": spec["storage"]})

    assert storage.workload()["spec"]["volumeClaimTemplates"] == [data, more]
    assert storage.workload()["spec"]["persistentVolumeClaimRetentionPolicy"] == policy
    assert mounts(storage.main()) == ["own:vmstorage-data"]
    assert alertmanager.workload()["spec"]["volumeClaimTemplates"] == [more, data]
    mount = {"name": "own", "mountPath": "/alertmanager", "subPath": "alertmanager-db"}
    assert alertmanager.main()["volumeMounts"][1] == mount
    assert agent.workload()["spec"]["volumeClaimTemplates"][0]["metadata"]["name"] == "persistent-queue-data"


@pytest.mark.parametrize(
    ("spec", "source"),
    [
        ({"storage": {"emptyDir": {"medium": "Memory"}}}, {"emptyDir": {"medium": "Memory"}}),
        ({"volumes": [{**DATA, "name": "vmselect-cachedir"}]}, {"hostPath": {"path": "/disk"}}),
    ],
)
def test_a_stateful_set_without_a_claim(spec, source):
    given = Given("VMCluster", {"vmselect": spec})

    assert given.pod()["volumes"] == [{"name": "vmselect-cachedir", **source}]
    assert "volumeClaimTemplates" not in given.workload()["spec"]


def rule(groups, resources, verbs="get list watch"):
    return {"apiGroups": groups, "resources": resources.split(), "verbs": verbs.split()}


def discovery(core):
    ingresses = rule(["networking.k8s.io", "extensions"], "ingresses")
    return [rule(["discovery.k8s.io"], "endpointslices"), rule([""], core), ingresses]


NEARBY = discovery("services endpoints pods")
EVERYWHERE = [
    *discovery("nodes nodes/metrics services endpoints pods namespaces"),
    {"nonResourceURLs": ["/metrics", "/metrics/resources", "/metrics/slis"], "verbs": ["get"]},
    rule(["route.openshift.io", "image.openshift.io"], "routers/metrics registry/metrics", "get"),
]
AGENT = "monitoring:mon:vmagent-a"


def reading(name, verbs="get watch list"):
    return [{**rule([""], "secrets", verbs), "resourceNames": [name]}]


@pytest.mark.parametrize(
    ("kind", "spec", "settings", "expected"),
    [
        ("VMAgent", {}, {}, {f"mon/{AGENT}": reading("vmagent-a") + NEARBY, f"/{AGENT}": EVERYWHERE}),
        (
            "VMAgent",
            {},
            {"namespaces": ["mon", "b"]},
            {f"mon/{AGENT}": reading("vmagent-a") + NEARBY, f"b/{AGENT}": NEARBY},
        ),
        ("VMAgent", {}, {"trusted_namespaces": ["b"]}, {f"mon/{AGENT}": reading("vmagent-a") + NEARBY}),
        (
            "VMAgent",
            {},
            {"trusted_namespaces": [], "namespaces": ["mon", "b"]},
            {f"mon/{AGENT}": reading("vmagent-a") + NEARBY},
        ),
        ("VMAgent", {"serviceAccountName": "own"}, {}, {}),
        ("VMAgent", {"ingestOnlyMode": True}, {}, {}),
        (
            "VMAgent",
            {"ingestOnlyMode": True, "remoteWrite": [{**WRITE, "bearerTokenSecret": reference("token")}]},
            {},
            {f"mon/{AGENT}": reading("vmagent-a")},
        ),
        (
            "VMSingle",
            {"ingestOnlyMode": False},
            {"trusted_namespaces": []},
            {"mon/monitoring:mon:vmsingle-a": reading("vmsingle-a") + NEARBY},
        ),
        ("VMAlertmanager", {}, {}, {"mon/vmalertmanager-a": reading("vmalertmanager-a-config", "get list watch")}),
        ("VMAuth", {}, {}, {"mon/vmauth-a": reading("vmauth-config-a", "get list watch")}),
        ("VMAuth", {"configSecret": "own"}, {}, {}),
        ("VMAlert", {"selectAllByDefault": True}, {}, {}),
    ],
)
def test_the_roles(kind, spec, settings, expected):
    given = Given(kind, spec, **settings)

    roles = {key: each for key, each in given.objects.items() if each["kind"].endswith("Role")}
    assert (given.faults, {key.partition("/")[2]: each["rules"] for key, each in roles.items()}) == ([], expected)
    for key, role in roles.items():
        binding = given.objects[key.replace("Role/", "RoleBinding/")]
        assert binding["subjects"] == [{"kind": "ServiceAccount", "name": f"{kind.lower()}-a", "namespace": "mon"}]
        name = role["metadata"]["name"]
        assert binding["roleRef"] == {"apiGroup": "rbac.authorization.k8s.io", "kind": role["kind"], "name": name}
        assert binding["metadata"] == role["metadata"]
        assert ("ownerReferences" in role["metadata"]) == ("/mon/" in key)


@pytest.mark.parametrize(
    ("kind", "target"),
    [
        ("VMAuth", {"apiVersion": "apps/v1", "kind": "Deployment", "name": "vmauth-a"}),
        ("VMAgent", {"apiVersion": f"{GROUP}/v1beta1", "kind": "VMAgent", "name": "a"}),
    ],
)
def test_the_autoscalers(kind, target):
    hpa = {"minReplicas": 2, "maxReplicas": 3, "metrics": [{"type": "Pods"}]}
    vpa = {"updatePolicy": {"updateMode": "Off"}, "resourcePolicy": {"containerPolicies": [{"containerName": "*"}]}}

    given = Given(kind, {"hpa": {**hpa, "behaviour": {"scaleUp": {}}}, "vpa": vpa})

    scaler = given[f"HorizontalPodAutoscaler/{target['name']}"]
    assert scaler["spec"] == {**hpa, "behavior": {"scaleUp": {}}, "scaleTargetRef": target}
    assert given[f"VerticalPodAutoscaler/{target['name']}"]["spec"] == {**vpa, "targetRef": target}
    assert given.children.workloads[0].is_autoscaled is (kind == "VMAuth")
    unserved = {"serves": lambda api_version, kind: False}
    assert Given("VMAuth", {"vpa": vpa, "httpRoute": {}}, platform=unserved).faults == ["spec.vpa", "spec.httpRoute"]


def test_a_budget_and_a_network_policy():
    limits = {"maxUnavailable": 0, "unhealthyPodEvictionPolicy": "AlwaysAllow"}
    policy = {"ingress": [], "egress": [{}, {"ports": [{"port": 53}]}]}

    given = Given("VMAlert", {"podDisruptionBudget": {**limits, "selectorLabels": {"x": "y"}}, "networkPolicy": policy})

    assert given["PodDisruptionBudget/vmalert-a"]["spec"] == {**limits, "selector": {"matchLabels": {"x": "y"}}}
    assert given["NetworkPolicy/vmalert-a"]["spec"] == {
        "podSelector": {"matchLabels": selector("vmalert")},
        "egress": [{}, {"ports": [{"port": 53, "protocol": "TCP"}]}],
        "policyTypes": ["Egress"],
    }


def ingress_rule(*paths, **host):
    backend = {"service": {"name": "vmauth-a", "port": {"name": "http"}}}
    return {**host, "http": {"paths": [{"path": path, "pathType": "Prefix", "backend": backend} for path in paths]}}


@pytest.mark.parametrize(
    ("own", "expected"),
    [
        ({}, {"rules": [ingress_rule("/")]}),
        (
            {"host": "h", "paths": ["/a", "/b"], "class_name": "c"},
            {"ingressClassName": "c", "rules": [ingress_rule("/a", "/b", host="h")]},
        ),
        (
            {
                "host": "h",
                "tlsHosts": ["x", "y"],
                "tlsSecretName": "s",
                "extraRules": [{"host": "z"}],
                "extraTls": [{}],
            },
            {
                "rules": [ingress_rule("/", host="x"), ingress_rule("/", host="y"), {"host": "z"}],
                "tls": [{"hosts": ["x", "y"], "secretName": "s"}, {}],
            },
        ),
    ],
)
def test_the_ingress(own, expected):
    ingress = Given("VMAuth", {"ingress": {**own, "labels": {"l": "x"}}})["Ingress/vmauth-a"]

    assert (ingress["spec"], ingress["metadata"]["labels"]) == (expected, {"l": "x", **selector("vmauth")})


@pytest.mark.parametrize(
    ("rules", "kept"),
    [
        ([], {"matches": [{"path": {"type": "PathPrefix", "value": "/"}}]}),
        ([{"name": "r", "backendRefs": [{"name": "other"}]}], {"name": "r"}),
    ],
)
def test_an_http_route_leads_only_to_the_service(rules, kept):
    own = {"parentRefs": [{"name": "gateway"}], "hostnames": ["h"]}

    route = Given("VMAuth", {"port": "1", "httpRoute": {**own, "extraRules": rules}})["HTTPRoute/vmauth-a"]

    assert route["spec"] == {**own, "rules": [{**kept, "backendRefs": [{"name": "vmauth-a", "port": 1}]}]}


def test_files_that_a_secret_cannot_hold_fail_the_parent():
    large = secret("mon/large", {"a": base64.b64encode(bytes(2**20))})
    spec = {"datasource": {"url": "u", "bearerTokenSecret": reference("a", "large")}}

    assert Given("VMAlert", spec, [large]).faults == ["spec"]


def test_what_the_controller_learns_of_each_workload():
    behavior = {"rollingUpdateStrategyBehavior": {"maxUnavailable": "50%"}}
    spec = {"vminsert": {}, "vmselect": {"hpa": {}}, "vmstorage": behavior, "requestsLoadBalancer": {"enabled": True}}

    workloads = [*Given("VMCluster", spec).children.workloads, *Given("VLSingle").children.workloads]

    assert [(each.program, each.stage, each.is_autoscaled, each.max_unavailable) for each in workloads] == [
        ("vmclusterlb", 0, False, 1),
        ("vmstorage", 1, False, "50%"),
        ("vmselect", 2, True, 1),
        ("vminsert", 3, False, 1),
        ("vlsingle", 0, False, 1),
    ]
    assert (
        names(each.manifest["metadata"] for each in workloads)
        == "vmclusterlb-a vmstorage-a vmselect-a vminsert-a vlsingle-a"
    )

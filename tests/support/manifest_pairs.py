"""Random manifests of the common kinds, in pairs that differ in a few choices.

A kind is a function of `pick(name, *values)`, which returns one of the values. None leaves a field out.
"""

from tools.control_plane.admin_client import ref

HTTP = {"httpGet": {"port": 80}}


def container(pick, name="app"):
    def pick_here(field, *values):
        return pick(f"{name}.{field}", *values)

    from_field = {"name": "A", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}
    probes = (None, HTTP, {"tcpSocket": {"port": 80}, "periodSeconds": 5}, {"exec": {"command": ["true"]}})
    return {
        "name": name,
        "image": pick_here("image", "example/app:1", "example/app:2", "example/app", "example/app:latest"),
        "imagePullPolicy": pick_here("pull", None, None, "Never"),
        "args": pick_here("args", None, [], ["a"], ["a", "b"]),
        "env": pick_here("env", None, [], [{"name": "A", "value": "1"}], [from_field], [{"name": "B"}, from_field]),
        "ports": pick_here(
            "ports",
            None,
            [{"containerPort": 80}],
            [{"containerPort": 80, "name": "web"}],
            [{"containerPort": 81, "name": "web"}],
            [{"containerPort": 80, "protocol": "UDP"}, {"containerPort": 80}],
        ),
        "resources": pick_here("resources", None, {}, {"limits": {"cpu": "1"}}, {"requests": {"memory": "1024Mi"}}),
        "readinessProbe": pick_here("probe", *probes),
        "lifecycle": pick_here("hook", None, {"preStop": HTTP}, {"preStop": {"exec": {"command": ["true"]}}}),
        "securityContext": pick_here("security", None, {}, {"runAsUser": 1}, {"capabilities": {"drop": ["ALL"]}}),
    }


def pod_spec(pick, **fixed):
    sources = ({"emptyDir": {}}, {"emptyDir": {"medium": "Memory"}}, {"configMap": {"name": "a"}})
    sources += ({"secret": {"secretName": "a", "defaultMode": 256}}, {"hostPath": {"path": "/data"}})
    source = pick("volume", None, *sources)
    names = pick("containers", ["app"], ["app"], ["app", "side"], ["side", "app"])
    return {
        "containers": [container(pick, name) for name in names],
        "volumes": source and [{"name": "data", **source}],
        "serviceAccountName": pick("account", None, "", "reader", "admin"),
        "serviceAccount": pick("old account", None, None, "reader", "admin"),
        "hostNetwork": pick("host network", None, None, False, True),
        "dnsPolicy": pick("dns", None, "Default"),
        "nodeSelector": pick("nodes", None, {}, {"zone": "a"}, {"disk": "ssd"}),
        "tolerations": pick("tolerations", None, [{"operator": "Exists"}]),
        "securityContext": pick("pod security", None, {}, {"fsGroup": 1}),
        "terminationGracePeriodSeconds": pick("grace", None, 0, 60),
        **fixed,
    }


def template(pick, **fixed):
    annotations = pick("template annotations", None, {}, {"a": "1"})
    return {"metadata": {"labels": {"app": "web"}, "annotations": annotations}, "spec": pod_spec(pick, **fixed)}


def workload(pick):
    return {"selector": {"matchLabels": {"app": "web"}}, "template": template(pick)}


def deployment(pick):
    strategies = ({}, {"type": "Recreate"}, {"type": "RollingUpdate"}, {"rollingUpdate": {"maxSurge": 2}})
    return {
        "spec": {**workload(pick), "replicas": pick("replicas", None, 0, 3), "strategy": pick("how", None, *strategies)}
    }


def stateful_set(pick):
    strategies = ({"type": "OnDelete"}, {"type": "RollingUpdate"}, {"rollingUpdate": {"partition": 2}})
    own = {
        "updateStrategy": pick("how", None, *strategies),
        "podManagementPolicy": pick("order", None, None, "OrderedReady", "Parallel"),
        "persistentVolumeClaimRetentionPolicy": pick("retention", None, {"whenScaled": "Delete"}),
    }
    return {"spec": {**workload(pick), "serviceName": "web", **own}}


def daemon_set(pick):
    surge = {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}
    strategy = pick("how", None, {"type": "OnDelete"}, {"type": "RollingUpdate"}, surge)
    return {"spec": {**workload(pick), "updateStrategy": strategy}}


def job(pick):
    own = {
        "parallelism": pick("parallelism", None, 1, 3),
        "completions": pick("completions", None, 1, 3),
        "backoffLimit": pick("backoff", None, 0),
        "suspend": pick("suspend", None, True),
    }
    return {"spec": {"template": template(pick, restartPolicy="Never"), **own}}


def cron_job(pick):
    own = {"concurrencyPolicy": pick("concurrency", None, "Forbid"), "timeZone": pick("zone", None, "Etc/UTC")}
    return {"spec": {"schedule": pick("schedule", "@daily", "5 * * * *"), "jobTemplate": job(pick), **own}}


def pod(pick):
    return {"spec": pod_spec(pick, automountServiceAccountToken=False)}


def service(pick):
    kind = pick("type", None, "ClusterIP", "NodePort", "LoadBalancer", "ExternalName")
    is_external = kind in ("NodePort", "LoadBalancer")
    ports = (
        [{"port": 80}],
        [{"port": 80, "targetPort": "web"}],
        [{"port": 81, "name": "a"}, {"port": 80, "name": "b"}],
    )
    spec = {
        "type": kind,
        "externalName": "example.test" if kind == "ExternalName" else None,
        "clusterIP": pick("headless", None, None, "None") if kind in (None, "ClusterIP") else None,
        "selector": pick("selector", None, {"app": "web"}, {"tier": "front"}),
        "ports": pick("ports", *ports, [{"port": 80, "protocol": "UDP"}]),
        "sessionAffinity": pick("affinity", None, "None", "ClientIP"),
        "externalTrafficPolicy": pick("external", None, "Local") if is_external else None,
        "internalTrafficPolicy": pick("internal", None, "Local"),
        "ipFamilyPolicy": pick("families", None, "PreferDualStack") if kind != "ExternalName" else None,
        "allocateLoadBalancerNodePorts": pick("allocate", None, False) if kind == "LoadBalancer" else None,
    }
    return {"spec": spec}


def config_map(pick):
    data = pick("data", None, {}, {"a": "1"}, {"a": "2", "b": ""})
    binary = pick("binary", None, {"a": "AAE="}, {"c": "AAE="})
    return {"data": data, "binaryData": binary, "immutable": pick("immutable", None, None, False, True)}


def secret(pick):
    return {
        "type": pick("type", None, "Opaque", "example.test/other"),
        "data": pick("data", None, {"a": "MQ=="}, {"b": "Mg=="}),
        "stringData": pick("text", None, {"a": "3"}, {"c": "4"}),
    }


def service_account(pick):
    secrets = pick("pull", None, [], [{"name": "a"}], [{"name": "b"}, {"name": "a"}])
    return {"imagePullSecrets": secrets, "automountServiceAccountToken": pick("mount", None, False)}


def network_policy(pick):
    rules = (None, [], [{}], [{"ports": [{"port": 53}]}])
    spec = {
        "podSelector": pick("pods", {}, {"matchLabels": {"app": "web"}}),
        "ingress": pick("ingress", *rules),
        "egress": pick("egress", *rules),
        "policyTypes": pick("types", None, None, [], ["Ingress"], ["Egress"]),
    }
    return {"spec": spec}


def autoscaler(pick):
    target = {"type": "Utilization", "averageUtilization": 50}
    slow = {"stabilizationWindowSeconds": 60}
    spec = {
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"},
        "maxReplicas": pick("most", 3, 5),
        "minReplicas": pick("least", None, 2),
        "metrics": pick("metrics", None, [{"type": "Resource", "resource": {"name": "memory", "target": target}}]),
        "behavior": pick("behaviour", None, {}, {"scaleUp": slow}, {"scaleDown": slow}),
    }
    return {"spec": spec}


def budget(pick):
    limit = pick("limit", {"minAvailable": 1}, {"maxUnavailable": "10%"}, {})
    return {"spec": {"selector": pick("pods", None, {}, {"matchLabels": {"app": "web"}}), **limit}}


def ingress(pick):
    backend = {"service": {"name": "web", "port": pick("port", {"number": 80}, {"name": "web"})}}
    resource = {"resource": {"apiGroup": "example.test", "kind": "Bucket", "name": "a"}}
    rules = [{"http": {"paths": [{"path": "/", "pathType": "Prefix", "backend": backend}]}}]
    own = {"defaultBackend": pick("default", None, backend, resource), "rules": pick("rules", None, rules)}
    return {"spec": {"ingressClassName": pick("class", None, "a"), **own}}


def role_binding(pick):
    role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": pick("role", "view", "edit")}
    subjects = ([{"kind": "User", "name": "a"}], [{"kind": "ServiceAccount", "name": "a"}])
    return {"roleRef": role, "subjects": pick("subjects", None, [], *subjects)}


def limit_range(pick):
    limits = pick("limits", {"max": {"cpu": "8"}}, {"max": {"cpu": "16"}}, {"max": {"cpu": "8"}, "min": {"cpu": "1m"}})
    return {"spec": {"limits": [{"type": "Container", **limits}]}}


GADGET_PROPERTIES = {
    "size": {"type": "integer", "default": 1},
    "zone": {
        "type": "string",
        "default": "a",
        "maxLength": 9,
        "x-kubernetes-validations": [{"rule": "self == oldSelf"}],
    },
    "backup": {"type": "object", "properties": {"keep": {"type": "integer", "default": 7}, "to": {"type": "string"}}},
    "tags": {"type": "object", "additionalProperties": {"type": "string"}},
    "config": {"type": "object", "x-kubernetes-preserve-unknown-fields": True},
    "ranges": {
        "type": "array",
        "x-kubernetes-list-type": "set",
        "items": {"type": "object", "x-kubernetes-map-type": "atomic", "properties": {"cidr": {"type": "string"}}},
    },
}
NULL = object()  # a null that is sent


def gadget(pick):
    exporters = ({}, {"debug": NULL}, {"debug": {"level": 1}}, {"debug": {}}, {"otlp": NULL, "debug": [1]})
    spec = {
        "size": pick("size", None, 1, 2),
        "zone": pick("zone", None, None, "a", "b"),
        "backup": pick("backup", None, {}, {"to": "a"}, {"keep": 1}),
        "tags": pick("tags", None, {}, {"a": "1"}, {"b": "2"}),
        "config": pick("config", None, {}, *({"exporters": each} for each in exporters)),
        "ranges": pick("ranges", None, None, None, [{"cidr": "192.0.2.0/24"}]),
    }
    return {"spec": spec}


GADGET_GROUP = "pairs.example.test"
KINDS = {
    ("apps/v1", "Deployment"): deployment,
    ("apps/v1", "StatefulSet"): stateful_set,
    ("apps/v1", "DaemonSet"): daemon_set,
    ("batch/v1", "Job"): job,
    ("batch/v1", "CronJob"): cron_job,
    ("v1", "Pod"): pod,
    ("v1", "Service"): service,
    ("v1", "ConfigMap"): config_map,
    ("v1", "Secret"): secret,
    ("v1", "ServiceAccount"): service_account,
    ("v1", "LimitRange"): limit_range,
    ("networking.k8s.io/v1", "NetworkPolicy"): network_policy,
    ("networking.k8s.io/v1", "Ingress"): ingress,
    ("autoscaling/v2", "HorizontalPodAutoscaler"): autoscaler,
    ("policy/v1", "PodDisruptionBudget"): budget,
    ("rbac.authorization.k8s.io/v1", "RoleBinding"): role_binding,
    (f"{GADGET_GROUP}/v1", "Gadget"): gadget,
}


def random_pair(random, api_version, kind, name):
    """Return two manifests that differ in a few choices. The server may refuse either."""
    choices = {}

    def pick(field, *values):
        return values[int(choices.setdefault(field, random.random()) * len(values))]

    def build():
        manifest = {**ref(api_version, kind, name), **KINDS[api_version, kind](pick)}
        manifest["metadata"]["labels"] = pick("labels", None, {"team": "a"}, {"team": "b", "tier": "a"})
        return _without_none(manifest)

    first = build()
    for field in random.sample(sorted(choices), random.randint(1, min(len(choices), 6))):
        del choices[field]
    return first, build()


def _without_none(value):
    if isinstance(value, dict):
        return {key: _without_none(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_without_none(item) for item in value]
    return None if value is NULL else value

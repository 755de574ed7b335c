"""Pods for the tests of metric injection."""

AGGREGATION = "serving.kserve.io/enable-metric-aggregation"
SCRAPING = "serving.kserve.io/enable-prometheus-scraping"
SERVICE = "serving.kserve.io/inferenceservice"
PORT = "KSERVE_CONTAINER_PROMETHEUS_METRICS_PORT"
PATH = "KSERVE_CONTAINER_PROMETHEUS_METRICS_PATH"
AGGREGATE = "AGGREGATE_PROMETHEUS_METRICS_PORT"
ON = {"enableMetricAggregation": "true", "enablePrometheusScraping": "true"}
OFF = {"enableMetricAggregation": "false", "enablePrometheusScraping": "false"}
INJECTED_ENV = [
    {"name": PORT, "value": "8080"},
    {"name": PATH, "value": "/metrics"},
    {"name": AGGREGATE, "value": "9088"},
]
INJECTED_PORT = {"name": "aggr-metric", "containerPort": 9088, "protocol": "TCP"}
FROM_FIELD = {"fieldRef": {"apiVersion": "v1", "fieldPath": "metadata.name"}}


def container(name, **fields):
    return {"name": name, "image": "example/app:1", **fields}


def model_pod(namespace="models", name="iris", annotations=None, labels=None, containers=None):
    metadata = {"name": name, "namespace": namespace, "labels": {SERVICE: "iris"} if labels is None else labels}
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {**metadata, "annotations": annotations} if annotations else metadata,
        "spec": {"containers": containers or [container("model"), container("queue-proxy")]},
    }


def workload(kind, pod, name="iris", labels=None):
    """Return a workload whose template is the pod."""
    own = pod["metadata"]["labels"]
    annotations = {"annotations": pod["metadata"]["annotations"]} if "annotations" in pod["metadata"] else {}
    template = {"metadata": {"labels": own, **annotations}, "spec": pod["spec"]}
    spec = {"selector": {"matchLabels": own}, "template": template}
    if kind == "CronJob":
        template["spec"] = {**pod["spec"], "restartPolicy": "Never"}
        spec = {"schedule": "0 0 * * *", "jobTemplate": {"spec": {"template": template}}}
    metadata = {"name": name, "namespace": pod["metadata"]["namespace"], "labels": labels or {"metrics": "on"}}
    return {
        "apiVersion": "batch/v1" if kind == "CronJob" else "apps/v1",
        "kind": kind,
        "metadata": metadata,
        "spec": spec,
    }


def template_of(manifest):
    return manifest["spec"].get("jobTemplate", manifest)["spec"]["template"]


def random_pod(rng, namespace="models"):
    """Return a valid pod that is crowded with whatever the rule reads or overwrites."""
    switches = ["true", "true", "true", "false", "True", "", "yes"]
    choices = {
        AGGREGATION: switches,
        SCRAPING: switches,
        "prometheus.kserve.io/port": ["8081", "", "a'b\\c"],
        "prometheus.kserve.io/path": ["/other", "", "/caf\u00e9?x={{ y }}"],
        "prometheus.io/port": ["8080", "9088"],
        "prometheus.io/path": ["/own", "/metrics"],
        "example.com/note": ["kept"],
    }
    density = rng.choice([0, 0.4, 0.8])
    annotations = {key: rng.choice(values) for key, values in choices.items() if rng.random() < density}
    names = rng.sample(["queue-proxy", "model", "queue-proxy-2", "agent"], rng.randint(1, 4))
    pod = model_pod(namespace, annotations=annotations, containers=[_random_container(rng, name) for name in names])
    if "queue-proxy" not in names and rng.random() < 0.5:
        pod["spec"]["initContainers"] = [container("queue-proxy")]
    return pod


def _random_container(rng, name):
    values = [{}, {"value": "1"}, {"value": "9088"}, {"valueFrom": FROM_FIELD}]
    env = [
        {"name": rng.choice([PORT, PATH, AGGREGATE, "OTHER"]), **rng.choice(values)}
        for each in range(rng.randint(0, 4))
    ]
    ports = [
        {"containerPort": number, "protocol": "TCP", **({"name": label} if label else {})}
        for number, label in zip(
            rng.sample([9088, 8012, 9091], rng.randint(0, 2)), rng.sample(["aggr-metric", "http", ""], 2)
        )
    ]
    return container(name, **{key: value for key, value in (("env", env), ("ports", ports)) if value})

"""Builders for typical manifests. They have no namespace, so they take the task's; `at` sets one for AdminClient."""

from tools.control_plane.admin_client import ref


def at(manifest, namespace):
    return {**manifest, "metadata": {**manifest["metadata"], "namespace": namespace}}


def with_meta(manifest, **fields):
    return {**manifest, "metadata": {**manifest["metadata"], **fields}}


def config_map(name="settings", **data):
    return {**ref("v1", "ConfigMap", name), "data": data or {"colour": "red"}}


def secret(name="login", **values):
    return {**ref("v1", "Secret", name), "stringData": values}


def widget(name="dial", **spec):
    return {**ref("example.test/v1", "Widget", name), "spec": spec}


def service(name="web", **spec):
    return {**ref("v1", "Service", name), "spec": {"selector": {"app": name}, "ports": [{"port": 80}], **spec}}


def container(**fields):
    resources = {"requests": {"cpu": "0.5", "memory": "1024Mi"}}
    return {"name": "app", "image": "example/app:1", "ports": [{"containerPort": 80}], "resources": resources, **fields}


def deployment(name="web", pod=None, **spec):
    template = {"metadata": {"labels": {"app": name}}, "spec": {"containers": [container()], **(pod or {})}}
    selector = {"matchLabels": {"app": name}}
    return {**ref("apps/v1", "Deployment", name), "spec": {"selector": selector, "template": template, **spec}}


def job(name="once", image="example/app:1"):
    pod = {"restartPolicy": "Never", "containers": [{"name": "app", "image": image}]}
    return {**ref("batch/v1", "Job", name), "spec": {"template": {"spec": pod}}}


def claim(name="data", storage_class="fast"):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1024Mi"}}}
    return {**ref("v1", "PersistentVolumeClaim", name), "spec": {**spec, "storageClassName": storage_class}}


def gadget_crd(group, properties=None, versions=("v1",)):
    """A CRD for the kind Gadget. Each test gives it a group of its own."""
    spec = {"type": "object", "properties": properties or {"size": {"type": "integer"}}}
    schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
    served = [{"name": name, "served": True, "storage": name == versions[0], "schema": schema} for name in versions]
    names = {"kind": "Gadget", "plural": "gadgets"}
    return {
        **ref("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"gadgets.{group}"),
        "spec": {"group": group, "scope": "Namespaced", "names": names, "versions": served},
    }


def gadget(group, name="one", version="v1", **spec):
    return {**ref(f"{group}/{version}", "Gadget", name), "spec": spec}


def scaled_component(*metric_names, **fields):
    """A component of an InferenceService that autoscales on OpenTelemetry metrics."""
    metric = {"backend": "opentelemetry", "metricNames": list(metric_names), "query": "waiting"}
    return {"autoScaling": {"metrics": [{"type": "PodMetric", "podmetric": {"metric": metric}}]}, **fields}


def inference_service(name, namespace, annotations=None, **components):
    annotations = {
        "serving.kserve.io/deploymentMode": "Standard",
        "sidecar.opentelemetry.io/inject": f"{name}-predictor",
        **(annotations or {}),
    }
    manifest = ref("serving.kserve.io/v1beta1", "InferenceService", name, namespace)
    return {
        **with_meta(manifest, annotations={key: value for key, value in annotations.items() if value is not None}),
        "spec": components or {"predictor": scaled_component("waiting")},
    }


def collector_named(name, namespace):
    return ref("opentelemetry.io/v1beta1", "OpenTelemetryCollector", name, namespace)


def service_monitor(name, namespace):
    spec = {"selector": {"matchLabels": {"app": name}}, "endpoints": [{"port": "metrics"}]}
    return {**ref("monitoring.coreos.com/v1", "ServiceMonitor", name, namespace), "spec": spec}


def rule(verbs, group, *resources, **fields):
    return {"apiGroups": [group], "resources": list(resources), "verbs": verbs.split(), **fields}


def stateful_set(name="db", size="1Gi", when_deleted="Delete", **spec):
    template = {"metadata": {"name": "data"}, "spec": {"accessModes": ["ReadWriteOnce"]}}
    template["spec"]["resources"] = {"requests": {"storage": size}}
    own = {"volumeClaimTemplates": [template], "persistentVolumeClaimRetentionPolicy": {"whenDeleted": when_deleted}}
    return {**deployment(name, podManagementPolicy="Parallel", **{**own, **spec}), "kind": "StatefulSet"}


def kept(manifest):
    return with_meta(manifest, annotations={"steadystate.k8s/keep": "true"})


def owned_by(manifest, *owners, **flags):
    """Give the manifest references to live objects."""
    references = [
        {"apiVersion": owner["apiVersion"], "kind": owner["kind"], **flags}
        | {key: owner["metadata"][key] for key in ("name", "uid") if key in owner["metadata"]}
        for owner in owners
    ]
    return with_meta(manifest, ownerReferences=references)


def dead_webhook(namespace, group, resource, operations=("CREATE", "UPDATE")):
    """A webhook for one namespace, whose Service does not exist."""
    hook = {
        "name": "check.example.test",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": {"service": {"namespace": namespace, "name": "gone"}},
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
        "rules": [{"apiGroups": [group], "apiVersions": ["*"], "operations": [*operations], "resources": [resource]}],
    }
    return {**ref("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", namespace), "webhooks": [hook]}

"""The real API server calls /validate-victoriametrics, through the webhook configuration that we ship."""

import base64
import json

import pytest

from ansible_collections.steadystate.k8s.plugins.module_utils._features.victoriametrics_stack.stack import (
    PARENTS,
    SELECTED_KINDS,
)
from tests.support.daemon import Daemon, review_of
from tests.support.daemon_runs import settings_file
from tests.support.objects import deployment, with_meta
from tests.support.stack_runs import custom
from tools.control_plane.admin_client import Refused, read_manifests
from tools.control_plane.checkout import ROOT
from tools.control_plane.processes import eventually

[SHIPPED] = read_manifests(ROOT / "deploy/daemon/validating-webhook.yaml")
PATH = SHIPPED["webhooks"][0]["clientConfig"]["service"]["path"]
TARGET = {"static": {"url": "http://backend"}}
ALERT_OF_1_129 = {"alert": "A", "expr": "up", "annotations": {"at": "{{ now }}"}}
LABELS_OF_MAIN = {
    "app.kubernetes.io/name": "vmalert",
    "app.kubernetes.io/instance": "main",
    "app.kubernetes.io/component": "monitoring",
    "managed-by": "vm-operator",
}


def rule(namespace, name, expr):
    return custom("VMRule", namespace, name, groups=[{"name": "g", "rules": [{"record": "a:b", "expr": expr}]}])


def refusal(write, *arguments, **options):
    try:
        write(*arguments, **options)
    except Refused as error:
        return str(error)
    return ""


@pytest.fixture
def registered(plane, cluster, namespace):
    def register(daemon):
        authority = base64.b64encode(plane.authority.cert.read_bytes()).decode()
        hook = {
            **SHIPPED["webhooks"][0],
            "clientConfig": {"url": f"https://{daemon.webhook}{PATH}", "caBundle": authority},
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
        }
        cluster.create({**SHIPPED, "webhooks": [hook]})
        eventually(lambda: refusal(cluster.create, rule(namespace, "a", "up{"), dryRun="All"), "the webhook to count")

    yield register
    cluster.delete(SHIPPED)


def test_the_configuration_names_every_kind_that_is_validated():
    assert set(SHIPPED["webhooks"][0]["rules"][0]["resources"]) == {
        f"{kind.lower().removesuffix('s')}s" for kind in (*PARENTS, *SELECTED_KINDS)
    }


def test_an_invalid_object_is_refused_but_can_always_be_deleted(plane, cluster, namespace, registered):
    old = rule(namespace, "old", "sum(")
    old["metadata"]["finalizers"] = ["example.test/a", "example.test/b"]
    cluster.create(old)
    with Daemon(plane, certificate=plane.authority.issue("daemon")) as daemon:
        registered(daemon.ready())

        assert "spec.groups[0].rules[0].expr" in refusal(cluster.create, rule(namespace, "new", "sum("))
        assert "spec.remoteWrite" in refusal(cluster.create, custom("VMAgent", namespace, remoteWrite=[]))
        good = cluster.create(rule(namespace, "good", "sum(up)"))
        assert "rules[0].expr" in refusal(cluster.patch, good, {"spec": old["spec"]})
        assert daemon.metric("steadystate_admission_requests_total", result="refused") >= 4

    assert "failed calling webhook" in refusal(cluster.create, rule(namespace, "unjudged", "up"))
    cluster.patch(old, {"status": {"updateStatus": "failed"}}, subresource="status")
    cluster.patch(old, {"metadata": {"finalizers": ["example.test/a"]}})
    cluster.delete(old)
    cluster.patch(old, {"metadata": {"finalizers": None}})
    assert cluster.get(old) is None


def test_the_route_itself_blocks_no_deletion_and_follows_the_settings(plane):
    bad = rule("a", "bad", "sum(")
    leaving = {**bad, "metadata": {**bad["metadata"], "deletionTimestamp": "2030-01-01T00:00:00Z"}}
    exempt = {
        **bad,
        "metadata": {**bad["metadata"], "annotations": {"operator.victoriametrics.com/skip-validation": "true"}},
    }
    settings = settings_file(plane, {"victoriametrics_stack_allow_skip_validation": True})
    with Daemon(plane, f"--settings={settings}", certificate=plane.authority.issue("daemon")) as daemon:

        def response(manifest, **request):
            return json.loads(daemon.post(json.dumps(review_of(manifest, **request)), PATH).data)["response"]

        daemon.ready()
        assert response(bad)["status"]["reason"] == "Invalid"
        assert not response({**bad, "padding": "a" * 20_000})["allowed"]
        assert response(exempt)["allowed"]
        assert response(None, operation="DELETE", oldObject=bad)["allowed"]
        assert response(bad, operation="UPDATE", subResource="status")["allowed"]
        assert response(bad, operation="UPDATE", oldObject=bad)["allowed"]
        assert response(leaving, operation="UPDATE")["allowed"]
        assert response({**bad, "kind": "VMAnomaly"})["allowed"]
        assert "spec.misspelt" in response(custom("VMAgent", "a", misspelt=1))["warnings"][0]
        assert [daemon.post(body, PATH).status for body in ("{", json.dumps(review_of([])))] == [400, 400]


def test_an_object_is_judged_by_the_images_and_flags_of_the_parents_that_select_it(plane, cluster, namespace):
    user = custom("VMUser", namespace, ip_filters={"allow_list": ["10.0.0.0/8"]}, bearerToken="t", targetRefs=[TARGET])
    logs = rule(namespace, "logs", "error | stats count() n")
    newer = custom("VMRule", namespace, groups=[{"name": "g", "rules": [ALERT_OF_1_129], "type": "prometheus"}])
    with Daemon(plane, certificate=plane.authority.issue("daemon")) as daemon:

        def fault(manifest):
            response = json.loads(daemon.post(json.dumps(review_of(manifest)), PATH).data)["response"]
            return response.get("status", {}).get("message", "")

        daemon.ready()
        enterprise = {"image": {"tag": "v1.150.0-enterprise"}, "license": {"key": "k"}}
        cluster.create(custom("VMAuth", namespace, "other", userSelector={"matchLabels": {"a": "b"}}, **enterprise))
        assert "needs an enterprise vmauth" in fault(user)
        assert ("expr" in fault(logs), fault(newer)) == (True, "")

        cluster.create(custom("VMAuth", namespace, "own", userSelector={}, **enterprise))
        assert fault(user) == ""

        flags = {"rule.defaultRuleType": "vlogs", "notifier.blackhole": "true"}
        spec = {"ruleSelector": {}, "datasource": {"url": "http://logs"}, "extraArgs": flags}
        cluster.create(custom("VMAlert", namespace, "main", **spec))
        running = deployment("vmalert-main", {"containers": [{"name": "vmalert", "image": "vmalert:v1.120.0"}]})
        cluster.create(with_meta(running, namespace=namespace, labels=LABELS_OF_MAIN))
        assert fault(logs) == ""
        assert "now" in fault(newer)

"""A chart's hooks and workloads, in real containers."""

import json

import pytest

from tests.support.real_pods import PATIENCE, ask, containers_in, pod_spec, soon, workload
from tools.control_plane.admin_client import ref

SERVE = (
    "{{ .Values.first }}; echo {{ .Values.text }} > /tmp/index.html; wget -qO- {{ .Values.url }}/web; httpd -f -h /tmp"
)


def hook(name, events, weight=0):
    script = f"wget -qO- URL/{name}/start && sleep 2 && wget -qO- URL/{name}/end".replace("URL", "{{ .Values.url }}")
    job = ref("batch/v1", "Job", name)
    job["metadata"]["annotations"] = {"helm.sh/hook": events, "helm.sh/hook-weight": str(weight)}
    return {**job, "spec": {"template": {"spec": {**pod_spec(script), "restartPolicy": "Never"}}}}


@pytest.fixture
def release(task, namespace, listener, tmp_path):
    objects = [
        hook("a-migrate", "pre-install,pre-upgrade", weight=2),
        hook("b-back-up", "pre-install,pre-upgrade", weight=1),
        hook("announce", "post-install,post-upgrade"),
        hook("restore", "post-rollback"),
        workload("Deployment", pod_spec(SERVE, readinessProbe={"tcpSocket": {"port": 80}, "periodSeconds": 2})),
        {**ref("v1", "Service", "app"), "spec": {"selector": {"app": "app"}, "ports": [{"port": 80}]}},
    ]
    (tmp_path / "templates").mkdir()
    (tmp_path / "Chart.yaml").write_text("{apiVersion: v2, name: shop, version: 1.0.0}")
    for number, manifest in enumerate(objects):
        (tmp_path / f"templates/{number}.yaml").write_text(json.dumps(manifest))

    def release(text, first="true", **options):
        listener.heard.clear()
        chart = {
            "chart": str(tmp_path),
            "release": "shop",
            "values": {"url": listener.url, "text": text, "first": first},
        }
        options = {"wait": True, "wait_timeout": PATIENCE, "rollback_on_failure": True, **options}
        result = task("converge", helm=[chart], namespace=namespace, apply_set="shop", prune=True, **options)
        return result, [path.lstrip("/") for path, body in listener.heard]

    return release


def whole(*hooks):
    return [f"{name}/{moment}" for name in hooks for moment in ("start", "end")]


def test_hooks_run_in_order_and_a_failed_upgrade_rolls_back(release, cluster, namespace):
    installed, calls = release("one")

    assert installed["releases"][0]["revision"] == 1
    assert calls == [*whole("b-back-up", "a-migrate"), "web", *whole("announce")]
    assert soon(lambda: ask(cluster, namespace, "app", "/"), "the Service") == "one\n"
    again, calls = release("one")
    assert (again["changed"], calls) == (False, [])
    [serving] = [each for each in containers_in(cluster, namespace).items() if each[0][0].startswith("app-")]

    # The deadline is the Deployment's own, so that the hooks have all the time they need.
    cluster.patch(ref("apps/v1", "Deployment", "app", namespace), {"spec": {"progressDeadlineSeconds": 60}})
    failed, calls = release("two", first="exit 3", fails=True)

    assert "ended with the code 3" in failed["msg"]
    assert calls == whole("b-back-up", "a-migrate", "restore")
    records = cluster.list("v1", "Secret", namespace, labelSelector="owner=helm")
    assert [each["metadata"]["labels"]["status"] for each in records][1:] == ["failed", "deployed"]
    assert ask(cluster, namespace, "app", "/") == "one\n"
    assert serving in containers_in(cluster, namespace).items()

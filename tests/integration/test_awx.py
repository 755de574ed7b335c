"""deploy/awx under ansible-runner, as AWX calls it."""

import json
import subprocess

import ansible_runner
import pytest

from tests.support.objects import at, collector_named, config_map, inference_service, secret
from tools.control_plane.checkout import ROOT, with_collection

PROJECT = ROOT / "deploy" / "awx"


@pytest.fixture(scope="session")
def collections(tmp_path_factory, stand_in_plane):
    """What a project sync installs."""
    folder = tmp_path_factory.mktemp("synced")
    env = {**with_collection(stand_in_plane.environment()), "ANSIBLE_COLLECTIONS_PATH": str(folder)}
    command = ["ansible-galaxy", "collection", "install", "-r", "collections/requirements.yml"]
    subprocess.run(command, cwd=PROJECT, env=env, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    return folder


@pytest.fixture
def launch(plane, collections, namespace, tmp_path_factory):
    def launch(playbook, flags="", **variables):
        credential = {"K8S_AUTH_HOST": plane.url, "K8S_AUTH_API_KEY": plane.token, "K8S_AUTH_VERIFY_SSL": "True"}
        credential["K8S_AUTH_SSL_CA_CERT"] = str(plane.authority.cert)
        tools = {name: with_collection(plane.environment())[name] for name in ("PATH", "ANSIBLE_CONFIG")}
        return ansible_runner.run(
            private_data_dir=str(tmp_path_factory.mktemp("job")),
            project_dir=str(PROJECT),
            playbook=playbook,
            inventory="localhost",
            envvars={**credential, **tools, "ANSIBLE_COLLECTIONS_PATH": str(collections)},
            extravars={"reconcile_namespaces": [namespace], **variables},
            cmdline=flags,
            quiet=True,
        )

    return launch


def artifacts(job):
    return next(event for event in job.events if event["event"] == "playbook_on_stats")["event_data"]["artifact_data"]


def test_a_check_job_a_run_and_a_quiet_run(launch, plane, cluster, namespace):
    cluster.create(inference_service("chat", namespace))

    with cluster.expect_no_writes():
        preview = launch("reconcile.yml", "--check --diff")
    real = launch("reconcile.yml")
    with cluster.expect_no_writes():
        quiet = launch("reconcile.yml")

    assert [job.status for job in (preview, real, quiet)] == ["successful"] * 3
    assert any("+kind: OpenTelemetryCollector" in event["stdout"] for event in preview.events)
    assert [artifacts(job)["reconcile"]["totals"]["created"] for job in (preview, real, quiet)] == [1, 1, 0]
    assert (quiet.stats["changed"], artifacts(quiet)["reconcile"]["success"]) == ({}, True)
    assert cluster.get(collector_named("chat-predictor", namespace))
    assert plane.token not in json.dumps(list(real.events))


def test_the_workflow_applies_only_what_its_preview_has_shown(launch, cluster, namespace):
    def shop(color):
        sets = [
            {"apply_set": "settings", "definition": config_map(color=color)},
            {"apply_set": "login", "definition": secret(password="swordfish")},
        ]
        return {"converge_sets": sets, "converge_namespace": namespace, "converge_prune": True}

    with cluster.expect_no_writes():
        approved = artifacts(launch("preview.yml", **shop("red")))
        refused = [launch("apply.yml", **shop("blue"), **approved), launch("apply.yml", **shop("red"))]
    applied = launch("apply.yml", **shop("red"), **approved)

    assert [job.status for job in (*refused, applied)] == ["failed", "failed", "successful"]
    assert "nothing was written" in "".join(event["stdout"] for event in refused[0].events)
    assert cluster.get(at(config_map(), namespace))["data"] == {"color": "red"}
    assert cluster.get(at(secret(), namespace))


def test_events_stay_whole_and_small_at_thousands_of_objects(launch, namespace, tmp_path):
    names = [f"{'a' * 240}-{number}" for number in range(2500)]  # Their rows alone are more than AWX keeps.
    (tmp_path / "many.json").write_text("\n".join(json.dumps(config_map(name)) for name in names))
    own = {"converge_enabled": True, "converge_src": [str(tmp_path / "many.json")], "converge_namespace": namespace}
    report = tmp_path / "report.md"

    job = launch("drift.yml", **own, drift_report_file=str(report))

    assert job.status == "failed"
    assert artifacts(job)["reconcile"]["totals"]["created"] == 2500
    assert "2500 drifted" in artifacts(job)["drift_report"]
    events = list(job.events)
    assert max(len(json.dumps(event)) for event in events) < 500_000
    results = [event["event_data"].get("res", {}) for event in events if event["event"] == "runner_on_ok"]
    (result,) = [result for result in results if "omitted" in result]
    assert len(result["changes"]) + result["omitted"]["changes"] == 2500

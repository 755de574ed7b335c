"""Every shipped playbook and role runs with its default settings, on the oldest ansible-core too.

The defaults act on a whole cluster, so each test has one of its own.
"""

import json
import os

import pytest
import yaml

from ansible_collections.steadystate.k8s.plugins.module_utils._manager.registry import CONTROLLERS
from tests.support.objects import collector_named, config_map, inference_service, service_monitor
from tests.support.running import STAND_IN_CRDS
from tests.support.vm_pools import install, pool, vm
from tools.control_plane.admin_client import ref
from tools.control_plane.checkout import ROOT, collections_path
from tools.control_plane.server import control_plane

pytestmark = pytest.mark.oldest

SHOP = {"converge_src": ["shop"]}
VM_JOB = {"awx_user_name": "007", "assign_vm_pool": "desks", "assign_vm_namespace": "default"}
# Each playbook, in the order of the run, with the variables that it cannot do without. {tmp} is the test's folder.
PLAYBOOKS = {
    "playbooks/defaults.yml": {},
    "playbooks/convert_offline.yml": {"convert_src": f"{ROOT}/examples/prometheus", "convert_dest": "{tmp}/converted"},
    "playbooks/reconcile.yml": {},
    "playbooks/drift.yml": {},
    "playbooks/doctor.yml": {},
    "playbooks/assign_vm.yml": VM_JOB,
    "deploy/awx/reconcile.yml": {},
    "deploy/awx/drift.yml": {},
    "deploy/awx/doctor.yml": {},
    "deploy/awx/assign_vm.yml": VM_JOB,
    "deploy/awx/setup.yml": {
        "setup_project_url": "url",
        "setup_image": "image",
        "setup_credential": "cluster",
        "setup_workflow_variables": SHOP,
    },
    "examples/shop.yml": {},
    "examples/chart.yml": {},
    "examples/victoriametrics-files.yml": {"config_dest": "{tmp}/configuration"},
    "examples/daemon/webhook.yml": {"daemon_url": "https://127.0.0.1:1/mutate-pods", "daemon_ca": "{tmp}/ca.crt"},
}
RUN_ELSEWHERE = {
    "deploy/awx/preview.yml",  # by test_awx.py, which passes the artifact of one to the other
    "deploy/awx/apply.yml",
    "deploy/operator/playbook.yml",  # by test_operator.py, with the SDK's extra variables
    "playbooks/molecule_create.yml",  # by test_installed.py, under molecule
    "playbooks/molecule_destroy.yml",
    "playbooks/plays/closing.yml",  # by reconcile and drift, which import it
}
# Each role, with the variables that it cannot do without.
ROLES = {
    "converge": {"converge_definition": config_map("site"), "converge_namespace": "default"},
    "otel_collector": {},
    "pod_metrics": {},
    "spark_executor_metrics": {"spark_executor_metrics_ledger": {"namespace": "default"}},
    "victoriametrics_convert": {},
    "victoriametrics_stack": {},
    "vmoperator_cleanup": {"vmoperator_cleanup_namespace": "default"},
    "vmoperator_runner": {"vmoperator_runner_namespace": "default"},
    "reconcile": {},
}
RECORDING_ACTION = """
import json, os
from ansible.plugins.action import ActionBase

class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        with open(os.environ["AWX_CALLS"], "a") as calls:
            print(json.dumps([self._task.action, self._task.args]), file=calls)
        return {}
"""
COLLECTOR = collector_named("chat-predictor", "default")
SCRAPE = ref("operator.victoriametrics.com/v1beta1", "VMServiceScrape", "web", "default")


@pytest.fixture
def plane():
    with control_plane(crds=sorted(STAND_IN_CRDS.glob("*.yaml"))) as plane:
        plane.cluster.kubectl("apply", "-f", str(ROOT / "tools/demo/kserve-settings.yaml"))
        plane.cluster.create(inference_service("chat", "default"))
        plane.cluster.create(service_monitor("web", "default"))
        install(plane.cluster, "default", pool(permissions=[{"user": "007"}]), vm("desk"))
        yield plane


@pytest.fixture
def awx(tmp_path):
    """The environment for a stand-in of the collection awx.awx, which writes down its calls."""
    actions = tmp_path / "ansible_collections/awx/awx/plugins/action"
    actions.mkdir(parents=True)
    for name in (
        "execution_environment",
        "project",
        "inventory",
        "host",
        "job_template",
        "schedule",
        "workflow_job_template",
    ):
        (actions / f"{name}.py").write_text(RECORDING_ACTION)
    paths = os.pathsep.join([str(collections_path()), str(tmp_path)])
    return {"ANSIBLE_COLLECTIONS_PATH": paths, "AWX_CALLS": str(tmp_path / "calls")}


def is_playbook(path):
    first = next(yaml.load_all(path.read_text(encoding="utf-8"), yaml.BaseLoader))
    keys = {"hosts", "import_playbook", "ansible.builtin.import_playbook"}
    return isinstance(first, list) and any(keys & set(entry) for entry in first)


def test_every_playbook_and_role_is_listed():
    files = [path for folder in ("playbooks", "deploy", "examples") for path in (ROOT / folder).rglob("*.y*ml")]

    assert {str(path.relative_to(ROOT)) for path in files if is_playbook(path)} == {*PLAYBOOKS, *RUN_ELSEWHERE}
    # Each other role depends on check_variables.
    assert {path.name for path in (ROOT / "roles").iterdir()} == {*ROLES, "check_variables"}


def test_every_playbook_runs(playbook, plane, cluster, renderers, awx, tmp_path):
    (tmp_path / "ca.crt").write_bytes(plane.authority.cert.read_bytes())
    imports = [{"import_playbook": str(ROOT / path), "vars": variables} for path, variables in PLAYBOOKS.items()]
    (tmp_path / "all.yml").write_text(json.dumps(imports).replace("{tmp}", str(tmp_path)))

    run = playbook(tmp_path / "all.yml", env=awx)

    assert (run.recap["failed"], run.recap["rescued"], run.recap["ignored"]) == (0, 0, 0)
    assert "reconcile_lease_duration" in run.output
    assert run.output.count("007 has desk from the pool desks") == 2
    assert "Nothing has drifted." in (tmp_path / "drift-report.md").read_text()
    assert all(any((tmp_path / folder).iterdir()) for folder in ("converted", "configuration"))
    assert all(map(cluster.get, [COLLECTOR, SCRAPE, ref("v1", "Namespace", "shop")]))
    assert cluster.list("v1", "Secret", "default", labelSelector="applyset.kubernetes.io/part-of")
    assert cluster.list("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration")
    calls = [json.loads(line) for line in (tmp_path / "calls").read_text().splitlines()]
    templates = [(call["playbook"], call["extra_vars"]) for name, call in calls if name == "awx.awx.job_template"]
    variables = {"reconcile": {}, "drift": {}, "doctor": {}, "preview": SHOP, "apply": SHOP}
    assert templates == [(f"deploy/awx/{name}.yml", own) for name, own in variables.items()]
    [nodes] = [call["workflow_nodes"] for name, call in calls if name == "awx.awx.workflow_job_template"]
    steps = [(node["unified_job_template"]["type"], node.get("related")) for node in nodes]
    assert steps == [
        ("job_template", {"success_nodes": [{"identifier": nodes[1]["identifier"]}]}),
        ("workflow_approval", {"success_nodes": [{"identifier": nodes[2]["identifier"]}]}),
        ("job_template", None),
    ]


def test_every_role_runs(playbook, plane, cluster):
    tasks = []
    for role, variables in ROLES.items():
        if role == "pod_metrics" and plane.minor_version < 32:
            continue  # Its default mode needs MutatingAdmissionPolicy.
        tasks.append({"ansible.builtin.include_role": {"name": f"steadystate.k8s.{role}"}, "vars": variables})
        tasks.append({"ansible.builtin.assert": {"that": f"{role}_result.changed is boolean"}})

    run = playbook(tasks)

    assert (run.recap["failed"], run.recap["rescued"], run.recap["ignored"]) == (0, 0, 0)
    assert all(map(cluster.get, [COLLECTOR, SCRAPE, ref("v1", "ConfigMap", "site", "default")]))


class TestSparkOnAwx:
    @pytest.fixture
    def plane(self, stand_in_plane):
        return stand_in_plane

    def test_it_gets_a_job_of_its_own_each_minute_and_needs_a_pushgateway(self, playbook, awx, tmp_path):
        def set_up(variables, **options):
            settings = {"setup_project_url": "url", "setup_image": "image", "setup_credential": "cluster"}
            variables = {**settings, "setup_variables": variables}
            return playbook(ROOT / "deploy/awx/setup.yml", env=awx, variables=variables, **options)

        counting = {"spark_executor_metrics_enabled": True, "reconcile_leader_election": True}
        assert "Put spark_executor_metrics_pushgateway" in set_up(counting, expect=2).output
        assert not (tmp_path / "calls").exists()
        set_up({**counting, "spark_executor_metrics_pushgateway": "http://127.0.0.1:1"})

        calls = [json.loads(line) for line in (tmp_path / "calls").read_text().splitlines()]
        jobs = {call["name"]: call for name, call in calls if name == "awx.awx.job_template"}
        rules = {call["unified_job_template"]: call["rrule"] for name, call in calls if name == "awx.awx.schedule"}
        spark = jobs.pop("steadystate spark")
        assert rules["steadystate spark"].endswith("RRULE:FREQ=MINUTELY;INTERVAL=1")
        assert spark["playbook"] == "deploy/awx/reconcile.yml"
        assert spark["extra_vars"] == {
            "spark_executor_metrics_enabled": True,
            "spark_executor_metrics_pushgateway": "http://127.0.0.1:1",
            "reconcile_leader_election": False,
            "reconcile_disabled_controllers": [name for name in CONTROLLERS if name != "spark_executor_metrics"],
        }
        assert [job["extra_vars"]["spark_executor_metrics_enabled"] for job in jobs.values()] == [False] * 3

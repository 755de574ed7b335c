"""The playbooks reconcile and drift over an inventory of clusters."""

import json
import re
import shlex
import shutil
import socket

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from ansible_collections.steadystate.k8s.plugins.module_utils._cluster.host_environment import HostEnvironment
from ansible_collections.steadystate.k8s.plugins.modules.cluster_info import MODULE as CLUSTER_INFO
from tests.support.objects import at, config_map, inference_service
from tools.control_plane.admin_client import ref
from tools.control_plane.checkout import ROOT

STATS = {"ANSIBLE_SHOW_CUSTOM_STATS": "true"}
ONLY_CONVERGE = "otel_collector_enabled=False\nvictoriametrics_convert_enabled=False"
ODD_NAME = 'eks/<b>"west"*'
TEMPLATE = """\
apiVersion: v1
kind: ConfigMap
metadata: {name: site}
data: {region: "{{ region }}"}
"""


@pytest.fixture
def other(bare_plane, namespace):
    """A second API server, which has the test's namespace too."""
    bare_plane.cluster.create(ref("v1", "Namespace", namespace))
    return bare_plane


@pytest.fixture
def down(plane):
    """A host whose server refuses connections. The port stays bound, so that nothing else can take it."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        server = f"https://127.0.0.1:{closed.getsockname()[1]}"
        yield {"reconcile_kubeconfig": str(plane.write_kubeconfig("down", {"token": "unused"}, server))}


@pytest.fixture
def fleet(playbook, namespace, tmp_path):
    (tmp_path / "site.yaml.j2").write_text(TEMPLATE)
    common = {
        "converge_enabled": True,
        "converge_template": ["site.yaml.j2"],
        "converge_namespace": namespace,
        "otel_collector_enabled": False,
        "victoriametrics_convert_enabled": False,
        "region": "nowhere",
    }

    def fleet(hosts, *arguments, name="reconcile", env=None, expect=0, **variables):
        inventory = {"clusters": {"hosts": hosts, "vars": common}}
        (tmp_path / "clusters.yml").write_text(yaml.safe_dump(inventory, sort_keys=False))
        variables = {"reconcile_hosts": "clusters", **variables}
        arguments = ("-i", "clusters.yml", *arguments)
        return playbook(
            f"steadystate.k8s.{name}", *arguments, env={**STATS, **(env or {})}, expect=expect, variables=variables
        )

    return fleet


def on(plane, **variables):
    return {"reconcile_kubeconfig": str(plane.kubeconfig), **variables}


def site(namespace):
    return ref("v1", "ConfigMap", "site", namespace)


def statuses(run):
    """The one closing table, as [cluster, controller, status] for each row."""
    [after] = run.output.split("TASK [Show the outcome]")[1:]
    lines = json.JSONDecoder().raw_decode(after, after.index("{"))[0]["msg"]
    return [row[:3] for row in map(str.split, lines[1:]) if len(row) == 10 and not row[0].endswith(":")]


def failed_hosts(run):
    return set(re.findall(r"^(\S+) +: ok=.* failed=[1-9]", run.output, re.MULTILINE))


def published(run):
    return json.loads(run.output.partition("\tRUN: ")[2].splitlines()[0], strict=False)


def successes(folder):
    """Return {file: {cluster: value}} of the gauge `success`. Every sample of a file must name the same cluster."""
    found = {}
    for path in folder.glob("*.prom"):
        samples = [each for family in text_string_to_metric_families(path.read_text()) for each in family.samples]
        [cluster] = {each.labels["cluster"] for each in samples}
        [value] = [each.value for each in samples if each.name == "steadystate_reconcile_success"]
        found[path.name] = {cluster: value}
    return found


@pytest.mark.oldest
def test_two_servers_are_reconciled_and_the_drift_report_names_the_edited_one(fleet, plane, other, namespace, tmp_path):
    hosts = {
        "east": on(plane, region="eu", ansible_connection="ssh", ansible_host="127.0.0.1", ansible_port=1),
        ODD_NAME: {"reconcile_kubeconfig": json.loads(other.kubeconfig.read_text()), "region": "us"},
    }

    first = fleet(hosts, "-vvv", reconcile_metrics_textfile="run.prom")
    regions = [each.cluster.get(site(namespace))["data"]["region"] for each in (plane, other)]
    other.cluster.patch(site(namespace), {"data": {"region": "edited"}}, manager="kubectl-edit")
    with plane.cluster.expect_no_writes(), other.cluster.expect_no_writes():
        drift = fleet(hosts, name="drift", reconcile_serial=1, expect=2)

    assert regions == ["eu", "us"]
    assert ("AnsiballZ" in first.output, other.token in first.output) == (False, False)
    assert successes(tmp_path) == {
        "run.east.prom": {"east": 1},
        "run.eks%2F%3Cb%3E%22west%22%2A.prom": {ODD_NAME: 1},
    }
    assert statuses(drift) == [["east", "converge", "ok"], [ODD_NAME, "converge", "changed"]]
    assert failed_hosts(drift) == {ODD_NAME}
    report = (tmp_path / "drift-report.md").read_text()
    assert report.startswith('# Drift report\n\n- Drift in: eks/\\<b\\>"west"\\*.\n- Nothing has drifted in: east.\n')
    edited, untouched = report.split("\n## ")[1:]
    assert f"| ConfigMap {namespace}/site | differs | /data/region | kubectl-edit |" in edited
    assert untouched.startswith("east\n\nNothing has drifted.")
    assert '"drift_report": "# Drift report' in drift.output


@pytest.mark.oldest
def test_a_cluster_that_is_down_stops_no_later_batch_and_fails_the_run(fleet, plane, down, namespace, tmp_path):
    hosts = {"down": down, "mistyped": on(plane, reconcile_lease_duration="long"), "east": on(plane)}

    run = fleet(hosts, reconcile_serial=1, reconcile_metrics_textfile="run.prom", expect=2)

    assert plane.cluster.get(site(namespace))["data"] == {"region": "nowhere"}
    assert run.output.count("PLAY [Reconcile each cluster") == 3
    assert statuses(run) == [["down", "-", "failed"], ["mistyped", "-", "failed"], ["east", "converge", "changed"]]
    assert failed_hosts(run) == {"down", "mistyped"}
    outcome = published(run)["reconcile"]
    assert (outcome["success"], outcome["totals"]["created"]) == (False, 1)
    assert "reconcile_lease_duration" in outcome["clusters"]["mistyped"]["msg"]
    assert successes(tmp_path) == {
        f"run.{name}.prom": {name: value} for name, value in {"down": 0, "mistyped": 0, "east": 1}.items()
    }


def test_a_batch_with_too_many_failures_leaves_the_later_ones_untouched(fleet, plane, other, down, namespace, tmp_path):
    hosts = {"a": on(plane), "down": down, "down-too": down, "b": on(other), "c": on(other)}
    variables = {"reconcile_serial": [2, 1], "reconcile_metrics_textfile": "run.prom"}

    with other.cluster.audit() as requests:
        run = fleet(hosts, reconcile_max_fail_percentage=50, expect=2, **variables)

    # Half of the first batch is not more than the percentage, and all of the second is.
    assert [row[2] for row in statuses(run)] == ["changed", "failed", "failed", "not_run", "not_run"]
    assert (requests, failed_hosts(run)) == ([], {"down", "down-too"})
    assert "Stopped, because 1 of 1 in an earlier batch failed (down-too)" in run.output
    assert published(run)["reconcile"]["clusters"]["c"]["skipped"] is True
    assert successes(tmp_path).keys() == {"run.a.prom", "run.down.prom", "run.down-too.prom"}


def test_the_drift_report_names_the_hosts_that_could_not_be_checked(fleet, plane, tmp_path):
    spark = on(plane, spark_executor_metrics_enabled=True, spark_executor_metrics_textfile="all.prom")
    hosts = {"unset": {}, "undefined": {"reconcile_kubeconfig": "{{ nothing }}"}, "spark": spark}

    with plane.cluster.audit() as requests:
        run = fleet(hosts, name="drift", expect=2)

    report = (tmp_path / "drift-report.md").read_text()
    assert "- Could not be checked in full: unset, undefined, spark.\n" in report
    unset, undefined, shared = report.split("\n## ")[1:]
    assert "neither reconcile_kubeconfig nor reconcile_context" in unset
    assert "'nothing' is undefined" in undefined
    assert "spark_executor_metrics_textfile lacks this host's name" in shared
    assert (failed_hosts(run), requests) == (set(hosts), [])


def test_a_limit_leaves_the_other_clusters_and_their_metrics_alone(fleet, plane, other, namespace, tmp_path):
    configs = [json.loads(each.kubeconfig.read_text()) for each in (plane, other)]
    merged = {"apiVersion": "v1", "kind": "Config", "current-context": "east", "clusters": [], "users": []}
    for name, config in zip(("east", "west"), configs):
        for key in ("clusters", "users"):
            merged[key].append({**config[key][0], "name": name})
        merged.setdefault("contexts", []).append({"name": name, "context": {"cluster": name, "user": name}})
    (tmp_path / "both.kubeconfig").write_text(json.dumps(merged))
    (tmp_path / "run.east.prom").write_text("# earlier\n")
    own = {"reconcile_context": "{{ inventory_hostname }}"}
    elected = {"reconcile_leader_election": True, "reconcile_lease_namespace": namespace}
    settings = {"env": {"KUBECONFIG": "both.kubeconfig"}, "reconcile_metrics_textfile": "run.prom", **elected}

    with plane.cluster.audit() as requests:
        run = fleet({"east": own, "west": own}, "--limit", "west", **settings)

    assert (statuses(run), requests) == ([["west", "converge", "changed"]], [])
    lease = other.cluster.get(ref("coordination.k8s.io/v1", "Lease", "steadystate-reconcile", namespace))
    assert lease["spec"]["holderIdentity"] == ""
    assert (tmp_path / "run.east.prom").read_text() == "# earlier\n"


def test_hosts_with_different_controllers_keep_their_order_and_are_told_of_a_shared_cluster(fleet, plane, namespace):
    common = on(plane, otel_collector_enabled=True, reconcile_namespaces=[namespace])
    model = {"converge_template": [], "converge_definition": [inference_service("chat", namespace)]}
    hosts = {"first": {**common, "converge_enabled": False, "reconcile_namespaces": ["kube-public"]}}
    hosts["second"] = {**common, **model}

    run = fleet(hosts, "--forks", "1")

    assert statuses(run)[1:] == [["second", "converge", "changed"], ["second", "otel_collector", "changed"]]
    assert "so are one cluster: first, second." in " ".join(run.output.split())


def test_a_pattern_that_matches_nothing_fails(fleet, plane):
    run = fleet({"east": on(plane)}, name="drift", reconcile_hosts="mistyped", expect=2)

    assert "reconcile_hosts matches no host" in run.output


EAST = "web\n[clusters]\neast reconcile_kubeconfig=east.kubeconfig"
IS_A_FLEET = "The inventory is a fleet: its host east"
NONE_LEFT = "--limit leaves no host of reconcile_hosts"


@pytest.fixture
def with_inventory(playbook, namespace, tmp_path):
    """Run a command line with an inventory whose [all:vars] ask for the ConfigMap `site`."""
    (tmp_path / "site.yaml.j2").write_text(TEMPLATE)
    common = f"converge_enabled=True\nconverge_template=site.yaml.j2\nconverge_namespace={namespace}\nregion=all"

    def with_inventory(hosts, command, expect):
        (tmp_path / "hosts.ini").write_text(f"{hosts}\n[all:vars]\n{ONLY_CONVERGE}\n{common}\n")
        return playbook(*shlex.split(f"steadystate.k8s.{command} -i hosts.ini"), expect=expect)

    return with_inventory


@pytest.mark.parametrize(
    ("hosts", "command", "message"),
    [
        pytest.param(EAST, "reconcile", IS_A_FLEET, id="no-pattern", marks=pytest.mark.oldest),
        pytest.param(EAST, "reconcile --limit east", IS_A_FLEET, id="no-pattern-but-a-limit"),
        pytest.param(
            "east\n[all:vars]\nreconcile_context={{ inventory_hostname }}", "drift", IS_A_FLEET, id="one-template"
        ),
        pytest.param("localhost\neast reconcile_context={{nothing}}", "reconcile", IS_A_FLEET, id="undefined"),
        pytest.param(
            f"{EAST}\n[all:vars]\nreconcile_hosts=clusters",
            "drift --limit east",
            "reconcile_hosts is set in the inventory",
            id="pattern-in-the-inventory",
        ),
        pytest.param(
            EAST, "drift -e reconcile_hosts=clusters --limit web", NONE_LEFT, id="limit", marks=pytest.mark.oldest
        ),
        pytest.param("web", "drift --limit web", NONE_LEFT, id="limit-without-localhost"),
        pytest.param(EAST, "reconcile -e reconcile_hosts=mistyped --limit east", "matches no host", id="mistyped"),
    ],
)
def test_a_run_that_would_miss_its_clusters_fails_before_any_request(with_inventory, cluster, hosts, command, message):
    with cluster.audit() as requests:
        run = with_inventory(hosts, command, expect=2)

    assert message in run.output
    assert requests == []


@pytest.mark.oldest
def test_a_limit_without_an_inventory_fails(playbook):
    run = playbook("steadystate.k8s.drift", "-e", "reconcile_hosts=clusters", "--limit", "east", expect=None)

    assert (run.code != 0, "Name the inventory with -i" in run.output) == (True, True)


@pytest.mark.parametrize(
    ("hosts", "command"),
    [
        pytest.param(
            "web\nlocked\n[all:vars]\nreconcile_kubeconfig=one", "reconcile", id="unrelated", marks=pytest.mark.oldest
        ),
        pytest.param("web\nlocalhost reconcile_kubeconfig=one", "reconcile", id="localhost-chooses"),
        pytest.param("web", "reconcile --limit web,localhost -e reconcile_kubeconfig=one", id="limit-with-localhost"),
        pytest.param(EAST, "reconcile -e reconcile_hosts=localhost", id="localhost-is-named"),
    ],
)
def test_one_cluster_can_have_an_inventory(with_inventory, plane, cluster, namespace, tmp_path, hosts, command):
    shutil.copy(plane.kubeconfig, tmp_path / "one")
    (tmp_path / "host_vars").mkdir()
    (tmp_path / "host_vars" / "locked.yml").write_text("$ANSIBLE_VAULT;1.1;AES256\n3030\n")

    with_inventory(hosts, command, expect=0)

    assert cluster.get(site(namespace))["data"] == {"region": "all"}


def test_reconcile_lets_a_limit_pass_that_is_meant_for_other_plays(with_inventory, cluster):
    with cluster.audit() as requests:
        run = with_inventory(EAST, "reconcile -e reconcile_hosts=clusters --limit web", expect=0)

    assert (run.recap["changed"], requests) == (0, [])


def test_a_pattern_in_the_inventory_is_refused(playbook, cluster, tmp_path):
    (tmp_path / "clusters.yml").write_text(yaml.safe_dump({"all": {"vars": {"reconcile_hosts": "clusters"}}}))

    with cluster.audit() as requests:
        run = playbook("steadystate.k8s.reconcile", "-i", "clusters.yml", expect=2)

    assert ("reconcile_hosts is set in the inventory" in run.output, requests) == (True, [])


def test_a_server_from_the_environment_cannot_replace_the_chosen_one(fleet, plane, other):
    with plane.cluster.audit() as requests:
        run = fleet({"west": on(other)}, env={"K8S_AUTH_HOST": plane.url, "K8S_AUTH_API_KEY": plane.token}, expect=2)

    assert ("K8S_AUTH_HOST or the option host is set" in run.output, requests) == (True, [])


def test_the_variables_choose_the_cluster_of_localhost_too(playbook, plane, other, namespace, tmp_path):
    settings = {"converge_enabled": True, "converge_definition": at(config_map("site"), namespace)}
    settings.update(on(other), reconcile_metrics_textfile="run.prom")

    with plane.cluster.audit() as requests:
        run = playbook("steadystate.k8s.reconcile", variables=settings, env=STATS)

    assert (other.cluster.get(site(namespace))["kind"], requests) == ("ConfigMap", [])
    assert published(run)["reconcile"]["controllers"]["converge"]["created"] == 1
    assert "\nsteadystate_reconcile_success 1.0\n" in (tmp_path / "run.prom").read_text()


def test_each_server_has_a_rate_limit_of_its_own(plane, other, tmp_path):
    for server in (plane, other, plane):
        arguments = {"kubeconfig": str(server.kubeconfig), "qps": 1000}
        assert not CLUSTER_INFO.run(arguments, host_environment=HostEnvironment(run_folder=str(tmp_path))).get("failed")

    assert len(list(tmp_path.glob("steadystate-rate-*"))) == 2


def test_the_manuals_example_runs(playbook, plane, other, namespace, tmp_path):
    page = (ROOT / "docs/fleets.md").read_text(encoding="utf-8").replace("=default", f"={namespace}")
    inventory, template, commands = (
        re.search(rf"```{kind}\n(.*?)```", page, re.DOTALL)[1] for kind in ("ini", "jinja", "sh")
    )
    (tmp_path / "clusters.ini").write_text(inventory.replace("[clusters:vars]", f"[clusters:vars]\n{ONLY_CONVERGE}"))
    (tmp_path / "site.yaml.j2").write_text(template)
    for name, server in (("east", plane), ("west", other)):
        shutil.copy(server.kubeconfig, tmp_path / f"{name}.kubeconfig")

    runs = [playbook(*shlex.split(command)[1:]) for command in commands.splitlines()]

    assert [{row[2] for row in statuses(run)} for run in runs] == [{"changed"}, {"ok"}]
    assert [each.cluster.get(site(namespace))["data"]["region"] for each in (plane, other)] == ["eu", "us"]


@pytest.mark.oldest
def test_an_import_can_name_the_fleet_and_each_host_has_its_own_sets(playbook, plane, other, namespace, tmp_path):
    new = f"{namespace}-new"
    sets = [{"definition": ref("v1", "Namespace", new)}, {"definition": at(config_map(), new)}]
    hosts = {"east": on(plane, converge_sets=sets), "west": on(other, converge_sets=sets[1:])}
    (tmp_path / "clusters.yml").write_text(yaml.safe_dump({"clusters": {"hosts": hosts}}))
    settings = {"reconcile_hosts": "clusters", "reconcile_serial": "50%", "converge_enabled": True}
    settings["reconcile_disabled_controllers"] = ["otel_collector", "victoriametrics_convert"]
    play = {"ansible.builtin.import_playbook": "steadystate.k8s.reconcile", "vars": settings}
    (tmp_path / "site.yml").write_text(yaml.safe_dump([play]))

    run = playbook(tmp_path / "site.yml", "-i", "clusters.yml", "--check", expect=2)

    # The namespace that east would create must not count as a prediction for west.
    assert statuses(run) == [["east", "converge", "changed"], ["west", "converge", "failed"]]
    assert failed_hosts(run) == {"west"}

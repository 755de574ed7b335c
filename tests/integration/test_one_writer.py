"""Sets, loop items and hosts do not prune each other, and a preview knows its earlier tasks."""

import json

import pytest
import yaml

from tests.support.objects import at, config_map, deployment, gadget, gadget_crd, secret, service
from tools.control_plane.admin_client import ref

pytestmark = pytest.mark.oldest
PASSWORD = "correct-horse-battery"


def task(name, module="converge", **options):
    """Tasks that write the result to <name>.json even if it fails."""
    keywords = {key: options.pop(key) for key in ("loop", "with_items", "when", "check_mode") if key in options}
    keep = {"dest": f"{name}.json", "content": "{{ result | to_json }}"}
    return [
        {f"steadystate.k8s.{module}": options, "register": "result", "ignore_errors": True, **keywords},
        {"save_text": keep},
    ]


def rows(result):
    return sorted((row["name"], row["action"]) for row in result["changes"])


@pytest.fixture
def result(tmp_path):
    return lambda name: json.loads((tmp_path / f"{name}.json").read_text())


@pytest.fixture
def uids(cluster, namespace):
    def uids():
        found = cluster.list("v1", "ConfigMap", namespace) + cluster.list("v1", "Secret", namespace)
        return {
            each["metadata"]["name"]: each["metadata"]["uid"]
            for each in found
            if "-set-" not in each["metadata"]["name"]
        }

    return uids


def test_all_sets_are_applied_and_then_pruned_under_one_limit(playbook, as_set, namespace, uids, result):
    as_set(
        config_map("a"), config_map("old-a"), secret(word=PASSWORD), service("old", type="NodePort"), apply_set="one"
    )
    as_set(config_map("b"), config_map("old-b"), apply_set="two")
    before = uids()
    sets = [
        {"apply_set": "one", "definition": [config_map("a")]},
        {"apply_set": "two", "definition": [config_map("b"), secret(word=PASSWORD)]},
    ]
    broken = [sets[0], {**sets[1], "definition": [deployment(replicas=-1)]}]

    def run(name, sets, limit, **keywords):
        common = {"namespace": namespace, "prune": True, "max_deletions": limit}
        return task(name, "converge_sets", sets=sets, common=common, **keywords)

    steps = [*run("limited", sets, 2), *run("broken", broken, 9), *run("preview", sets, 3, check_mode=True)]
    playbook([*steps, *run("real", sets, 3), *run("again", sets, 0)])

    assert (result("limited")["reason"], result("limited")["changed"]) == ("TooManyDeletions", False)
    assert rows(result("broken")) == [("web", "failed")]
    expected = [("login", "updated"), ("old", "deleted"), ("old-a", "deleted"), ("old-b", "deleted")]
    assert rows(result("preview")) == rows(result("real")) == expected
    assert result("real")["summary"]["unchanged"] == 2
    assert uids() == {name: before[name] for name in ("a", "b", "login")}
    assert not result("again")["changed"]


def test_a_loop_deletes_nothing_unless_each_set_has_one_input(playbook, as_set, namespace, uids, result, tmp_path):
    as_set(config_map("first"), config_map("second"))
    for name in ("x", "y", "same", "chosen"):
        as_set(config_map(f"old-{name}"), apply_set=name)
    before = uids()
    options = {"namespace": namespace, "apply_set": "shop", "prune": True, "definition": config_map("{{ item }}")}
    by_fact = [{"ansible.builtin.set_fact": {"wanted": options["definition"]}}]
    (tmp_path / "included.yml").write_text(
        yaml.safe_dump(by_fact + task("included", **{**options, "definition": "{{ wanted }}"}))
    )
    (tmp_path / "one.j2").write_text(json.dumps(config_map("{{ item }}")))
    items = ["first", "second"]

    playbook(
        [
            *task("looped", **options, loop=items),
            *task("templated", **{**options, "definition": [], "template": "one.j2"}, with_items=items),
            {"ansible.builtin.include_tasks": "included.yml", "loop": items},
            *task("own-sets", **{**options, "apply_set": "{{ item }}"}, loop=["x", "y"]),
            *task("same", **{**options, "apply_set": "same", "definition": config_map("same")}, loop=items),
            *task("chosen", **{**options, "apply_set": "chosen"}, loop=["z", "never"], when="item == 'z'"),
        ]
    )

    failed = {
        name: bool(result(name).get("failed"))
        for name in ("looped", "templated", "included", "own-sets", "same", "chosen")
    }
    assert failed == {
        "looped": True,
        "templated": True,
        "included": True,
        "own-sets": False,
        "same": False,
        "chosen": False,
    }
    assert "gives the apply_set shop another input" in result("looped")["results"][0]["msg"]
    after = uids()
    assert after.keys() == {"first", "second", "x", "y", "same", "z"}
    assert [after[name] for name in items] == [before[name] for name in items]


@pytest.mark.parametrize("serial", [1, 2])
def test_two_hosts_that_reach_one_cluster_do_not_prune_each_other(
    playbook, plane, proxy, as_set, namespace, uids, tmp_path, serial
):
    as_set(config_map("east"), config_map("west"))
    before = uids()
    hosts = {
        "east": {"reconcile_kubeconfig": str(plane.kubeconfig)},
        "west": {"reconcile_kubeconfig": str(proxy.kubeconfig)},
    }
    variables = {"converge_enabled": True, "converge_namespace": namespace, "converge_apply_set": "shop"}
    variables.update(converge_prune=True, converge_definition=config_map("{{ inventory_hostname }}"))
    variables["reconcile_disabled_controllers"] = ["otel_collector", "victoriametrics_convert"]
    (tmp_path / "fleet.yml").write_text(yaml.safe_dump({"clusters": {"hosts": hosts, "vars": variables}}))
    chosen = {"reconcile_hosts": "clusters", "reconcile_serial": serial}

    run = playbook("steadystate.k8s.reconcile", "-i", "fleet.yml", variables=chosen, expect=2)

    assert "the host west, which reaches the same cluster" in run.output or serial == 2
    assert "Clusters: 2 failed" in run.output
    assert uids() == before


def test_hosts_with_clusters_of_their_own_prune(playbook, plane, bare_plane, as_set, namespace, uids, tmp_path):
    bare_plane.cluster.apply(ref("v1", "Namespace", namespace))
    as_set(config_map("old"))
    hosts = {"east": {"config": str(plane.kubeconfig)}, "west": {"config": str(bare_plane.kubeconfig)}}
    (tmp_path / "fleet.yml").write_text(yaml.safe_dump({"all": {"hosts": hosts}}))
    options = {"namespace": namespace, "apply_set": "shop", "prune": True}
    play = {"hosts": "all", "connection": "local", "gather_facts": False, "environment": {"KUBECONFIG": "{{ config }}"}}
    play["tasks"] = [{"steadystate.k8s.converge": {**options, "definition": config_map("{{ inventory_hostname }}")}}]
    (tmp_path / "site.yml").write_text(yaml.safe_dump([play]))

    playbook("site.yml", "-i", "fleet.yml")

    assert list(uids()) == ["east"]


def test_a_preview_of_several_tasks_says_what_the_run_does(playbook, converge, cluster, namespace, result, tmp_path):
    group = f"{namespace}.example.test"
    converge(
        {**config_map("frozen"), "immutable": True},
        service("old", type="NodePort", ports=[{"port": 80, "nodePort": 31777}]),
    )
    owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": "owner"}
    made = [
        config_map("owner"),
        config_map("brief"),
        secret(word=PASSWORD),
        deployment(),
        gadget_crd(group),
        gadget(group),
    ]
    steps = {
        "create": {"definition": made},
        "repeat": {"definition": made},
        "own": {"definition": config_map("owned"), "owner_reference": owner},
        "patch": {
            "definition": [config_map("owner", extra="1"), gadget(group, size=2), secret(more="1")],
            "state": "patched",
        },
        "delete": {"definition": [config_map("frozen"), config_map("brief"), service("old")], "state": "absent"},
        "again": {
            "definition": [
                {**config_map("frozen", a="2"), "immutable": True},
                service("new", type="NodePort", ports=[{"port": 80, "nodePort": 31777}]),
            ]
        },
        "set": {"definition": [config_map("x"), config_map("y")], "apply_set": "shop", "prune": True},
        "prune": {"definition": [config_map("x")], "apply_set": "shop", "prune": True},
    }
    look = {"ansible.builtin.shell": "cat scratch/*/steadystate-predictions-* >stored", "check_mode": False}
    tasks = [each for name, options in steps.items() for each in task(name, namespace=namespace, **options)]

    def outcomes():
        return {name: (rows(result(name)), result(name)["changed"], result(name).get("msg")) for name in steps}

    with cluster.expect_no_writes():
        playbook([*tasks, look], "--check", "--diff", env={"ANSIBLE_LOCAL_TEMP": str(tmp_path / "scratch")})
    preview, stored = outcomes(), (tmp_path / "stored").read_text()
    playbook(tasks)

    assert preview == outcomes()
    assert (preview["repeat"], preview["prune"][0]) == (([], False, None), [("y", "deleted")])
    assert '"login"' in stored
    assert PASSWORD not in stored
    assert cluster.get(at(secret(), namespace))["data"]["word"] not in stored
    cluster.delete(at(service("new"), namespace))

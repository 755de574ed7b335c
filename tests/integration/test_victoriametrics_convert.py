import hashlib
import re

import pytest
import yaml

from ansible_collections.steadystate.k8s.plugins.module_utils._manager import drift
from tests.support.prometheus import TARGET_KINDS, TEMPLATED, source, target_of
from tests.support.running import STAND_IN_CRDS, actions, run_module
from tools.control_plane.admin_client import read_manifests
from tools.control_plane.server import control_plane

MARK = "steadystate.k8s/converted-from"
FROZEN_MARK = "PodMonitor.82b3ade9d0"  # of default/web, as the first release wrote it
IGNORE = "operator.victoriametrics.com/ignore-prometheus-updates"
STRATEGY = "operator.victoriametrics.com/merge-meta-strategy"
OTHER_OWNER = {"apiVersion": "v1", "kind": "ConfigMap", "name": "other", "uid": "7"}


@pytest.fixture
def convert(run, namespace):
    return lambda **options: run("victoriametrics_convert", **{"namespaces": [namespace], **options})


@pytest.fixture
def settle(cluster, convert):
    """Run in check mode, for real, and again.

    Check mode must predict the real run, and the last run must write nothing.
    """

    def settle(**options):
        with cluster.expect_no_writes():
            preview = convert(check_mode=True, **options)
        result = convert(**options)
        assert (preview["changes"], preview["diff"]) == (result["changes"], result["diff"])
        with cluster.expect_no_writes():
            again = convert(**options)
        assert (again["changed"], again["api"]["dry_runs"]) == (False, 0)
        return result

    return settle


@pytest.fixture
def monitor(cluster, namespace):
    return cluster.create(source("ServiceMonitor", namespace))


def metadata(cluster, manifest, field):
    return cluster.get(target_of(manifest))["metadata"].get(field)


def mark(manifest):
    identity = "{namespace}/{name}".format_map(manifest["metadata"])
    return {MARK: f"{manifest['kind']}.{hashlib.sha256(identity.encode()).hexdigest()[:10]}"}


def reasons(result):
    return {change["name"]: change.get("reason", change["action"]) for change in result["changes"]}


def test_every_kind_converts_and_absent_deletes_only_ours(cluster, settle, namespace):
    sources = [cluster.create(source(kind, namespace)) for kind in TARGET_KINDS]
    theirs = cluster.create({**target_of(source("PodMonitor", namespace, "theirs")), "spec": {}})

    assert settle()["summary"]["created"] == 6
    assert [metadata(cluster, each, "labels") for each in sources] == [mark(each) for each in sources]
    assert settle(state="absent", kinds=["Probe"])["summary"]["deleted"] == 1
    assert settle(state="absent")["summary"]["deleted"] == 5
    assert [cluster.get(each) for each in (*sources, theirs)] == [*sources, theirs]


@pytest.mark.parametrize(
    ("kind", "path"),
    [
        ("ServiceMonitor", "/spec/jobLabel"),
        ("ServiceMonitor", "/spec/endpoints/0/interval"),
        ("ServiceMonitor", "/spec/selector/matchLabels/app"),
        ("PrometheusRule", "/spec/groups/0/interval"),
        ("PrometheusRule", "/spec/groups/0"),
        ("PrometheusRule", "/spec/groups"),
        ("ScrapeConfig", "/spec/staticConfigs"),
        ("PodMonitor", "/metadata/labels/team"),
    ],
)
def test_what_is_removed_from_a_source_leaves_its_target(cluster, convert, settle, namespace, kind, path):
    manifest = cluster.create(source(kind, namespace, labels={"team": "a"}))
    convert()
    thinner = cluster.patch(manifest, [{"op": "remove", "path": path}])
    fresh = cluster.create(
        {**source(kind, namespace, "fresh", labels=thinner["metadata"].get("labels")), "spec": thinner["spec"]}
    )

    assert actions(settle()) == {"web": "updated", "fresh": "created"}
    assert cluster.get(target_of(manifest))["spec"] == cluster.get(target_of(fresh))["spec"]
    assert metadata(cluster, manifest, "labels") == {**thinner["metadata"].get("labels", {}), **mark(manifest)}


def test_reordered_groups_reach_the_target(cluster, convert, settle, namespace):
    rule = cluster.create(source("PrometheusRule", namespace))
    convert()
    cluster.patch(rule, {"spec": {"groups": rule["spec"]["groups"][::-1]}})
    settle()
    assert [group["name"] for group in cluster.get(target_of(rule))["spec"]["groups"]] == ["b", "a"]


def test_a_target_that_is_edited_or_deleted_is_restored(cluster, convert, settle, monitor):
    convert()
    target = cluster.get(target_of(monitor))
    cluster.patch(target, {"spec": {"seriesLimit": 1, "jobLabel": None, "selector": {"matchLabels": {"extra": ""}}}})
    settle()
    assert cluster.get(target)["spec"] == target["spec"]
    cluster.delete(target)
    assert actions(settle()) == {"web": "created"}


def test_what_the_operator_adds_is_no_difference_and_its_finalizer_and_status_stay(cluster, convert, settle, monitor):
    convert()
    target = cluster.get(target_of(monitor))
    endpoint = {**target["spec"]["endpoints"][0], "attach_metadata": {}, "tlsConfig": {"ca": {}}}
    endpoint["relabelConfigs"][0].update(source_labels=["a"], target_label="b")
    rewritten = {
        "metadata": {"finalizers": ["example.com/f"]},
        "spec": {"endpoints": [endpoint], "namespaceSelector": {}},
    }
    cluster.patch(target, rewritten, "operator")
    cluster.patch(target, {"status": {"updateStatus": "operational"}}, "operator", "status")
    assert not settle()["changed"]

    cluster.patch(monitor, [{"op": "remove", "path": "/spec/endpoints/0/relabelings"}])
    settle()

    live = cluster.get(target)
    assert live["spec"]["endpoints"] == [{"port": "http", "interval": "30s"}]
    assert (live["metadata"]["finalizers"], live["status"]) == (["example.com/f"], {"updateStatus": "operational"})


@pytest.mark.parametrize(
    ("strategy", "expected"),
    [
        ("prefer-prometheus", {"clash": "source", "new": "1"}),
        ("unknown", {"clash": "source", "new": "1"}),
        ("prefer-victoriametrics", {"clash": "hand", "old": "1", "hand": "1"}),
        ("merge-prometheus-priority", {"clash": "source", "old": "1", "hand": "1", "new": "1"}),
        ("merge-victoriametrics-priority", {"clash": "hand", "old": "1", "hand": "1", "new": "1"}),
    ],
)
def test_the_strategy_decides_labels_and_annotations(cluster, convert, settle, namespace, strategy, expected):
    first = {"clash": "1", "old": "1"}
    by_hand = {"clash": "hand", "hand": "1"}
    later = {"clash": "source", "old": None, "new": "1"}
    untouched = {"steadystate.k8s/keep": "true", "operator-sdk/primary-resource": "a/b"}
    manifest = cluster.create(source("PodMonitor", namespace, labels=first, annotations=first))
    convert()
    cluster.patch(
        target_of(manifest),
        {"metadata": {"labels": by_hand, "annotations": {**by_hand, **untouched, STRATEGY: strategy}}},
    )
    later_annotations = {**later, "operator-sdk/primary-resource": "c/d"}
    cluster.patch(
        manifest, {"metadata": {"labels": later, "annotations": later_annotations}, "spec": {"jobLabel": "j"}}
    )

    settle(argocd_ignore=True)

    annotations = metadata(cluster, manifest, "annotations")
    has_argo = [annotations.pop(f"argocd.argoproj.io/{key}-options", None) is not None for key in ("compare", "sync")]
    assert has_argo == [strategy != "prefer-victoriametrics"] * 2
    assert annotations == {**expected, **untouched, **({STRATEGY: strategy} if "hand" in expected else {})}
    assert metadata(cluster, manifest, "labels") == {**expected, **mark(manifest)}
    assert cluster.get(target_of(manifest))["spec"]["jobLabel"] == "j"


def test_a_key_that_another_tool_applies_stays_its_own(cluster, convert, settle, monitor):
    convert()
    theirs = {STRATEGY: "merge-prometheus-priority"}
    cluster.apply(target_of(monitor, annotations=theirs, labels={"team": "a"}))
    cluster.patch(monitor, {"spec": {"jobLabel": "changed"}})
    settle()
    cluster.apply(target_of(monitor, annotations=theirs))
    assert metadata(cluster, monitor, "labels") == mark(monitor)


def test_an_ignored_target_is_neither_updated_nor_pruned_nor_removed(cluster, settle, namespace):
    manifest = cluster.create(source("PodMonitor", namespace, annotations={IGNORE: "enabled"}))
    assert actions(settle()) == {"web": "created"}
    target = cluster.get(target_of(manifest))
    cluster.patch(manifest, {"spec": {"jobLabel": "changed"}})
    assert reasons(settle(adopt=True)) == {"web": "Ignored"}
    cluster.delete(manifest)
    assert reasons(settle(prune=True)) == reasons(settle(state="absent")) == {"web": "Ignored"}
    assert cluster.get(target) == target


def test_an_unmanaged_target_is_taken_only_with_adopt_and_never_from_its_controller(cluster, settle, namespace):
    manifests = [cluster.create(source("PodMonitor", namespace, name)) for name in ("web", "owned")]
    theirs = {**target_of(manifests[0], labels={"theirs": "1"}), "spec": {"seriesLimit": 1}}
    cluster.kubectl("apply", "-f", "-", stdin=yaml.safe_dump(theirs))
    owned = cluster.create(
        {**target_of(manifests[1], ownerReferences=[{**OTHER_OWNER, "controller": True}]), "spec": {}}
    )

    refused = settle()
    assert (reasons(refused), len(refused["warnings"])) == ({"web": "NotOurs", "owned": "Controlled"}, 2)
    assert reasons(settle(adopt=True, owner_references=True)) == {"web": "updated", "owned": "Controlled"}

    adopted = cluster.get(theirs)
    assert (adopted["spec"], adopted["metadata"]["labels"]) == (manifests[0]["spec"], mark(manifests[0]))
    assert "annotations" not in adopted["metadata"]
    assert cluster.get(owned) == owned


@pytest.mark.parametrize("first_writer", ["this module", "the operator"])
def test_the_owner_reference_follows_the_source_and_the_option(
    cluster, convert, settle, monitor, namespace, first_writer
):
    if first_writer == "this module":
        convert(owner_references=True)
    else:
        owner = {"apiVersion": monitor["apiVersion"], "kind": "ServiceMonitor", "name": "web", "controller": True}
        cluster.create(
            {**target_of(monitor, ownerReferences=[{**owner, "uid": monitor["metadata"]["uid"]}]), "spec": {}}
        )
    cluster.patch(target_of(monitor), [{"op": "add", "path": "/metadata/ownerReferences/-", "value": OTHER_OWNER}])
    cluster.delete(monitor)
    uid = cluster.create(source("ServiceMonitor", namespace))["metadata"]["uid"]

    settle(owner_references=True, adopt=True)
    assert {owner["uid"] for owner in metadata(cluster, monitor, "ownerReferences")} == {uid, OTHER_OWNER["uid"]}
    settle()
    assert metadata(cluster, monitor, "ownerReferences") == [OTHER_OWNER]


def test_prune_deletes_only_our_orphans_in_scope(cluster, convert, settle, namespace, new_namespace):
    elsewhere = new_namespace()
    gone = [
        source("PodMonitor", namespace),
        source("PodMonitor", namespace, "kept"),
        source("Probe", namespace),
        source("PodMonitor", elsewhere),
    ]
    going = source("PodMonitor", namespace, "going", finalizers=["example.com/f"])
    for manifest in (*gone, going):
        cluster.create(manifest)
    convert(namespaces=[namespace, elsewhere])
    cluster.patch(target_of(gone[1]), {"metadata": {"annotations": {"steadystate.k8s/keep": "true"}}})
    cluster.create({**target_of(source("PodMonitor", namespace, "a-copy"), labels=mark(gone[0])), "spec": {}})
    for manifest in (*gone, going):
        cluster.delete(manifest)

    assert not settle()["changed"]
    assert reasons(settle(prune=True, adopt=True, kinds=["PodMonitor"])) == {"web": "deleted", "kept": "Kept"}
    assert [cluster.get(target_of(each)) is None for each in (*gone, going)] == [True, False, False, False, False]


def test_a_target_whose_source_is_gone_is_named_by_the_run_and_the_report(cluster, settle, namespace):
    rules = cluster.create(source("PrometheusRule", namespace))
    settle()
    cluster.delete(rules)

    result = settle()

    assert (reasons(result), result["changed"]) == ({"web": "SourceGone"}, False)
    assert [f"VMRule {namespace}/web" in warning for warning in result["warnings"]] == [True]
    report = drift.markdown({"victoriametrics_convert": result}, drift.Scope())
    assert f"VMRule {namespace}/web" in report
    assert "Nothing has drifted" not in report
    cluster.patch(target_of(rules), {"metadata": {"annotations": {"steadystate.k8s/keep": "true"}}})
    assert settle()["changes"] == []


@pytest.mark.parametrize("decision", ["namespaces", "adopt", "no converter"])
def test_beside_another_converter_nothing_new_is_converted_until_told(cluster, run, new_namespace, decision):
    served, left_out = new_namespace(), new_namespace()
    monitor = cluster.create(source("ServiceMonitor", served))
    rules = cluster.create(source("PrometheusRule", left_out))
    manager = "kubectl-create" if decision == "no converter" else "app"
    cluster.create({**target_of(monitor), "spec": {"endpoints": []}}, manager)

    def convert(**options):
        """The cluster is shared, so only this test's rows count, and nothing is written."""
        result = run("victoriametrics_convert", check_mode=True, fails=None, **options)
        rows = [row for row in result["changes"] if row["namespace"] in (served, left_out)]
        warnings = [text for text in result.get("warnings", []) if re.search(rf"converter, such|{served}/", text)]
        return {row["kind"]: row.get("reason", row["action"]) for row in rows}, warnings

    try:
        rows, warnings = convert()
        if decision == "no converter":
            assert rows == {"VMServiceScrape": "NotOurs", "VMRule": "created"}
            return
        assert rows == {"VMServiceScrape": "NotOurs", "VMRule": "OperatorRunning"}
        assert ["nothing new is converted" in warning for warning in warnings] == [True]
        options = {"adopt": True} if decision == "adopt" else {"namespaces": [served, left_out]}
        assert convert(**options)[0]["VMRule"] == "created"
    finally:
        for manifest in (monitor, rules, target_of(monitor)):
            cluster.delete(manifest)


def test_a_failed_list_or_a_bad_source_prunes_nothing_and_stops_no_other(cluster, convert, proxy, monitor, namespace):
    broken = cluster.create(source("PodMonitor", namespace, "broken"))
    convert()
    cluster.patch(broken, {"spec": {"podMetricsEndpoints": "none"}})
    cluster.create({**source("Probe", namespace, "refused"), "spec": {}})
    cluster.create(source("ScrapeConfig", namespace, "good"))
    proxy.inject(
        lambda exchange: exchange.refuse(403, "Forbidden"), lambda exchange: "/servicemonitors" in exchange.path
    )

    result = convert(prune=True, kubeconfig=str(proxy.kubeconfig), fails=True)

    assert reasons(result) == {"*": "Forbidden", "broken": "BadInput", "refused": "Invalid", "good": "created"}
    assert f"PodMonitor {namespace}/broken: spec.podMetricsEndpoints must be a list" in result["msg"]
    assert all(cluster.get(target_of(each)) for each in (monitor, broken))


def test_dropped_fields_are_reported_once_for_each_object_on_every_run(cluster, convert, monitor, namespace):
    cluster.patch(monitor, {"spec": {"labelLimit": 1, "endpoints": [{"relabelings": [{"action": "drop"}]}]}})
    convert()

    result = convert()

    paths = ["spec.endpoints[0].relabelings[0]", "spec.labelLimit"]
    assert result["dropped"] == [{"kind": "ServiceMonitor", "namespace": namespace, "name": "web", "paths": paths}]
    assert result["warnings"] == [
        f"ServiceMonitor {namespace}/web: Not carried to the VMServiceScrape: {', '.join(paths)}."
    ]


def test_roles_are_enough_and_requests_do_not_grow_with_objects(cluster, plane, convert, monitor, namespace):
    rules = [
        {
            "apiGroups": ["monitoring.coreos.com"],
            "resources": [f"{kind.lower()}s" for kind in TARGET_KINDS],
            "verbs": ["list"],
        },
        {
            "apiGroups": ["operator.victoriametrics.com"],
            "resources": [f"{kind.lower()}s" for kind in TARGET_KINDS.values()],
            "verbs": ["list", "create", "patch", "delete"],
        },
    ]
    limited = {
        "kubeconfig": str(plane.write_kubeconfig(namespace, {"token": cluster.account(namespace, "converter", rules)}))
    }
    convert(**limited)
    few = convert(prune=True, **limited)["api"]
    for number in range(20):
        cluster.create(source("ServiceMonitor", namespace, f"m{number}"))
    cluster.patch(target_of(monitor), {"spec": {"seriesLimit": 1}})
    assert convert(**limited)["summary"]["updated"] == 1

    with cluster.audit() as requests:
        assert convert(prune=True, **limited)["api"] == few
    assert {request.namespace for request in requests if request.resource} == {namespace}
    assert convert(state="absent", **limited)["summary"]["deleted"] == 21


def test_a_cluster_without_the_crds_is_reported_or_skipped(bare_plane):
    options = {"kubeconfig": str(bare_plane.kubeconfig)}
    result = run_module("victoriametrics_convert", **options)
    assert (result["summary"]["skipped"], len(result["warnings"]), result.get("failed")) == (6, 6, None)
    assert run_module("victoriametrics_convert", missing_crds="skip", **options)["skipped"]


def test_with_some_crds_missing_nothing_is_pruned_and_only_sources_without_a_target_kind_fail():
    crds = {
        crd["spec"]["names"]["kind"]: crd
        for name in ("prometheus", "victoriametrics")
        for crd in read_manifests(STAND_IN_CRDS / f"{name}.yaml")
    }
    with control_plane() as plane:
        cluster = plane.cluster
        options = {"kubeconfig": str(plane.kubeconfig), "prune": True, "missing_crds": "skip"}

        def install(*kinds):
            (plane.folder / "crds.yaml").write_text(yaml.safe_dump_all(crds[kind] for kind in kinds))
            cluster.install_crds(plane.folder / "crds.yaml")

        install("VMPodScrape")
        orphan = cluster.create(target_of(source("PodMonitor", "default"), labels={MARK: FROZEN_MARK}))
        assert run_module("victoriametrics_convert", **options)["skipped"]
        install("Probe")
        result = run_module("victoriametrics_convert", **options)
        assert (result["summary"]["skipped"], result.get("failed"), result.get("skipped")) == (5, None, None)
        cluster.create(source("Probe", "default"))
        assert "does not serve the kind VMProbe" in run_module("victoriametrics_convert", **options)["msg"]
        assert cluster.get(orphan) == orphan
        assert actions(run_module("victoriametrics_convert", state="absent", **options)) == {"web": "deleted"}


@pytest.mark.oldest
def test_templates_in_rules_and_receivers_arrive_byte_for_byte(cluster, playbook, namespace, new_namespace, tmp_path):
    kinds = ("PrometheusRule", "AlertmanagerConfig")
    other = new_namespace()
    for kind in kinds:
        cluster.create(source(kind, namespace))
    (tmp_path / "sources.yaml").write_text(yaml.safe_dump_all(source(kind, other) for kind in kinds))
    filtered = (
        "{{ lookup('file', 'sources.yaml', rstrip=false) | from_yaml_all"
        " | map('steadystate.k8s.to_victoriametrics') | list }}"
    )
    role = {"name": "steadystate.k8s.victoriametrics_convert"}
    tasks = [
        {"ansible.builtin.include_role": role, "vars": {"victoriametrics_convert_namespaces": [namespace]}},
        {"ansible.builtin.debug": {"var": "victoriametrics_convert_result"}},
        {"ansible.builtin.set_fact": {"converted": filtered}},
        {"steadystate.k8s.converge": {"definition": "{{ converted }}"}},
    ]

    assert "{{ $labels.pod }} {{ 6 * 7 }}" in playbook(tasks, "--diff").output

    for where in (namespace, other):
        rule, config = (cluster.get(target_of(source(kind, where)))["spec"] for kind in kinds)
        assert rule["groups"][0]["rules"][0]["annotations"]["summary"] == TEMPLATED
        assert config["receivers"][0]["slack_configs"][0]["text"] == TEMPLATED

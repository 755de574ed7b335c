"""A chart is a real Helm release: its record, its hooks, its CRDs, and going on from Helm or handing over to it."""

import base64
import gzip
import json
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.charts import SETTINGS, pass_as_administrator, write_chart
from tests.support.objects import at, config_map, deployment, gadget, gadget_crd, job, rule, secret, service, with_meta
from tests.support.running import actions, row_of, warned
from tests.support.vm_site import before_first
from tools.control_plane.admin_client import ref
from tools.control_plane.processes import eventually

RANDOM = secret("random", value="{{ randAlphaNum 24 }}")
INSTANT = {**job("instant"), "spec": {**job()["spec"], "completions": 0}}  # It completes with no pod.


@pytest.fixture
def plane(full_plane):
    return full_plane


@pytest.fixture(autouse=True)
def _helm(renderers, monkeypatch, tmp_path):
    for name in ("CACHE", "CONFIG", "DATA"):
        monkeypatch.setenv(f"HELM_{name}_HOME", str(tmp_path / "helm" / name))


@pytest.fixture
def helm(plane, namespace):
    def helm(*arguments):
        command = ["helm", "-n", namespace, *map(str, arguments)]
        done = subprocess.run(command, env=plane.environment(), check=False, capture_output=True, text=True)
        assert not done.returncode, done.stderr
        return done.stdout

    return helm


@pytest.fixture
def history(helm):
    return lambda: [each["status"] for each in json.loads(helm("history", "shop", "-o", "json"))]


@pytest.fixture
def install(as_set):
    def install(chart, entry=None, **options):
        return as_set(helm=[{"chart": chart, "release": "shop", **(entry or {})}], **options)

    return install


@pytest.fixture
def live(cluster, namespace):
    return lambda manifest: cluster.get(at(manifest, namespace))


def hook(manifest, events, **more):
    return with_meta(
        manifest,
        annotations={"helm.sh/hook": events, **{f"helm.sh/hook-{k.replace('_', '-')}": v for k, v in more.items()}},
    )


def colour(value):
    return {"values": {"data": {"colour": value}}}


def state(result):
    [release] = result["releases"]
    return release["action"], release["revision"]


@pytest.mark.parametrize("major", [pytest.param(3, marks=pytest.mark.long), 4])
def test_helms_own_commands_work_on_a_release(install, helm, history, live, renderers, tmp_path, major):
    renderers(major)
    chart = write_chart(tmp_path, SETTINGS, deployment(replicas=0), **{"templates/NOTES.txt": "Hello"})
    first = install(chart, colour("red"))
    install(chart, colour("blue"))

    assert first["releases"] == [
        {"name": "shop", "revision": 1, "action": "installed", "chart": "tiny", "version": "0.1.0", "notes": "Hello"}
    ]
    assert first["summary"]["created"] == 2
    assert (helm("list", "-q"), history()) == ("shop\n", ["superseded", "deployed"])
    assert json.loads(helm("get", "values", "shop", "-o", "json")) == colour("blue")["values"]
    assert "Hello" in helm("status", "shop")
    helm("rollback", "shop", 1)
    assert live(config_map())["data"]["colour"] == "red"
    assert state(install(chart, colour("red"))) == ("unchanged", 3)
    helm("upgrade", "shop", chart, "--set", "data.colour=green")
    assert state(install(chart)) == ("upgraded", 5)
    assert "colour" not in live(config_map())["data"]
    helm("uninstall", "shop")
    assert not live(config_map())


def test_an_unchanged_task_repairs_drift_and_leaves_what_is_random(install, cluster, live, history, tmp_path):
    brief = {**INSTANT, "spec": {**INSTANT["spec"], "ttlSecondsAfterFinished": 0}}
    chart = write_chart(tmp_path, RANDOM, config_map(), brief, hook(config_map("step"), "pre-install,pre-upgrade"))
    install(chart)
    value, step = live(RANDOM)["data"], live(config_map("step"))["metadata"]["uid"]
    eventually(lambda: not live(brief), "the Job to remove itself")
    with cluster.expect_no_writes():
        assert not install(chart)["changed"]
    cluster.patch(live(config_map()), {"data": {"colour": "drifted"}})
    cluster.delete(live(RANDOM))

    repair = install(chart)

    assert (actions(repair), state(repair)) == ({"random": "created", "settings": "updated"}, ("unchanged", 1))
    assert (live(RANDOM)["data"], live(config_map("step"))["metadata"]["uid"]) == (value, step)
    assert state(install(chart, {"force_upgrade": True})) == ("upgraded", 2)
    assert live(RANDOM)["data"] != value


def test_a_field_or_an_object_that_is_only_for_an_install_is_left(install, cluster, live, tmp_path):
    gate = json.dumps(config_map("gate"))[:-2] + '{{ if .Release.IsInstall }}, "policy": "open"{{ end }}}}'
    once = "{{ if .Release.IsInstall }}" + json.dumps(config_map("once")) + "{{ end }}"
    chart = write_chart(tmp_path, gate.replace("}}}}", "}} } }"), once)
    install(chart)
    cluster.patch(live(config_map("gate")), {"data": {"policy": "closed"}})

    with cluster.expect_no_writes():
        assert warned(install(chart)) == ""

    assert live(config_map("once"))


def test_a_template_that_now_gives_an_object_makes_an_upgrade(install, converge, namespace, tmp_path):
    group = f"{namespace}.example.test"
    late = f'{{{{ if .Capabilities.APIVersions.Has "{group}/v1" }}}}{json.dumps(gadget(group))}{{{{ end }}}}'
    chart = write_chart(tmp_path, config_map(), late)
    install(chart)
    converge(gadget_crd(group))

    result = install(chart)

    assert (state(result), actions(result)) == (("upgraded", 2), {"one": "created"})


def test_a_chart_that_refuses_upgrades_still_rests(install, tmp_path):
    chart = write_chart(tmp_path, SETTINGS, '{{ if .Release.IsUpgrade }}{{ fail "give the old password" }}{{ end }}')
    install(chart)

    assert not install(chart)["changed"]
    assert "give the old password" in install(chart, colour("blue"), fails=True)["msg"]


@pytest.mark.parametrize("installer", ["helm", "converge"])
def test_a_changed_subchart_makes_an_upgrade(install, helm, live, tmp_path, installer):
    def chart(value):
        write_chart(tmp_path / "chart/charts/tiny", config_map(colour=value), RANDOM)
        return write_chart(tmp_path / "chart", service())

    helm("install", "shop", chart("red")) if installer == "helm" else install(chart("red"))

    assert state(install(chart("red"))) == ("unchanged", 1)
    assert state(install(chart("blue"))) == ("upgraded", 2)
    assert live(config_map())["data"] == {"colour": "blue"}


def test_hooks_run_in_order_for_their_own_event_and_check_mode_lists_them(install, predicted, cluster, live, tmp_path):
    hooks = [
        hook(config_map("b"), "pre-install", weight="-1", delete_policy="hook-succeeded"),
        hook(config_map("a"), "pre-install,post-delete"),
        hook({**INSTANT, "metadata": {"generateName": "made-"}}, "post-install"),
        hook(config_map("later"), "pre-upgrade,test"),
    ]
    chart = write_chart(tmp_path, config_map(), *hooks)
    preview = install(chart, check_mode=True)

    with cluster.audit() as requests:
        result = install(chart)

    written = [
        each.uri.partition("?")[0].rpartition("/")[2]
        for each in requests
        if each.is_write and not each.user.startswith("system:")
    ]
    assert [name.partition("-")[0] for name in written if not name.startswith(("sh.helm", "steadystate"))] == [
        "b",
        "a",
        "b",
        "settings",
        "made",
    ]
    assert row_of(preview, "a")["msg"] == row_of(result, "a")["msg"] == "It is a pre-install hook of the release shop."
    assert preview["summary"] == result["summary"]
    assert "applyset.kubernetes.io/part-of" not in live(config_map("a"))["metadata"].get("labels", {})
    assert actions(predicted(install, chart, state="absent")) == {"a": "created", "settings": "deleted"}
    assert not install(chart, state="absent")["changed"]


def test_a_failed_hook_names_its_pod_and_the_next_run_finishes_the_revision(
    install, plane, namespace, history, live, tmp_path
):
    migrate = hook(
        {**job("migrate"), "spec": {**job()["spec"], "backoffLimit": 0}},
        "pre-install",
        weight="2",
        delete_policy="hook-succeeded",
    )
    account = hook(config_map("input"), "pre-install", delete_policy="hook-succeeded")
    chart = write_chart(tmp_path, config_map(), hook(INSTANT, "pre-install", weight="1"), account, migrate)
    plane.node.keep_pods(namespace, "Failed")
    failed = install(chart, definition=service(), fails=True)
    first = live(INSTANT)["metadata"]["uid"]
    assert (history(), "pod migrate-" in failed["msg"]) == (["failed"], True)
    assert (row_of(failed, "settings")["reason"], row_of(failed, "web")["action"]) == ("NotStarted", "created")

    plane.node.keep_pods(namespace, None)
    with ThreadPoolExecutor(1) as pool:
        again = pool.submit(install, chart, definition=service())
        eventually(lambda: live(account) and (now := live(migrate)) and not now["status"].get("failed"), "the next try")
        plane.node.keep_pods(namespace, "Succeeded")

    assert (state(again.result()), history()) == (("installed", 1), ["deployed"])
    assert (live(INSTANT)["metadata"]["uid"], live(migrate), live(account)) == (first, None, None)


def test_two_runs_at_once_run_each_hook_once(install, plane, cluster, namespace, history, tmp_path):
    chart = write_chart(tmp_path, RANDOM, hook(job("migrate"), "pre-install"))
    plane.node.keep_pods(namespace, "Succeeded")
    start = threading.Barrier(2)

    def run(number):
        start.wait()
        return install(chart)

    with cluster.audit() as requests, ThreadPoolExecutor(2) as pool:
        list(pool.map(run, range(2)))

    assert [each for each in requests if (each.verb, each.resource) == ("delete", "jobs")] == []
    assert (len(cluster.list("v1", "Pod", namespace)), history()) == (1, ["deployed"])
    assert not install(chart)["changed"]


def test_rolling_back_runs_its_hooks_and_then_rests(install, as_set, cluster, live, history, tmp_path):
    chart = write_chart(tmp_path / "one", SETTINGS, hook(config_map("undo"), "pre-rollback"))
    install(chart, colour("red"))
    install(write_chart(tmp_path / "two", SETTINGS, service()), colour("blue"))
    back = [{"release": "shop", "revision": 1}]

    result = as_set(helm=back)

    assert (state(result), actions(result)) == (
        ("rolled_back", 3),
        {"settings": "updated", "undo": "created", "web": "deleted"},
    )
    with cluster.expect_no_writes():
        assert state(as_set(helm=back)) == ("unchanged", 3)
        assert (
            "has no revision 7. It has: 1, 2, 3."
            in as_set(helm=[{"release": "shop", "revision": 7}], fails=True)["msg"]
        )
    assert history() == ["superseded", "superseded", "deployed"]


def test_a_failed_upgrade_goes_back_if_asked_to(install, live, history, plane, proxy, tmp_path):
    install(write_chart(tmp_path / "one", SETTINGS), colour("red"), definition=secret(a="1"))
    broken = write_chart(tmp_path / "two", SETTINGS, service(), deployment(replicas=-1))
    before_first(proxy, "PATCH", "/services/", lambda: time.sleep(1))  # so that the Service is newer than the run
    pass_as_administrator(proxy, plane)
    options = {"definition": secret(a="1"), "rollback_on_failure": True, "kubeconfig": str(proxy.kubeconfig)}

    result = install(broken, colour("blue"), **options, fails=True)

    assert (state(result), history()) == (("rolled_back", 3), ["superseded", "failed", "deployed"])
    assert (live(config_map())["data"]["colour"], live(service()), bool(live(secret()))) == ("red", None, True)


def test_ten_revisions_are_kept(install, helm, run, namespace, tmp_path):
    chart = write_chart(tmp_path, SETTINGS)
    for number in range(12):
        install(chart, colour(str(number)))

    assert [each["revision"] for each in json.loads(helm("history", "shop", "-o", "json"))] == list(range(3, 13))
    [found] = run("apply_set_info", namespace=namespace)["sets"]
    assert found["releases"] == [{"name": "shop", "revision": 12, "chart": "tiny", "version": "0.1.0"}]


@pytest.mark.parametrize("options", [{}, {"apply_set": None, "prune": False}], ids=["set", "no set"])
def test_a_release_that_helm_made_is_uninstalled_without_its_chart(as_set, helm, live, tmp_path, options):
    precious = with_meta(secret(a="1"), annotations={"helm.sh/resource-policy": "keep"})
    helm("install", "shop", write_chart(tmp_path, config_map(), precious))

    result = as_set(helm=[{"release": "shop"}], state="absent", **options)

    assert (state(result), actions(result)) == (("uninstalled", 1), {"settings": "deleted", "login": "skipped"})
    assert helm("list", "-q") == ""


def test_what_left_the_chart_since_helm_installed_it_is_pruned(install, helm, tmp_path):
    helm("install", "shop", write_chart(tmp_path / "one", config_map(), service()))

    assert actions(install(write_chart(tmp_path / "two", config_map()))) == {"settings": "updated", "web": "deleted"}


def test_a_chart_that_leaves_the_task_is_uninstalled_by_prune(install, as_set, helm, live, tmp_path):
    install(write_chart(tmp_path, config_map(), hook(config_map("bye"), "pre-delete")), definition=service())

    result = as_set(service())

    assert (state(result), actions(result)) == (("uninstalled", 1), {"settings": "deleted", "bye": "created"})
    assert (helm("list", "-q"), as_set(service())["changed"]) == ("", False)


def test_a_limit_stops_an_upgrade_or_an_uninstall_before_its_first_hook(install, cluster, tmp_path):
    step = hook(config_map("step"), "pre-upgrade,pre-delete")
    install(write_chart(tmp_path / "one", config_map(), service(), step))
    smaller = write_chart(tmp_path / "two", config_map(), step)

    with cluster.expect_no_writes():
        reasons = {
            install(smaller, state=each, max_deletions=0, fails=True)["reason"] for each in ("present", "absent")
        }

    assert reasons == {"TooManyDeletions"}


def test_a_crd_is_upgraded_only_by_its_own_release_and_never_deleted(install, as_set, cluster, namespace, tmp_path):
    group = f"{namespace}.example.test"

    def chart(name, *fields):
        crd = gadget_crd(group, {field: {"type": "integer"} for field in fields})
        return write_chart(
            tmp_path / name,
            config_map(name),
            **{
                "charts/sub/crds/gadget.yaml": crd,
                "charts/sub/Chart.yaml": {"apiVersion": "v2", "name": "sub", "version": "1.0.0"},
            },
        )

    def fields():
        [version] = cluster.get(gadget_crd(group))["spec"]["versions"]
        return list(version["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"])

    install(chart("one", "a"))
    install(chart("one", "a", "b"))
    other = as_set(helm=[{"chart": chart("two", "a"), "release": "other"}], apply_set="other")
    install(chart("one", "a", "b"), state="absent")

    assert "Someone else installed it" in warned(other)
    assert (fields(), "labels" in cluster.get(gadget_crd(group))["metadata"]) == (["a", "b"], False)


def test_a_chart_that_was_applied_with_no_record_moves_over_untouched(
    install, as_set, cluster, namespace, live, history, tmp_path
):
    group = f"{namespace}.example.test"
    stamped = deployment(replicas=0)
    stamped["spec"]["template"]["metadata"]["annotations"] = {"sum": "{{ randAlphaNum 8 }}"}
    migrate = hook(INSTANT, "pre-install,pre-upgrade")
    chart = write_chart(tmp_path, RANDOM, stamped, migrate, **{"crds/gadget.yaml": gadget_crd(group)})
    # The release 0.2.0 applied the rendering, hooks and CRDs too, as the members of a set.
    as_set(
        gadget_crd(group),
        secret("random", value="first"),
        json.loads(json.dumps(stamped).replace("{{ randAlphaNum 8 }}", "first")),
        migrate,
    )

    def observed():
        return live(RANDOM)["data"], live(stamped)["spec"], live(INSTANT)["metadata"]["uid"]

    before = observed()
    moved = install(chart)

    assert (observed(), history()) == (before, ["deployed"])
    assert {field.split("/")[1] for row in moved["changes"] for field in row["fields"]} == {"metadata"}
    assert "labels" not in cluster.get(gadget_crd(group))["metadata"]
    assert not install(chart)["changed"]
    cluster.delete(live(RANDOM))
    assert actions(install(chart)) == {"random": "created"}
    assert observed() == before


@pytest.mark.parametrize(("word", "restarts"), [("same", False), ("another", True)])
def test_a_checksum_restarts_pods_at_the_move_over_only_if_the_configuration_changes(
    install, as_set, live, tmp_path, word, restarts
):
    def stamped(checksum):
        manifest = deployment(replicas=0)
        manifest["spec"]["template"]["metadata"]["annotations"] = {"checksum/secret": checksum}
        return manifest

    chart = write_chart(tmp_path, config_map(word=word), stamped("{{ sha256sum `now that lookup works` }}"))
    as_set(config_map(word="same"), stamped("0" * 64))
    before = live(deployment())["spec"]

    install(chart)

    assert (live(deployment())["spec"] != before, install(chart)["changed"]) == (restarts, False)


def test_a_checksum_that_lookup_makes_steady_is_no_upgrade_of_what_helm_installed(install, helm, live, tmp_path):
    stamped = deployment(replicas=0)
    found = "(lookup `v1` `ConfigMap` .Release.Namespace `settings`).data | toJson"
    stamped["spec"]["template"]["metadata"]["annotations"] = {"checksum/settings": f"{{{{ {found} | sha256sum }}}}"}
    subchart = {"charts/part/Chart.yaml": {"apiVersion": "v2", "name": "part", "version": "1.0.0"}}
    chart = write_chart(tmp_path / "chart", config_map("settings", a="b"), json.dumps(stamped), **subchart)
    helm("install", "shop", chart)
    before = live(stamped)["spec"]

    assert [(each["revision"], each["action"]) for each in install(chart)["releases"]] == [(1, "unchanged")]
    assert live(stamped)["spec"] == before


def test_a_blank_template_stops_a_prune_only_if_it_once_gave_an_object(install, live, tmp_path):
    kept, lost, dropped = map(config_map, ("kept", "lost", "dropped"))
    install(write_chart(tmp_path / "one", "", kept, lost, dropped))

    result = install(write_chart(tmp_path / "two", "", kept, lost))
    assert (actions(result), warned(result)) == ({"dropped": "deleted"}, "")
    for attempt in range(2):
        assert "templates/2.yaml is empty" in install(write_chart(tmp_path / "three", "", kept, ""), fails=True)["msg"]
    assert live(lost)


@pytest.mark.parametrize("looks_up", [False, True])
def test_a_file_of_crds_that_helm_ignores_is_ignored(install, cluster, namespace, tmp_path, looks_up):
    group = f"{namespace}.example.test"
    template = f'{{{{ $found := lookup "{group}/v1" "Gadget" "" "" }}}}' if looks_up else "# nothing"
    files = {"crds/gadget.yaml": gadget_crd(group), "crds/kustomization.yaml": "kind: Kustomization"}

    install(write_chart(tmp_path, template, config_map(), **files, **{".helmignore": "crds/kustomization.yaml"}))

    assert cluster.get(gadget_crd(group))


def test_what_a_chart_renders_is_never_a_partial_manifest(install, live, tmp_path):
    bare = {key: value for key, value in config_map().items() if key != "data"}
    install(write_chart(tmp_path / "one", config_map(a="b")))

    install(write_chart(tmp_path / "two", bare))

    assert "data" not in live(bare)


def test_helm_4_goes_on_from_a_release_that_it_had_applied_server_side(install, helm, live, tmp_path):
    chart = write_chart(tmp_path / "chart", config_map(word="a{{ .Values.word }}"))
    for word in ("1", "2"):
        helm("upgrade", "--install", "shop", chart, "--set-string", f"word={word}")
    install(chart, {"values": {"word": "2"}})
    assert not install(chart, {"values": {"word": "2"}})["changed"]

    helm("upgrade", "shop", chart, "--set-string", "word=3")
    install(chart, {"values": {"word": "4"}})
    helm("rollback", "shop", "1")

    assert live(config_map())["data"] == {"word": "a1"}


def test_the_namespace_is_created_once_and_never_deleted(install, predicted, cluster, namespace, tmp_path):
    chart, home = write_chart(tmp_path, config_map(), hook(config_map("step"), "pre-install")), f"{namespace}-new"
    options = {"namespace": home, "create_namespace": True}

    assert actions(predicted(install, chart, **options)) == dict.fromkeys([home, "settings", "step"], "created")
    assert not install(chart, **options)["changed"]
    install(chart, **options, state="absent")
    assert list(cluster.get(ref("v1", "Namespace", home))["metadata"]["labels"]) == ["kubernetes.io/metadata.name"]


def test_notes_are_masked_and_a_repeated_variable_is_folded(install, live, tmp_path):
    env = [{"name": "MODE", "value": value} for value in ("chart", "mine")]
    app = deployment(replicas=0, pod={"containers": [{"name": "app", "image": "example/app:1", "env": env}]})
    notes = {"templates/NOTES.txt": "Log in with {{ .Values.word }} or {{ .Values.adminPassword }}."}
    chart = write_chart(tmp_path, app, secret(word="{{ .Values.word }}"), **notes)

    result = install(chart, {"values": {"word": "plum-orchard", "adminPassword": "pear-orchard"}})

    assert result["releases"][0]["notes"] == "Log in with ******** or ********."
    assert live(app)["spec"]["template"]["spec"]["containers"][0]["env"] == env[1:]


@pytest.mark.parametrize("content", [b"no base64", base64.b64encode(gzip.compress(b'{"name": "shop"}', mtime=0))])
def test_a_damaged_record_is_named_before_any_write(install, cluster, namespace, tmp_path, content):
    chart = write_chart(tmp_path, SETTINGS)
    install(chart)
    record = ref("v1", "Secret", "sh.helm.release.v1.shop.v1", namespace)
    cluster.patch(record, {"data": {"release": base64.b64encode(content).decode()}})

    with cluster.expect_no_writes():
        result = install(chart, colour("blue"), fails=True)

    assert (result["reason"], "sh.helm.release.v1.shop.v1" in result["msg"]) == ("RecordDamaged", True)


def test_the_right_that_the_record_needs_is_named(install, cluster, namespace, tmp_path):
    token = cluster.account(namespace, "narrow", [rule("get list create patch", "", "configmaps")])

    assert "delete on secrets" in install(write_chart(tmp_path, SETTINGS), api_key=token, fails=True)["msg"]


def test_a_strangers_object_is_taken_only_on_request(install, cluster, namespace, tmp_path):
    cluster.create(at(config_map(), namespace), manager="by-hand")
    chart = write_chart(tmp_path, config_map())

    assert "add by-hand to adopt_managers" in install(chart, fails=True)["msg"]
    assert actions(install(chart, adopt_managers=["by-hand"])) == {"settings": "updated"}


def test_our_annotations_keep_their_first_format(install, live, namespace, tmp_path):
    group = f"{namespace}.example.test"
    install(write_chart(tmp_path, hook(config_map("step"), "pre-install"), **{"crds/gadget.yaml": gadget_crd(group)}))

    record = live(ref("v1", "Secret", "sh.helm.release.v1.shop.v1"))["metadata"]
    assert record["annotations"] == {
        "steadystate.k8s/chart-digest": "4f53cda18c2baa0c0354bb5f9a3ecbe5",
        "steadystate.k8s/hooks-done": "pre-install/0",
    }
    run = live(config_map("step"))["metadata"]["annotations"]["steadystate.k8s/hook-run"]
    assert run == f"{namespace}/shop/1/{record['uid'][:8]}/pre-install"
    assert live(gadget_crd(group))["metadata"]["annotations"] == {"steadystate.k8s/installed-by": f"{namespace}/shop"}


def test_one_object_from_an_earlier_task_does_not_make_a_chart_installed(install, converge, tmp_path):
    converge(config_map())
    chart = write_chart(tmp_path, config_map(), service(), secret(a="1"), hook(config_map("step"), "pre-install"))

    assert actions(install(chart))["step"] == "created"

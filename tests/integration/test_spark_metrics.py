import base64
import json
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from ansible_collections.steadystate.k8s.plugins.module_utils._cluster.client import connect
from ansible_collections.steadystate.k8s.plugins.module_utils._features.spark import ledger as ledgers
from ansible_collections.steadystate.k8s.plugins.module_utils._features.spark.rules import Event, Known, Naming
from ansible_collections.steadystate.k8s.plugins.module_utils._features.spark.store import LedgerStore
from tests.support.exposition import HTTP, series
from tests.support.running import run_module
from tests.support.scraping import lint_findings, needs_promtool, needs_pushgateway, pushgateway
from tests.support.shared import needs_shared, shared_cases
from tests.support.spark import LEDGER, executor, ledger_of, live, set_phase, totals
from tools.control_plane.admin_client import read_manifests
from tools.control_plane.checkout import ROOT
from tools.control_plane.processes import free_port
from tools.control_plane.proxy import Exchange
from tools.control_plane.server import control_plane

RULES = read_manifests(ROOT / "examples/rbac/spark_executor_metrics.yaml")[0]["rules"]


@pytest.fixture
def count(run, namespace):
    defaults = {"namespaces": [namespace], "ledger": {"namespace": namespace}}
    return lambda **options: run("spark_executor_metrics", **{**defaults, **options})


def is_watch(exchange):
    return "watch=true" in exchange.path


def edit_ledger(cluster, namespace, edit):
    document = json.loads(cluster.get(ledger_of(namespace))["data"]["ledger.json"])
    edit(document)
    cluster.patch(ledger_of(namespace), {"data": {"ledger.json": json.dumps(document)}})


def test_executors_that_live_and_die_between_runs_count_once_under_the_least_rbac(plane, cluster, namespace, count):
    options = {"host": plane.url, "api_key": cluster.account(namespace, "spark", RULES), "labels": ["team"]}
    live(cluster, namespace, "before", "Succeeded")
    old = live(cluster, namespace, "old", "Running", team="a")
    first = count(**options)
    assert (first["summary"]["created"], totals(first["samples"])) == (1, {"running": 1})

    for number in range(30):
        live(cluster, namespace, "same-name", "Running", "Failed" if number % 3 else "Succeeded", "deleted", team="b")
    live(cluster, namespace, "evicted", "Running", "deleted", team="b")
    cluster.patch(old, {"metadata": {"labels": {"spark-role": None}}})
    second = count(**options)
    third = count(**options)

    assert second["samples"] == [
        {"name": "spark_executor_failure_count", "labels": {"team": "b"}, "value": 20},
        {"name": "spark_executor_running_count", "labels": {"team": "a"}, "value": 0},
        {"name": "spark_executor_running_count", "labels": {"team": "b"}, "value": 0},
        {"name": "spark_executor_success_count", "labels": {"team": "b"}, "value": 10},
    ]
    assert 'spark_executor_failure_count{team="b"} 20' in second["diff"][0]["after"]
    assert (second["changed"], second["gaps"], second["api"]["writes"]) == (True, 0, 1)
    assert (third["changed"], third["samples"], third["api"]["reads"]) == (False, second["samples"], 3)


def test_a_selector_replaces_both_labels_and_a_new_one_restarts_the_executors(cluster, namespace, count, tmp_path):
    unlaunched = {"sparkoperator.k8s.io/launched-by-spark-operator": "false", "spark-role": "worker"}
    count(selector="team in (b,a),spark-role")
    for team in "abc":
        live(cluster, namespace, team, "Running", "Succeeded", "deleted", team=team, **unlaunched)
    live(cluster, namespace, "launched", "Running")

    same = count(selector="spark-role,team in (a,b)", textfile=str(tmp_path / "spark.prom"))
    other = count()

    assert totals(same["samples"]) == {"running": 0, "success": 2} and "warnings" not in same
    assert totals(series((tmp_path / "spark.prom").read_text(), "spark_")) == {"running": 0, "success": 2, "failure": 0}
    assert totals(other["samples"]) == {"running": 1} and "another selector" in other["warnings"][0]


@needs_shared
def test_the_shared_cases_hold_on_a_real_watch(cluster, new_namespace, run):
    cases = {new_namespace(): param.values[0] for param in shared_cases("spark-metrics") if param.values[0]["live"]}
    cases = {namespace: case for namespace, case in cases.items() if "namespace" not in case["labels"]}

    def samples(namespace):
        options = {key: cases[namespace][key] for key in ("prefix", "labels")}
        return run("spark_executor_metrics", namespaces=[namespace], ledger={"namespace": namespace}, **options)[
            "samples"
        ]

    with ThreadPoolExecutor(len(cases)) as pool:
        list(pool.map(samples, cases))
        for namespace, case in cases.items():
            for event in case["events"]:
                metadata = {key: event["object"]["metadata"].get(key, {}) for key in ("name", "labels")}
                pod = {**event["object"], "metadata": {**metadata, "namespace": namespace}}
                if event["type"] == "DELETED":
                    cluster.delete(pod)
                else:
                    cluster.apply({key: value for key, value in pod.items() if key != "status"})
                    set_phase(cluster, pod, pod["status"]["phase"])
        assert list(pool.map(samples, cases)) == [case["expected"] for case in cases.values()]


def test_check_mode_predicts_and_neither_saves_nor_publishes(cluster, namespace, count, tmp_path):
    outputs = {"textfile": str(tmp_path / "spark.prom"), "pushgateway": f"127.0.0.1:{free_port()}"}
    with cluster.expect_no_writes():
        assert count(check_mode=True, **outputs)["summary"]["created"] == 1
    count()
    live(cluster, namespace, "a", "Succeeded", "deleted")

    with cluster.expect_no_writes():
        predicted = count(check_mode=True, **outputs)

    assert not list(tmp_path.iterdir())
    real = count()
    assert [predicted[key] for key in ("samples", "changes", "diff")] == [
        real[key] for key in ("samples", "changes", "diff")
    ]


def test_namespaces_are_watched_side_by_side_and_idle_cursors_move(cluster, namespace, new_namespace, count, proxy):
    namespaces = [new_namespace() for number in range(12)]
    count(namespaces=namespaces)
    before = json.loads(cluster.get(ledger_of(namespace))["data"]["ledger.json"])["watches"]
    together = threading.Barrier(len(namespaces), timeout=20)
    proxy.inject(lambda exchange: (together.wait(), exchange.forward()), is_watch, times=len(namespaces))

    result = count(namespaces=namespaces[::-1], kubeconfig=str(proxy.kubeconfig))

    after = json.loads(cluster.get(ledger_of(namespace))["data"]["ledger.json"])["watches"]
    assert not result["changed"] and not together.broken
    assert all(after[name]["cursor"] > before[name]["cursor"] for name in namespaces)


def test_overlapping_runs_count_nothing_twice(cluster, namespace, count, tmp_path):
    textfile = tmp_path / "spark.prom"
    count(textfile=str(textfile))
    seen = []
    with ThreadPoolExecutor(8) as pool:
        runs = []
        for number in range(24):
            live(cluster, namespace, f"e{number}", "Running", "Succeeded", "deleted")
            if number % 2:
                runs.append(pool.submit(count, textfile=str(textfile)))
        while not all(run.done() for run in runs):
            seen.append(totals(series(textfile.read_text(), "spark_")).get("success", 0))
            time.sleep(0.005)

    assert max(totals(run.result()["samples"])["success"] for run in runs) == 24
    assert seen == sorted(seen)
    assert totals(series(textfile.read_text(), "spark_")) == {"running": 0, "success": 24, "failure": 0}


@needs_pushgateway
def test_a_slow_run_does_not_publish_over_a_later_one(cluster, namespace, count, proxy, tmp_path):
    with pushgateway(tmp_path) as url:
        outputs = {"textfile": str(tmp_path / "spark.prom"), "pushgateway": url}
        live(cluster, namespace, "a", "Running")

        def overtake(exchange):
            saved = exchange.ask_upstream()
            live(cluster, namespace, "b", "Succeeded")
            count(**outputs)
            exchange.ask_upstream = lambda: saved
            exchange.forward()
            del exchange.ask_upstream

        proxy.inject(overtake, lambda exchange: exchange.is_write)
        assert totals(count(kubeconfig=str(proxy.kubeconfig), **outputs)["samples"]) == {"running": 1}

        pushed = HTTP.request("GET", f"{url}/metrics").data.decode()
    for text in (pushed, (tmp_path / "spark.prom").read_text()):
        assert totals(series(text, "spark_")) == {"running": 1, "success": 1, "failure": 0}
        assert "# TYPE spark_executor_success_count counter\n" in text
    assert series(pushed, "spark_")[0]["labels"] == {
        "job": "spark_executor_metrics",
        "instance": f"{namespace}/{LEDGER}",
    }


@needs_promtool
def test_the_textfile_has_the_exact_names_and_passes_promtool(cluster, namespace, count, tmp_path):
    textfile = tmp_path / "spark.prom"
    options = {"textfile": str(textfile), "prefix": "team-a:", "labels": ["example.com/app"]}
    pods = {phase: live(cluster, namespace, phase.lower(), "Running") for phase in ("Succeeded", "Failed")}
    count(**options)
    inode = textfile.stat().st_ino
    for phase, pod in pods.items():
        set_phase(cluster, pod, phase)

    result = count(**options)

    text = textfile.read_text()
    assert series(text, "team_a:") == result["samples"] and len(result["samples"]) == 3
    assert "# HELP team_a:spark_executor_failure_count Total number of failed Spark executors\n" in text
    assert [line for line in lint_findings(text) if "should not contain ':'" not in line] == []
    assert textfile.stat().st_ino != inode and list(tmp_path.iterdir()) == [textfile]


def test_a_failed_push_keeps_the_counts_and_hides_the_password(cluster, namespace, count, proxy):
    logins = []
    proxy.inject(lambda exchange: (logins.append(exchange.headers["Authorization"]), exchange.refuse(503)))

    result = count(fails=True, pushgateway=proxy.url.replace("//", "//me:p%40ss@"))

    assert logins == ["Basic " + base64.b64encode(b"me:p@ss").decode()]
    assert result["reason"] == "PushFailed" and "HTTP 503" in result["msg"] and "p%40ss" not in json.dumps(result)
    assert result["changed"] and cluster.get(ledger_of(namespace))


def test_a_run_that_cannot_save_publishes_nothing_and_a_lost_answer_counts_once(
    cluster, namespace, count, proxy, tmp_path
):
    options = {"kubeconfig": str(proxy.kubeconfig), "textfile": str(tmp_path / "spark.prom")}
    count()
    live(cluster, namespace, "a", "Failed", "deleted")
    proxy.inject(lambda exchange: exchange.refuse(403, "Forbidden"), lambda exchange: exchange.is_write)
    assert "could not be saved" in count(fails=True, **options)["msg"]
    assert not list(tmp_path.iterdir())

    proxy.inject(Exchange.lose_answer, lambda exchange: exchange.is_write)
    result = count(**options)

    assert (result["summary"]["updated"], totals(result["samples"])) == (1, {"failure": 1})


def end_with_no_event(seconds):
    def act(exchange):
        time.sleep(seconds)
        exchange.send_response(200)
        exchange.send_header("Content-Length", "0")
        exchange.end_headers()

    return act


@pytest.mark.parametrize(
    ("fault", "steps"),
    [
        pytest.param(lambda exchange: exchange.forward(cut_after=0), ["Succeeded", "deleted"], id="broken"),
        pytest.param(end_with_no_event(0), ["Succeeded", "deleted"], id="ended-early"),
        pytest.param(end_with_no_event(1), ["Succeeded"], id="lagging-cache"),
    ],
)
def test_a_watch_that_fails_is_not_taken_for_caught_up(cluster, namespace, count, proxy, fault, steps):
    count()
    live(cluster, namespace, "a", *steps)
    injected = proxy.inject(fault, is_watch)

    result = count(kubeconfig=str(proxy.kubeconfig))

    assert (injected.hits, totals(result["samples"]), result["gaps"]) == (1, {"success": 1}, 0)


def test_a_restart_of_the_api_server_is_a_gap_and_no_outcome_is_guessed(tmp_path):
    with control_plane() as plane:
        cluster = plane.cluster
        textfile = tmp_path / "spark.prom"
        options = {"kubeconfig": str(plane.kubeconfig), "ledger": {"namespace": "default"}, "textfile": str(textfile)}
        live(cluster, "default", "finished-before", "Succeeded")
        vanishes, fails = (live(cluster, "default", name, "Running") for name in ("vanishes", "fails"))
        run_module("spark_executor_metrics", **options)
        set_phase(cluster, vanishes, "Succeeded")
        cluster.delete(vanishes)
        set_phase(cluster, fails, "Failed")
        live(cluster, "default", "kept", "Running", "Succeeded")
        live(cluster, "default", "new", "Running")
        plane.restart_apiserver()

        result, after = (run_module("spark_executor_metrics", **options) for number in range(2))

    assert totals(result["samples"]) == {"failure": 1, "running": 1, "success": 1}
    assert (result["gaps"], result["new_gaps"]) == (1, 1) and "lower bounds" in result["warnings"][0]
    assert (after["gaps"], after["new_gaps"], after["changed"]) == (1, 0, False)
    assert f'steadystate_spark_gaps_total{{ledger="default/{LEDGER}"}} 1.0' in textfile.read_text()


def test_a_cursor_ahead_of_the_server_is_a_gap(cluster, namespace, count):
    count()
    edit_ledger(cluster, namespace, lambda ledger: ledger["watches"][namespace].update(cursor=10**15))
    live(cluster, namespace, "a", "Running")
    result = count()
    assert (result["gaps"], totals(result["samples"])) == (1, {"running": 1})


def test_changed_settings_start_again_and_keep_what_others_put_on_the_config_map(cluster, namespace, count):
    cluster.create({**ledger_of(namespace), "metadata": {**ledger_of(namespace)["metadata"], "labels": {"team": "a"}}})
    count()
    edit_ledger(cluster, namespace, lambda ledger: ledger.update(series=[[[], 0, 5, 0]]))
    cluster.patch(ledger_of(namespace), {"data": {"note": "ours"}})

    result = count(labels=["team"])

    assert result["samples"] == [] and "counters restart" in result["warnings"][0]
    stored = cluster.get(ledger_of(namespace))
    assert (stored["metadata"]["labels"]["team"], stored["data"]["note"]) == ("a", "ours")


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        ({"ledger.json": '{"format": 1, "pre'}, "LedgerDamaged"),
        ({"ledger.json": '{"format": 3}'}, "LedgerTooNew"),
        ({"ledger.json": None}, "LedgerDamaged"),
        ({"ledger.json": None, "app.ini": "x"}, "LedgerDamaged"),
    ],
)
def test_a_ledger_that_cannot_be_read_is_left_as_it_is(cluster, namespace, count, data, reason):
    count()
    cluster.patch(ledger_of(namespace), {"data": data})
    with cluster.expect_no_writes():
        result = count(fails=True)
    assert result["reason"] == reason and f"{namespace}/{LEDGER}" in result["msg"]


def test_a_forbidden_namespace_fails_the_task_and_stops_no_other(plane, cluster, namespace, new_namespace, count):
    other = new_namespace()
    live(cluster, namespace, "a", "Running")
    token = cluster.account(namespace, "spark", RULES)

    result = count(fails=True, host=plane.url, api_key=token, namespaces=[namespace, other])

    assert result["msg"].startswith(f"Namespace {other}: pods is forbidden")
    assert totals(result["samples"]) == {"running": 1}


def test_the_ledger_holds_what_the_docs_say_and_warns_before_it_is_full(plane, namespace):
    store = LedgerStore(connect({"kubeconfig": str(plane.kubeconfig)}, print), namespace, LEDGER)

    def text_for(executors, applications):
        ledger = ledgers.Ledger.empty(ledgers.Settings.of(Naming("", ("spark-app-selector",)), []))
        values = [(f"spark-{number % applications:032x}",) for number in range(executors)]
        listed = [Event(str(uuid.uuid4()), Known("RUNNING", each)) for each in values]
        ledger.executors.take("*", ledgers.Replay(None, 10**9, listed=listed))
        return ledger.encode()

    assert store.size_warning(text_for(10_000, 1_000)) is None
    saved = store.save(None, text_for(10_000, 10_000))
    saved = store.save(saved, text_for(24_000, 100))
    assert "% full" in store.size_warning(store.load().text)
    with pytest.raises(ledgers.LedgerError, match="a ConfigMap holds 1,048,576"):
        store.save(saved, text_for(26_000, 100))
    assert totals(store.load().ledger.samples()) == {"running": 24_000}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ledger": {}}, "ledger.namespace is not set"),
        ({"ledger": {"namespace": "a", "name": "My/Ledger"}}, "ledger.name"),
        ({"namespaces": ["My_ns"]}, "not a namespace name"),
        ({"selector": "a=b=c d"}, "selector: 'a=b=c d' is not of the form"),
        ({"selector": {"a": 1}}, "selector: the value of a must be text"),
        ({"labels": ["le"], "applications": True}, "reserve the label le"),
        ({"labels": ["__x"]}, "reserves a leading __"),
        ({"textfile": "/no/such/folder/spark.prom"}, "textfile"),
        ({"pushgateway": "http://127.0.0.1/a b"}, "not an http or https URL"),
        ({"pushgateway": "ftp://127.0.0.1"}, "not an http or https URL"),
        ({"pushgateway": "http://127.0.0.1", "labels": ["job"]}, "would overwrite the label job"),
    ],
)
def test_a_bad_option_is_refused_before_any_request(count, options, message):
    result = count(fails=True, **options)
    assert message in result["msg"] and not any(result["api"].values())


@pytest.mark.oldest
def test_reconcile_counts_executors_with_roles_alone(plane, cluster, namespace, playbook, tmp_path):
    set_phase(cluster, cluster.create(executor("a", namespace, app_type="batch")), "Running")
    kubeconfig = plane.write_kubeconfig(namespace, {"token": cluster.account(namespace, "spark", RULES)})
    variables = {
        "reconcile_namespaces": [namespace],
        "reconcile_disabled_controllers": ["otel_collector", "victoriametrics_convert"],
        "spark_executor_metrics_enabled": True,
        "spark_executor_metrics_labels": ["app_type"],
        "spark_executor_metrics_ledger": {"namespace": namespace},
        "spark_executor_metrics_textfile": str(tmp_path / "spark.prom"),
    }
    playbook("steadystate.k8s.reconcile", variables=variables, env={"KUBECONFIG": str(kubeconfig)})
    assert 'spark_executor_running_count{app_type="batch"} 1.0' in (tmp_path / "spark.prom").read_text()

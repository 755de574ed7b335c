import json
import random

import pytest
from ansible.errors import AnsibleFilterError

from ansible_collections.steadystate.k8s.plugins.filter.spark_executor_samples import FilterModule
from ansible_collections.steadystate.k8s.plugins.module_utils._features.spark import ledger as ledgers
from ansible_collections.steadystate.k8s.plugins.module_utils._features.spark.rules import Naming, executor_event
from tests.support.shared import shared_cases
from tests.support.spark import EXECUTOR, application_totals, totals

pytestmark = pytest.mark.oldest
samples = FilterModule().filters()["spark_executor_samples"]

# Written by release 0.1.0. Never edit it: every later release must read it.
FORMAT_1 = (
    '{"format":1,"gaps":2,"labels":["app-type"],"prefix":"ops_","series":[[["batch"],1,7,0],[["stream"],0,0,3]],'
    '"watches":{"etl":{"cursor":1234,"pods":{"PENDING":{"u2":1},"RUNNING":{"u1":0}}},"new":{"cursor":null,"pods":{}}}}'
)
# Written by release 0.3.0, and never to be edited either.
FORMAT_2 = (
    '{"applications":{"gaps":1,"series":[[["batch"],[9,8,1,5,2],[5,450000],[2,61500],[8,19000,0,1,5,2],[7,900000,6]]],'
    '"watches":{"etl":{"cursor":1240,"objects":{"NEW":{"a2":0},"RUNNING":{"a1":0}}}}},"format":2,"gaps":2,'
    '"labels":["app-type"],"prefix":"ops_","selector":"spark-role in (executor)","series":[[["batch"],1,7,0]],'
    '"watches":{"etl":{"cursor":1234,"pods":{"RUNNING":{"u1":0}}}}}'
)


def event(phase, uid="u", kind="MODIFIED", labels=None):
    metadata = {"uid": uid, "namespace": "etl", "labels": {**EXECUTOR, **(labels or {})}}
    return {"type": kind, "object": {"metadata": metadata, "status": {"phase": phase}}}


@pytest.mark.parametrize("case", shared_cases("spark-metrics"))
def test_shared_case(case):
    assert samples(case["events"], prefix=case["prefix"], labels=case["labels"]) == case["expected"]


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        pytest.param([event("Pending")], {}, id="pending"),
        pytest.param([event("Succeeded")], {}, id="first-seen-finished"),
        pytest.param([event("Pending"), event("Failed")], {"failure": 1}, id="never-ran"),
        pytest.param([event(None), event("Succeeded"), event("Succeeded")], {"success": 1}, id="repeated"),
        pytest.param([event("Running"), event("Running", kind="DELETED")], {"running": 0}, id="deleted-running"),
        pytest.param([event("Running", kind="DELETED")], {}, id="only-seen-deleted"),
        pytest.param([event("Pending"), event("Failed", kind="DELETED")], {"failure": 1}, id="ends-in-deletion"),
        pytest.param([event("Running"), event("Failed", uid="other")], {"running": 1}, id="told-apart-by-uid"),
        pytest.param([event("Running"), event("Failed", labels={"spark-role": "driver"})], {"running": 0}, id="role"),
        pytest.param([event("Running"), {"type": "BOOKMARK", "object": {}}], {"running": 1}, id="bookmark"),
    ],
)
def test_events_are_counted_by_their_change_of_state(events, expected):
    assert totals(samples(events)) == expected


@pytest.mark.parametrize(
    ("key", "labels", "expected"),
    [
        ("app-type", {"app_type": "b", "app-type": "a", "app.type": "c"}, {"app_type": "a"}),
        ("app/type", {"app_type": "b", "app.type": "c"}, {"app_type": "c"}),
        ("9lives", {"9lives": "x-y"}, {"_lives": "x-y"}),
        ("Team", {"team": "a"}, {"Team": "Unknown"}),
        ("team", {"team": ""}, {"team": ""}),
        ("a:é", {}, {"a__": "Unknown"}),
        ("namespace", {}, {"namespace": "etl"}),
        ("namespace", {"namespace": "own"}, {"namespace": "own"}),
    ],
)
def test_a_label_takes_the_first_value_that_matches(key, labels, expected):
    assert samples([event("Running", labels=labels)], labels=[key])[0]["labels"] == expected


@pytest.mark.parametrize(("prefix", "expected"), [("team-a", "team_a"), ("1a:b.", "_a:b_")])
def test_the_prefix_is_sanitised_and_joined_as_it_is(prefix, expected):
    assert samples([event("Running")], prefix)[0]["name"] == f"{expected}spark_executor_running_count"


def test_a_pod_moves_to_its_new_series():
    moved = samples([event("Running", labels={"t": "b"}), event("Running", labels={"t": "a"})], labels=["t"])
    assert [(sample["labels"]["t"], sample["value"]) for sample in moved] == [("a", 1), ("b", 0)]


def test_of_colliding_labels_the_first_is_kept_with_a_warning():
    warnings = []
    assert Naming.parse("", ["z", "a_b", "a-b"], warnings.append).keys == ("a_b", "z")
    assert warnings == ["labels: 'a-b' is ignored, since 'a_b' already gives the label a_b."]


@pytest.mark.parametrize(
    ("events", "options", "message"),
    [
        ({}, {}, "the input must be a list"),
        ([], {"labels": "a"}, "labels must be a list"),
        ([], {"labels": ["1-x"]}, "reserves a leading __"),
        ([], {"labels": [""]}, "empty label key"),
        ([], {"prefix": 3}, "prefix must be text"),
        (["x"], {}, r"events\[0\] must be a mapping"),
        ([{"type": "ERROR"}], {}, r"events\[0\].type"),
        ([{"type": "ADDED", "object": []}], {}, "object.metadata must be a mapping"),
        ([event("Running", uid=None)], {}, "uid is missing"),
        ([event("Running", labels={"n": True})], {}, "labels.n must be text"),
    ],
)
def test_bad_input_is_named(events, options, message):
    with pytest.raises(AnsibleFilterError, match=message):
        samples(events, **options)


@pytest.mark.parametrize("seed", range(20))
def test_storing_between_overlapping_replays_changes_no_count(seed):
    rng = random.Random(seed)
    phases = ["Pending", "Running", "Succeeded", "Failed", "Unknown"]
    kinds = ["MODIFIED"] * 4 + ["DELETED"]
    events = [
        event(rng.choice(phases), f"u{rng.randrange(8)}", rng.choice(kinds), {"t": rng.choice("abc")})
        for number in range(100)
    ]
    naming = Naming("", ("t",))
    stream = [
        (number, executor_event(naming, e["object"], e["type"] == "DELETED")) for number, e in enumerate(events, 2)
    ]
    ledger = ledgers.Ledger.empty(ledgers.Settings.of(naming, ["etl"]))
    ledger.executors.take("etl", ledgers.Replay(None, 1, listed=[]))

    for end in [*(rng.randrange(1, 102) for run in range(10)), 101]:
        ledger = ledgers.decode(ledger.encode())
        ledger.executors.take("etl", ledgers.Replay(1, end, [entry for entry in stream if entry[0] <= end]))

    assert ledger.samples() == samples(events, labels=["t"])


def test_the_first_format_stays_readable():
    ledger = ledgers.decode(FORMAT_1)
    assert totals(ledger.samples()) == {"failure": 3, "running": 1, "success": 7}
    watches = ledger.executors.watches
    assert (ledger.gaps, watches["etl"].cursor, watches["new"].cursor) == (2, 1234, None)
    assert ledger.settings == ledgers.Settings.of(Naming("ops_", ("app-type",)), ["new", "etl"])
    assert json.loads(ledger.encode()) == {
        **json.loads(FORMAT_1),
        "format": 2,
        "selector": "spark-role in (executor),sparkoperator.k8s.io/launched-by-spark-operator in (true)",
        "applications": {"gaps": 0, "series": [], "watches": {}},
    }


def test_the_second_format_stays_readable():
    ledger = ledgers.decode(FORMAT_2)
    assert ledger.settings == ledgers.Settings.of(
        Naming("ops_", ("app-type",)), ["etl"], "spark-role in (executor)", True
    )
    assert (ledger.gaps, totals(ledger.samples())) == (3, {"running": 1, "success": 7})
    assert application_totals(ledger.application_samples()) == {
        "count": 9,
        "submit_count": 8,
        "failed_submission_count": 1,
        "running_count": 1,
        "success_count": 5,
        "failure_count": 2,
        "success_execution_time_seconds_count": 5,
        "success_execution_time_seconds_sum": 450,
        "failure_execution_time_seconds_count": 2,
        "failure_execution_time_seconds_sum": 61.5,
        **{f"submit_latency_seconds{form}_count": 8 for form in ("", "_histogram")},
        **{f"submit_latency_seconds{form}_sum": 19 for form in ("", "_histogram")},
        **{f"start_latency_seconds{form}_count": 7 for form in ("", "_histogram")},
        **{f"start_latency_seconds{form}_sum": 900 for form in ("", "_histogram")},
    }
    buckets = [sample["value"] for sample in ledger.application_samples() if "le" in sample["labels"]]
    assert buckets == [0, 1, 6, *[8] * 8, *[6] * 10, 7]
    assert ledger.encode() == FORMAT_2


def _damaged(value):
    """Yield the value with each of its parts in turn replaced by one that fits nowhere."""
    yield from (-1, 1.5, True, [[]] * 9)
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else []:
        for part in _damaged(value[key]):
            yield {**value, key: part} if isinstance(value, dict) else [*value[:key], part, *value[key + 1 :]]


@pytest.mark.parametrize("sample", [FORMAT_1, FORMAT_2], ids=["1", "2"])
def test_damage_anywhere_is_noticed(sample):
    document = json.loads(sample)
    texts = [json.dumps(variant) for variant in _damaged(document)]
    texts += [json.dumps({key: value for key, value in document.items() if key != gone}) for gone in document]
    for text in [*texts, "", sample[:-1], "[" * 100_000, sample.replace('"u1":0', '"u1":5')]:
        with pytest.raises(ledgers.LedgerError, match="is damaged"):
            ledgers.decode(text)

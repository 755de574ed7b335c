"""The rules by which events on SparkApplications are counted."""

import random

import pytest

from ansible_collections.steadystate.k8s.plugins.module_utils._features.spark import ledger as ledgers
from ansible_collections.steadystate.k8s.plugins.module_utils._features.spark.applications import application_event
from ansible_collections.steadystate.k8s.plugins.module_utils._features.spark.rules import Naming
from tests.support.spark import application_totals

NAMING = Naming("", ("team",))
SETTINGS = ledgers.Settings.of(NAMING, ["etl"], applications=True)
TIMES = {"lastSubmissionAttemptTime": "2025-01-01T00:00:10Z", "terminationTime": "2025-01-01T01:01:40.5+01:00"}


def event(state, uid="a", deleted=False, team="x", written=None, **status):
    """`written` is when the state was set, as minutes and seconds after the application's creation."""
    writes = [{"time": "2025-01-01T09:00:00Z", "fieldsV1": {"f:spec": {}}}]
    if written:
        fields = {"f:status": {"f:applicationState": {"f:state": {}}}}
        writes.append({"time": f"2025-01-01T00:{written}Z", "fieldsV1": fields})
    metadata = {"uid": uid, "name": uid, "namespace": "etl", "labels": {"team": team}, "managedFields": writes}
    metadata["creationTimestamp"] = "2025-01-01T00:00:00Z"
    application = {"metadata": metadata, "status": {"applicationState": {"state": state}, **status}}
    return application_event(NAMING, application, deleted)


def started(*listed):
    ledger = ledgers.Ledger.empty(SETTINGS)
    assert ledger.applications.take("etl", ledgers.Replay(None, 1, listed=listed)) == []
    return ledger


def watch(ledger, *events):
    cursor = ledger.applications.watches["etl"].cursor
    replay = ledgers.Replay(cursor, cursor + len(events), list(enumerate(events, cursor + 1)))
    return ledger.applications.take("etl", replay)


def counted(ledger):
    return application_totals(ledger.application_samples())


@pytest.mark.parametrize(
    ("states", "expected"),
    [
        (["", ""], {}),
        (["SUBMITTED", "SUBMITTED", "RUNNING", "RUNNING"], {"submit_count": 1, "running_count": 1}),
        (["SUBMISSION_FAILED", "FAILED", "FAILED"], {"failed_submission_count": 1, "failure_count": 1}),
        (["RUNNING", "SUCCEEDING", "COMPLETED"], {"success_count": 1}),
        (["SUBMITTED", "FAILING", "PENDING_RERUN", "SUBMITTED"], {"submit_count": 2}),
        (["COMPLETED", "INVALIDATING", "", "COMPLETED"], {"success_count": 2}),
        (["RUNNING", "SUSPENDED", "NEW", "UNKNOWN"], {}),
    ],
)
def test_a_value_changes_only_with_the_state(states, expected):
    ledger = started()
    assert watch(ledger, *map(event, ["", *states])) == []
    assert counted(ledger) == {"count": 1, **expected}


def test_a_delete_ends_the_run_and_may_be_the_first_to_show_the_outcome():
    ledger = started(event("RUNNING", "a"), event("RUNNING", "b"))
    watch(ledger, event("RUNNING", "a", deleted=True), event("FAILED", "b", deleted=True))
    assert counted(ledger) == {"failure_count": 1}


def test_what_the_first_list_finds_is_never_counted():
    found = [event("COMPLETED", "a", **TIMES), event("RUNNING", "b"), event("", "c"), event(3, "d")]
    ledger = started(*found)
    assert watch(ledger, *found) == []
    assert counted(ledger) == {"running_count": 1}


def test_after_a_gap_only_what_the_objects_show_is_counted():
    ledger = started(event("RUNNING", "ends"), event("RUNNING", "vanishes"), event("COMPLETED", "old"))
    late = event("RUNNING", "new", written="05:00", executionAttempts=1)
    listed = [event("FAILED", "ends", **TIMES), event("COMPLETED", "old"), late]

    ledger.applications.take("etl", ledgers.Replay(1, 9, listed=listed))

    times = {"failure_execution_time_seconds_count": 1, "failure_execution_time_seconds_sum": 90.5}
    assert (ledger.gaps, counted(ledger)) == (1, {"count": 1, "running_count": 1, "failure_count": 1, **times})


@pytest.mark.parametrize(
    ("entering", "metric", "seconds", "first_bucket"),
    [
        (event("SUBMITTED", written="00:00", submissionAttempts=1), "submit", 0, "0.5"),
        (event("SUBMITTED", written="00:04", submissionAttempts=1), "submit", 4, "4"),
        (event("SUBMITTED", written="04:17", submissionAttempts=1), "submit", 257, "+Inf"),
        (event("RUNNING", written="00:31", executionAttempts=1), "start", 31, "60"),
        (event("RUNNING", written="05:00", executionAttempts=1), "start", 300, "300"),
    ],
)
def test_a_latency_ends_when_the_state_was_written(entering, metric, seconds, first_bucket):
    ledger = started(event(""))
    watch(ledger, entering, entering)

    for name in (f"{metric}_latency_seconds", f"{metric}_latency_seconds_histogram"):
        assert (counted(ledger)[f"{name}_count"], counted(ledger).get(f"{name}_sum", 0)) == (1, seconds)
    filled = [each for each in ledger.application_samples() if "le" in each["labels"] and each["value"]]
    assert filled[0]["labels"]["le"] == first_bucket


@pytest.mark.parametrize(
    "entering",
    [
        pytest.param(event("SUBMITTED", written="00:04", submissionAttempts=2, executionAttempts=1), id="retry"),
        pytest.param(event("RUNNING", written="00:04", submissionAttempts=1, executionAttempts=2), id="rerun"),
        pytest.param(event("RUNNING", executionAttempts=1), id="no-recorded-time"),
        pytest.param(event("COMPLETED", **{**TIMES, "terminationTime": None}), id="no-end"),
        pytest.param(event("FAILED", **{**TIMES, "lastSubmissionAttemptTime": "0001-01-01T00:00:00Z"}), id="no-start"),
    ],
)
def test_no_time_is_guessed(entering):
    ledger = started(event(""))
    assert watch(ledger, entering) == []
    assert [name for name in counted(ledger) if "seconds" in name] == []


@pytest.mark.parametrize(
    ("bad", "field", "expected"),
    [
        (event(["RUNNING"]), "status.applicationState.state", {}),
        (event("COMPLETED", **{**TIMES, "terminationTime": "soon"}), "status.terminationTime", {"success_count": 1}),
        (event("FAILED", lastSubmissionAttemptTime=5), "status.lastSubmissionAttemptTime", {"failure_count": 1}),
        (event("FAILED", terminationTime="2025-01-01T00:00:00"), "status.terminationTime", {"failure_count": 1}),
        (event("SUBMITTED", submissionAttempts="1"), "status.submissionAttempts", {"submit_count": 1}),
    ],
)
def test_a_bad_field_is_named_once_and_stops_no_other_count(bad, field, expected):
    ledger = started(event(""))
    [fault] = watch(ledger, bad, event("", "other"), bad)
    assert fault.message.startswith(field) and fault.about["metadata"] == {"name": "a", "namespace": "etl"}
    assert counted(ledger) == {"count": 1, **expected}


@pytest.mark.parametrize("seed", range(5))
def test_storing_between_overlapping_replays_changes_no_count(seed):
    rng = random.Random(seed)
    states = ["", "SUBMITTED", "SUBMISSION_FAILED", "RUNNING", "FAILING", "COMPLETED", "FAILED"]
    status = {"submissionAttempts": 1, "executionAttempts": 1, **TIMES}
    events = [
        event(rng.choice(states), rng.choice("abcde"), rng.random() < 0.2, rng.choice("xy"), f"0{n % 7}:03", **status)
        for n in range(100)
    ]
    at_once, ledger = started(), started()
    watch(at_once, *events)

    for end in [*(rng.randrange(1, 102) for run in range(10)), 101]:
        ledger = ledgers.decode(ledger.encode())
        ledger.applications.take("etl", ledgers.Replay(1, end, list(enumerate(events, 2))[: end - 1]))

    assert ledger.application_samples() == at_once.application_samples()


def test_counts_outlast_another_selector_and_a_pause():
    ledger, warnings = started(), []
    watch(ledger, event(""), event("RUNNING"))

    ledger = ledger.under(ledgers.Settings.of(NAMING, ["etl"], "team", True), warnings.append)
    assert counted(ledger) == {"count": 1, "running_count": 1}
    off = ledgers.decode(ledger.under(ledgers.Settings.of(NAMING, ["etl"], "team"), warnings.append).encode())
    assert (off.application_samples(), off.applications.remembered) == ([], [])
    assert counted(off.under(ledger.settings, warnings.append)) == {"count": 1}
    assert ["selector" in warnings[0], "keeps their counts" in warnings[1], len(warnings)] == [True, True, 2]

"""Whole lists of samples, with their names, labels and order."""

from ansible_collections.steadystate.k8s.plugins.filter.spark_executor_samples import FilterModule

samples = FilterModule().filters()["spark_executor_samples"]
LAUNCHED = "sparkoperator.k8s.io/launched-by-spark-operator"


def events(uid, *phases, labels=None, namespace="etl", is_deleted=False):
    """Return one pod's events, one for each phase. With `is_deleted`, the last is its deletion."""
    labels = {"spark-role": "executor", LAUNCHED: "true", **(labels or {})}
    metadata = {"uid": uid, "name": "same-name", "namespace": namespace, "labels": labels}
    types = ["ADDED", *["MODIFIED"] * (len(phases) - 1)]
    if is_deleted:
        types[-1] = "DELETED"
    return [
        {"type": kind, "object": {"metadata": metadata, "status": {"phase": phase}}}
        for kind, phase in zip(types, phases, strict=True)
    ]


def sample(name, value, **labels):
    return {"name": name, "labels": labels, "value": value}


def test_a_day_of_executors_gives_every_series_in_order():
    nightly, hourly = {"job-kind": "nightly"}, {"job.kind": "hourly"}
    day = [
        *events("a", "Pending", "Running", "Succeeded", labels=nightly),
        *events("b", "Running", "Succeeded", "Succeeded", labels=nightly, is_deleted=True),
        *events("c", "Running", "Failed", labels=nightly, is_deleted=True),
        *events("d", "Running", labels=hourly),
        *events("e", "Pending", "Running", "Running", labels=hourly),
        *events("f", "Pending", "Failed", namespace="adhoc"),
        *events("g", "Running", "Unknown", labels=hourly, namespace="adhoc"),
        *events("h", "Succeeded", labels=hourly),
    ]

    assert samples(day, prefix="data-", labels=["namespace", "job_kind"]) == [
        sample("data_spark_executor_failure_count", 1, job_kind="Unknown", namespace="adhoc"),
        sample("data_spark_executor_failure_count", 1, job_kind="nightly", namespace="etl"),
        sample("data_spark_executor_running_count", 0, job_kind="hourly", namespace="adhoc"),
        sample("data_spark_executor_running_count", 2, job_kind="hourly", namespace="etl"),
        sample("data_spark_executor_running_count", 0, job_kind="nightly", namespace="etl"),
        sample("data_spark_executor_success_count", 2, job_kind="nightly", namespace="etl"),
    ]


def test_only_pods_with_both_exact_labels_count():
    others = [{"spark-role": "driver"}, {"spark-role": "Executor"}, {LAUNCHED: "True"}, {LAUNCHED: "false"}]
    ignored = [event for labels in others for event in events(str(labels), "Running", "Failed", labels=labels)]

    assert samples([*ignored, *events("a", "Running")]) == [sample("spark_executor_running_count", 1)]


def test_an_outcome_is_counted_under_the_labels_of_its_own_event():
    relabelled = [*events("a", "Running", labels={"team": "old"}), *events("a", "Succeeded", labels={"team": "new"})]

    assert samples(relabelled, labels=["team"]) == [
        sample("spark_executor_running_count", 0, team="old"),
        sample("spark_executor_success_count", 1, team="new"),
    ]


def test_each_change_to_a_final_phase_counts():
    assert samples(events("a", "Pending", "Failed", "Succeeded", "Unknown", "Failed")) == [
        sample("spark_executor_failure_count", 2),
        sample("spark_executor_success_count", 1),
    ]

"""The Spark operator's three metrics, as a textfile has them."""

from tests.support.spark import live, set_phase


def test_the_textfile_has_the_operators_names_types_and_help(cluster, run, namespace, tmp_path):
    textfile = tmp_path / "spark.prom"
    options = {"namespaces": [namespace], "ledger": {"namespace": namespace}, "labels": ["team"]}
    pods = [live(cluster, namespace, name, "Running", team="data") for name in "abcd"]
    run("spark_executor_metrics", **options)
    for pod, phase in zip(pods, ["Succeeded", "Succeeded", "Failed"]):
        set_phase(cluster, pod, phase)

    run("spark_executor_metrics", textfile=str(textfile), **options)

    lines = {line.removesuffix(".0") for line in textfile.read_text().splitlines() if "steadystate_" not in line}
    assert lines == {
        "# HELP spark_executor_running_count Total number of running Spark executors",
        "# TYPE spark_executor_running_count gauge",
        'spark_executor_running_count{team="data"} 1',
        "# HELP spark_executor_success_count Total number of successful Spark executors",
        "# TYPE spark_executor_success_count counter",
        'spark_executor_success_count{team="data"} 2',
        "# HELP spark_executor_failure_count Total number of failed Spark executors",
        "# TYPE spark_executor_failure_count counter",
        'spark_executor_failure_count{team="data"} 1',
    }

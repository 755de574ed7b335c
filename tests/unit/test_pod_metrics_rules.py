import copy
import json
import random

import pytest
from ansible.errors import AnsibleFilterError

from ansible_collections.steadystate.k8s.plugins.filter import inject_pod_metrics as plugin
from ansible_collections.steadystate.k8s.plugins.module_utils._base.errors import InputError, SteadyStateError
from ansible_collections.steadystate.k8s.plugins.module_utils._features.pod_metrics import ledger
from ansible_collections.steadystate.k8s.plugins.module_utils._features.pod_metrics.rules import MetricsConfig
from ansible_collections.steadystate.k8s.plugins.module_utils._features.pod_metrics.selection import (
    Selection,
    parse_selector,
    selector_text,
)
from tests.support.pods import (
    AGGREGATION,
    FROM_FIELD,
    INJECTED_ENV,
    INJECTED_PORT,
    OFF,
    ON,
    PORT,
    SCRAPING,
    SERVICE,
    container,
    model_pod,
    random_pod,
    template_of,
    workload,
)
from tests.support.shared import shared_cases

pytestmark = [pytest.mark.oldest, pytest.mark.usefixtures("warned")]
inject = plugin.FilterModule().filters()["inject_pod_metrics"]


@pytest.mark.parametrize("case", shared_cases("pod-metrics"))
@pytest.mark.parametrize("spelled", [lambda config: config, json.dumps], ids=["mapping", "text"])
def test_the_filter_gives_the_shared_case(case, spelled):
    if case.get("error"):
        with pytest.raises(AnsibleFilterError):
            inject(case["pod"], kserve_config=spelled(case["config"]))
    else:
        assert inject(case["pod"], kserve_config=spelled(case["config"])) == case["expected"]


def test_a_pod_gets_the_annotations_the_variables_and_the_port(warned):
    pod = inject(model_pod(), ON)

    assert pod["metadata"]["annotations"] == {
        AGGREGATION: "true",
        SCRAPING: "true",
        "prometheus.io/port": "9088",
        "prometheus.io/path": "/metrics",
    }
    assert pod["spec"]["containers"] == [
        container("model"),
        container("queue-proxy", env=INJECTED_ENV, ports=[INJECTED_PORT]),
    ]
    assert not warned


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet", "DaemonSet", "CronJob", "Rollout"])
def test_a_workload_is_injected_in_its_template_alone(kind):
    source = workload(kind, model_pod())

    result = inject(source, ON)

    assert template_of(result) == inject(template_of(source), ON) != template_of(source)
    assert result["metadata"] == source["metadata"]


def test_a_pod_template_object_is_injected():
    template = template_of(workload("Deployment", model_pod()))
    assert inject({"kind": "PodTemplate", "template": template}, ON)["template"] == inject(template, ON)


def test_twice_equals_once_and_the_input_is_left_alone():
    rng = random.Random(1)
    for turn in range(300):
        pod = random_pod(rng)
        config = rng.choice([ON, OFF, None])
        before = copy.deepcopy(pod)
        once = inject(pod, config)
        assert (inject(once, config), pod) == (once, before)


@pytest.mark.parametrize(
    ("subject", "config", "message"),
    [
        ({"kind": "Service", "metadata": {"name": "web"}}, None, "Service web: it is no pod"),
        ("text", None, "must be a mapping"),
        (
            model_pod(annotations={SCRAPING: True}),
            None,
            f"Pod models/iris: metadata.annotations.{SCRAPING} must be text",
        ),
        ({"spec": {"containers": "model"}}, None, "spec.containers must be a list"),
        (model_pod(annotations={SCRAPING: "true", AGGREGATION: "true"}), "{", "not valid JSON"),
        (model_pod(), {"enablePrometheusScraping": 1}, "enablePrometheusScraping must be text"),
    ],
)
def test_bad_input_is_named(subject, config, message):
    with pytest.raises(AnsibleFilterError, match=message):
        inject(subject, config)


@pytest.mark.parametrize(
    ("pod", "config", "words"),
    [
        (model_pod(annotations={SCRAPING: "True"}), OFF, "'True', which means off"),
        (model_pod(), {"enableMetricAggregation": "1"}, "enableMetricAggregation is '1'"),
        (
            model_pod(annotations={"prometheus.io/port": "8080"}, containers=[container("a")]),
            ON,
            "9088, over its own 8080",
        ),
        (model_pod(containers=[container("queue-proxy", env=[{"name": PORT}] * 2)]), ON, f"{PORT} more than once"),
    ],
)
def test_a_quirk_is_warned_about_once(warned, pod, config, words):
    inject(pod, config)
    assert [words in message for message in warned] == [True]


@pytest.mark.parametrize(
    ("selector", "text"),
    [
        (None, ""),
        (" ", ""),
        ("a=b, c == d,e!=f", "a in (b),c in (d),e notin (f)"),
        ("example.com/a in (x, y),b notin(z), c, ! d", "example.com/a in (x,y),b notin (z),c,!d"),
        ("a=", "a in ()"),
        ({"a": "b"}, "a in (b)"),
        ({"matchLabels": {"a": "b"}, "matchExpressions": [{"key": "c", "operator": "Exists"}]}, "a in (b),c"),
    ],
)
def test_a_selector_is_read(selector, text):
    assert selector_text(parse_selector(selector)) == text


@pytest.mark.parametrize(
    "selector",
    ["a=b,", "a b", "a in b", "a=b=c", "a>1", "=b", "a in (b", ["a=b"], {"a": "b,c"}, {"a": True}, "a" * 20_000]
    + [
        {"matchExpressions": [{"key": "a", "operator": "In"}]},
        {"matchLabels": {}, "a": "b"},
        {"matchExpressions": [1]},
    ],
    ids=lambda selector: str(selector)[:30],
)
def test_a_malformed_selector_is_refused(selector):
    with pytest.raises(InputError, match="label_selector: "):
        parse_selector(selector)


def test_a_probe_gets_labels_that_match():
    selection = Selection([], parse_selector("a in (x,y),a!=x,b,b!=probe-0,!c,d!=e")).of_kserve()
    assert selection.sample_labels() == {SERVICE: "probe-0", "a": "y", "b": "probe-1"}


@pytest.mark.parametrize("selector", ["a=x,a=y", f"!{SERVICE}"])
def test_a_selector_that_matches_nothing_is_refused(selector):
    with pytest.raises(InputError, match="no pod can"):
        Selection([], parse_selector(selector)).of_kserve()


def test_any_series_of_configs_can_be_undone_and_each_settles():
    rng = random.Random(2)
    for turn in range(300):
        start = template = random_pod(rng)
        stored = {}
        for repeat in range(3):
            config = MetricsConfig(rng.choice(["true", ""]), rng.choice(["true", ""]))
            template, stored = ledger.reinjected(
                template, ledger.original(template, stored, lambda field: False), config
            )
            assert ledger.original(template, stored, lambda field: False) == start
            assert ledger.reinjected(template, start, config) == (template, stored)


def test_the_first_format_of_the_ledger_stays_readable():
    frozen = (
        '{"fields":{"annotations:prometheus.io/port":{"set":"9088","was":"8080"},'
        '"env:KSERVE_CONTAINER_PROMETHEUS_METRICS_PORT":{"set":{"name":"KSERVE_CONTAINER_PROMETHEUS_METRICS_PORT",'
        '"value":"8080"},"was":{"name":"KSERVE_CONTAINER_PROMETHEUS_METRICS_PORT","valueFrom":{"fieldRef":'
        '{"apiVersion":"v1","fieldPath":"metadata.name"}}}},"ports:aggr-metric":{"set":{"containerPort":9088,'
        '"name":"aggr-metric","protocol":"TCP"},"was":null}},"version":1}'
    )
    stored = ledger.read_ledger({"metadata": {"annotations": {"steadystate.k8s/pod-metrics": frozen}}})
    proxy = container("queue-proxy", env=INJECTED_ENV[:1], ports=[INJECTED_PORT])

    restored = ledger.original(
        model_pod(annotations={"prometheus.io/port": "9088"}, containers=[proxy]), stored, lambda field: False
    )

    proxy = container("queue-proxy", env=[{"name": PORT, "valueFrom": FROM_FIELD}])
    assert restored == model_pod(annotations={"prometheus.io/port": "8080"}, containers=[proxy])
    assert ledger.ledger_text(stored) == frozen


@pytest.mark.parametrize("text", ["", "[]", '{"version":2,"fields":{}}', '{"version":1,"fields":{"env:A":{"set":1}}}'])
def test_a_ledger_that_cannot_be_read_is_not_guessed_at(text):
    with pytest.raises(SteadyStateError, match="damaged"):
        ledger.read_ledger({"metadata": {"annotations": {"steadystate.k8s/pod-metrics": text}}})

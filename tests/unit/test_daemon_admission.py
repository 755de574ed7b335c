import json
import random

import pytest

from ansible_collections.steadystate.k8s.plugins.module_utils._base.errors import InputError
from ansible_collections.steadystate.k8s.plugins.module_utils._features.kserve.config import Section
from ansible_collections.steadystate.k8s.plugins.module_utils._features.pod_metrics import rules
from ansible_collections.steadystate.k8s.plugins.plugin_utils.daemon.admission import answer
from tests.support.daemon import patched, review_of
from tests.support.pods import AGGREGATION, FROM_FIELD, PORT, container, model_pod, random_pod
from tests.support.shared import shared_cases

ON = rules.MetricsConfig("true", "true")


def reviewed(pod, config=ON, **request):
    return answer(json.dumps(review_of(pod, **request)).encode(), config)


@pytest.mark.parametrize("seed", range(10))
def test_the_patch_gives_what_the_rule_gives_and_a_second_review_none(seed):
    rng = random.Random(seed)
    for pod in (random_pod(rng) for number in range(100)):
        config = rules.MetricsConfig(rng.choice(["true", "false", ""]), rng.choice(["true", "false"]))
        result = patched(pod, reviewed(pod, config))
        assert result == rules.injected_for_writing(pod, config)
        assert reviewed(result, config)["response"] == {"uid": "review-1", "allowed": True}


@pytest.mark.parametrize("case", shared_cases("pod-metrics"))
def test_shared_case(case):
    def admitted():
        return patched(case["pod"], reviewed(case["pod"], rules.MetricsConfig.parse(Section.parse(case["config"]))))

    if case.get("error"):
        with pytest.raises(InputError):
            admitted()
        return
    for variable in (v for each in case["expected"]["spec"]["containers"] for v in each.get("env", [])):
        if "value" in variable:
            variable.pop("valueFrom", None)  # the API server refuses upstream's result
    assert admitted() == case["expected"]


def test_a_variable_that_is_set_loses_its_value_from():
    pod = model_pod(containers=[container("queue-proxy", env=[{"name": PORT, "valueFrom": FROM_FIELD}])])
    assert patched(pod, reviewed(pod))["spec"]["containers"][0]["env"][0] == {"name": PORT, "value": "8080"}


def test_a_setting_that_only_looks_on_gets_a_warning():
    assert "means off" in reviewed(model_pod(annotations={AGGREGATION: "True"}))["response"]["warnings"][0]


@pytest.mark.parametrize(
    "request_fields",
    [{"operation": "UPDATE"}, {"operation": "DELETE", "object": None}, {"kind": {"kind": "Job"}}, {"subResource": "x"}],
)
def test_anything_but_a_new_pod_passes_untouched(request_fields):
    assert reviewed(model_pod(), **request_fields)["response"] == {"uid": "review-1", "allowed": True}


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"\xff\xfe\x00",
        b"[" * 100_000,
        [],
        {**review_of(model_pod()), "apiVersion": "admission.k8s.io/v1beta1"},
        {**review_of(model_pod()), "request": []},
        review_of(model_pod(), uid=7),
        review_of("pod"),
        review_of({"metadata": {"annotations": {AGGREGATION: True}}}),
        review_of({"spec": {"containers": [{"name": "queue-proxy", "env": "x"}]}}),
    ],
    ids=lambda body: str(body)[-30:],
)
def test_a_malformed_review_is_refused(body):
    with pytest.raises(InputError):
        answer(body if isinstance(body, bytes) else json.dumps(body).encode(), ON)

import pytest

from ansible_collections.steadystate.k8s.plugins.module_utils._features.kserve.runtimes import (
    choose_runtime,
    shipped_runtime_name,
)


def runtime(name, year=2025, entry=None, **spec):
    formats = [{"name": "onnx", "version": "1", "autoSelect": True, **(entry or {})}]
    metadata = {"name": name, "creationTimestamp": f"{year}-01-01T00:00:00Z"}
    return {"metadata": metadata, "spec": {"supportedModelFormats": formats, **spec}}


def predictor(name="onnx", version=None, **model):
    return {"model": {"modelFormat": {"name": name, "version": version}, **model}}


@pytest.mark.parametrize(
    ("spec", "candidate", "is_chosen"),
    [
        pytest.param(predictor(), runtime("a"), True, id="same-format"),
        pytest.param(predictor("sklearn"), runtime("a"), False, id="other-format"),
        pytest.param(predictor(version="1"), runtime("a"), True, id="same-version"),
        pytest.param(predictor(version="2"), runtime("a"), False, id="other-version"),
        pytest.param(predictor(), runtime("a", entry={"autoSelect": None}), False, id="no-auto-select"),
        pytest.param(predictor(), runtime("a", disabled=True), False, id="disabled"),
        pytest.param(predictor(), runtime("a", multiModel=True), False, id="model-mesh"),
        pytest.param(predictor(), runtime("a", workerSpec={}), False, id="multi-node-runtime"),
        pytest.param({**predictor(), "workerSpec": {}}, runtime("a"), False, id="multi-node-model"),
        pytest.param({**predictor(), "workerSpec": {}}, runtime("a", workerSpec={}), True, id="both-multi-node"),
        pytest.param(predictor(), runtime("a", protocolVersions=["v2"]), False, id="v1-by-default"),
        pytest.param(predictor(protocolVersion="v2"), runtime("a", protocolVersions=["v2"]), True, id="same-protocol"),
    ],
)
def test_only_a_runtime_that_supports_the_model_is_chosen(spec, candidate, is_chosen):
    assert choose_runtime(spec, [candidate]) == (candidate if is_chosen else None)


@pytest.mark.parametrize(
    ("winner", "loser"),
    [
        pytest.param(runtime("b", entry={"priority": 2}), runtime("a", 2026, {"priority": 1}), id="priority"),
        pytest.param(runtime("b", entry={"priority": 1}), runtime("a", protocolVersions=["v1"]), id="any-priority"),
        pytest.param(runtime("b", protocolVersions=["v1"]), runtime("a", 2026), id="protocol"),
        pytest.param(runtime("b", 2026), runtime("a"), id="newest"),
        pytest.param(runtime("a"), runtime("b"), id="name"),
    ],
)
def test_several_runtimes_are_ranked_as_by_kserve(winner, loser):
    assert choose_runtime(predictor(), [winner, loser]) == choose_runtime(predictor(), [loser, winner]) == winner


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        (predictor("triton"), "kserve-tritonserver"),
        (predictor("tensorflow", protocolVersion="v2"), "kserve-tritonserver"),
        (predictor("tensorflow"), None),
        (predictor("pytorch", protocolVersion="v2"), "kserve-torchserve"),
        (predictor("sklearn"), None),
    ],
)
def test_the_shipped_runtime_follows_from_the_format_and_the_protocol(spec, expected):
    assert shipped_runtime_name(spec) == expected

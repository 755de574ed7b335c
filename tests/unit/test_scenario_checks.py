"""Each check of the scenario runner passes what it should, and fails what it should."""

import base64

import pytest

from tests.support.scenario_checks import check_live, check_result

FAILED = {"failed": True, "reason": "Invalid", "msg": "ConfigMap Apple and birch"}
UNKNOWN_OPTION = {**FAILED, "msg": "Unsupported parameters: apple"}
ROW = {"name": "a", "managers": ["helm", "kubectl"], "verified": False}
LIVE = {"data": {"a": "1"}, "ports": [{"port": 80}], "on": True}


def encoded(text):
    return {"invocation": {"value": base64.b64encode(text.encode()).decode()}}


@pytest.mark.parametrize(
    ("step", "good", "bad"),
    [
        pytest.param({"expect": {}}, {"changed": True}, FAILED, id="any-success"),
        pytest.param({"expect": {"changed": True}}, {"changed": True}, {"changed": False}, id="changed"),
        pytest.param({"expect": {"changed": False}}, {"changed": False}, {"changed": True}, id="unchanged"),
        pytest.param({"expect": {"failed": True}}, FAILED, {"changed": True}, id="failed"),
        pytest.param({"expect": {"failed": True}}, FAILED, {"failed": True, "msg": "KeyError"}, id="crash"),
        pytest.param({"expect": {"failed": True, "message_has": "apple"}}, FAILED, UNKNOWN_OPTION, id="unknown-option"),
        pytest.param(
            {"expect": {"failed": True, "message_has": ["apple", "BIRCH"]}},
            FAILED,
            {**FAILED, "msg": "apple"},
            id="each-text",
        ),
        pytest.param({"output_lacks": "walnut"}, {"a": "***"}, {"invocation": {"a": "a walnut"}}, id="plain"),
        pytest.param({"output_lacks": 'wal"nut'}, {"a": "walnut"}, {"a": 'wal"nut'}, id="escaped"),
        *(
            pytest.param({"output_lacks": "walnuts"}, encoded("hazel"), encoded(f"{lead}walnuts!"), id=f"base64-{lead}")
            for lead in ("", "a", "ab")
        ),
        pytest.param({"diff_has": "red"}, {"diff": [{"after": "red"}]}, {"diff": [], "msg": "red"}, id="diff"),
        pytest.param({"warns": "helm"}, {"warnings": ["Helm too"]}, {"warnings": ["x"], "msg": "helm"}, id="warning"),
        pytest.param({"warns": "helm"}, {"changes": [{"msg": "Helm"}]}, {"changes": [ROW]}, id="row-msg"),
        pytest.param({"warns": ""}, {"warnings": ["x"]}, {"warnings": [], "changes": [ROW]}, id="any-warning"),
        pytest.param({"warns": ["a", "b"]}, {"warnings": ["a", "b"]}, {"warnings": ["a"]}, id="each-warning"),
        pytest.param({"reports": "helm"}, {"changes": [ROW]}, {"diff": "helm", "invocation": "helm"}, id="reports"),
        pytest.param({"summary": {"failed": 0}}, {"summary": {"failed": 0}}, {"summary": {"failed": 1}}, id="count"),
        pytest.param({"summary": {"failed": 0}}, {"summary": {"failed": 0}}, {}, id="no-summary"),
        pytest.param(
            {"row": {"name": "a", "managers": "helm"}},
            {"changes": [{"name": "b"}, ROW]},
            {"changes": [{**ROW, "name": "b"}, {**ROW, "managers": ["helmet"]}]},
            id="one-row-has-all",
        ),
        pytest.param({"row": {"verified": False}}, {"changes": [ROW]}, {"changes": [{"name": "a"}]}, id="row-key"),
    ],
)
def test_a_check_of_a_result_can_pass_and_can_fail(step, good, bad):
    check_result(step, good)
    with pytest.raises(AssertionError, match=f"^{next(iter(step))}: "):
        check_result(step, bad)


@pytest.mark.parametrize(
    ("step", "good", "bad"),
    [
        pytest.param({"path": ["ports", 0, "port"], "equals": 80}, LIVE, {"ports": [{"port": 81}]}, id="equals"),
        pytest.param({"path": ["ports", 0], "equals": {"port": 80}}, LIVE, {"ports": []}, id="no-such-item"),
        pytest.param({"path": ["on"], "equals": True}, LIVE, {"on": 1}, id="true-is-not-1"),
        pytest.param({"path": [], "absent": True}, None, LIVE, id="no-object"),
        pytest.param({"path": ["data", "b"], "absent": True}, LIVE, {"data": {"b": ""}}, id="no-field"),
        pytest.param({"path": ["data", "b"], "absent": True}, LIVE, None, id="no-field-needs-the-object"),
        pytest.param({"path": ["data"], "remember": "new"}, LIVE, {}, id="remember-needs-a-value"),
        pytest.param({"path": ["data", "a"], "same_as": "one"}, LIVE, {"data": {"a": "2"}}, id="same"),
        pytest.param({"path": ["data", "a"], "differs_from": "one"}, {"data": {"a": "2"}}, LIVE, id="differs"),
        pytest.param({"path": ["data", "a"], "differs_from": "one"}, {"data": {"a": "2"}}, {}, id="gone-is-no-value"),
        pytest.param({"path": ["data"], "lacks": ["x", "y"]}, LIVE, {"data": {"y": "1"}}, id="lacks"),
    ],
)
def test_a_check_of_a_live_object_can_pass_and_can_fail(step, good, bad):
    step = {"live": {"kind": "Widget", "name": "dial"}, **step}

    check_live(step, good, {"one": "1"})
    with pytest.raises(AssertionError, match=r"^Widget dial"):
        check_live(step, bad, {"one": "1"})

"""The runner plays each sort of step, in both ways, and a step that does not hold fails the scenario."""

import json

import pytest

from tests.support import scenarios
from tests.support.objects import config_map, job, secret, with_meta
from tests.support.scenarios import StepFailed

both_ways = pytest.mark.parametrize(
    "through_ansible", [False, pytest.param(True, marks=pytest.mark.long)], ids=["in-process", "through-ansible"]
)
TEMPLATES = {"jinja": "{{ 1 + 1 }} {% if x %}\n", "json": '{"a": 1}', "plain": "yes"}


@pytest.fixture
def plane(full_plane):
    return full_plane


@pytest.fixture
def play(plane, namespace, tmp_path):
    return lambda *steps, **options: scenarios.play({"steps": steps}, plane, namespace, tmp_path, **options)


def task(options, **keys):
    return {"converge": {"namespace": "NAMESPACE", **options}, "check_mode": False, "expect": {"changed": True}, **keys}


def live(name, *path, **checks):
    return {"live": {"apiVersion": "v1", "kind": "ConfigMap", "name": name}, "path": path, **checks}


@both_ways
def test_the_module_gets_strings_untouched_and_the_checks_get_its_whole_result(play, through_ansible):
    # The API server warns of a TLS Secret that holds no certificate.
    tls = {**secret(**{"tls.crt": "walnut", "tls.key": "walnut"}), "type": "kubernetes.io/tls"}

    with pytest.raises(StepFailed, match=r"^Step 3 \(live\)"):
        play(
            task(
                {"definition": [config_map(**TEMPLATES), tls]},
                diff_has="{{ 1 + 1 }}",
                warns="PEM",
                output_lacks="walnut",
                summary={"created": 2},
                row={"name": "settings", "action": "created"},
            ),
            live("settings", "data", equals=TEMPLATES),
            live("settings", absent=True),
            through_ansible=through_ansible,
        )


@both_ways
def test_an_unknown_option_is_not_the_expected_failure(play, through_ansible):
    step = task({"definition": config_map(), "max_apples": 1}, expect={"failed": True, "message_has": "max_apples"})

    with pytest.raises(StepFailed, match="refused as unknown"):
        play(step, through_ansible=through_ansible)


@pytest.mark.long
def test_a_loop_gives_each_item_as_the_definition_and_reports_their_messages(play, cluster, namespace):
    items = [config_map("first", **TEMPLATES), config_map("Not_A_Name")]

    play(task({}, loop=items, vars={"x": 1}, expect={"failed": True, "message_has": "Not_A_Name"}))

    assert cluster.get(with_meta(items[0], namespace=namespace))["data"] == TEMPLATES


@pytest.mark.long
def test_vars_are_the_tasks_variables(play):
    with pytest.raises(StepFailed, match="no-such-python"):
        play(task({"definition": config_map()}, vars={"ansible_python_interpreter": "FOLDER/no-such-python"}))


def test_files_are_written_linked_and_removed(play, cluster, namespace):
    texts = {f"{name}/map.yaml": json.dumps(config_map(name)) for name in ("kept", "dropped", "emptied")}

    play(
        {"files": {**texts, "in/link.yaml": {"link": "FOLDER/kept/map.yaml"}}},
        {"files": {"dropped": None, "emptied/map.yaml": None}},
        task({"src": ["FOLDER/in"]}, summary={"created": 1}),
        task({"src": ["FOLDER/emptied", "FOLDER/kept"]}, expect={"changed": False}),
        task({"src": ["FOLDER/dropped"]}, expect={"failed": True, "message_has": "dropped"}),
    )

    assert cluster.get(with_meta(config_map("kept"), namespace=namespace))
    assert not cluster.get(with_meta(config_map("emptied"), namespace=namespace))


def test_a_remembered_value_is_compared_later(play):
    with pytest.raises(StepFailed, match=r"^Step 7 \(live\).*is no longer"):
        play(
            task({}, converge_text=json.dumps(config_map())),
            live("settings", "metadata", "uid", remember="uid"),
            live("settings", "metadata", "uid", same_as="uid"),
            {"kubectl": ["-n", "NAMESPACE", "delete", "configmap/settings"], "stdin": None},
            {"kubectl": ["-n", "NAMESPACE", "create", "-f", "-"], "stdin": config_map()},
            live("settings", "metadata", "uid", differs_from="uid"),
            live("settings", "metadata", "uid", same_as="uid"),
        )


def test_the_steps_of_meanwhile_run_beside_the_task(play, cluster, namespace):
    play(task({"definition": job(), "wait": True}, meanwhile=[{"pods": "job-name=once", "become": "Succeeded"}]))

    assert cluster.get(with_meta(job(), namespace=namespace))["status"]["succeeded"] == 1


def test_a_step_of_meanwhile_that_fails_fails_the_scenario(play):
    with pytest.raises(StepFailed, match=r"^Step 1\.2 \(kubectl\).*not found"):
        play(task({"definition": config_map()}, meanwhile=[{"pause": 0}, {"kubectl": ["get", "namespace/nowhere"]}]))


def test_meanwhile_must_end_soon_after_the_task(play, monkeypatch):
    monkeypatch.setattr(scenarios, "_MEANWHILE_GRACE_SECONDS", 0)
    never = {"kubectl": ["wait", "namespace/nowhere", "--for=create", "--timeout=2s"]}

    with pytest.raises(StepFailed, match="had not ended"):
        play(task({"definition": config_map()}, meanwhile=[never]))


def test_a_misspelt_check_is_not_passed_over(play):
    with pytest.raises(ValueError, match="warsn"):
        play(task({"definition": config_map()}, warsn="x"))

"""The module object_info, the lookup `objects`, and converge's shorthand for one object."""

import base64
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.objects import at, config_map, deployment, gadget, gadget_crd, rule, secret, widget, with_meta
from tools.control_plane.admin_client import ref


@pytest.fixture
def read(run, namespace):
    return lambda kind, **options: run("object_info", **{"kind": kind, "namespace": namespace, **options})


def names(result):
    return [each["metadata"]["name"] for each in result["resources"]]


@pytest.fixture
def meanwhile(proxy, plane):
    """Start a read, do the steps each time that it has begun a request of some kind, and return its result."""

    def meanwhile(read, step, when=lambda exchange: "watch=true" in exchange.path, **options):
        def after_step(exchange):
            step()
            exchange.forward()

        proxy.inject(after_step, when)
        return read(**{"host": proxy.url, "api_key": plane.token, "wait_timeout": 30, **options})

    return meanwhile


@pytest.mark.parametrize(
    "kind", ["Deployment", "deployment", "DEPLOYMENTS", "deploy", "deployments.apps", "deploy.v1.apps", "deploy.ap"]
)
def test_a_kind_may_be_named_as_kubectl_takes_it(read, cluster, namespace, kind):
    cluster.create(at(deployment(), namespace))

    expected = json.loads(cluster.kubectl("get", kind, "-n", namespace, "-o", "json", "--show-managed-fields"))["items"]

    assert read(kind)["resources"] == expected != []


def test_objects_are_chosen_by_name_label_and_field(read, cluster, namespace, new_namespace):
    for name, team in (("a", "x"), ("b", "x"), ("c,=", "y")):
        cluster.create(at(with_meta(config_map(name.strip(",=")), labels={"team": team}), namespace))
    cluster.create(at(with_meta(config_map("a"), labels={"team": namespace}), new_namespace()))

    assert names(read("cm", label_selectors=["team", "team!=y"], field_selectors=["metadata.name!=b"])) == ["a"]
    assert names(read("ConfigMap", name="b", check_mode=True)) == ["b"]
    assert names(read("ConfigMap", name="b", label_selectors=["team=y"])) == []
    assert names(read("ConfigMap", name="a,metadata.name=a", label_selectors=["team"])) == []
    assert names(read("ConfigMap", namespace=None, label_selectors=[f"team={namespace}"])) == ["a"]
    assert names(read("ConfigMap", namespace=None, name="a")) == []
    assert names(read("Deployment", api_version="v1")) == []
    assert "unable to parse" in read("cm", label_selectors=["a b c"], fails=True)["msg"]


def test_a_kind_that_is_not_served_is_no_failure(read):
    result = read("Nothing", api_version="example.test/v1")

    assert (result["resources"], result["api_found"], result["changed"]) == ([], False, False)
    assert read("Deployment", api_version="apps/v2")["api_found"] is False


def test_a_long_list_is_read_in_pages(read, cluster, namespace):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(cluster.create, (at(config_map(f"c{number:03}"), namespace) for number in range(501))))

    with cluster.audit() as requests:
        result = read("ConfigMap")

    assert names(result) == [f"c{number:03}" for number in range(501)]
    assert len([each for each in requests if each.resource == "configmaps"]) == 2


def test_hidden_fields_are_left_out(read, cluster, namespace):
    cluster.create(at(with_meta(deployment(), annotations={"a.b/c": "1", "kept": "2"}), namespace))
    hidden = ["metadata.managedFields", "metadata.annotations[a.b/c]", "spec.template.spec.containers[0].image"]

    [found] = read("deploy", hidden_fields=hidden)["resources"]

    assert ("managedFields" in found["metadata"], found["metadata"]["annotations"]) == (False, {"kept": "2"})
    assert "image" not in found["spec"]["template"]["spec"]["containers"][0]


def test_it_waits_by_a_watch_for_an_object_that_is_still_to_come(read, cluster, namespace, meanwhile):
    def come_and_become_ready():
        live = cluster.create(at(with_meta(widget(), labels={"app": "a"}), namespace))
        for reason in ("Starting", "Done"):
            conditions = [{"type": "Ready", "status": "True", "reason": reason}]
            cluster.patch(live, {"status": {"conditions": conditions}}, subresource="status")

    condition = {"type": "Ready", "reason": "Done"}
    result = meanwhile(
        read, come_and_become_ready, kind="Widget", label_selectors=["app=a"], wait=True, wait_condition=condition
    )

    assert result["resources"][0]["status"]["conditions"][0]["reason"] == "Done"
    assert result["seconds"] < 20  # The watch did not have to run out.


def test_it_waits_for_a_kind_that_is_still_to_come(read, cluster, converge, namespace, meanwhile):
    group = f"{namespace}.example.test"

    def install(exchange=None):
        converge(gadget_crd(group), gadget(group, size=1))

    asked = []

    def is_second_question(exchange):
        asked.extend([exchange] if group in exchange.path else [])
        return len(asked) == 2

    options = {"kind": "Gadget", "api_version": f"{group}/v1", "wait_for": {"path": "spec.size", "value": 1}}

    assert names(meanwhile(read, install, is_second_question, **options)) == ["one"]
    cluster.delete(gadget_crd(group))


def test_an_account_that_may_only_get_waits_by_reading_again(read, cluster, namespace, meanwhile):
    token = cluster.account(namespace, "reader", [rule("get", "", "configmaps")])

    def create():
        cluster.create(at(config_map(), namespace))

    options = {"kind": "ConfigMap", "name": "settings", "wait": True, "api_key": token}

    assert names(meanwhile(read, create, lambda exchange: "fieldSelector" in exchange.path, **options)) == ["settings"]


def test_a_wait_that_runs_out_says_what_it_saw(read, cluster, namespace):
    nothing = read("Deployment", wait=True, wait_timeout=0, fails=True)
    cluster.create(at(deployment(), namespace))
    unready = read("Deployment", wait=True, wait_timeout=1, fails=True)

    assert (nothing["reason"], "There is no such Deployment yet." in nothing["msg"]) == ("Timeout", True)
    assert f"Deployment {namespace}/web: replicas is 0 of 1" in unready["msg"]


@pytest.mark.oldest
def test_a_secret_can_be_used_and_is_never_displayed(playbook, cluster, namespace, other_python, tmp_path):
    cluster.create(at(secret(password="swordfish"), namespace))
    encoded = base64.b64encode(b"swordfish").decode()
    task = {"steadystate.k8s.object_info": {"kind": "{{ item | default('Secret') }}", "namespace": namespace}}
    lookup = f"lookup('steadystate.k8s.objects', kind='secret', resource_name='login', namespace='{namespace}')"
    checks = [
        "read.resources[0].data.password | b64decode | length == 9",
        "looped.results[0].resources == read.resources == apart.resources",
        f"{lookup} == read.resources[0]",
        f"query('steadystate.k8s.objects', kind='cm', namespace='{namespace}') == []",
        "'apps' in lookup('steadystate.k8s.objects', cluster_info='api_groups')",
        "lookup('steadystate.k8s.objects', cluster_info='version').kubernetes.major == '1'",
    ]
    tasks = [
        {**task, "register": "read", "until": "read.attempts | default(0) > 1", "retries": 2, "delay": 0},
        {**task, "register": "looped", "loop": ["secrets"]},
        {**task, "register": "apart", "vars": other_python},
        {**task, "failed_when": True, "ignore_errors": True},
        {"ansible.builtin.assert": {"that": checks}},
    ]

    run = playbook(tasks, "-vvvv", env={"ANSIBLE_LOG_PATH": str(tmp_path / "log")})

    assert encoded not in run.output + (tmp_path / "log").read_text()


def test_a_name_alone_creates_or_deletes_and_never_empties(run, converge, cluster, namespace):
    def named(**options):
        return run("converge", kind="cm", name="settings", namespace=namespace, **options)

    assert [named()["changed"], named()["changed"]] == [True, False]
    converge(with_meta(config_map(k="v"), labels={"a": "b"}))
    with cluster.expect_no_writes():
        assert not named(compare="server", strategy="replace")["changed"]
    assert [named(state="absent")["changed"], named(state="absent")["changed"]] == [True, False]
    assert not run("converge", kind="Nothing", api_version="a.test/v1", name="x", state="absent")["changed"]


def test_the_shorthand_completes_a_manifest(run, converge, cluster, namespace):
    converge(deployment())

    run(
        "converge",
        kind="Deployment",
        name="web",
        namespace=namespace,
        state="patched",
        definition={"spec": {"replicas": 0}},
    )

    assert cluster.get(ref("apps/v1", "Deployment", "web", namespace))["spec"]["replicas"] == 0


def test_an_option_of_kubernetes_core_gets_its_counterpart(converge):
    result = converge(config_map(), force=True, merge_type=["merge"], fails=True)

    assert "force is not an option of converge. Use strategy=replace" in result["msg"]
    assert "merge_type is not an option of converge. Leave it out" in result["msg"]

"""Rules, phases, Jobs that run once, and restarts, beside the real controllers."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.charts import write_chart
from tests.support.objects import (
    at,
    config_map,
    container,
    dead_webhook,
    deployment,
    job,
    secret,
    service,
    widget,
    with_meta,
)
from tests.support.running import actions, row_of, warned
from tools.control_plane.admin_client import ref
from tools.control_plane.processes import eventually

RUN_ONCE = [{"match": {"kind": "Job"}, "run_once": True}]


@pytest.fixture
def plane(full_plane):
    return full_plane


@pytest.fixture
def live(cluster, namespace):
    return lambda manifest: cluster.get(at(manifest, namespace))


@pytest.fixture
def pods_become(plane, namespace):
    yield lambda state: plane.node.keep_pods(namespace, state)
    plane.node.keep_pods(namespace, None)


def written(requests):
    """Return the names of the objects that were written, apart from a set's parent and a release's record."""
    names = [each.uri.partition("?")[0].rpartition("/")[2] for each in requests if each.is_write]
    return [name for name in names if not name.startswith(("steadystate-set-", "sh.helm.release."))]


def in_phase(manifest, number):
    return with_meta(manifest, annotations={"steadystate.k8s/phase": str(number)})


class TestRules:
    def test_each_object_gets_its_own_options_and_a_later_rule_wins(self, converge, cluster, live):
        converge(config_map("a"), config_map("b"), job("a-job"), job("b-job"))
        for name in "ab":
            cluster.patch(live(config_map(name)), {"data": {"extra": "1"}})
        rules = [
            {"match": {}, "strategy": "replace", "recreate": True},
            {"match": {"name": "b*"}, "strategy": "apply", "recreate": False},
        ]

        result = converge(
            config_map("a"), config_map("b"), job("a-job", "new"), job("b-job", "new"), rules=rules, fails=True
        )

        assert actions(result) == {"a": "updated", "a-job": "recreated", "b-job": "failed"}

    def test_keep_create_only_and_ignored_fields_are_set_by_rules(self, as_set, live):
        rules = [
            {"match": {"name": "kept"}, "keep": True},
            {"match": {"name": "seed"}, "create_only": True},
            {"match": {"name": "tuned"}, "ignore_fields": ["data.a", "data.typo"]},
        ]
        first = as_set(*(config_map(name, a="1", b="1") for name in ("kept", "seed", "tuned")), rules=rules)

        second = as_set(config_map("seed", a="2"), config_map("tuned", a="2", b="2"), rules=rules)

        assert (
            warned(first)
            == "ignore_fields: no object has data.typo, in its manifest or in the cluster. Check the spelling."
        )
        assert (actions(second), live(config_map("tuned"))["data"]) == (
            {"kept": "skipped", "tuned": "updated"},
            {"a": "1", "b": "2"},
        )
        assert "rules[0] matches no object" in warned(second)

    def test_a_skipped_kind_need_not_be_served_and_skipping_all_prunes_nothing(self, as_set):
        manifests = [config_map(), ref("nowhere.example.test/v1", "Monitor", "a")]

        assert actions(as_set(*manifests, rules=[{"match": {"kind": "Monitor"}, "skip": True}])) == {
            "settings": "created"
        }
        assert "The input is empty" in as_set(*manifests, rules=[{"match": {}, "skip": True}], fails=True)["msg"]

    def test_a_path_that_only_the_live_object_has_is_no_typo(self, converge):
        assert [warned(converge(deployment(), ignore_fields=["spec.replicas"])) for run in range(2)] == ["", ""]


class TestPhases:
    def test_a_phase_that_is_not_ready_stops_the_later_ones(self, as_set, live, pods_become):
        manifests = [config_map(), in_phase(deployment(), -1)]

        stuck = as_set(*manifests, wait_timeout=1, fails=True)
        pods_become("Ready")

        assert (row_of(stuck, "web")["reason"], row_of(stuck, "settings")["reason"]) == ("Timeout", "NotStarted")
        assert (live(config_map()), actions(as_set(*manifests))) == (None, {"settings": "created"})

    @pytest.mark.parametrize("by", ["absent", "prune"])
    def test_objects_go_in_rising_order_and_leave_in_reverse(self, as_set, cluster, by):
        manifests = [in_phase(config_map("last"), 10), in_phase(service("first"), -2), in_phase(secret("second"), 9)]
        with cluster.audit() as requests:
            as_set(*manifests)
            as_set(*manifests, state="absent") if by == "absent" else as_set(allow_empty=True)

        assert written(requests) == ["first", "second", "last", "last", "second", "first"]

    def test_a_phase_must_be_an_integer(self, converge):
        assert "must be an integer" in converge(in_phase(config_map(), "early"), fails=True)["msg"]

    def test_a_charts_hooks_go_around_the_rest_by_weight(self, as_set, cluster, renderers, tmp_path, pods_become):
        def hook(name, events, weight):
            return with_meta(job(name), annotations={"helm.sh/hook": events, "helm.sh/hook-weight": weight})

        hooks = [
            hook("b", "pre-install,pre-upgrade", "10"),
            hook("a", "pre-upgrade", "-5"),
            hook("z", "post-install", "-9"),
        ]
        charts = [{"chart": write_chart(tmp_path, *hooks, in_phase(config_map(), -100)), "release": "shop"}]
        pods_become("Succeeded")

        with cluster.audit() as requests:
            as_set(helm=charts, wait=True)

        assert (written(requests), as_set(helm=charts)["changed"]) == (["b", "settings", "z"], False)
        with cluster.audit() as requests:
            as_set(helm=[{**charts[0], "force_upgrade": True}], wait=True)
        assert written(requests) == ["a", "b", "b"]  # The old Job makes way for the new one.


class TestWebhooks:
    def test_an_object_is_tried_again_until_the_webhook_lets_it_in(self, converge, cluster, namespace, live):
        hook = cluster.create(dead_webhook(namespace, "", "secrets"))
        eventually(lambda: converge(secret(), check_mode=True, fails=None).get("failed"), "the webhook to be called")
        assert converge(secret(), wait=True, check_mode=True)["changes"][0]["verified"] is False

        with ThreadPoolExecutor(1) as pool:
            task = pool.submit(converge, secret(), service(), wait=True)
            eventually(lambda: live(service()), "a later wave to go ahead")
            cluster.delete(hook)

        assert actions(task.result()) == {"login": "created", "web": "created"}

    def test_custom_objects_wait_for_the_inputs_own_webhook(self, as_set, cluster, namespace, pods_become):
        hook = dead_webhook(namespace, "example.test", "widgets")
        hook["webhooks"][0].update(failurePolicy="Ignore", timeoutSeconds=1)
        manifests = [widget(size=1), hook, service("gone"), deployment("gone")]

        stuck = as_set(*manifests, wait=True, wait_timeout=1, fails=True)
        pods_become("Ready")
        done = as_set(*manifests, wait=True)
        cluster.delete(hook)

        assert (row_of(stuck, "dial")["reason"], actions(done)) == ("NotStarted", {"dial": "created"})


def test_validate_first_writes_nothing_if_one_object_is_refused(as_set, cluster):
    with cluster.expect_no_writes():
        result = as_set(config_map(), service(ports=[{"port": 70000}]), validate_first=True, fails=True)

    assert (actions(result), result["changed"]) == ({"web": "failed"}, False)
    assert actions(as_set(config_map(), service(), validate_first=True)) == {"settings": "created", "web": "created"}


class TestRunOnce:
    @staticmethod
    def short_lived(image):
        manifest = job(image=image)
        manifest["spec"]["ttlSecondsAfterFinished"] = 0
        return manifest

    def test_a_job_that_removes_itself_runs_once_for_each_version(self, as_set, cluster, live, pods_become):
        pods_become("Succeeded")
        for image in ("example/app:1", "example/app:2"):
            assert actions(as_set(self.short_lived(image), rules=RUN_ONCE)) == {"once": "created"}
            eventually(lambda: not live(job()), "the Job to remove itself")
            with cluster.expect_no_writes():
                assert as_set(self.short_lived(image), rules=RUN_ONCE)["summary"]["unchanged"] == 1

        as_set(config_map())

        assert "data" not in live(config_map("steadystate-set-shop"))

    def test_a_record_of_the_first_format_is_read(self, as_set, cluster):
        """The hash is frozen too. If it changed, an upgrade of the collection would run every Job again."""
        cluster.create(ref("v1", "Namespace", "frozen-job"))
        as_set(config_map(), namespace="frozen-job")
        parent = ref("v1", "ConfigMap", "steadystate-set-shop", "frozen-job")
        cluster.patch(parent, {"data": {"succeeded_frozen-job_once": "10643ea83775ccac"}})

        result = as_set(config_map(), job(), namespace="frozen-job", rules=RUN_ONCE)

        assert (result["summary"]["unchanged"], cluster.get(at(job(), "frozen-job"))) == (2, None)

    def test_a_failed_or_changed_job_runs_again(self, as_set, predicted, pods_become):
        manifest = job()
        manifest["spec"]["backoffLimit"] = 0
        pods_become("Failed")
        as_set(manifest, rules=RUN_ONCE, wait=True, fails=True)
        pods_become("Succeeded")

        again = predicted(as_set, manifest, rules=RUN_ONCE, wait=True)
        changed = as_set(with_meta(manifest, labels={"release": "2"}), rules=RUN_ONCE)

        assert (actions(again), actions(changed)) == ({"once": "recreated"}, {"once": "recreated"})

    def test_it_needs_a_set(self, converge):
        assert "run_once needs apply_set" in converge(job(), rules=RUN_ONCE, fails=True)["msg"]


class TestRestarts:
    WEB = deployment(
        pod={
            "containers": [container(envFrom=[{"configMapRef": {"name": "settings"}}])],
            "volumes": [{"name": "login", "secret": {"secretName": "login"}}],
        }
    )

    @pytest.fixture
    def rolls(self, converge, predicted, live):
        """Converge, and return whether that changed the pod template."""
        converge(self.WEB, config_map(), secret(password="1"))

        def rolls(*configs, **options):
            before = live(self.WEB)["spec"]["template"]
            predicted(converge, self.WEB, *configs, **{"restart_on_config_change": True, **options})
            return live(self.WEB)["spec"]["template"] != before

        return rolls

    def test_only_a_change_of_data_that_the_pods_use_rolls_them(self, rolls, converge, cluster):
        labelled = with_meta(config_map(), labels={"team": "a"})
        steps = [
            rolls(config_map(), secret(password="1")),
            rolls(labelled, secret(password="1"), config_map("unused")),
            rolls(labelled, secret(password="2")),
            rolls(labelled),
            rolls(config_map(colour="blue"), secret(password="2")),
            rolls(config_map(colour="green"), secret(password="2"), ignore_fields=["data.colour"]),
        ]
        with cluster.expect_no_writes():
            converge(self.WEB, config_map(colour="blue"), secret(password="2"), restart_on_config_change=True)

        assert steps == [False, False, True, False, True, False]
        assert not rolls(config_map(colour="red"), restart_on_config_change=False)

    def test_a_run_that_dies_between_the_two_writes_is_finished_by_the_next(self, rolls, converge, proxy):
        rolls(secret(password="1"))
        proxy.inject(
            lambda exchange: exchange.refuse(403), lambda exchange: exchange.is_write and "deployments" in exchange.path
        )

        converge(
            self.WEB, secret(password="2"), restart_on_config_change=True, kubeconfig=str(proxy.kubeconfig), fails=True
        )

        assert rolls(secret(password="2"))

    def test_counters_of_the_first_format_are_read(self, converge, live):
        counter = "steadystate.k8s/config-revision"
        record = "steadystate.k8s/config-revisions"
        counted = converge(
            with_meta(secret(password="1"), annotations={counter: "3"}), config_map(), return_objects=True
        )
        uid = {each["kind"]: each["metadata"]["uid"][:8] for each in counted["objects"]}
        frozen = f"ConfigMap/settings={uid['ConfigMap']}.0,Secret/login={uid['Secret']}.3"
        converge(with_meta(self.WEB, annotations={record: frozen}))

        same = converge(self.WEB, config_map(), secret(password="1"), restart_on_config_change=True)
        converge(self.WEB, config_map(), secret(password="2"), restart_on_config_change=True)

        assert same["changed"] is False
        assert live(secret())["metadata"]["annotations"][counter] == "4"
        assert live(self.WEB)["metadata"]["annotations"][record] == f"{frozen[:-1]}4"

    def test_what_is_stored_does_not_depend_on_the_value(self, rolls, converge):
        rolls(secret(password="1"))

        previews = [
            converge(self.WEB, secret(password=guess), restart_on_config_change=True, check_mode=True)["diff"]
            for guess in "23"
        ]

        assert previews[0] == previews[1] and "config-revision" in json.dumps(previews[0])


def test_apply_set_info_says_what_is_installed_and_ready(as_set, run, cluster, namespace, pods_become, plane):
    as_set(deployment(), service())
    as_set(secret(), apply_set="bank")

    def member(api_version, kind, name):
        return {"api_version": api_version, "kind": kind, "namespace": namespace, "name": name, "ready": True}

    with cluster.expect_no_writes():
        bank, shop = run("apply_set_info", namespace=namespace)["sets"]
    pods_become("Ready")
    as_set(deployment(), service(), wait=True)

    members = [member("v1", "Secret", "login")]
    assert bank == {"name": "bank", "namespace": namespace, "ready": True, "members": members, "releases": []}
    assert (shop["ready"], [bool(each.get("msg")) for each in shop["members"]]) == (False, [True, False])
    members = [member("apps/v1", "Deployment", "web"), member("v1", "Service", "web")]
    assert run("apply_set_info", namespace=namespace, name="shop")["sets"] == [
        {**shop, "ready": True, "members": members}
    ]
    assert bank in run("apply_set_info", name="bank")["sets"]
    assert run("apply_set_info", namespace=namespace, name="none")["sets"] == []

"""Updates that a plain server-side apply gets wrong, or cannot make."""

import json

import pytest

from tests.support.objects import (
    at,
    config_map,
    container,
    dead_webhook,
    deployment,
    gadget,
    gadget_crd,
    job,
    rule,
    service,
    with_meta,
)
from tests.support.running import actions, row_of, warned
from tools.control_plane.admin_client import ref

FREE_FORM = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
SET_OF_OBJECTS = {
    "type": "array",
    "x-kubernetes-list-type": "set",
    "items": {"type": "object", "x-kubernetes-map-type": "atomic", "properties": {"cidr": {"type": "string"}}},
}
PROBE = {"httpGet": {"port": 80}, "periodSeconds": 5}


@pytest.fixture
def live(cluster, namespace):
    return lambda manifest: cluster.get(at(manifest, namespace))


@pytest.fixture
def group(namespace):
    return f"{namespace}.example.test"


@pytest.fixture
def update(converge, predicted, cluster):
    """Make a change that check mode predicts, and after which a run writes nothing."""

    def update(*manifests, **options):
        result = predicted(converge, *manifests, **options)
        with cluster.expect_no_writes():
            assert (result["changed"], converge(*manifests, **options)["changed"]) == (True, False)
        return result

    return update


def web(**fields):
    return deployment(pod={"containers": [container(**fields)]})


def first_container(workload):
    return workload["spec"]["template"]["spec"]["containers"][0]


def network_policy(**spec):
    return {**ref("networking.k8s.io/v1", "NetworkPolicy", "fence"), "spec": {"podSelector": {}, **spec}}


class TestDerivedFields:
    def test_a_default_follows_the_field_that_it_was_derived_from(self, converge, update, live):
        converge(web(image="example/app:latest"))

        result = update(web(image="example/app:1"))

        assert first_container(live(web()))["imagePullPolicy"] == "IfNotPresent"
        assert [field.rpartition("/")[2] for field in result["changes"][0]["fields"]] == ["image", "imagePullPolicy"]

    def test_a_value_that_someone_chose_is_no_default(self, converge, update, live, cluster):
        converge(web(image="example/app:1"))
        step = {"op": "replace", "path": "/spec/template/spec/containers/0/imagePullPolicy", "value": "Never"}
        cluster.patch(live(web()), [step], manager="night-shift")

        update(web(image="example/app:latest"))

        assert first_container(live(web()))["imagePullPolicy"] == "Never"

    def test_a_default_that_cannot_change_gets_a_warning(self, converge, update, live):
        converge(job())
        parallel = job()
        parallel["spec"]["parallelism"] = 3

        result = update(parallel)

        assert "keeps spec.completions from the former manifest" in warned(result)
        assert (live(job())["spec"]["parallelism"], live(job())["spec"]["completions"]) == (3, 1)

    def test_an_update_goes_ahead_where_a_trial_create_is_forbidden(self, plane, cluster, namespace, converge, live):
        converge(web(image="example/app:latest"))
        token = cluster.account(namespace, "patcher", [rule("get patch", "apps", "deployments")])

        converge(web(image="example/app:1"), host=plane.url, api_key=token)

        assert first_container(live(web()))["image"] == "example/app:1"

    @pytest.mark.parametrize(
        ("before", "after", "expected"),
        [
            ({"serviceAccount": "admin"}, {"serviceAccount": "reader"}, "reader"),
            ({"serviceAccount": "admin"}, {}, None),
            ({"serviceAccountName": "admin"}, {"serviceAccountName": ""}, None),
            ({"serviceAccountName": "admin"}, {"serviceAccount": "reader"}, "reader"),
        ],
    )
    def test_the_service_account_is_the_manifests(self, converge, update, live, before, after, expected):
        converge(deployment(pod=before))

        update(deployment(pod=after))

        assert live(deployment())["spec"]["template"]["spec"].get("serviceAccountName") == expected

    def test_egress_rules_that_an_earlier_apply_left_unenforced_are_enforced(self, cluster, namespace, update, live):
        fenced = network_policy(egress=[{"ports": [{"port": 53, "protocol": "UDP"}]}])
        for manifest in (network_policy(), fenced):
            cluster.apply(at(manifest, namespace), manager="steadystate")

        update(fenced)

        assert live(fenced)["spec"]["policyTypes"] == ["Ingress", "Egress"]

    def test_a_field_that_the_server_restores_gets_the_value_of_a_new_object(self, converge, update, live):
        converge(service(ipFamilyPolicy="PreferDualStack"))

        result = update(service())

        assert (live(service())["spec"]["ipFamilyPolicy"], warned(result)) == ("SingleStack", "")

    def test_a_load_balancer_becomes_headless_only_as_a_new_service(self, converge):
        converge(service(type="LoadBalancer", externalTrafficPolicy="Local", allocateLoadBalancerNodePorts=False))

        assert converge(service(clusterIP="None"), fails=True)["reason"] == "Immutable"

    def test_a_service_stops_being_headless_only_as_a_new_one(self, converge, update, live):
        converge(service(clusterIP="None"))

        refused = converge(service(), fails=True)
        update(service(), recreate=True)

        assert (refused["reason"], "spec.clusterIP" in refused["msg"]) == ("Immutable", True)
        assert live(service())["spec"]["clusterIP"] != "None"


class TestRemnants:
    @pytest.fixture(autouse=True)
    def _edited_by_hand(self, converge, cluster, live):
        converge(web(readinessProbe=PROBE, livenessProbe=PROBE))
        path = "/spec/template/spec/containers/0"
        steps = [
            {"op": "replace", "path": f"{path}/readinessProbe/periodSeconds", "value": 30},
            {"op": "replace", "path": f"{path}/resources/requests/cpu", "value": "2"},
        ]
        cluster.patch(live(web()), steps, manager="night-shift")

    def test_only_the_remnant_that_is_invalid_goes(self, update, live):
        result = update(web(resources=None))

        left = first_container(live(web()))
        assert ("readinessProbe" in left, left["resources"]) == (False, {"requests": {"cpu": "2"}})
        assert result["changes"][0]["managers"] == ["night-shift"]

    def test_without_force_the_manager_is_named(self, converge, cluster):
        with cluster.expect_no_writes():
            result = converge(web(resources=None), force_conflicts=False, fails=True)

        assert (result["reason"], "readinessProbe, which night-shift also set" in result["msg"]) == ("Conflict", True)

    def test_a_container_goes_with_what_others_set_in_it(self, update, live):
        update(deployment(pod={"containers": [container(name="next")]}))

        assert [each["name"] for each in live(web())["spec"]["template"]["spec"]["containers"]] == ["next"]


def test_a_key_moves_from_anothers_data_to_binary_data(cluster, namespace, update, live):
    cluster.create(at(config_map(a="1", b="2"), namespace))

    update({**ref("v1", "ConfigMap", "settings"), "binaryData": {"a": "AAE="}})

    assert (live(config_map())["data"], live(config_map())["binaryData"]) == ({"b": "2"}, {"a": "AAE="})


class TestImmutability:
    def test_it_is_recognised_whatever_the_message_says(self, converge, update, live, group):
        zone = {"type": "string", "maxLength": 9, "x-kubernetes-validations": [{"rule": "self == oldSelf"}]}
        converge(gadget_crd(group, {"zone": zone}), gadget(group, zone="a"))

        assert converge(gadget(group, zone="b"), fails=True)["reason"] == "Immutable"
        assert actions(update(gadget(group, zone="b"), recreate=True)) == {"one": "recreated"}

    def test_the_word_alone_is_not_enough(self, converge, cluster):
        converge(config_map())

        with cluster.expect_no_writes():
            result = converge(with_meta(config_map(), labels={"a": "is immutable"}), recreate=True, fails=True)

        assert result["reason"] == "Invalid"

    def test_an_update_that_anothers_field_makes_invalid_deletes_nothing(self, converge, cluster, live):
        converge(deployment(pod={"volumes": [{"name": "data", "emptyDir": {}}]}))
        mount = [{"name": "data", "mountPath": "/data"}]
        step = {"op": "add", "path": "/spec/template/spec/containers/0/volumeMounts", "value": mount}
        cluster.patch(live(web()), [step], manager="night-shift")

        with cluster.expect_no_writes():
            assert converge(deployment(), recreate=True, fails=True)["reason"] == "Invalid"

    def test_a_successor_may_keep_its_node_port(self, converge, update, live, cluster):
        def balanced(name):
            return service(type="LoadBalancer", loadBalancerClass=name, ports=[{"port": 80, "nodePort": 30061}])

        converge(balanced("example.test/old"))

        update(balanced("example.test/new"), recreate=True)

        assert live(service())["spec"]["ports"][0]["nodePort"] == 30061
        cluster.delete(live(service()))

    def test_a_successor_may_keep_the_default_mark(self, converge, update, cluster, namespace):
        def priority(value):
            return {**ref("scheduling.k8s.io/v1", "PriorityClass", namespace), "value": value, "globalDefault": True}

        converge(priority(1))
        try:
            assert actions(update(priority(2), recreate=True)) == {namespace: "recreated"}
        finally:
            cluster.delete(priority(2))


class TestWhatApplyCannotRead:
    def test_an_entry_of_a_dropped_version_is_rewritten(self, converge, update, live, group):
        free = {"size": {"type": "integer"}, "old": {"type": "boolean"}}
        converge(gadget_crd(group, free, ("v1", "v1alpha1")), gadget(group, version="v1alpha1", size=1, old=True))
        converge(gadget_crd(group, free), gadget(group, "other", size=1))

        update(gadget(group, size=2))

        assert live(gadget(group))["spec"] == {"size": 2}

    def test_a_field_that_changed_its_type_is_patched_and_then_owned_again(
        self, converge, update, live, cluster, group
    ):
        text = {"type": "string"}
        converge(gadget_crd(group, {"size": text, "note": text, "theirs": text}), gadget(group, size="3", note="a"))
        cluster.patch(live(gadget(group)), {"spec": {"theirs": "b"}}, manager="night-shift")
        converge(
            gadget_crd(group, {"size": {"type": "integer"}, "note": text, "theirs": text}), gadget(group, "two", size=1)
        )

        update(gadget(group, size=3, note="a"))
        update(gadget(group, size=3))

        assert live(gadget(group))["spec"] == {"size": 3, "theirs": "b"}

    def test_a_set_of_objects_is_created_updated_and_pruned(self, converge, as_set, update, live, cluster, group):
        text = {"type": "string"}
        converge(gadget_crd(group, {"ranges": SET_OF_OBJECTS, "note": text, "theirs": text}))
        options = {"apply_set": "shop", "prune": True}
        update(gadget(group, ranges=[{"cidr": "a"}], note="n"), **options)
        cluster.patch(live(gadget(group)), {"spec": {"theirs": "b"}}, manager="night-shift")

        update(gadget(group, ranges=[{"cidr": "b"}]), **options)

        assert live(gadget(group))["spec"] == {"ranges": [{"cidr": "b"}], "theirs": "b"}
        assert as_set(gadget(group, ranges=[{"cidr": "b"}]))["api"]["dry_runs"] == 0
        assert (actions(as_set(config_map()))["one"], live(gadget(group))) == ("deleted", None)

    def test_a_record_of_the_first_format_is_read(self, converge, update, live, cluster, namespace, group):
        converge(gadget_crd(group, {"ranges": SET_OF_OBJECTS, "note": {"type": "string"}}))
        record = '{"managers":{"steadystate":{"f:spec":{"f:note":{},"f:ranges":{}}}},"version":1}'
        stored = with_meta(
            gadget(group, ranges=[{"cidr": "a"}], note="n"), annotations={"steadystate.k8s/fields": record}
        )
        cluster.create(at(stored, namespace))

        update(gadget(group, ranges=[{"cidr": "a"}]))

        assert live(stored)["spec"] == {"ranges": [{"cidr": "a"}]}

    def test_a_wrong_type_is_invalid(self, converge):
        assert converge(deployment(replicas="two"), fails=True)["reason"] == "Invalid"


class TestNulls:
    PROPERTIES = (
        ("config", FREE_FORM),
        ("maybe", {"type": "string", "nullable": True}),
        ("size", {"type": "integer"}),
        ("tags", {"type": "object", "additionalProperties": {"type": "string"}}),
    )

    @pytest.mark.parametrize("reader", ["of the input", "of the CRD", "of the OpenAPI document"])
    def test_a_null_stays_where_the_schema_keeps_it(self, plane, cluster, namespace, converge, live, group, reader):
        crd = gadget_crd(group, dict(self.PROPERTIES))
        config = {"exporters": {"debug": None}, "metadata": {"creationTimestamp": None}}
        manifests = [
            with_meta(gadget(group, config=config, maybe=None, size=None, tags={"a": None}), labels={"a": None})
        ]
        options = {}
        if reader == "of the input":
            manifests.append(crd)
        else:
            converge(crd)
        if reader == "of the OpenAPI document":
            token = cluster.account(namespace, "tenant", [rule("get create patch", group, "gadgets")])
            options = {"host": plane.url, "api_key": token}

        converge(*manifests, **options)

        expected = {"config": {"exporters": {"debug": None}, "metadata": {}}, "maybe": None, "tags": {}}
        assert (live(gadget(group))["spec"], "labels" in live(gadget(group))["metadata"]) == (expected, False)
        assert converge(*manifests, **options)["changed"] is False


class TestPlatforms:
    def test_a_create_is_sent_again_without_its_resource_version(self, converge, proxy, live):
        message = "error with field Metadata.ResourceVersion = '1' (field must not be set for a Create request)"
        fault = proxy.inject(
            lambda exchange: exchange.refuse(400, "BadRequest", message),
            lambda exchange: b"resourceVersion" in exchange.body,
            times=9,
        )

        for check_mode in (True, False):
            assert actions(converge(config_map(), kubeconfig=str(proxy.kubeconfig), check_mode=check_mode)) == {
                "settings": "created"
            }

        assert (fault.hits, live(config_map())["data"]) == (2, {"colour": "red"})

    def test_openshifts_pull_secret_stays(self, converge, update, cluster, live):
        def account(*names):
            return {
                **ref("v1", "ServiceAccount", "app"),
                "imagePullSecrets": [{"name": name} for name in names] or None,
            }

        converge(account("old"))
        cluster.patch(live(account()), account("old", "app-dockercfg-x1"), manager="openshift-controller-manager")

        assert converge(account("old"), strategy="replace")["changed"] is False
        for names in (["new"], []):
            update(account(*names))
            assert live(account())["imagePullSecrets"] == account(*names, "app-dockercfg-x1")["imagePullSecrets"]

    def test_the_exclusions_of_aks_stay(self, converge, update, cluster, namespace):
        def hook(*expressions):
            manifest = dead_webhook(namespace, "example.test", "nothings")
            manifest["webhooks"][0]["namespaceSelector"]["matchExpressions"] = list(expressions)
            return manifest

        ours = {"key": "team", "operator": "Exists"}
        added = [
            {"key": "control-plane", "operator": "NotIn", "values": ["true"]},
            {"key": "kubernetes.azure.com/managedby", "operator": "NotIn", "values": ["aks"]},
        ]
        converge(hook(ours))
        step = {"op": "add", "path": "/webhooks/0/namespaceSelector/matchExpressions", "value": [ours, *added]}
        cluster.patch(hook(), [step], manager="admissionsenforcer")

        assert converge(hook(ours))["changed"] is False
        update(hook())
        assert cluster.get(hook())["webhooks"][0]["namespaceSelector"]["matchExpressions"] == added


class TestOtherWriters:
    @pytest.fixture
    def write_before(self, proxy, cluster, live):
        """Have someone else write the object just before each matching request of ours."""

        def write_before(manifest, when):
            def write(exchange):
                cluster.patch(
                    live(manifest), {"metadata": {"annotations": {"beat": str(len(proxy.seen))}}}, manager="busy"
                )
                exchange.forward()

            proxy.inject(write, when, times=1000)
            return str(proxy.kubeconfig)

        return write_before

    def test_an_update_gets_past_a_writer_that_always_comes_first(self, converge, live, write_before):
        converge(config_map())
        kubeconfig = write_before(config_map(), lambda exchange: exchange.command == "PATCH")

        result = converge(config_map(colour="blue"), kubeconfig=kubeconfig)

        assert (row_of(result, "settings")["fields"], live(config_map())["data"]) == (
            ["/data/colour"],
            {"colour": "blue"},
        )

    def test_a_map_is_emptied_in_one_run_though_a_controller_answers(self, converge, live, proxy, cluster):
        converge(web(securityContext={"runAsUser": 1}))

        def answer(exchange):
            cluster.patch(live(web()), {"status": {"observedGeneration": 2}}, subresource="status")
            exchange.forward()

        fault = proxy.inject(answer, lambda exchange: exchange.is_write, skip=1)

        converge(web(securityContext={}), kubeconfig=str(proxy.kubeconfig))

        assert (fault.hits, first_container(live(web()))["securityContext"]) == (1, {})


class TestEarlyAnswers:
    def test_two_services_cannot_ask_for_one_node_port(self, converge, cluster):
        both = [service(name, type="NodePort", ports=[{"port": 80, "nodePort": 30062}]) for name in "ab"]

        with cluster.expect_no_writes():
            assert "both ask for the node port 30062" in converge(*both, fails=True)["msg"]

    def test_a_misspelt_namespace_of_a_set_fails_before_the_first_wave(self, as_set, cluster, group):
        with cluster.expect_no_writes():
            assert "nowhere does not exist" in as_set(gadget_crd(group), namespace="nowhere", fails=True)["msg"]

    def test_absent_warns_of_a_kind_that_is_not_served_unless_its_crd_is_in_the_input(self, converge, group):
        assert "does not serve the kind Deploymnet" in warned(
            converge(ref("apps/v1", "Deploymnet", "a"), state="absent")
        )
        assert warned(converge(gadget_crd(group), gadget(group), state="absent")) == ""

    def test_a_kind_whose_crd_was_just_made_is_waited_for(self, converge, proxy, group):
        converge(gadget_crd(group))
        proxy.inject(
            lambda exchange: exchange.refuse(404), lambda exchange: exchange.path.endswith(f"{group}/v1"), times=3
        )

        assert actions(converge(gadget(group, size=1), kubeconfig=str(proxy.kubeconfig))) == {"one": "created"}


class TestCheckMode:
    @pytest.fixture
    def pod(self, converge):
        converge(ref("v1", "ServiceAccount", "default"))
        return {**ref("v1", "Pod", "p"), "spec": {"containers": [container()]}}

    @pytest.fixture(params=["Pod Security", "LimitRange"])
    def admission(self, request, namespace):
        def security(level):
            return with_meta(ref("v1", "Namespace", namespace), labels={"pod-security.kubernetes.io/enforce": level})

        def limit(cpu):
            return {**ref("v1", "LimitRange", "cpu"), "spec": {"limits": [{"type": "Container", "min": {"cpu": cpu}}]}}

        return (
            (security("restricted"), security("baseline"))
            if request.param == "Pod Security"
            else (limit("1"), limit("1m"))
        )

    def test_a_rule_that_the_same_run_relaxes_does_not_fail_it(self, converge, pod, admission):
        strict, relaxed = admission
        converge(strict)

        converge(with_meta(strict, annotations={"note": "a"}), pod, check_mode=True, fails=True)
        result = converge(relaxed, pod, check_mode=True)

        assert (row_of(result, "p")["action"], row_of(result, "p")["verified"]) == ("created", False)

    @pytest.mark.parametrize("in_another_process", [False, True])
    def test_a_task_counts_on_what_earlier_ones_would_make(
        self, playbook, cluster, namespace, group, other_python, in_another_process
    ):
        later = [at(config_map(), f"{namespace}-new"), at(gadget(group, size=1), f"{namespace}-new")]
        tasks = [
            {
                "steadystate.k8s.converge": {
                    "definition": [ref("v1", "Namespace", f"{namespace}-new"), gadget_crd(group)]
                }
            },
            {"steadystate.k8s.converge": {"definition": later}, "register": "later"},
            {
                "ansible.builtin.debug": {
                    "msg": "{{ later.changes | map(attribute='verified') | to_json }} {{ 'predictions' in later }}"
                }
            },
        ]

        with cluster.expect_no_writes():
            run = playbook(tasks, "--check", variables=other_python if in_another_process else None)

        assert (run.recap["changed"], f"{json.dumps([False, False])} False" in run.output) == (2, True)

"""The operator's Deployment as our options."""

import pytest
from ansible.errors import AnsibleFilterError

from ansible_collections.steadystate.k8s.plugins.filter import victoriametrics_operator_settings
from tests.support.stack_children import Given

settings_of = victoriametrics_operator_settings.FilterModule().filters()["victoriametrics_operator_settings"]


def operator(variables, **container):
    env = [
        {"name": name, "valueFrom" if isinstance(value, dict) else "value": value} for name, value in variables.items()
    ]
    containers = [{"name": "proxy"}, {"name": "operator", "image": "operator:v0.74.1", "env": env, **container}]
    spec = {"template": {"spec": {"containers": containers}}}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"namespace": "mon"}, "spec": spec}


def test_an_operator_with_no_settings_needs_no_options():
    quiet = {
        "POD_NAME": {"fieldRef": {"fieldPath": "metadata.name"}},
        "VM_FORCERESYNCINTERVAL": "5s",
        "VM_LOOPBACK": "",
    }

    assert settings_of(operator(quiet, args=["--leader-elect"])) == {"stack": {}, "convert": {}, "not_carried": []}


def test_variables_and_flags_become_options():
    variables = {
        "WATCH_NAMESPACE": {"fieldRef": {"fieldPath": "metadata.namespace"}},
        "TEAM": "platform",
        "VM_COMMON_LABELS": "team=$(TEAM),b=c",
        "VM_TRACES_VERSION": "v0.11.0",
        "VM_CUSTOMCONFIGRELOADERIMAGE": "own/reloader:1",
        "VM_OPERATOR_VERSION": "v0.74.0",
        "VM_VMSERVICESCRAPEDEFAULT_ENFORCEENDPOINTSLICES": "True",
        "VM_OPENSHIFT_COMPATIBILITY": "true",
        "VM_VMCLUSTERDEFAULT_VMSELECTDEFAULT_VERSION": "${VM_METRICS_VERSION}-enterprise-cluster",
        "VM_VTCLUSTERDEFAULT_USEDEFAULTRESOURCES": "false",
        "VM_VTCLUSTERDEFAULT_SELECT_USEDEFAULTRESOURCES": "true",
        "VM_CONFIG_RELOADER_LIMIT_MEMORY": "50Mi",
        "VM_ENABLEDPROMETHEUSCONVERTER_SERVICESCRAPE": "false",
        "VM_FILTERPROMETHEUSCONVERTERLABELPREFIXES": "a,b",
    }
    flags = ["-disableSecretKeySpaceTrim", "--controller.disableReconcileFor", "VLogs,VMAnomaly"]

    result = settings_of(operator(variables, args=flags))

    assert (len(kinds := result["stack"].pop("kinds")), "VLogs" in kinds, result["not_carried"]) == (11, False, [])
    assert result["stack"] == {
        "namespaces": ["mon"],
        "common_labels": {"team": "platform", "b": "c"},
        "traces_version": "v0.11.0",
        "config_reloader_image": "own/reloader:1",
        "enforce_endpoint_slices": True,
        "openshift_compatibility": "enabled",
        "disable_secret_key_space_trim": True,
        "component_defaults": {
            "vmselect": {"version": "v1.150.0-enterprise-cluster"},
            "vtstorage": {"use_default_resources": False},
            "vtselect": {"use_default_resources": True},
            "vtinsert": {"use_default_resources": False},
            "config_reloader": {"memory_limit": "50Mi"},
        },
    }
    assert result["convert"] == {
        "namespaces": ["mon"],
        "drop_label_prefixes": ["a", "b"],
        "kinds": ["PodMonitor", "PrometheusRule", "Probe", "ScrapeConfig", "AlertmanagerConfig"],
    }


def test_the_options_reach_the_pods():
    variables = {
        "VM_VMAGENTDEFAULT_USEDEFAULTRESOURCES": "false",
        "VM_VMAGENTDEFAULT_TERMINATION_GRACE_PERIOD_SECONDS": "90",
        "VM_VMAUTHDEFAULT_RESOURCE_LIMIT_MEM": "1Gi",
    }
    options = settings_of(operator(variables))["stack"]

    agent = Given("VMAgent", {"selectAllByDefault": True}, **options)
    balancer = Given("VLCluster", {"requestsLoadBalancer": {"enabled": True}}, **options)

    assert (agent.pod()["terminationGracePeriodSeconds"], "resources" in str(agent.pod())) == (90, False)
    assert balancer.main()["resources"]["limits"]["memory"] == "1Gi"


def test_what_cannot_be_carried_is_named():
    variables = {
        "VM_VMBACKUP_IMAGE": "hidden",
        "VM_VMAGENTDEFAULT_RESOURCE_LIMIT_EPHEMERAL_STORAGE": "1Gi",
        "VM_VMALERTDEFAULT_RESOURCE_LIMIT_EPHEMERAL_STORAGE": "unlimited",
        "VM_ENABLETCP6": "hidden",
        "VM_VMSINGLEDEFAULT_PORT": "0",
        "VM_LOGS_VERSION": {"secretKeyRef": {"name": "a", "key": "b"}},
    }
    more = {"envFrom": [{"secretRef": {"name": "a"}}], "args": ["-controller.disableReconcileFor=VMRule"]}

    result = settings_of(operator(variables, image="operator:v0.60.0", **more))

    expected = {*variables, "envFrom", "image", "-controller.disableReconcileFor"}
    assert expected - {row["name"] for row in result["not_carried"]} == {
        "VM_VMALERTDEFAULT_RESOURCE_LIMIT_EPHEMERAL_STORAGE"
    }
    assert (result["stack"], "hidden" in str(result)) == ({}, False)


def test_an_operator_that_converts_nothing_gives_no_options_for_that():
    kinds = ("PODMONITOR", "SERVICESCRAPE", "PROMETHEUSRULE", "PROBE", "ALERTMANAGERCONFIG", "SCRAPECONFIG")

    assert (
        settings_of(operator({f"VM_ENABLEDPROMETHEUSCONVERTER_{kind}": "false" for kind in kinds}))["convert"] is None
    )


@pytest.mark.parametrize("given", [{"kind": "List", "items": []}, operator({}, env="a"), operator({}, args=[1])])
def test_anything_but_a_deployment_is_refused(given):
    with pytest.raises(AnsibleFilterError, match="Deployment"):
        settings_of(given)

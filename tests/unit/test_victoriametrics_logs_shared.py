"""The operator's own results for logs and traces, with the differences that we make on purpose."""

import copy

import pytest

from tests.support.shared import shared_cases
from tests.support.stack import by_identity, pod_of, take_documents, whole_stack
from tests.support.stack_cases import STORED_DEFAULTS, comparable, with_our_roles_and_secrets

TOKEN_MOUNT = {
    "name": "kube-api-access",
    "mountPath": "/var/run/secrets/kubernetes.io/serviceaccount",
    "readOnly": True,
}


def main_container(objects, name):
    workloads = (each for each in objects.values() if each["apiVersion"] == "apps/v1")
    return next(pod_of(each)["containers"][0] for each in workloads if each["metadata"]["name"] == name)


def add_flags(objects, name, *flags):
    container = main_container(objects, name)
    replaced = {flag.partition("=")[0] for flag in flags}
    container["args"] = sorted(
        [*flags, *(each for each in container["args"] if each.partition("=")[0] not in replaced)]
    )


def with_our_corrections(case):
    name = case["name"]
    objects = with_our_roles_and_secrets(by_identity(copy.deepcopy(case["expected"])))
    for each in objects.values():
        for template in each.get("spec", {}).get("volumeClaimTemplates", ()):
            del template["apiVersion"], template["kind"]
    if name == "vtsingle-full":
        del objects["PersistentVolumeClaim/vtsingle-full/vtsingle-traces"]["metadata"]["ownerReferences"]
    if name == "vlagent-upstream-faults":
        add_flags(objects, "vlagent-oauth", "-remoteWrite.oauth2.clientID=agent")
        files = ["-remoteWrite.tlsCertFile=/etc/own/tls.crt", "-remoteWrite.tlsKeyFile=/etc/own/tls.key"]
        add_flags(objects, "vlagent-files", *files)
        add_flags(objects, "vlagent-limit", "-remoteWrite.maxDiskUsagePerURL=3GB")
        add_flags(objects, "vlagent-nolabels", "-kubernetesCollector.includePodLabels=false")
        main_container(objects, "vlagent-nolabels")["volumeMounts"].append(TOKEN_MOUNT)
    if name.endswith("cluster-upstream-faults"):
        prefix, port = ("vl", 9491) if name.startswith("vl") else ("vt", 10491)
        node = f"{prefix}storage-nocount-0.{prefix}storage-nocount.{name}:{port}"
        for side in ("select", "insert"):
            add_flags(objects, f"{prefix}{side}-nocount", f"-storageNode={node}")
    return objects


@pytest.mark.parametrize("case", shared_cases("victoriametrics-logs-and-traces"))
def test_the_filter_gives_the_objects_and_documents_of_the_shared_case(case, warned):
    name = case["name"]

    result = whole_stack(case["objects"])

    objects = by_identity(result["objects"])
    documents = take_documents(objects)
    assert (result["problems"], documents) == ([], result["configs"])
    if name.endswith("cluster-upstream-faults"):
        balancer = f"{name}/{name[:2]}clusterlb-nostore"
        for kind in ("Deployment", "Secret", "Service", "VMServiceScrape"):
            del objects[f"{kind}/{balancer}"]
        del documents[f"Secret/{balancer}/config.yaml"]
    assert comparable(objects, STORED_DEFAULTS) == comparable(with_our_corrections(case), STORED_DEFAULTS)
    assert documents == case["configs"]
    assert any("syslogSpec is ignored" in each for each in warned) == (name == "vlcluster-upstream-faults")

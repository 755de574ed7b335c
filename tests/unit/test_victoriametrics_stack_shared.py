"""The operator's own results, with the differences that we make on purpose."""

import base64
import copy
import re

import pytest

from tests.support.pem import with_real_pem
from tests.support.shared import shared_cases
from tests.support.stack import by_identity, pod_of, problems_filter, take_documents, whole_stack
from tests.support.stack_cases import comparable, with_our_roles_and_secrets

pytestmark = pytest.mark.usefixtures("warned")
OF_A_DATABASE = ["Deployment", "Service", "ServiceAccount", "VMServiceScrape"]


def made_valid(case):
    """Give it TLS files that parse, and somewhere for recording rules to write. The programs start on no less."""
    case = with_real_pem(case)
    if case["name"] in ("rules-full", "rules-broken-beside-good"):
        case = copy.deepcopy(case)
        by_identity(case["objects"])["VMAlert/mon/main"]["spec"]["remoteWrite"] = {"url": "http://store.example"}
        flags = pod_of(by_identity(case["expected"])["Deployment/mon/vmalert-main"])["containers"][0]["args"]
        flags[:] = sorted([*flags, "-remoteWrite.url=http://store.example"])
    return case


def with_our_corrections(case):
    configs = copy.deepcopy(case["configs"])
    jobs = {
        job["job_name"]: job
        for job in configs.get("Secret/mon/vmagent-main/vmagent.yaml.gz", {}).get("scrape_configs", [])
    }
    if case["name"] == "scrape-agent-enforcement":
        jobs["serviceScrape/shop/greedy/0"]["kubernetes_sd_configs"][0]["namespaces"] = {"names": ["shop"]}
        for name in ("serviceScrape/shop/greedy/0", "podScrape/shop/lazy/0"):
            jobs[name].setdefault("metric_relabel_configs", []).append(
                {"target_label": "tenant", "replacement": "shop"}
            )
    if case["name"] == "scrape-classes":
        discovery = jobs["serviceScrape/shop/default-class/0"]["kubernetes_sd_configs"][0]
        discovery["selectors"] = [selector for selector in discovery["selectors"] if selector["role"] != "pod"]
    # The operator gives a user's headers to no route of its url_map, and so vmauth never sends them.
    for document in (each for key, each in configs.items() if "/vmauth-config-" in key):
        for user in [*document.get("users", []), document.get("unauthorized_user", {})]:
            for key in user.keys() & {"headers", "response_headers"}:
                for route in user.get("url_map", []):
                    route[key] = user[key] + route.get(key, [])
    return configs


def with_our_objects(case):
    objects = with_our_roles_and_secrets(by_identity(copy.deepcopy(case["expected"])))
    if case["name"] == "vmauth-external-config":
        objects = {key: each for key, each in objects.items() if each["kind"] not in ("Role", "RoleBinding")}
    if case["name"] == "vlsingle-full":
        del objects["PersistentVolumeClaim/logs/vlsingle-audit"]["metadata"]["ownerReferences"]
    if case["name"] == "vmagent-remote-write-full":
        agent = pod_of(objects["Deployment/mon/vmagent-main"])["containers"][0]
        agent["args"] = [each.replace("scopes=,,write,read", "scopes=,,write;read") for each in agent["args"]]
    if case["name"] == "users-static-targets":
        pod = pod_of(objects["Deployment/mon/vmauth-main"])
        pod["volumes"].append({"name": "tls-assets", "secret": {"secretName": "vmauth-config-main"}})
        mount = {"name": "tls-assets", "mountPath": "/opt/vmauth/config", "readOnly": True}
        pod["containers"][0]["volumeMounts"].append(mount)
        generated = next(each for key, each in objects.items() if key.endswith("/vmuser-generated"))
        generated["data"]["username"] = base64.b64encode(b"generated").decode()
    return objects


@pytest.mark.parametrize("case", shared_cases("victoriametrics-stack"))
def test_the_filter_gives_the_objects_of_the_shared_case(case):
    case = made_valid(case)
    result = whole_stack(case["objects"])

    objects = by_identity(result["objects"])
    assert len(objects) == len(result["objects"])
    assert take_documents(objects) == result["configs"]
    if case["name"] == "paused-and-vlogs-make-nothing":  # The operator has stopped running a VLogs.
        assert sorted(each["kind"] for key, each in objects.items() if "/vlogs-" in key) == OF_A_DATABASE
        objects = {key: each for key, each in objects.items() if "/vlogs-" not in key}
    expected = with_our_objects(case)
    for key, each in expected.items():
        if each.get("data", {}).get("password") == "<random>":
            each["data"]["password"] = objects[key]["data"]["password"]
            password = base64.b64decode(each["data"]["password"]).decode()
            assert re.fullmatch("[A-Za-z0-9]{32}", password)
            assert password in str(result["configs"])
    assert comparable(objects) == comparable(expected)


@pytest.mark.parametrize("case", shared_cases("victoriametrics-stack"))
def test_the_filter_gives_the_documents_of_the_shared_case(case):
    objects = made_valid(case)["objects"]
    before = copy.deepcopy(objects)

    result = whole_stack(objects)

    for user in result["configs"].get("Secret/mon/vmauth-config-main/config.yaml.gz", {}).get("users", []):
        if re.fullmatch("[A-Za-z0-9]{32}", user.get("password", "")):
            user["password"] = "<random>"
    named = {f"{row['kind']}/{row['namespace']}/{row['name']}" for row in result["problems"]}
    assert named == {key for key, status in case["status"].items() if status.get("updateStatus") == "failed"}, result[
        "problems"
    ]
    assert result["configs"] == with_our_corrections(case)
    assert objects == before


@pytest.mark.parametrize("case", shared_cases("victoriametrics-validation"))
def test_validation_gives_the_shared_verdict(case):
    if case["name"] == "pod-scrape-unknown-relabel-action":
        case = {**case, "valid": False, "field": "spec.podMetricsEndpoints[0].relabelConfigs[0].action"}

    fields = [row["field"] for row in problems_filter(case["object"])]

    assert bool(fields) != case["valid"]
    assert all(field.startswith(case["field"]) for field in fields), fields

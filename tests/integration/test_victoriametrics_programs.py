"""The real programs judge what is written for them."""

import random

import pytest
import yaml

from tests.support.programs import VERSIONS, complaint, complaints, needs_programs
from tests.support.random_children import random_child
from tests.support.running import run_module
from tests.support.shared import SHARED, needs_shared
from tests.support.stack import RESULTS, SECRETS, broken, generated, objects_of, parent

pytestmark = needs_programs
KINDS = ["VMAgent", "VMAlert", "VMAlertmanager", "VMAuth"]


@pytest.mark.parametrize("case", RESULTS.values(), ids=RESULTS)
def test_the_program_takes_each_expected_result_unless_it_is_too_old(case, tmp_path):
    found = complaints(generated(objects_of(case), **case.get("options", {})), tmp_path)

    assert bool(found) == case.get("newer", False), found


@pytest.mark.parametrize("name", [name for name, case in RESULTS.items() if case.get("newer")])
def test_with_its_version_given_an_old_program_gets_nothing_that_it_refuses(name):
    versions = dict(zip(("metrics_version", "alertmanager_version"), (f"v{version}" for version in VERSIONS)))

    configuration = generated(objects_of(RESULTS[name]), **versions)

    assert configuration.problems or len(broken(configuration)) == len(RESULTS[name]["children"])
    assert all("the parent's image" in problem.msg for problem in configuration.all_problems)


def is_in(child, data):
    name = child["metadata"]["name"]
    spec = child["spec"]
    if child["kind"] == "VMRule":
        return {group["name"] for group in spec["groups"]} <= {group["name"] for group in data["groups"]}
    if child["kind"] == "VMUser":
        return any(user.get("username") == name for user in data["users"])
    if child["kind"] == "VMAlertmanagerConfig":
        return any(receiver["name"] == f"shop-{name}-a" for receiver in data["receivers"])
    return any(job["job_name"].split("/")[2] == name for job in data["scrape_configs"])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", KINDS)
def test_no_random_child_harms_the_file_or_a_good_child(kind, seed, tmp_path):
    chance = random.Random(seed)
    good = [random_child(chance, kind, f"good-{number}", 0) for number in range(20)]
    damaged = [random_child(chance, kind, f"other-{number}", chance.randint(1, 3)) for number in range(250)]

    configuration = generated([parent(kind), *good, *damaged, *SECRETS], program_version=VERSIONS)

    assert configuration.problems == []
    assert complaints(configuration, tmp_path) == []
    assert 25 < len(broken(configuration)) < 225
    assert not any(key.startswith("shop/good") for key in broken(configuration))
    written = [yaml.load(document.text, yaml.CSafeLoader) for document in configuration.documents]
    assert written == [document.data for document in configuration.documents]
    assert all(any(is_in(child, data) for data in written) for child in good)


@needs_shared
def test_kube_prometheus_becomes_files_with_every_endpoint_and_every_rule(tmp_path):
    folder = SHARED / "samples" / "kube-prometheus"
    specs = [yaml.safe_load(file.read_text())["spec"] for file in folder.iterdir()]

    result = run_module("victoriametrics_config_files", src=str(folder), dest=str(tmp_path), program_version=VERSIONS)

    assert result["problems"] == []
    assert complaint("VMAgent", tmp_path / "vmagent/vmagent.yaml") is None
    assert complaint("VMAlert", tmp_path / "vmalert/*.yaml") is None
    jobs = yaml.safe_load((tmp_path / "vmagent/vmagent.yaml").read_text())["scrape_configs"]
    files = [yaml.safe_load(file.read_text()) for file in (tmp_path / "vmalert").iterdir()]
    assert len(jobs) == sum(len(spec.get("endpoints", [])) for spec in specs) > 0

    def expressions(holders):
        return sorted(rule["expr"] for each in holders for group in each.get("groups", []) for rule in group["rules"])

    assert expressions(files) == expressions(specs) != []

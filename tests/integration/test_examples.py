"""The examples run. They act on a whole cluster, so they have one of their own."""

import re
import shutil

import pytest
import yaml

from tests.support.running import STAND_IN_CRDS
from tools.control_plane.checkout import ROOT
from tools.control_plane.server import control_plane
from tools.generate.plugin_docs import plugins

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("docs/details/*.md"))]


@pytest.fixture
def plane():
    with control_plane() as plane:
        plane.cluster.install_crds(*sorted(STAND_IN_CRDS.glob("*.yaml")))
        plane.cluster.kubectl("apply", "-f", str(ROOT / "tools/demo/kserve-settings.yaml"))
        yield plane


def as_plays(name, text):
    """Tasks and plays are run, manifests applied, and variables given to reconcile."""
    documents = list(filter(None, yaml.safe_load_all(text)))
    example = documents[0]
    if isinstance(example, list) and any(
        "hosts" in entry or "ansible.builtin.import_playbook" in entry for entry in example
    ):
        return example
    if isinstance(example, list):
        tasks = example
    elif "kind" in example:
        tasks = [{"steadystate.k8s.converge": {"namespace": "default", "definition": text}}]
    elif "collections" in example:
        return []  # a requirements file, which test_installed.py covers
    else:
        tasks = [{"ansible.builtin.include_role": {"name": "steadystate.k8s.reconcile"}, "vars": example}]
    return [{"name": name, "hosts": "localhost", "connection": "local", "gather_facts": False, "tasks": tasks}]


@pytest.fixture
def play_all(playbook, plane, renderers, tmp_path):
    def play_all(examples):
        shutil.copytree(ROOT / "examples", tmp_path / "examples")
        shutil.copytree(ROOT / "examples" / "shop", tmp_path / "manifests")
        (tmp_path / "files").mkdir()
        shutil.copy(plane.kubeconfig, tmp_path / "files" / "production.kubeconfig")
        plays = [play for name, text in examples for play in as_plays(name, text)]
        (tmp_path / "all.yml").write_text(yaml.safe_dump(plays, sort_keys=False), encoding="utf-8")
        assert playbook(tmp_path / "all.yml").output.count("\nPLAY [") >= len(plays) > 10

    return play_all


def test_the_plugins_examples_run(play_all):
    play_all(
        (name, texts["EXAMPLES"]) for kind in ("modules", "filter", "lookup") for name, texts in plugins(kind).items()
    )


def test_the_manuals_examples_run(play_all):
    block = re.compile(r"^```yaml\n(.*?)^```", re.MULTILINE | re.DOTALL)

    play_all((page.name, text) for page in PAGES for text in block.findall(page.read_text(encoding="utf-8")))

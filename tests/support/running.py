"""Runs the collection's modules, in this process or through ansible-playbook."""

import importlib
import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import yaml

STAND_IN_CRDS = Path(__file__).parents[1] / "crds"


def run_module(name, /, check_mode=False, diff=True, **arguments):
    """Run a module as its action plugin does on a local connection. A failure is returned, not raised."""
    module = importlib.import_module(f"ansible_collections.steadystate.k8s.plugins.modules.{name}").MODULE
    return module.run(json.loads(json.dumps(arguments)), check_mode, diff)


def actions(result):
    """Return a result's changes as {name: action}."""
    return {change["name"]: change["action"] for change in result["changes"]}


def row_of(result, name):
    [row] = [change for change in result["changes"] if change["name"] == name]
    return row


def warned(result):
    return "\n".join(result.get("warnings", []))


@dataclass
class PlaybookRun:
    code: int
    output: str

    @property
    def recap(self):
        """The counts of the PLAY RECAP, as {"ok": 3, "changed": 0, ...}."""
        return {name: int(count) for name, count in re.findall(r"(\w+)=(\d+)", self.output.rpartition("PLAY RECAP")[2])}


def run_playbook(playbook, *arguments, environment, folder, variables=None, expect=0, timeout=300):
    """Run a playbook given by name, by path, or as a list of tasks for localhost, and check its exit code."""
    if isinstance(playbook, list):
        play = {"hosts": "localhost", "connection": "local", "gather_facts": False, "tasks": playbook}
        playbook = folder / "playbook.yml"
        playbook.write_text(yaml.safe_dump([play], sort_keys=False), encoding="utf-8")
    command = ["ansible-playbook", str(playbook), *arguments, *(["-e", json.dumps(variables)] if variables else [])]
    done = subprocess.run(
        command,
        env={**environment, "ANSIBLE_ACTION_PLUGINS": str(Path(__file__).with_name("action_plugins"))},
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
        timeout=timeout,
    )
    assert expect in (None, done.returncode), done.stdout[-6000:]
    return PlaybookRun(done.returncode, done.stdout)

"""The two ways to run a scenario's `converge` step. Both return the task's result, for a failure too."""

import base64
import json
import re
from collections import Counter

import yaml

from tests.support.running import run_module, run_playbook
from tools.control_plane.checkout import with_collection


class _Template(str):
    """A string of our own that Ansible is to template."""


class _UnsafeDumper(yaml.SafeDumper):
    """Tags each string that has a brace as !unsafe, so that Ansible hands it to the module as it is."""

    def represent_text(self, text):
        return self.represent_scalar("!unsafe", text, style='"') if "{" in text else self.represent_str(text)


_UnsafeDumper.add_representer(str, _UnsafeDumper.represent_text)
_UnsafeDumper.add_representer(_Template, lambda dumper, text: dumper.represent_str(str(text)))


def run_in_process(plane, step, options, previews):
    """`previews` are the options of the check-mode steps just before this one. They are tasks of the same run."""
    predictions = {"prerequisites": [], "objects": [], "key": "a key"}
    for each in [*previews, options]:
        arguments = {"kubeconfig": str(plane.kubeconfig), "predictions": json.dumps(predictions), **each}
        result = json.loads(json.dumps(run_module("converge", check_mode=step.get("check_mode", False), **arguments)))
        for name, more in json.loads(result.pop("predictions", "{}")).items():
            predictions[name] += more
    return result


def run_through_ansible(plane, step, options, folder, previews):
    earlier = [{"steadystate.k8s.converge": each, "check_mode": True, "ignore_errors": True} for each in previews]
    task = {
        "steadystate.k8s.converge": {**options, "definition": _Template("{{ item }}")} if "loop" in step else options,
        "check_mode": step.get("check_mode", False),
        "diff": True,
        "register": "result",
        "ignore_errors": True,
        **{keyword: step[keyword] for keyword in ("vars", "loop") if keyword in step},
    }
    show = {"ansible.builtin.debug": {"msg": _Template("RESULT<{{ result | to_json | b64encode }}>")}}
    play = {"hosts": "localhost", "connection": "local", "gather_facts": False, "tasks": [*earlier, task, show]}
    playbook = folder / "playbook.yml"
    playbook.write_text(yaml.dump([play], Dumper=_UnsafeDumper, sort_keys=False), encoding="utf-8")
    output = run_playbook(playbook, environment=with_collection(plane.environment()), folder=folder).output
    result = json.loads(base64.b64decode(re.search(r"RESULT<([\w+/=]+)>", output)[1]))
    return _merge_items(result) if "results" in result else result


def _merge_items(result):
    """Return the result of a loop in the shape of one run's."""
    items = result["results"]
    summary = Counter()
    for item in items:
        summary.update(item.get("summary", {}))
    merged = {
        "changed": any(item.get("changed") for item in items),
        "failed": any(item.get("failed") for item in items),
        "msg": "\n".join(item["msg"] for item in items if "msg" in item),
        "warnings": [warning for part in (result, *items) for warning in part.get("warnings", [])],
        "changes": [row for item in items for row in item.get("changes", [])],
        "diff": [item["diff"] for item in items if "diff" in item],
        "invocation": [item["invocation"] for item in items if "invocation" in item],
    }
    reasons = [item["reason"] for item in items if "reason" in item]
    return {**merged, **({"summary": dict(summary)} if summary else {}), **({"reason": reasons[0]} if reasons else {})}

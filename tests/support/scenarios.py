"""Turns a converge scenario of ../shared into the tasks of a playbook."""

import base64
import json


def as_tasks(scenario, namespace, folder):
    steps = json.loads(json.dumps(scenario["steps"]).replace("NAMESPACE", namespace))
    tasks = []
    for number, step in enumerate(steps):
        name = f"{scenario['name']}, step {number + 1}"
        if "converge" in step:
            found = _converge(step, folder / f"{namespace}-{number}.yaml")
        elif "kubectl" in step:
            stdin = {"stdin": json.dumps(step["stdin"])} if step["stdin"] else {}
            found = [{"ansible.builtin.command": {"argv": ["kubectl", *step["kubectl"]], **stdin}}]
        else:
            found = _live(step, namespace)
        tasks += [{"name": name, **task} for task in found]
    return tasks


def _converge(step, file):
    options, expect = dict(step["converge"]), step["expect"]
    if "converge_text" in step:
        file.write_text(step["converge_text"], encoding="utf-8")
        options["src"] = str(file)
    if expect.get("failed"):
        holds = ["result.msg is defined", f"{expect['message_has'].lower()!r} in result.msg | lower"]
    else:
        holds = ["result.msg is undefined", f"result.changed == {expect['changed']}"]
    if "diff_has" in step:
        holds.append(f"{step['diff_has']!r} in result.diff | to_json")
    if text := step.get("output_lacks"):
        holds += [
            f"{spelling!r} not in result | to_json"
            for spelling in (text, base64.b64encode(text.encode()).decode().rstrip("="))
        ]
    task = {"steadystate.k8s.converge": options, "check_mode": step["check_mode"], "diff": True, "register": "result"}
    return [{**task, "failed_when": f"not ({' and '.join(holds)})"}]


def _live(step, namespace):
    live = step["live"]
    group, slash, version = live["apiVersion"].rpartition("/")
    kind = f"{live['kind']}.{version}.{group}" if slash else live["kind"]
    argv = [
        "kubectl",
        "get",
        kind,
        live["name"],
        "-n",
        live.get("namespace", namespace),
        "-o",
        "json",
        "--ignore-not-found",
    ]
    value = "(found.stdout | from_json)" + "".join(f"[{key!r}]" for key in step["path"])
    if not step.get("absent"):
        holds = f"{value} == {step['equals']!r}"
    else:
        holds = f"found.stdout != '' and {value} is undefined" if step["path"] else "found.stdout == ''"
    return [
        {
            "ansible.builtin.command": {"argv": argv},
            "register": "found",
            "failed_when": f"found.rc != 0 or not ({holds})",
        }
    ]

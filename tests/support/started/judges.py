"""Our verdict on a seed, and that of the real programs. Start those only in a network of its own."""

import re
import socket
import subprocess
import time
from contextlib import suppress
from unittest import mock

import yaml

from ansible_collections.steadystate.k8s.plugins.module_utils._features.victoriametrics_stack.core.scope import Scope
from tests.support.programs import path_of, version_of
from tests.support.stack import PARENT_OF, custom, parent, pod_of, rendered, secret
from tests.support.stack_pods import Pods
from tests.support.started.mutations import OWN_TEXT, PROGRAMS, login

_CHILD_OF = {parent_kind: kind for kind, parent_kind in PARENT_OF.items()}
_REFUSAL = re.compile(r"skipping `scrape_config`.*")
_PATIENCE_SECONDS = 30


def can_start(seed):
    programs = PROGRAMS[seed["kind"]]
    if not all(map(path_of, programs)):
        return False
    return [int(number) for number in version_of(programs[0]).split(".")] >= seed.get("since", [])


def objects_of(seed):
    spec = {key: yaml.safe_dump(value) if key in OWN_TEXT else value for key, value in seed.get("spec", {}).items()}
    tag = f"v{version_of(PROGRAMS[seed['kind']][0])}"
    spec.update({"clusterVersion": f"{tag}-cluster"} if seed["kind"] == "VMCluster" else {"image": {"tag": tag}})
    text = yaml.safe_dump(seed.get("file"))
    files = {
        "file": text,
        "alertmanager.yaml": text,
        "config.yaml": text,
        "title.tmpl": '{{ define "title" }}{{ .Status }}{{ end }}',
    }
    objects = [parent(seed["kind"], spec), secret("mon/own", files), secret("mon/own", files, "ConfigMap")]
    if seed["kind"] == "VMCluster":
        del objects[0]["spec"]["selectAllByDefault"]
    if "child" in seed:
        objects.append(custom(seed.get("child_kind") or _CHILD_OF[seed["kind"]], seed["child"]))
    return [*objects, secret("mon/login", login()), secret("shop/login", login())]


def _render(objects):
    [result] = rendered(objects, disable_self_service_scrape_creation=True)
    return result


def our_verdict(objects):
    """Return our first complaint or None, and the objects that we write, or would write if we refused nothing."""
    result = _render(objects)
    problems = result.configuration.all_problems
    if not problems:
        return None, result.objects
    with mock.patch.object(Scope, "_record"):
        try:
            written = _render(objects).objects
        except (KeyError, TypeError, AttributeError, IndexError, ValueError):
            written = None  # Nothing can be made of it, as when a required field is gone.
    return problems[0].msg, written


class _Started(Pods):
    def __init__(self, objects, folder):
        super().__init__(objects, folder)
        self.workloads = {each["metadata"]["name"]: each for each in objects if "template" in each.get("spec", {})}
        self.hosts = {name: f"127.0.1.{number}" for number, name in enumerate(self.workloads, 1)}

    def with_addresses(self, text):
        return text

    def complaint(self, name, last_words_seconds):
        process = self._start(name)
        try:
            deadline = time.monotonic() + _PATIENCE_SECONDS
            while process.poll() is None and not self._has_started(name):
                if time.monotonic() > deadline:
                    return f"It never listens: {self.log(name)[-300:]}"
                time.sleep(0.005)
            with suppress(subprocess.TimeoutExpired):
                process.wait(last_words_seconds)
            if process.poll() is not None:
                return _last_words(self.log(name))
            return next(iter(_REFUSAL.findall(self.log(name))), None)
        finally:
            process.kill()
            process.wait()

    def _has_started(self, name):
        container = pod_of(self.workloads[name])["containers"][0]
        flags = dict(each.lstrip("-").partition("=")[::2] for each in container["args"])
        is_quiet = flags.get("loggerLevel", "INFO") != "INFO" or flags.get("log.level", "info") in ("warn", "error")
        last_step = "TLS is" if container["name"] == "alertmanager" else "service discovery routines"
        has_last_step = container["name"] == "alertmanager" or "promscrape.config" in flags
        if has_last_step and not is_quiet and last_step not in self.log(name):
            return False
        if "httpListenAddr" in flags and not flags["httpListenAddr"].endswith(
            str(container["ports"][0]["containerPort"])
        ):
            return "started server at" in self.log(name)
        if container["name"] == "alertmanager" and not is_quiet:
            return True
        with socket.socket() as client:
            return client.connect_ex((self.hosts[name], container["ports"][0]["containerPort"])) == 0


def _last_words(log):
    found = re.search(
        r"(\tfatal\t|\tpanic\t|^panic: |^fatal error|level=ERROR|error: |^invalid |^flag ).*(\n.*)?", log, re.MULTILINE
    )
    return (found[0] if found else log[-400:]) or "It ended without a word."


def programs_verdict(objects, folder, last_words_seconds):
    """Return the last words of the first program that does not start, or None. They may come once it listens."""
    folder.mkdir()
    with _Started(objects, folder) as pods:
        return next(filter(None, (pods.complaint(name, last_words_seconds) for name in pods.workloads)), None)

"""Runs the daemon as its users do: as a process, here on loopback."""

import base64
import json
import re
import shutil
import sys
from pathlib import Path

import jsonpatch
import urllib3

from tests.support.exposition import HTTP, series, status_of
from tests.support.spark import totals
from tools.control_plane.admin_client import ref
from tools.control_plane.checkout import ROOT, collections_path
from tools.control_plane.processes import eventually, free_port, spawn, stop

COMMAND = (sys.executable, "-m", "ansible_collections.steadystate.k8s.plugins.plugin_utils.daemon")


def environment_for(plane):
    return {**plane.environment(), "PYTHONPATH": str(collections_path())}


def review_of(pod, **request):
    kind = {"group": "", "version": "v1", "kind": "Pod"}
    request = {"uid": "review-1", "kind": kind, "operation": "CREATE", "object": pod, **request}
    return {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}


def patched(pod, answer):
    return jsonpatch.apply_patch(pod, json.loads(base64.b64decode(answer["response"].get("patch", "W10="))))


def set_kserve_config(cluster, namespace, config):
    text = config if isinstance(config, str) else json.dumps(config)
    config_map = ref("v1", "ConfigMap", "inferenceservice-config", namespace)
    return cluster.apply({**config_map, "data": {"metricsAggregator": text}})


class Daemon:
    """With `certificate`, a key pair, it serves the webhook too. Use it in a `with` block."""

    def __init__(self, plane, *flags, certificate=None, env=None, command=COMMAND):
        self.webhook, self.metrics, self.probes = (f"127.0.0.1:{free_port()}" for listener in range(3))
        self.log_file = plane.folder / f"daemon-{self.probes}.log"
        flags = [*flags, f"--metrics-address={self.metrics}", f"--probe-address={self.probes}"]
        if certificate:
            flags += [f"--webhook-cert={certificate.cert}", f"--webhook-key={certificate.key}"]
            flags += [f"--webhook-address={self.webhook}"]
        self.process = spawn([*command, *flags], self.log_file, {**environment_for(plane), **(env or {})})
        self._https = urllib3.PoolManager(ca_certs=str(plane.authority.cert), retries=False, timeout=30)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        stop(self.process)

    def probe(self, path):
        assert self.process.poll() is None, self.log_file.read_text()
        return status_of(f"http://{self.probes}{path}")

    def ready(self):
        eventually(lambda: self.probe("/ready") == 200, "the daemon to be ready")
        return self

    def terminate(self):
        self.process.terminate()
        return self.process.wait(30)

    def post(self, body, path="/mutate-pods"):
        return self._https.request("POST", f"https://{self.webhook}{path}", body=body)

    def admit(self, pod):
        response = self.post(json.dumps(review_of(pod)))
        assert response.status == 200, response.data
        return patched(pod, json.loads(response.data))

    def scrape(self):
        return HTTP.request("GET", f"http://{self.metrics}/metrics").data.decode()

    def metric(self, name, **labels):
        found = [sample for sample in series(self.scrape()) if sample["name"] == name]
        return sum(sample["value"] for sample in found if labels.items() <= sample["labels"].items())

    def executors(self):
        return totals(series(self.scrape(), "spark_executor_"))

    def logs(self):
        return [json.loads(line) for line in self.log_file.read_text().splitlines()]

    def has_logged(self, text):
        return text in self.log_file.read_text()


def as_in_the_image(folder):
    """Do the Containerfile's COPY steps. Return its entry point and environment, with Ansible made unimportable."""
    text = (ROOT / "deploy/daemon/Containerfile").read_text()
    for source, target in re.findall(r"^COPY (\S+) /(\S+)$", text, re.MULTILINE):
        (folder / target).parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if (ROOT / source).is_dir() else shutil.copy)(ROOT / source, folder / target)
    path = Path(folder, re.search(r"ENV PYTHONPATH=/(\S+)", text)[1])
    (path / "ansible.py").write_text("raise ImportError('the image has no Ansible')")
    return [sys.executable, *json.loads(re.search(r"ENTRYPOINT (.*)", text)[1])[1:]], {"PYTHONPATH": str(path)}

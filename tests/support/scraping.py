"""The real Prometheus, promtool and Pushgateway, on loopback."""

import json
import re
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from tests.support.exposition import HTTP, status_of
from tools.control_plane.processes import eventually, free_port, spawn, stop

_PUSHGATEWAY = shutil.which("prometheus-pushgateway") or shutil.which("pushgateway")
needs_promtool = pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is not installed")
needs_prometheus = pytest.mark.skipif(not shutil.which("prometheus"), reason="prometheus is not installed")
needs_pushgateway = pytest.mark.skipif(not _PUSHGATEWAY, reason="prometheus-pushgateway is not installed")


def promtool(*arguments, stdin=None):
    return subprocess.run(["promtool", *map(str, arguments)], input=stdin, capture_output=True, text=True, check=False)


def lint_findings(text):
    """Return what promtool objects to, beyond the names that the Spark operator chose. It must parse the text."""
    done = promtool("check", "metrics", stdin=text)
    assert done.returncode in (0, 3), done.stderr
    known = ('should have "_total" suffix', 'should not have "_count" suffix')
    return [
        line
        for line in done.stderr.splitlines()
        if not (re.search("spark_(executor|application)_", line) and line.endswith(known))
    ]


@contextmanager
def _serving(command, log):
    address = f"127.0.0.1:{free_port()}"
    process = spawn([*command, f"--web.listen-address={address}"], log)
    try:
        eventually(lambda: status_of(f"http://{address}/-/ready") == 200, f"{command[0]} to be ready")
        yield f"http://{address}"
    finally:
        stop(process)


def pushgateway(folder):
    return _serving([_PUSHGATEWAY, "--persistence.file="], folder / "pushgateway.log")


@contextmanager
def prometheus(folder, config):
    """Yield a function that answers a query with a list of (labels, value)."""
    (folder / "prometheus.json").write_text(json.dumps(config), encoding="utf-8")
    command = ["prometheus", f"--config.file={folder / 'prometheus.json'}", f"--storage.tsdb.path={folder / 'tsdb'}"]
    with _serving(command, folder / "prometheus.log") as url:

        def query(expression):
            answer = json.loads(HTTP.request("GET", f"{url}/api/v1/query", fields={"query": expression}).data)
            assert answer["status"] == "success", (expression, answer)
            return [(row["metric"], float(row["value"][1])) for row in answer["data"]["result"]]

        yield query

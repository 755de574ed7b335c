"""The real victoria-metrics, with the flags of its Deployment, still has its old samples after a line is lost."""

import json
import time

import urllib3

from tests.support.programs import FOLDER, needs_programs
from tests.support.stack_runs import confirm, custom, main_container, size
from tools.control_plane.processes import eventually, free_port, spawn

pytestmark = needs_programs
MONTH = 31 * 86400


def test_old_samples_survive_a_lost_line_until_that_is_confirmed(run, cluster, namespace, tmp_path):
    now = int(time.time())

    def stack(**options):
        return run("victoriametrics_stack", namespaces=[namespace], wait_timeout=0, **options)

    def samples_after_a_restart(to_import=""):
        flags = main_container(cluster, "Deployment", namespace, "vmsingle-main")["args"]
        address = f"127.0.0.1:{free_port()}"
        local = [f"-httpListenAddr={address}", f"-storageDataPath={tmp_path / 'data'}"]
        kept = [each for each in flags if not each.startswith(("-httpListenAddr=", "-storageDataPath="))]
        log = tmp_path / f"{address}.log"
        process = spawn([FOLDER / "victoria-metrics", *kept, *local], log)
        try:
            eventually(lambda: "started server" in log.read_text(), "the database")
            urllib3.request("POST", f"http://{address}/api/v1/import/prometheus", body=to_import)
            urllib3.request("GET", f"http://{address}/internal/force_flush")
            query = {"match[]": "orders", "start": now - 7 * MONTH}
            url = f"http://{address}/api/v1/export"
            found = eventually(lambda: urllib3.request("GET", url, fields=query).data, "the samples")
            return len(json.loads(found)["values"])
        finally:
            process.terminate()  # It then writes what it has in memory.
            process.wait()

    parent = cluster.create(custom("VMSingle", namespace, storage=size("1Gi"), retentionPeriod="5y"))
    stack()
    samples_after_a_restart("".join(f"orders {age} {(now - age * MONTH - 600) * 1000}\n" for age in range(6)))

    cluster.patch(parent, {"spec": {"retentionPeriod": None}})
    refused = stack(fails=True)
    assert samples_after_a_restart() == 6

    confirm(cluster, parent, refused)
    stack()
    cluster.delete(parent)
    assert samples_after_a_restart() == 1

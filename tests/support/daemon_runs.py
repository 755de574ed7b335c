"""Starts the daemon with controllers, and tells when they have come to rest."""

import time
from pathlib import Path

import yaml

from tests.support.daemon import Daemon
from tools.control_plane.processes import eventually

RUNS = "steadystate_controller_runs_total"
STACK = "victoriametrics_convert,victoriametrics_stack"


def settings_file(plane, variables):
    file = plane.folder / f"settings-{time.monotonic_ns()}.yml"
    file.write_text(yaml.safe_dump(variables))
    return file


def manager(plane, controllers, variables, *flags, **options):
    """Only events start a run, unless a later flag gives a period."""
    own = [f"--controllers={controllers}", f"--settings={settings_file(plane, variables)}", "--resync-period=0"]
    return Daemon(plane, *own, *flags, **options)


def children_of(pid):
    return [int(each) for file in Path(f"/proc/{pid}/task").glob("*/children") for each in file.read_text().split()]


def at_rest(daemon, seconds=1.0):
    """Wait until no run has ended, and no request was answered, for a while."""

    def activity():
        lists = daemon.metric("rest_client_request_duration_seconds_count")
        polls = sum(
            daemon.metric("rest_client_request_duration_seconds_count", resource=name)
            for name in ("discovery", "leases")
        )
        return daemon.metric(RUNS), lists - polls

    def is_quiet():
        before = activity()
        time.sleep(seconds)
        return activity() == before

    eventually(is_quiet, "the daemon to come to rest", 120)
    return daemon.metric(RUNS)

"""What a scene can do. It prints what it runs, and stops the demo if an outcome is not the one announced."""

from __future__ import annotations

import json
import shlex
import subprocess
import sys
from typing import Any

from tools.control_plane.checkout import ROOT, with_collection
from tools.control_plane.server import ControlPlane
from tools.demo.output import shortened


class DemoFailed(Exception):
    pass


class Stage:
    def __init__(self, plane: ControlPlane) -> None:
        self.plane = plane
        self.cluster = plane.cluster
        as_yaml = {"ANSIBLE_CALLBACK_RESULT_FORMAT": "yaml"}
        colour = {"ANSIBLE_FORCE_COLOR": "true"} if sys.stdout.isatty() else {}
        self.environment = {**with_collection(plane.environment()), **as_yaml, **colour}

    def title(self, text: str) -> None:
        print(f"\n{'=' * 100}\n{text}\n{'=' * 100}", flush=True)

    def narrate(self, text: str) -> None:
        print(f"\n--- {text}", flush=True)

    def kubectl(self, *arguments: str) -> str:
        print(f"$ kubectl {shlex.join(arguments)}", flush=True)
        output = self.cluster.kubectl(
            *(str(ROOT / word) if word.startswith("examples/") else word for word in arguments)
        )
        print(output.rstrip(), flush=True)
        return output

    def playbook(
        self, name: str, *arguments: str, changed: bool, variables: dict[str, Any] | None = None, succeeds: bool = True
    ) -> str:
        """Run a playbook, and show the tasks that are not quiet, then the audit log's count of writes."""
        command = ["ansible-playbook", name, *arguments, *(["-e", json.dumps(variables)] if variables else [])]
        print(f"$ {shlex.join(command)}", flush=True)
        with self.cluster.audit() as requests:
            done = subprocess.run(
                command,
                env=self.environment,
                cwd=ROOT,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                check=False,
            )
        writes = sum(request.is_write for request in requests)
        print(shortened(done.stdout, is_failure_expected=not succeeds))
        print(f"In the API server's audit log, requests: {len(requests)}, writes: {writes}", flush=True)
        self.expect((done.returncode == 0) == succeeds, f"the playbook to {'succeed' if succeeds else 'fail'}")
        self.expect(changed == ("changed=0" not in done.stdout.rpartition("PLAY RECAP")[2]), f"changed to be {changed}")
        self.expect("--check" not in arguments or not writes, "check mode to write nothing")
        return done.stdout

    def expect(self, holds: object, what: str) -> None:
        if not holds:
            raise DemoFailed(f"The demo expected {what}.")

"""What the playbooks molecule_create and molecule_destroy run: `start FOLDER PODS SECONDS` or `stop FOLDER`."""

from __future__ import annotations

import sys
from pathlib import Path

from .binaries import SetupError
from .scenario import POD_STATES, Scenario

_LONGEST_LIFETIME = 86400  # Its certificates last two days.


def main(command: str, folder: str, pods: str = "Ready", lifetime: str = "1") -> None:
    if not folder:
        raise SetupError("MOLECULE_EPHEMERAL_DIRECTORY is not set. Run this playbook as a step of a molecule scenario.")
    if pods not in POD_STATES:
        raise SetupError(f"control_plane_pods must be {' or '.join(POD_STATES)}.")
    if not (lifetime.isdecimal() and 0 < int(lifetime) <= _LONGEST_LIFETIME):
        raise SetupError(f"control_plane_lifetime must be whole seconds, from 1 to {_LONGEST_LIFETIME}.")
    scenario = Scenario(Path(folder).absolute())
    if command == "keep":
        scenario.keep(pods, int(lifetime))
        return
    is_changed = scenario.start(pods, int(lifetime)) if command == "start" else scenario.stop()
    print("changed" if is_changed else "unchanged")


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except (SetupError, OSError) as error:
        sys.exit(str(error))

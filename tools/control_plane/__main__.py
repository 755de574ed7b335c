"""Runs a command, by default a shell, beside a throwaway control plane: python -m tools.control_plane [COMMAND...]"""

from __future__ import annotations

import os
import subprocess
import sys

from .binaries import SetupError
from .checkout import with_collection
from .processes import exit_on_sigterm
from .server import control_plane


def main() -> int | str:
    exit_on_sigterm()
    try:
        with control_plane(controllers=True) as plane:
            plane.node.keep_pods(None, "Ready")
            command = sys.argv[1:] or [os.environ.get("SHELL", "sh")]
            return subprocess.run(command, env=with_collection(plane.environment()), check=False).returncode
    except SetupError as error:
        return str(error)


if __name__ == "__main__":
    sys.exit(main())

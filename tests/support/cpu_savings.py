"""Settings of Python and Go that trade memory and disk for the tests' time. None of them changes a result."""

import os
import runpy
import sys

from tools.control_plane.checkout import SITECUSTOMIZE

# For the control planes, Helm and kubectl. Near the limit, Go collects as often as it must.
_GO_SETTINGS = {"GOGC": "400", "GOMEMLIMIT": "1536MiB"}


def save_cpu():
    """Change this process, and the environment that its children inherit."""
    for name, value in _GO_SETTINGS.items():
        os.environ.setdefault(name, value)

    # Container images often set this. Every playbook and daemon would then compile the collection again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False

    runpy.run_path(str(SITECUSTOMIZE))
    os.environ.setdefault("PYTHONPATH", str(SITECUSTOMIZE.parent))

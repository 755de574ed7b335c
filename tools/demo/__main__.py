"""python -m tools.demo [SCENE...]"""

from __future__ import annotations

import importlib
import pkgutil
import sys

from tools.control_plane.binaries import SetupError
from tools.control_plane.checkout import ROOT
from tools.control_plane.processes import exit_on_sigterm
from tools.control_plane.server import control_plane
from tools.demo import scenes
from tools.demo.stage import DemoFailed, Stage


def main(chosen: list[str]) -> str | None:
    # A scene's file is named s<order>_<name>.py.
    available = {module.name.partition("_")[2]: module.name for module in pkgutil.iter_modules(scenes.__path__)}
    if unknown := set(chosen) - set(available):
        return f"No such scene: {', '.join(unknown)}. The scenes are: {', '.join(available)}."
    exit_on_sigterm()
    try:
        with control_plane(controllers=True, crds=sorted((ROOT / "tests" / "crds").glob("*.yaml"))) as plane:
            print(f"A throwaway kube-apiserver listens on {plane.url}. Your own cluster is not touched.", flush=True)
            plane.cluster.kubectl("apply", "-f", str(ROOT / "tools" / "demo" / "kserve-settings.yaml"))
            plane.node.keep_pods(None, "Ready")
            for name in chosen or available:
                importlib.import_module(f"{scenes.__name__}.{available[name]}").play(Stage(plane))
    except (SetupError, DemoFailed) as error:
        return str(error)
    print("\nThe demo is over, and the control plane is stopped.")
    return None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

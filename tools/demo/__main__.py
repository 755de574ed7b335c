"""python -m tools.demo [all | SCENE...]"""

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

# A scene's file is named s<order>_<name>.py.
SCENES = {module.name.partition("_")[2]: module.name for module in pkgutil.iter_modules(scenes.__path__)}
# These take about a minute, so that `make demo` stays under three with its set-up.
DEFAULT = ("collectors", "converge", "pod_metrics", "victoriametrics", "victoriametrics_stack", "vm_runners", "manager")


def scenes_to_play(names: list[str]) -> list[str]:
    """Return each scene once, in the order of the files. Scenes share a cluster, and the first acts on all of it."""
    if unknown := sorted(set(names) - {*SCENES, "all"}):
        raise DemoFailed(f"No such scene: {', '.join(unknown)}. Give all, or some of: {' '.join(SCENES)}")
    return [name for name in SCENES if name in (names or DEFAULT) or "all" in names]


def closing_lines(played: list[str]) -> str:
    text = "The demo is over, and the control plane is stopped."
    if further := [name for name in SCENES if name not in played]:
        text += f"\nFurther scenes: {' '.join(further)}"
        text += f'\nPlay some with make demo SCENES="{" ".join(further[:2])}", or every scene with make demo SCENES=all'
    return text


def main(names: list[str]) -> str | None:
    exit_on_sigterm()
    try:
        chosen = scenes_to_play(names)
        with control_plane(controllers=True, crds=sorted((ROOT / "tests" / "crds").glob("*.yaml"))) as plane:
            print(f"A throwaway kube-apiserver listens on {plane.url}. Your own cluster is not touched.")
            print("No container runs: a stand-in node marks the pods as ready.")
            print("Tasks that report nothing are left out of the playbooks' output.", flush=True)
            plane.cluster.kubectl("apply", "-f", str(ROOT / "tools" / "demo" / "kserve-settings.yaml"))
            plane.node.keep_pods(None, "Ready")
            for name in chosen:
                importlib.import_module(f"{scenes.__name__}.{SCENES[name]}").play(Stage(plane))
    except (SetupError, DemoFailed) as error:
        return str(error)
    print(f"\n{closing_lines(chosen)}")
    return None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

"""A chart beside Helm, templates beside kubernetes.core, and the diff of a long text."""

from __future__ import annotations

import itertools
import json
import os
from collections.abc import Callable

from tests.support.charts import write_chart, write_files
from tests.support.objects import at, config_map
from tools.benchmarks._measure import Measurement, measure, median
from tools.benchmarks.converge import MANAGER, REPEATS, playbook, workload
from tools.control_plane.renderers import helm_folder
from tools.control_plane.server import ControlPlane, control_plane

APPS = 250  # of four objects each


def lead(title: str, ours: Callable[[], Measurement], theirs: Callable[[], Measurement]) -> tuple[float, int]:
    """Return how many times faster we are, and our writes. The first round installs."""
    rounds = [(ours(), theirs()) for number in range(REPEATS + 1)][1:]
    own, peer = (median(each) for each in zip(*rounds))
    print(f"{title}: {own.seconds:.2f} s, {len(own.requests)} requests, {own.writes} writes")
    print(f"  the peer: {peer.seconds:.2f} s, {len(peer.requests)} requests, {peer.writes} writes", flush=True)
    return peer.seconds / own.seconds, own.writes


def one_app(plane: ControlPlane, namespace: str, name: str, place: str) -> str:
    """Return the benchmark's app as a template, with these texts for its name and its namespace."""
    text = workload(plane, namespace, 4).read_text(encoding="utf-8")
    return text.replace("app-0", name).replace(f"namespace: {namespace}", f"namespace: {place}")


def chart(plane: ControlPlane, major: int) -> dict[str, bool]:
    ours, theirs = f"chart-ours-{major}", f"chart-helm-{major}"
    apps = [one_app(plane, each, "app-{{ . }}", "{{ $.Release.Namespace }}") for each in (ours, theirs)]
    # One of the 1,000 objects has the value.
    app = apps[0].replace("\ndata:\n", "\ndata:\n  round: 'r{{ if not . }}{{ $.Values.round }}{{ end }}'\n", 1)
    folder = write_chart(plane.folder / ours, f"{{{{ range until {APPS} }}}}\n---\n{app}{{{{ end }}}}")
    helm = helm_folder(major) / "helm"

    def own_run(value: int) -> Measurement:
        entry = {"chart": folder, "release": "shop", "values": {"round": value}}
        options = {"helm": [entry], "namespace": ours, "apply_set": "shop", "prune": True}
        environment = {"PATH": f"{helm.parent}{os.pathsep}{os.environ['PATH']}"}
        return playbook(plane, {"steadystate.k8s.converge": options, "environment": environment})

    def helms_run(value: int) -> Measurement:
        return measure(plane, helm, "upgrade", "--install", "-n", theirs, "shop", folder, "--set", f"round={value}")

    title = f"A chart of 1,000 objects under Helm {major}"
    quiet, writes = lead(f"{title}, nothing to do", lambda: own_run(0), lambda: helms_run(0))
    own_values, helms_values = itertools.count(1), itertools.count(1)
    changed, more_writes = lead(
        f"{title}, one value changed", lambda: own_run(next(own_values)), lambda: helms_run(next(helms_values))
    )
    return {
        f"a chart: no write, and 7x Helm {major} ({quiet:.1f}x)": quiet >= 7 and not writes,
        f"a chart with one value changed: 3x Helm {major} ({changed:.1f}x)": changed >= 3 and more_writes > 0,
    }


def templates(plane: ControlPlane) -> dict[str, bool]:
    app = one_app(plane, "templates", "{{ prefix }}-NUMBER", "{{ place }}")
    files = {f"app-{number}.yaml.j2": app.replace("NUMBER", str(number)) for number in range(APPS)}
    folder = write_files(plane.folder / "templates", files)
    variables = {"vars": {"prefix": "app", "place": "templates"}}
    server_side = {"apply": True, "server_side_apply": {"field_manager": MANAGER, "force_conflicts": True}}
    theirs = {"template": [{"path": f"{folder}/{name}"} for name in files], **server_side}
    times, writes = lead(
        "1,000 objects from 250 templates, nothing to do",
        lambda: playbook(plane, {"steadystate.k8s.converge": {"template": folder}, **variables}),
        lambda: playbook(plane, {"kubernetes.core.k8s": theirs, **variables}),
    )
    return {f"templates: no write, and 5x kubernetes.core ({times:.1f}x)": times >= 5 and not writes}


def long_diff(plane: ControlPlane) -> dict[str, bool]:
    def seconds(kilobytes: int) -> float:
        """A dashboard repeats most of its lines, which is the worst case for difflib."""
        panels = [{"id": number, "type": "graph", "span": 6} for number in range(kilobytes * 16)]
        plane.cluster.apply(at(config_map(board=json.dumps(panels, indent=2)), "default"))
        changed = [{**each, "span": 12} if each["id"] % 10 == 0 else each for each in panels]
        file = plane.folder / "board.json"
        file.write_text(json.dumps(at(config_map(board=json.dumps(changed, indent=2)), "default")), encoding="utf-8")
        task = {"steadystate.k8s.converge": {"src": str(file)}, "check_mode": True, "diff": True}
        return median([playbook(plane, task) for number in range(REPEATS)]).seconds

    tiny, quarter, whole = map(seconds, (1, 250, 1000))
    print(f"The diff of a changed text of 1 kB, 250 kB and 1 MB: {tiny:.2f} s, {quarter:.2f} s and {whole:.2f} s")
    # In proportion, the time above the start-up grows 4 times, and with the square 16 times. The rest allows for noise.
    return {"a diff: time in proportion to the text": whole - tiny <= 6 * max(quarter - tiny, 0.1)}


def main() -> int:
    with control_plane() as plane:
        targets = {**long_diff(plane), **chart(plane, 3), **chart(plane, 4), **templates(plane)}
    print("", *(f"{'met   ' if is_met else 'MISSED'} {target}" for target, is_met in targets.items()), sep="\n")
    return int(not all(targets.values()))

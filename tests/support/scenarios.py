"""Plays a converge scenario: a list of steps that run the module, act as someone else, or look at the cluster."""

import json
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

from tests.support import scenario_checks, scenario_tasks
from tools.control_plane.admin_client import ref

# For each sort of step, the other keys that it may have.
_STEP_KEYS = {
    "converge": {"check_mode", "converge_text", "vars", "loop", "meanwhile", *scenario_checks.RESULT_CHECKS},
    "kubectl": {"stdin"},
    "live": {"path", *scenario_checks.LIVE_CHECKS},
    "files": set(),
    "pods": {"become"},
    "pause": set(),
}
_MEANWHILE_GRACE_SECONDS = 15


class StepFailed(AssertionError):
    pass


def play(scenario, plane, namespace, folder, through_ansible=False):
    """Raise StepFailed at the first step that does not hold. `folder` is an empty one, for this scenario alone."""
    run = _ScenarioRun(plane, namespace, folder, through_ansible)
    text = json.dumps(scenario["steps"]).replace("NAMESPACE", namespace)
    run.play(json.loads(text.replace("FOLDER", json.dumps(str(run.files_folder))[1:-1])))


class _ScenarioRun:
    def __init__(self, plane, namespace, folder, through_ansible):
        self.plane = plane
        self.namespace = namespace
        self.through_ansible = through_ansible
        self.remembered = {}
        self.previews = []
        self.folder = folder
        # A scenario may pass its whole folder as src, so our own playbooks stay out of it.
        self.files_folder = folder / "files"
        self.files_folder.mkdir()

    def play(self, steps, prefix=""):
        for count, step in enumerate(steps, 1):
            number = f"{prefix}{count}"
            sort = _sort_of(step)
            try:
                getattr(self, sort)(step, number)
            except StepFailed:
                raise
            except Exception as error:
                raise StepFailed(f"Step {number} ({sort}): {error}") from error

    def converge(self, step, number):
        if "meanwhile" not in step:
            scenario_checks.check_result(step, self._run_task(step, number))
            return
        with ThreadPoolExecutor(max_workers=1) as pool:
            others = pool.submit(self.play, step["meanwhile"], f"{number}.")
            result = self._run_task(step, number)
            try:
                others.result(timeout=_MEANWHILE_GRACE_SECONDS)
            except TimeoutError:
                late = f"the steps of meanwhile had not ended {_MEANWHILE_GRACE_SECONDS} s after the task did"
                raise AssertionError(f"{late}. Its result: {result}") from None
        scenario_checks.check_result(step, result)

    def _run_task(self, step, number):
        folder = self.folder / f"step-{number}"
        folder.mkdir()
        options = dict(step["converge"])
        if "converge_text" in step:
            (folder / "manifests.yaml").write_text(step["converge_text"], encoding="utf-8")
            options["src"] = str(folder / "manifests.yaml")
        previews = self.previews if step.get("check_mode") else []
        self.previews = [*previews, options] if step.get("check_mode") else []
        if self.through_ansible or "loop" in step or "vars" in step or "template" in options:
            return scenario_tasks.run_through_ansible(self.plane, step, options, folder, previews)
        return scenario_tasks.run_in_process(self.plane, step, options, previews)

    def kubectl(self, step, number):
        stdin = step.get("stdin")
        self.plane.cluster.kubectl(*step["kubectl"], stdin="" if stdin is None else json.dumps(stdin))

    def live(self, step, number):
        named = step["live"]
        manifest = ref(named["apiVersion"], named["kind"], named["name"], named.get("namespace", self.namespace))
        scenario_checks.check_live(step, self.plane.cluster.get(manifest), self.remembered)

    def files(self, step, number):
        for name, content in step["files"].items():
            path = self.files_folder / name
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=content is not None)
            if content is None:
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, dict):
                path.symlink_to(content["link"])
            else:
                path.write_text(content, encoding="utf-8")

    def pods(self, step, number):
        self.plane.node.set_pods(self.namespace, step["pods"], step["become"])

    def pause(self, step, number):
        time.sleep(step["pause"])


def _sort_of(step):
    """Return which sort of step this is. A key that we would pass over raises, since it may be a check."""
    for sort, others in _STEP_KEYS.items():
        if sort in step and set(step) <= {sort, *others}:
            return sort
    raise ValueError(f"No sort of step has the keys {', '.join(sorted(step))}.")

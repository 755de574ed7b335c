"""The control plane of a molecule scenario refuses bad settings, and leaves nothing when it cannot start."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tools.control_plane.checkout import ROOT
from tools.control_plane.environment import confined


def control_plane(*arguments, **env):
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "plugins/plugin_utils"), **env}
    command = [sys.executable, "-m", "control_plane", *map(str, arguments)]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False, timeout=60)


@pytest.mark.parametrize(
    ("pods", "lifetime", "message"),
    [
        ("Running", "60", "control_plane_pods must be Ready or Pending"),
        ("Ready", "0", "control_plane_lifetime must be whole seconds"),
        ("Ready", "60", "did not start. KUBEBUILDER_ASSETS names"),
    ],
)
def test_what_cannot_start_gets_one_line_and_leaves_nothing(tmp_path, pods, lifetime, message):
    done = control_plane("start", tmp_path, pods, lifetime, KUBEBUILDER_ASSETS=str(tmp_path))

    [line] = done.stderr.splitlines()
    assert (done.returncode, message in line, list(tmp_path.iterdir())) == (1, True, [])


def test_stopping_needs_a_scenario_but_nothing_to_stop(tmp_path):
    assert control_plane("stop", tmp_path).stdout == "unchanged\n"
    assert "MOLECULE_EPHEMERAL_DIRECTORY is not set" in control_plane("stop", "").stderr


def test_nothing_in_the_environment_leads_to_another_cluster():
    foreign = dict.fromkeys(["K8S_AUTH_HOST", "HELM_KUBEAPISERVER", "KUBERNETES_SERVICE_HOST", "KUBECONFIG"], "mine")

    assert confined({**foreign, "PATH": "/bin", "no_proxy": "a.test"}, Path("/plane/config"), Path("/programs")) == {
        "KUBECONFIG": "/plane/config",
        "KUBECACHEDIR": "/plane/kubectl-cache",
        "PATH": "/bin:/programs",
        "NO_PROXY": "127.0.0.1,localhost",
        "no_proxy": "a.test,127.0.0.1,localhost",
    }

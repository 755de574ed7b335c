import json
import subprocess
import sys
import tarfile

import pytest

from tools.control_plane.checkout import ROOT


def release(repository, folder):
    command = [sys.executable, "-m", "tools.release", "--repository", repository, "--output", folder]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)


def test_the_tarball_names_the_given_repository_and_the_checkout_names_none(tmp_path):
    url = "https://git.example.test/team/steadystate"

    done = release(url, tmp_path)

    assert done.returncode == 0, done.stderr
    [path] = tmp_path.glob("steadystate-k8s-*.tar.gz")
    with tarfile.open(path) as tarball:
        assert json.load(tarball.extractfile("MANIFEST.json"))["collection_info"]["repository"] == url
        assert "plugins/modules/converge.py" in tarball.getnames()
        assert "tools" not in tarball.getnames()
    assert "repository" not in (ROOT / "galaxy.yml").read_text()


@pytest.mark.parametrize(
    ("repository", "message"),
    [
        pytest.param("", "make release REPOSITORY=URL", id="none"),
        pytest.param("git@git.example.test:team/steadystate.git", "http or https URL", id="ssh"),
        pytest.param("https://[hunter2", "http or https URL", id="malformed"),
        pytest.param("https://me:hunter2@git.example.test/team", "holds a login", id="login"),
    ],
)
def test_without_a_usable_url_nothing_is_built(tmp_path, repository, message):
    done = release(repository, tmp_path)

    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert message in done.stderr
    assert "hunter2" not in done.stderr

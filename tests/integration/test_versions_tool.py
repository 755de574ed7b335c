"""The rule by which `make versions` skips a scenario. The older OpenAPI is the real one with parts removed."""

import copy

import pytest
import yaml

from tests.support.objects import config_map, container, deployment, job, service, widget
from tools.control_plane.binaries import VERSION_VARIABLE, SetupError, find_binaries
from tools.versions.schemas import Schemas, missing_features

WITH_TTY = deployment(pod={"containers": [container(), container(name="shell", tty=True)]})
TTY = "Deployment.spec.template.spec.containers.tty"


@pytest.fixture(scope="module")
def servers(bare_plane):
    newest = bare_plane.cluster.request("GET", "/openapi/v2")
    older = copy.deepcopy(newest)
    del older["definitions"]["io.k8s.api.core.v1.Container"]["properties"]["tty"]
    del older["definitions"]["io.k8s.api.batch.v1.Job"]
    return Schemas(older), Schemas(newest)


@pytest.mark.parametrize(
    ("step", "missing"),
    [
        pytest.param({"converge": {"definition": [deployment(), config_map(tty="1")]}}, [], id="nothing"),
        pytest.param({"converge": {"definition": [WITH_TTY]}}, [TTY], id="field"),
        pytest.param({"kubectl": ["create", "-f", "-"], "stdin": job()}, ["batch/v1 Job"], id="kind"),
        pytest.param({"converge_text": yaml.safe_dump_all([service(), WITH_TTY])}, [TTY], id="in-text"),
        pytest.param({"converge": {"definition": [service(portz=1), widget()]}}, [], id="unknown-to-both"),
        pytest.param({"converge_text": "apiVersion: [v1"}, [], id="malformed"),
    ],
)
def test_only_what_the_newest_server_alone_has_is_a_reason_to_skip(servers, step, missing):
    assert missing_features({"steps": [step]}, *servers) == missing


def test_a_malformed_release_is_refused_before_any_download(monkeypatch):
    monkeypatch.delenv("KUBEBUILDER_ASSETS", raising=False)
    monkeypatch.setenv(VERSION_VARIABLE, "v1.29")

    with pytest.raises(SetupError, match=r"TEST_KUBERNETES_VERSION is 'v1\.29'"):
        find_binaries()

"""Every way out hides the whole of a URL's login."""

import pytest

from ansible_collections.steadystate.k8s.plugins.module_utils._base.masking import without_credentials
from ansible_collections.steadystate.k8s.plugins.module_utils._base.redaction import Redactor
from ansible_collections.steadystate.k8s.plugins.module_utils._engine.report.report import Report
from ansible_collections.steadystate.k8s.plugins.module_utils._features.converge.charts.helm_errors import (
    fetching_error,
)
from ansible_collections.steadystate.k8s.plugins.module_utils._features.vmoperator.runner import config_file


def diff_of_a_vms_configuration(text):
    report = Report(with_diff=True)
    report.add_masking(config_file.MASKING)
    report.changed("created", None, {"kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"config.yaml": text}})
    return report.as_result()["diff"][0]["after"]


@pytest.mark.parametrize("hide", [without_credentials, Redactor(), fetching_error, diff_of_a_vms_configuration])
@pytest.mark.parametrize("login", ["alice:opensesame", "alice:open@sesame", 'alice:open"sesame', "alice@corp:sesame"])
def test_a_login_ends_at_the_last_at_sign(hide, login):
    shown = hide(f"https://{login}@store.example/charts@v1 belongs to bob@example.com")

    assert "alice" not in shown
    assert "sesame" not in shown
    assert "@store.example/charts@v1 belongs to bob@example.com" in shown

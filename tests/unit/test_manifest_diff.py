import pytest

from ansible_collections.steadystate.k8s.plugins.filter.manifest_diff import FilterModule
from tests.support.objects import config_map, container, deployment, widget, with_meta

pytestmark = pytest.mark.oldest
manifest_diff = FilterModule().filters()["manifest_diff"]


def with_cpu(cpu):
    return deployment(pod={"containers": [container(resources={"requests": {"cpu": cpu}})]})


@pytest.mark.parametrize(
    ("before", "after", "fields"),
    [
        pytest.param(with_cpu("0.5"), with_cpu("500m"), [], id="a-quantity-by-value"),
        pytest.param(config_map(cpu="0.5"), config_map(cpu="500m"), ["/data/cpu"], id="never-in-free-form-data"),
        pytest.param({**with_meta(widget(), uid="1"), "status": {"a": 1}}, widget(), [], id="bookkeeping"),
        pytest.param(
            widget(steps=["a", "b"]), widget(steps=["b", "a"]), ["/spec/steps/0", "/spec/steps/1"], id="order"
        ),
        pytest.param(widget(), widget(selector={}), ["/spec/selector"], id="an-empty-map"),
        pytest.param(widget(size=1), widget(size=True), ["/spec/size"], id="true-is-not-one"),
        pytest.param(widget(**{"a/b~": 1}), widget(), ["/spec/a~1b~0"], id="pointers-are-escaped"),
    ],
)
def test_what_counts_as_a_difference(before, after, fields):
    assert manifest_diff(before, after) == fields

"""The fixtures of the tests that run the module victoriametrics_stack."""

import pytest

from tests.support.stack_runs import PARENT_KINDS, remove_parents


class OnFullPlane:
    """A base for tests that run the stack in their own namespace, whose pods become ready."""

    @pytest.fixture
    def plane(self, full_plane):
        return full_plane

    @pytest.fixture
    def stack(self, run, plane, namespace):
        plane.node.keep_pods(namespace, "Ready")
        yield lambda **options: run(
            "victoriametrics_stack", **{"namespaces": [namespace], "wait_timeout": 60, **options}
        )
        # Some tests serve all namespaces, and would meet these.
        remove_parents(plane.cluster, (*PARENT_KINDS, "VMStaticScrape", "VMUser", "VMRule"))

    @pytest.fixture
    def rests(self, stack, cluster):
        def rests(**options):
            with cluster.expect_no_writes():
                result = stack(**options)
            assert not result["changed"], result["changes"]
            return result

        return rests

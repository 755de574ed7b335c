"""With the jobs that an earlier run has left, a run gives just what it would give without them."""

import pytest

from ansible_collections.steadystate.k8s.plugins.module_utils._base.memo import Memo
from ansible_collections.steadystate.k8s.plugins.module_utils._features.victoriametrics_stack.core.objects import (
    Inventory,
)
from ansible_collections.steadystate.k8s.plugins.module_utils._features.victoriametrics_stack.core.scope import Run
from ansible_collections.steadystate.k8s.plugins.module_utils._features.victoriametrics_stack.core.settings import (
    Settings,
)
from ansible_collections.steadystate.k8s.plugins.module_utils._features.victoriametrics_stack.stack import (
    configurations,
)
from tests.support.stack import parent, secret, static_scrape

LOGIN = {"name": "login", "key": "token"}
BEFORE = {
    "agent": parent("VMAgent"),
    "plain": static_scrape("shop/plain"),
    "signs-in": static_scrape("shop/signs-in", bearerTokenSecret=LOGIN),
    "signs-in-too": static_scrape("shop/signs-in-too", bearerTokenSecret=LOGIN),
    "warned-of": static_scrape("shop/warned-of", misspelt=1),
    "broken": static_scrape("shop/broken", scheme="ftp"),
    "file": static_scrape("mon/file", bearerTokenFile="/token"),
    "secret": secret("shop/login", {"token": "first-secret"}),
}
CHANGES = {
    "nothing": {},
    "object": {"plain": static_scrape("shop/plain", path="/other")},
    "secret": {"secret": secret("shop/login", {"token": "second-secret"})},
    "parent": {"agent": parent("VMAgent", {"enforcedNamespaceLabel": "tenant"})},
    "class": {
        "agent": parent("VMAgent", {"scrapeClasses": [{"name": "a", "default": True, "bearerTokenSecret": LOGIN}]})
    },
    "file-ban": {"agent": parent("VMAgent", {"arbitraryFSAccessThroughSMs": {"deny": True}})},
    "own-job": {"agent": parent("VMAgent", {"inlineScrapeConfig": "- job_name: staticScrape/shop/plain/0"})},
    "api-server": {"agent": parent("VMAgent", {"apiServerConfig": {"host": "a", "bearerToken": "third-secret"}})},
}


def result_of(objects, memo):
    warnings = []
    settings = Settings.parse({"trusted_namespaces": ["*"]})
    [found] = configurations(Run(Inventory(objects.values(), print), settings, warnings.append, memo=memo))
    assert found.documents, found.problems
    return [each.text for each in found.documents], found.all_problems, warnings


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_memo_changes_no_result_and_holds_no_secret(change):
    first = Memo({})
    result_of(BEFORE, first)
    second = Memo(first.used)

    assert result_of(BEFORE | change, second) == result_of(BEFORE | change, None)
    assert "-secret" not in str([first.used, second.used])


def test_a_job_in_the_memo_is_not_made_again():
    first = Memo({})
    result_of(BEFORE, first)
    marked = {key: [text.replace("web:80", "remembered:80") for text in texts] for key, texts in first.used.items()}

    [text], problems, warnings = result_of(BEFORE, Memo(marked))

    assert text.count("remembered:80") == 2

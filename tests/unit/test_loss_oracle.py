"""The oracle of test_nothing_is_lost.py allows what is promised, and nothing more."""

import pytest

from tests.support.losses import manifests
from tests.support.losses.model import Declaration, Model, Task
from tests.support.losses.oracle import Oracle, prediction_problems
from tests.support.losses.snapshot import CLAIM, Key
from tests.support.objects import with_meta

ROOT = Key("Secret", "root")
LINK = Key("ServiceAccount", "link")
LEAF = Key("ConfigMap", "leaf")
DATA = Key(CLAIM, "data")
PRUNE = Task("shop", [], prune=True)
ABSENT = Task("shop", [ROOT], absent=True)
RECREATE = Task("shop", [ROOT], to_recreate={"root"})


def live(key, owner=None, keep=False):
    owners = [{"uid": owner.name}] if owner else []
    annotations = {manifests.KEEP: str(keep).lower()}
    return with_meta(manifests.whole(key), uid=key.name, ownerReferences=owners, annotations=annotations)


def result(**fields):
    return {"changed": True, "changes": [{"action": "deleted", "kind": "Secret", "name": "root", **fields}]}


def oracle_for(task, leaf=LEAF, keep=False, holder="shop", is_part=False, survivors=()):
    """Return the oracle for a run on the chain ROOT, LINK, leaf, after which only `survivors` are left."""
    model = Model("ns", declared={ROOT: Declaration(ROOT, is_part=is_part)}, member_of={ROOT: holder})
    before = {ROOT: live(ROOT), LINK: live(LINK, ROOT), leaf: live(leaf, LINK, keep)}
    return Oracle(model, task, before, {key: before[key] for key in survivors})


@pytest.mark.parametrize("task", [PRUNE, ABSENT], ids=["prune", "absent"])
def test_a_dependent_may_go_only_if_a_row_names_it(task):
    assert list(oracle_for(task).loss_problems(result(collected=["ConfigMap ns/leaf"]))) == []
    assert list(oracle_for(task).loss_problems(result())) == [
        "ConfigMap leaf is lost, though no row names it in collected"
    ]


@pytest.mark.parametrize(
    ("task", "situation", "why"),
    [
        pytest.param(PRUNE, {"leaf": DATA}, "it is a claim", id="claim"),
        pytest.param(ABSENT, {"keep": True}, "it is kept", id="kept"),
        pytest.param(Task("shop", [LEAF], prune=True), {}, "it is in the input", id="input"),
        pytest.param(RECREATE, {}, "its owner was only recreated", id="recreate"),
        pytest.param(Task("shop", []), {}, "nobody asked", id="no-prune"),
        pytest.param(ABSENT, {"holder": "bank"}, "nobody asked", id="another-set"),
        pytest.param(PRUNE, {"is_part": True}, "nobody asked", id="only-a-key-was-ours"),
    ],
)
def test_naming_a_loss_does_not_excuse_it(task, situation, why):
    named = result(collected=["ConfigMap ns/leaf", f"{CLAIM} ns/data"])

    assert why in next(oracle_for(task, **situation).loss_problems(named))


def test_rows_must_tell_what_happened():
    spared = result(spared=["ConfigMap ns/leaf"])
    collected = result(collected=["ConfigMap ns/leaf"])
    leaf_stays = oracle_for(PRUNE, survivors=[LINK, LEAF])

    assert list(leaf_stays.report_problems(spared)) == []
    assert list(leaf_stays.report_problems(collected)) == ["ConfigMap leaf is reported as gone, but is there"]
    assert list(oracle_for(PRUNE).report_problems(spared)) == ["ConfigMap leaf is reported as spared, but is lost"]


def test_a_run_that_deletes_nothing_has_not_converged():
    nothing_went = oracle_for(PRUNE, survivors=[ROOT, LINK, LEAF])

    assert list(nothing_went.convergence_problems()) == ["Secret root was to be deleted, but is there"]


def test_check_mode_must_predict_the_dependents_in_any_order():
    assert not list(prediction_problems(result(spared=["a", "b"]), result(spared=["b", "a"], collected=[])))
    assert list(prediction_problems(result(spared=["a"]), result(collected=["a"])))

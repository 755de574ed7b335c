"""The oracle of test_nothing_is_lost.py allows what is promised, and nothing more."""

from copy import deepcopy

import pytest

from tests.support.losses import manifests
from tests.support.losses.manifests import ADDED_KEY, IGNORED, MAIN_KEY, PARTIAL_LABEL, SPARE_KEY, with_fields
from tests.support.losses.model import Call, Declaration, Model
from tests.support.losses.oracle import Oracle, prediction_problems
from tests.support.losses.snapshot import CLAIM, FINALIZER, Key, Place, without_doomed
from tests.support.objects import with_meta

PLACE = Place("ns", "away")
ROOT = Key("Secret", "root", "ns")
LINK = Key("ServiceAccount", "link", "ns")
LEAF = Key("ConfigMap", "leaf", "ns")
DATA = Key(CLAIM, "data", "ns")
GADGET = Key("Gadget", "one", "away")
SET_LABEL = ("metadata", "labels", manifests.PART_OF)
PATCHED = ("data", "patched")
PRUNE = Call("shop", [], prune=True)
REMOVE = Call("shop", [ROOT], "absent")
DELETE = Call(None, [ROOT], "absent")
SUCCESS = {"changed": False, "changes": []}


def live(key, owner=None, keep=False, fields=None):
    owners = [{"uid": owner.name}] if owner else []
    manifest = with_fields(
        manifests.whole(PLACE, key), {("metadata", "annotations", manifests.KEEP): str(keep).lower()}
    )
    return with_meta(with_fields(manifest, fields or {}), uid=key.name, ownerReferences=owners)


def label_of(name):
    return {SET_LABEL: Model(PLACE).set_id(name)}


def result(**fields):
    row = {"action": "deleted", "kind": "Secret", "name": "root", "namespace": "ns", **fields}
    return {"changed": True, "changes": [row]}


def refusal(msg):
    return {**SUCCESS, "failed": True, "msg": msg}


RECREATE = Call("shop", [ROOT], to_recreate={ROOT: live(ROOT, fields={IGNORED: "seven"})})


def oracle_for(*task, leaf=LEAF, keep=False, holder="shop", is_part=False, keeps_root=False, survivors=()):
    """Return the oracle for a run on the chain ROOT, LINK, leaf, after which only `survivors` are left."""
    model = Model(PLACE, declared={ROOT: Declaration(ROOT, is_part=is_part)}, member_of={ROOT: holder})
    before = {
        ROOT: live(ROOT, None, keeps_root, label_of(holder)),
        LINK: live(LINK, ROOT),
        leaf: live(leaf, LINK, keep),
    }
    return Oracle(model, task, before, {key: before[key] for key in survivors})


class TestObjects:
    @pytest.mark.parametrize("call", [PRUNE, REMOVE, DELETE], ids=["prune", "remove", "delete"])
    def test_a_dependent_may_go_only_if_a_row_names_it(self, call):
        assert list(oracle_for(call).loss_problems(result(collected=[str(LEAF)]))) == []
        assert list(oracle_for(call).loss_problems(result(collected=["ConfigMap away/leaf"]))) == [
            "ConfigMap ns/leaf is lost, though no row names it in collected"
        ]

    @pytest.mark.parametrize(
        ("call", "situation", "why"),
        [
            pytest.param(PRUNE, {"leaf": DATA}, "it is a claim", id="claim"),
            pytest.param(REMOVE, {"leaf": DATA}, "it is a claim", id="claim-of-a-removed-set"),
            pytest.param(DELETE, {"keep": True}, "it is kept", id="kept"),
            pytest.param(Call("shop", [LEAF], prune=True), {}, "it is in the input", id="input"),
            pytest.param(Call(None, [ROOT, LEAF], "absent", skipped={LEAF}), {}, "a rule skips it", id="skipped"),
            pytest.param(RECREATE, {}, "its owner was only recreated", id="recreate"),
            pytest.param(Call("shop", []), {}, "nobody asked", id="no-prune"),
            pytest.param(REMOVE, {"holder": "bank"}, "nobody asked", id="another-set"),
            pytest.param(PRUNE, {"is_part": True}, "nobody asked", id="only-a-key-was-ours"),
        ],
    )
    def test_naming_a_loss_does_not_excuse_it(self, call, situation, why):
        named = result(collected=[str(LEAF), str(DATA)])

        assert why in next(oracle_for(call, **situation).loss_problems(named))

    @pytest.mark.parametrize(
        ("task", "situation"),
        [
            pytest.param([REMOVE], {"is_part": True}, id="part"),
            pytest.param([REMOVE], {"keeps_root": True}, id="kept"),
            pytest.param([Call("shop", [ROOT], "absent", kept_by_rule={ROOT})], {}, id="keep-rule"),
            pytest.param([Call("shop", [ROOT], "absent", prune=True, skipped={ROOT})], {}, id="skip-rule"),
            pytest.param([PRUNE, Call("bank", [ROOT])], {}, id="moves-to-a-later-set"),
        ],
    )
    def test_a_set_may_not_delete(self, task, situation):
        assert f"{ROOT} is lost, though it is a member of a set" in oracle_for(*task, **situation).loss_problems(
            result()
        )

    def test_absent_with_no_set_deletes_a_kept_object_and_its_claim(self):
        oracle = oracle_for(DELETE, leaf=DATA, keeps_root=True)

        assert list(oracle.loss_problems(result(collected=[str(DATA)]))) == []

    def test_an_object_that_only_a_finalizer_holds_is_lost_with_what_it_owns(self):
        held = with_meta(live(ROOT), deletionTimestamp="now", finalizers=[FINALIZER])

        assert list(without_doomed({ROOT: held, LINK: live(LINK, ROOT), LEAF: live(LEAF)})) == [LEAF]


def changed(call, fields, is_part=True):
    """Return the oracle for a run that gives LEAF these fields. It is in `shop`, and `tweaks` has patched it."""
    model = Model(PLACE, declared={LEAF: Declaration(LEAF, is_part=is_part, overwrites=True)}, member_of={LEAF: "shop"})
    model.added["tweaks", LEAF] = {PATCHED}
    model.ever_applied.add(LEAF)
    before = live(LEAF, fields={ADDED_KEY: "a", SPARE_KEY: "b", PATCHED: "c", **label_of("shop")})
    after = with_fields(deepcopy(before), fields)
    after["data"] = {name: value for name, value in after["data"].items() if value is not None}
    return Oracle(model, [call], {LEAF: before}, {LEAF: after})


def patch(fields, name=None):
    return Call(name, [LEAF], "patched", fields={LEAF: fields})


UNPATCH = Call("tweaks", [], "patched", prune=True)
PARTIAL = Call(None, [LEAF], fields={LEAF: {PARTIAL_LABEL: "yes"}})


class TestFields:
    @pytest.mark.parametrize(
        ("call", "fields"),
        [
            pytest.param(PRUNE, {ADDED_KEY: None, SET_LABEL: None}, id="part-taken-back"),
            pytest.param(UNPATCH, {PATCHED: None}, id="patch-taken-back"),
            pytest.param(patch({SPARE_KEY: None, MAIN_KEY: "x"}), {SPARE_KEY: None, MAIN_KEY: "x"}, id="patch"),
        ],
    )
    def test_a_change_that_was_asked_for_must_be_made_and_reported(self, call, fields):
        oracle = changed(call, fields)

        assert [*oracle.loss_problems(SUCCESS), *oracle.convergence_problems()] == []
        assert list(oracle.report_problems(SUCCESS)) == [f"{LEAF} was changed, and no row says so"]
        assert len(list(changed(call, {}).convergence_problems())) == 1

    @pytest.mark.parametrize(
        ("call", "fields", "problem"),
        [
            pytest.param(PRUNE, {MAIN_KEY: None}, "has lost data.value", id="overwritten-key"),
            pytest.param(PRUNE, {PATCHED: None}, "has lost data.patched", id="another-set's-key"),
            pytest.param(UNPATCH, {ADDED_KEY: None}, "has lost data.added", id="patch-takes-too-much"),
            pytest.param(PARTIAL, {MAIN_KEY: None}, "has lost data.value", id="partial-manifest"),
            pytest.param(patch({MAIN_KEY: "x"}), {SPARE_KEY: "x"}, "has another data.spare", id="other-value"),
            pytest.param(patch({}, "tweaks"), label_of("tweaks"), "is no longer a member of shop", id="membership"),
        ],
    )
    def test_any_other_change_is_a_loss(self, call, fields, problem):
        [found] = changed(call, fields).loss_problems(SUCCESS)

        assert problem in found

    def test_a_patch_creates_nothing(self):
        oracle = Oracle(Model(PLACE), [patch({})], {}, {LEAF: live(LEAF)})

        assert list(oracle.convergence_problems()) == [f"{LEAF} was created by a patch"]

    @pytest.mark.parametrize(("value", "problems"), [("seven", 0), ("no", 1)])
    def test_an_ignored_value_outlives_a_killed_recreate(self, value, problems):
        model = Model(PLACE, ignores_fields=True, declared={ROOT: Declaration(ROOT)})
        oracle = Oracle(model, [RECREATE], {}, {ROOT: live(ROOT, fields={IGNORED: value})})

        assert list(oracle.loss_problems(SUCCESS)) == [f"{ROOT} was recreated without its ignored value"] * problems


def crd_removal(is_gone, holder=None, keep=False, **options):
    members = {PLACE.crd: "shop", GADGET: holder} if holder else {PLACE.crd: "shop"}
    model = Model(PLACE, declared={key: Declaration(key) for key in members}, member_of=members)
    before = {PLACE.crd: live(PLACE.crd, fields=label_of("shop")), GADGET: live(GADGET, None, keep, label_of(holder))}
    return Oracle(model, [Call("shop", [PLACE.crd], "absent", **options)], before, {} if is_gone else before)


class TestRefusals:
    @pytest.mark.parametrize("situation", [{}, {"holder": "bank"}, {"holder": "shop", "keep": True}], ids=str)
    def test_a_crd_stays_for_the_sake_of_other_peoples_objects(self, situation):
        deleted, refused = crd_removal(True, **situation), crd_removal(False, **situation)

        assert len(list(deleted.loss_problems(result(collected=[str(GADGET)])))) == 2
        assert list(deleted.refusal_problems(SUCCESS)) == [f"the run did not fail for the sake of {GADGET}"]
        assert list(refused.refusal_problems(refusal(f"{GADGET}, delete_contents"))) == []
        assert len(list(refused.refusal_problems(refusal("No.")))) == 2

    @pytest.mark.parametrize("situation", [{"delete_contents": True}, {"holder": "shop"}], ids=str)
    def test_objects_that_may_go_with_their_crd_must_be_named(self, situation):
        deleted = crd_removal(True, **situation)

        assert list(deleted.loss_problems(result(collected=[str(GADGET)]))) == []
        assert list(deleted.loss_problems(result())) == [f"{GADGET} is lost, though no row names it in collected"]
        assert list(crd_removal(False, **situation).refusal_problems(refusal("No."))) == ["the run failed: No."]

    def test_a_refused_partial_manifest_names_the_way_out_and_changes_nothing(self):
        proper = refusal(f"{LEAF}: use state: patched")

        assert list(changed(PARTIAL, {}).refusal_problems(proper)) == []
        assert "does not name state: patched" in next(changed(PARTIAL, {}).refusal_problems(refusal(str(LEAF))))
        assert list(changed(PARTIAL, {PARTIAL_LABEL: "yes"}).refusal_problems(proper)) == [
            f"{LEAF} was changed by a run that was refused"
        ]

    def test_a_partial_manifest_is_not_refused_where_no_key_is_ours(self):
        assert "the run failed" in next(oracle_for(PARTIAL).refusal_problems(refusal(f"{LEAF}: use state: patched")))


class TestReports:
    def test_rows_must_tell_what_happened(self):
        spared = result(spared=[str(LEAF)])
        collected = result(collected=[str(LEAF)])
        leaf_stays = oracle_for(PRUNE, survivors=[LINK, LEAF])

        assert list(leaf_stays.report_problems(spared)) == []
        assert list(leaf_stays.report_problems(collected)) == [f"{LEAF} is reported as gone, but is there"]
        assert list(oracle_for(PRUNE).report_problems(spared)) == [f"{LEAF} is reported as spared, but is lost"]

    def test_a_run_that_deletes_nothing_has_not_converged(self):
        nothing_went = oracle_for(PRUNE, survivors=[ROOT, LINK, LEAF])

        assert list(nothing_went.convergence_problems()) == [f"{ROOT} was to be deleted, but is there"]

    def test_check_mode_must_predict_the_dependents_in_any_order(self):
        assert not list(prediction_problems(result(spared=["a", "b"]), result(spared=["b", "a"], collected=[])))
        assert list(prediction_problems(result(spared=["a"]), result(collected=["a"])))

    def test_check_mode_must_predict_the_namespace_and_a_refusal(self):
        assert list(prediction_problems(result(), result(namespace="away")))
        assert list(prediction_problems(SUCCESS, refusal("No."))) == ["check mode predicted failed=False"]

import pytest

from tools.demo.__main__ import DEFAULT, SCENES, closing_lines, scenes_to_play
from tools.demo.output import shortened
from tools.demo.stage import DemoFailed

FAILED_RUN = """
PLAY [Reconcile each cluster] ***
skipping: no hosts matched

TASK [Convert] ***
ok: [localhost]

TASK [Count executors] ***
skipping: [localhost]

TASK [Keep collectors] ***
FAILED - RETRYING: [localhost]: Keep collectors (3 retries left).
[WARNING]: The port is empty.
ok: [localhost]

TASK [Run the stack] ***
[ERROR]: Task failed: Action failed: It was refused.
Origin: main.yml:3:3

3 - name: Run the stack
    ^ column 3

fatal: [localhost]: FAILED! =>
    changes:
    -   action: failed
        msg: It was refused.
    msg: It was
        refused.
    reason: DataLeftBehind
    summary:
        failed: 1
...ignoring

PLAY RECAP ***
localhost : failed=1
"""
SHOWN = """\
TASK [Keep collectors] ***
[WARNING]: The port is empty.
ok: [localhost]
TASK [Run the stack] ***
fatal: [localhost]: FAILED! =>
    msg: It was
        refused.
    reason: DataLeftBehind
...ignoring
PLAY RECAP ***
localhost : failed=1"""


def test_an_announced_failure_keeps_its_message_its_reason_and_the_warnings():
    assert shortened(FAILED_RUN, is_failure_expected=True) == SHOWN


def test_any_other_failure_is_shown_whole():
    task = FAILED_RUN[FAILED_RUN.index("TASK [Run the stack]") : FAILED_RUN.index("\n\nPLAY RECAP")]

    assert task in shortened(FAILED_RUN, is_failure_expected=False)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        pytest.param([], list(DEFAULT), id="default"),
        pytest.param(["all"], list(SCENES), id="all"),
        pytest.param(["vm_runners", "vm_pools", "vm_runners"], ["vm_pools", "vm_runners"], id="once-and-in-order"),
    ],
)
def test_scenes_are_chosen_by_name(names, expected):
    assert scenes_to_play(names) == expected


def test_an_unknown_scene_is_refused_with_the_list():
    with pytest.raises(DemoFailed, match=r"No such scene: sparks\..* spark "):
        scenes_to_play(["sparks"])


def test_the_last_lines_name_the_scenes_that_were_not_played():
    assert "\nFurther scenes: spark\n" in closing_lines([name for name in SCENES if name != "spark"])
    assert "Further" not in closing_lines(list(SCENES))

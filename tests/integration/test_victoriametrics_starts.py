"""We refuse an object if, and only if, the real program would not start on what we make of it.

STEADYSTATE_MUTANTS is the number of mutants, STEADYSTATE_FIRST_MUTANT the seed of the first, and STEADYSTATE_PROGRAMS a
folder of other builds. For the figures, run it as `unshare -rn env TEST_IN_OWN_NETWORK=1 pytest -s`.
"""

import os
import random
import shutil
from collections import Counter

from tests.support.own_network import is_in_own_network
from tests.support.programs import needs_programs
from tests.support.started.judges import can_start, objects_of, our_verdict, programs_verdict
from tests.support.started.mutations import mutant_of, seeds
from tests.support.started.reasons import reason_for

pytestmark = needs_programs
FIRST = int(os.environ.get("STEADYSTATE_FIRST_MUTANT", "0"))
COUNT = int(os.environ.get("STEADYSTATE_MUTANTS", "100"))


def verdicts_on(seed, folder):
    """Return ours, and the program's. If nothing can be written, ours stands for both."""
    objects = objects_of(seed)
    ours, written = our_verdict(objects)
    if not written:
        return ours, ours
    theirs = programs_verdict([*objects, *written], folder, 1 if ours and not reason_for(ours, None) else 0.04)
    shutil.rmtree(folder)
    return ours, theirs


def test_our_verdict_on_a_changed_object_is_that_of_the_started_program(request, tmp_path):
    if not is_in_own_network(request):
        return
    usable = {name: seed for name, seed in seeds().items() if can_start(seed)}
    refused = {name: verdicts_on(seed, tmp_path / "pod") for name, seed in usable.items()}
    assert {name: verdicts for name, verdicts in refused.items() if any(verdicts)} == {}

    outcomes = Counter()
    unexplained = []
    for number in range(FIRST, FIRST + COUNT):
        name = list(usable)[number % len(usable)]
        mutant, change = mutant_of(usable[name], random.Random(number))
        ours, theirs = verdicts_on(mutant, tmp_path / "pod")
        if bool(ours) == bool(theirs):
            outcomes["both accept" if not ours else "nothing to write" if ours is theirs else "both refuse"] += 1
        elif reason := reason_for(ours, theirs):
            outcomes[reason] += 1
        else:
            unexplained.append(f"{number} {name} {change}\n    {'we' if ours else 'it'}: {(ours or theirs)[:400]!r}")
            print(unexplained[-1], flush=True)

    print(*(f"{count:6} {outcome}" for outcome, count in outcomes.most_common()), sep="\n")
    assert not unexplained, "\n".join(unexplained)
    assert min(outcomes["both accept"], outcomes["both refuse"]) > COUNT / 10

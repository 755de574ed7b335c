"""Runs a task of converge_sets in this process: the real order of sets around the real module, with no Ansible."""

import json
import secrets
import tempfile
from pathlib import Path

from ansible_collections.steadystate.k8s.plugins.module_utils._manager.set_order import run_sets
from ansible_collections.steadystate.k8s.plugins.module_utils._manager.sets import merged
from ansible_collections.steadystate.k8s.plugins.plugin_utils.predictions import PredictionFile
from tests.support.running import run_module


def converge_sets(sets, check_mode=False, **common):
    """Return the task's result. The calls are those that the action plugins make."""
    sets = [{**common, **own} for own in sets]
    with tempfile.TemporaryDirectory() as folder:

        def run_turn(options, turn, is_trial):
            arguments = {**options, "turn": json.dumps(turn)} if turn else options
            if check_mode or is_trial:
                predictions = PredictionFile(Path(folder), "cluster", "trial" if is_trial else "")
                author = secrets.token_hex(8)
                result = run_module("converge", True, False, **arguments, predictions=predictions.read_for(author))
                predictions.append(author, result.pop("predictions", ""))
            else:
                result = run_module("converge", False, False, **arguments)
            return {**result, "turn": json.loads(result.get("turn", "{}"))} if turn else result

        return merged(sets, run_sets(sets, None, run_turn))

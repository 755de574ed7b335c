"""Shortens the output of ansible-playbook to what a reader of the demo needs."""

from __future__ import annotations

import re

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_QUIET_LINE = re.compile(r"(ok|skipping): \[localhost\]( => \(item=.*\) ?)?|included: .*|skipping: no hosts matched")
# Ansible prints this each time that a task polls. The task's outcome follows.
_RETRY = re.compile(r"^.*FAILED - RETRYING: .*\n", re.MULTILINE)
# Ansible repeats the message before the result, and quotes the task's source.
_ERROR_WITH_SOURCE = re.compile(r"^\[ERROR\]: Task failed: .*?(?=^fatal: )", re.MULTILINE | re.DOTALL)
_OTHER_RESULT_KEY = re.compile(r"^    (?!msg:|reason:)\w+:.*\n(?:    [ -].*\n)*", re.MULTILINE)


def shortened(output: str, is_failure_expected: bool) -> str:
    """Leave out the plays and tasks that report nothing. A failure that was not announced is shown whole."""
    blocks = re.split(r"\n(?=TASK \[|PLAY )", _RETRY.sub("", output))
    blocks = [block for block in blocks if not _is_quiet(block)]
    if is_failure_expected:
        blocks = [_with_only_message_and_reason(block) for block in blocks]
    return "\n".join(block.strip("\n") for block in blocks)


def _is_quiet(block: str) -> bool:
    lines = _COLOUR.sub("", block).splitlines()[1:]
    return all(_QUIET_LINE.fullmatch(line) for line in lines if line.strip())


def _with_only_message_and_reason(block: str) -> str:
    before, fatal, result = _ERROR_WITH_SOURCE.sub("", _COLOUR.sub("", block)).partition("\nfatal: ")
    return before + fatal + _OTHER_RESULT_KEY.sub("", f"{result}\n") if fatal else block

"""The checks that a scenario's step can make on a task's result or a live object. A check that fails raises."""

import base64
import json

_MISSING = object()
LIVE_CHECKS = ("equals", "absent", "remember", "same_as", "differs_from", "lacks")


def check_result(step, result):
    for key, find_problems in RESULT_CHECKS.items():
        if key in step or key == "expect":
            for problem in find_problems(step.get(key, {}), result):
                shown = json.dumps(_without(result, "diff", "invocation", "api", "seconds", "exception"))
                raise AssertionError(f"{key}: {problem}. The result: {shown[:3000]}")


def _expect(expected, result):
    message = result.get("msg", "")
    if unknown := set(expected) - {"changed", "failed", "message_has"}:
        yield f"it has the unknown keys {sorted(unknown)}"
    if "unsupported parameters" in message.lower():
        yield "an option was refused as unknown"
    if bool(result.get("failed")) != expected.get("failed", False):
        yield "the task failed" if result.get("failed") else "the task did not fail"
    # Ansible turns an exception in a plugin into a failure, whose message may well hold the text that we look for.
    if result.get("failed") and not {"reason", "summary"} & set(result):
        yield "the task crashed: its result has neither reason nor summary"
    if "changed" in expected and result.get("changed") != expected["changed"]:
        yield f"changed is not {expected['changed']}"
    for text in _each(expected.get("message_has", [])):
        if text.lower() not in message.lower():
            yield f"msg lacks {text!r}"


def _output_lacks(texts, result):
    for text in _each(texts):
        if any(_holds(result, spelling) for spelling in (text, *_base64_spellings(text))):
            yield f"the result holds {text!r}"


def _diff_has(texts, result):
    return (f"the diff lacks {text!r}" for text in _each(texts) if not _holds(result.get("diff"), text))


def _warns(texts, result):
    remarks = [*result.get("warnings", []), *(row["msg"] for row in result.get("changes", []) if row.get("msg"))]
    for text in _each(texts):
        if not any(text.lower() in remark.lower() for remark in remarks):
            yield f"no warning and no row's msg holds {text!r}"


def _reports(texts, result):
    reported = _without(result, "diff", "invocation")
    return (f"the result lacks {text!r}" for text in _each(texts) if not _holds(reported, text))


def _summary(counts, result):
    summary = result.get("summary", {})
    return (f"{name} is not {count}" for name, count in counts.items() if summary.get(name) != count)


def _row(values, result):
    def matches(found, wanted):
        return all(one in found for one in _each(wanted)) if isinstance(found, list) else _same(found, wanted)

    rows = result.get("changes", [])
    if not any(all(key in row and matches(row[key], wanted) for key, wanted in values.items()) for row in rows):
        yield f"no row has {values}"


RESULT_CHECKS = {
    "expect": _expect,
    "output_lacks": _output_lacks,
    "diff_has": _diff_has,
    "warns": _warns,
    "reports": _reports,
    "summary": _summary,
    "row": _row,
}


def check_live(step, live, remembered):
    """Check the object, which is None if there is none. `remembered` is read, and gains what the step remembers."""
    value = _follow(live, step["path"])
    for problem in _live_problems(step, live, value, remembered):
        raise AssertionError(f"{step['live']['kind']} {step['live']['name']} {step['path']}: {problem}")
    if "remember" in step:
        remembered[step["remember"]] = value


def _live_problems(step, live, value, remembered):
    if not set(step) & set(LIVE_CHECKS):
        yield "the step checks nothing"
    if live is None and (step["path"] or not step.get("absent")):
        yield "there is no such object"
    if (value is _MISSING) != step.get("absent", False):
        yield "there is no such field" if value is _MISSING else f"it exists: {json.dumps(value)[:300]}"
    if "equals" in step and not _same(value, step["equals"]):
        yield f"{value!r} is not {step['equals']!r}"
    if "same_as" in step and not _same(value, remembered[step["same_as"]]):
        yield f"{value!r} is no longer {remembered[step['same_as']]!r}"
    if "differs_from" in step and _same(value, remembered[step["differs_from"]]):
        yield f"it is still {value!r}"
    for text in _each(step.get("lacks", [])):
        if _holds(value, text):
            yield f"it holds {text!r}"


def _follow(live, path):
    value = _MISSING if live is None else live
    for key in path:
        in_map = isinstance(value, dict) and key in value
        in_list = isinstance(value, list) and isinstance(key, int) and key < len(value)
        value = value[key] if in_map or in_list else _MISSING
    return value


def _each(one_or_many):
    return one_or_many if isinstance(one_or_many, list) else [one_or_many]


def _without(result, *keys):
    return {key: value for key, value in result.items() if key not in keys}


def _same(one, other):
    """Compare as JSON, because in Python True equals 1."""
    return json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)


def _holds(value, text):
    """Whether the value's JSON holds the text, as it is or escaped as it would be inside a string."""
    whole = json.dumps(value, ensure_ascii=False)
    return value is not None and (text in whole or json.dumps(text, ensure_ascii=False)[1:-1] in whole)


def _base64_spellings(text):
    """Return how the text looks inside a longer encoded value, at each of the three offsets where it can start."""
    spellings = []
    for offset in range(3):
        data = b"\0" * offset + text.encode()
        # The characters at either end also depend on the neighbouring bytes.
        spellings.append(base64.b64encode(data).decode()[(offset * 8 + 5) // 6 : len(data) * 8 // 6])
    return [spelling for spelling in spellings if spelling]

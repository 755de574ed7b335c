"""The Markdown of the callback preview, as a CommonMark parser reads it."""

import pytest
from markdown_it import MarkdownIt

from ansible_collections.steadystate.k8s.plugins.module_utils._manager.preview import TaskResult, markdown


def result_with(rows, **more):
    rows = [{"kind": "ConfigMap", "namespace": "shop", "fields": [], **row} for row in rows]
    return {"changed": True, "summary": {"created": len(rows)}, "changes": rows, **more}


@pytest.mark.parametrize(
    "text", ["<img src=x> @all #1", "`` [a](b) `", "a\n```\n</details>\n# b", "\r~~~\r> x\u2028*y*"]
)
def test_users_text_is_only_ever_code(text):
    def tasks(text):
        row = {"action": "deleted", "name": text, "fields": [f"/{text}"], "collected": [text], "reason": text}
        diff = {"before_header": text, "after_header": text, "before": text, "after": ""}
        own = TaskResult(text, text, True, result_with([row], diff=[diff, {"prepared": text}], plan=text, msg=text))
        return [own, TaskResult("other", text, True, {"changed": True})], [own]

    def all_but_code(document):
        tokens = [each for block in MarkdownIt("commonmark").parse(document) for each in block.children or [block]]
        return [(each.type, "" if each.type in ("code_inline", "fence") else each.content) for each in tokens]

    assert all_but_code(markdown(*tasks(text))) == all_but_code(markdown(*tasks("harmless")))


def test_it_fits_a_comment_and_deletes_are_the_last_to_be_left_out():
    rows = [{"action": "created", "name": f"\u4e00-{number}"} for number in range(10_000)]
    rows += [{"action": "deleted", "name": f"old-{number}"} for number in range(500)]
    diffs = [{"before_header": "a", "after_header": "a", "before": "", "after": "x\n" * 50_000}] * 20

    text = markdown([TaskResult("localhost", "Deploy", True, result_with(rows, diff=diffs))], [])

    assert 60_000 < len(text.encode()) <= 65_000
    assert text.count("- would delete") == 500
    assert f"{10_000 - text.count('- would create'):,} more do not fit here." in text
    assert text.endswith("20 more do not fit here.\n")


def test_another_modules_diff_is_left_out():
    task = TaskResult(
        "localhost", "Write the key", True, {"changed": True, "diff": [{"before": "", "after": "secret"}]}
    )

    assert markdown([task], []).endswith("### Other changes\n\n- `Write the key` on `localhost`\n")

import json
import random

import pytest

from ansible_collections.steadystate.k8s.plugins.module_utils._base import documents as sources
from ansible_collections.steadystate.k8s.plugins.module_utils._base.data import plain
from ansible_collections.steadystate.k8s.plugins.module_utils._base.errors import InputError
from ansible_collections.steadystate.k8s.plugins.module_utils._base.readable_yaml import to_yaml
from ansible_collections.steadystate.k8s.plugins.module_utils._base.yaml_reader import PlainMapping, read_documents
from ansible_collections.steadystate.k8s.plugins.module_utils._features.converge.targets.manifests import normalise
from tests.support.objects import config_map, container, deployment, secret, service, widget, with_meta

HEAD = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\n"
TEXT = HEAD + "data:\n  motto: |\n    caf\u00e9\n    au lait\n"
MANIFEST = config_map(motto="caf\u00e9\nau lait\n")


def read(definition=None, *paths, warn=pytest.fail):
    return [normalise(document) for document in sources.load(definition, [str(path) for path in paths], warn)]


def value_of(text):
    return next(read_documents(text, "text", pytest.fail))[1]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *((same, same) for same in ("=", "2024-01-01", "2024-01-01T10:00:00Z", "12:45", "1.2.3", "0x", "-a", "1e999")),
        *(("0440", 288), ("0o440", 288), ("0x1F", 31), ("1_000", 1000), ("089", 89.0), ("1e3", 1000.0), (".5", 0.5)),
        *(("yes", True), ("On", True), ("n", False), ("~", None), ("'yes'", "yes"), ("!!str 1", "1")),
    ],
)
def test_scalars_read_as_kubectl_reads_them(text, expected):
    value = value_of(f"key: {text}")["key"]

    assert (value, type(value)) == (expected, type(expected))


def test_keys_become_strings_and_anchors_merge():
    assert value_of("{5432: a, true: b, 1.5: c}") == {"5432": "a", "true": "b", "1.5": "c"}
    assert value_of("a: &base {p: 1, q: 1}\nb: {<<: *base, q: 2}")["b"] == {"p": 1, "q": 2}


def test_what_we_write_reads_back_the_same():
    chance = random.Random(3)
    words = ["y", "no", "0o17", "010", "1e3", "", " a", "a\nb\n", "null", "=", "{{ x }}", "\u00e9", "#", 1, 2.5, True]

    def anything(depth):
        items = [anything(depth - 1) for item in range(chance.randrange(3))] if depth else []
        return chance.choice([chance.choice(words), items, {str(chance.choice(words)): item for item in items}])

    for attempt in range(300):
        value = {"root": anything(3)}
        assert json.dumps(value_of(to_yaml(value))) == json.dumps(value)


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(TEXT.encode("utf-8-sig"), id="bom"),
        pytest.param(TEXT.replace("\n", "\r\n").encode(), id="crlf"),
        pytest.param(TEXT.encode("utf-16"), id="utf-16"),
        pytest.param(f"---\n# nothing\n---\n{TEXT}---\n\n---\nnull\n...\n".encode(), id="empty-documents"),
        pytest.param(json.dumps(MANIFEST, indent="\t").encode("utf-8-sig"), id="json"),
        pytest.param(json.dumps({"apiVersion": "v1", "kind": "List", "items": [MANIFEST]}).encode(), id="list"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, data):
    (tmp_path / "a.yaml").write_bytes(data)

    assert read(None, tmp_path / "a.yaml") == [MANIFEST]


def test_a_folder_is_read_in_order_at_any_depth_without_hidden_or_other_files(tmp_path):
    for name in ("b.yml", "a/z.YAML", "c.json", ".hidden.yaml", ".git/d.yaml", "notes.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(json.dumps(config_map(name.replace("/", "-"))))
    (tmp_path / "a" / "up").symlink_to(tmp_path)

    assert [found["metadata"]["name"] for found in read(None, tmp_path)] == ["a-z.YAML", "b.yml", "c.json"]


def test_a_list_is_recognised_by_its_items_and_not_by_its_kind():
    typed = {"apiVersion": "v1", "kind": "ConfigMapList", "items": [{"metadata": {"name": "a"}}]}
    custom = {"apiVersion": "example.test/v1", "kind": "AllowList", "metadata": {"name": "b"}, "spec": {"a": 1}}
    empty = {"apiVersion": "v1", "kind": "List", "items": None}

    assert [found["kind"] for found in read([typed, custom, empty])] == ["ConfigMap", "AllowList"]


def test_nulls_bookkeeping_and_placeholders_are_not_sent():
    exported = with_meta(service(clusterIP="", type=None), uid="1", resourceVersion="2", labels={"gone": None})

    assert read({**exported, "status": {}}) == [service()]


def test_string_data_is_folded_into_data_and_wins():
    (folded,) = read({**secret(a="new"), "data": {"a": "b2xk", "b": "b2\nxk"}})

    assert (folded["data"], "stringData" in folded) == ({"a": "bmV3", "b": "b2xk"}, False)


def test_a_repeated_key_is_a_warning():
    warnings = []

    assert read(HEAD + "data: {a: x, a: z}", warn=warnings.append) == [config_map(a="z")]
    assert warnings == ["definition, line 5: the key 'a' appears twice; the last one counts."]


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(30))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        pytest.param(HEAD + "data: {debug: on}", "line 1: ConfigMap settings: data.debug must be text", id="boolean"),
        pytest.param(HEAD + "data: {a: 'hunter2}", "line 6: this is not valid YAML", id="syntax"),
        pytest.param(HEAD + "data:\n  a: {{ hunter2 }}", "Quote a value that starts with {{", id="template"),
        pytest.param(HEAD.replace("  ", "\t"), "Indent with spaces", id="tab"),
        pytest.param(f"```yaml\n{HEAD}```", "Remove the Markdown fence", id="fence"),
        pytest.param(HEAD.replace(": ", ":\xa0", 1), "non-breaking spaces", id="one-non-breaking-space"),
        pytest.param("kind:\xa0Pod", "non-breaking spaces", id="all-non-breaking-spaces"),
        pytest.param(HEAD + HEAD, "Is a --- missing", id="joined"),
        pytest.param("hunter2", "must be a mapping, not text", id="not-a-mapping"),
        pytest.param("kind: Pod", "apiVersion is missing", id="no-version"),
        pytest.param(HEAD.replace("name:", "generateName:"), "another object on every run", id="generate-name"),
        pytest.param(HEAD.replace("settings", "a/b"), "cannot be a name", id="slash"),
        pytest.param(HEAD + "  namespace: My_ns", "is not a namespace name", id="namespace"),
        pytest.param(HEAD.replace("ConfigMap", "Secret") + "data: {a: hunter2!}", "data.a is not base64", id="base64"),
        pytest.param(
            json.dumps(deployment(pod={"containers": [container(resources={"limits": {"memory": "2GB"}})]})),
            "Deployment web: spec.template.spec.containers[0].resources.limits.memory: '2GB' is not a quantity",
            id="quantity",
        ),
        pytest.param(BOMB, "aliases expand to more than the limit of 32 MiB", id="alias-bomb"),
        pytest.param("a: &a [*a]", "names no finished anchor", id="alias-loop"),
        pytest.param("a: " + "[" * 100_000, "deeper than the limit of 128", id="deep-flow"),
        pytest.param("- " * 100_000, "deeper than the limit of 128", id="deep-block"),
        pytest.param("[" * 100_000, "deeper than the limit of 128", id="deep-json"),
        pytest.param(json.dumps(widget(colour="x" * 2**22)), "limit of 3 MiB", id="large-object"),
        pytest.param(json.dumps(widget(colour="\u20ac" * (2**20 + 1))), "limit of 3 MiB", id="large-in-bytes"),
    ],
)
def test_bad_input_names_the_file_and_the_fault_and_no_value(tmp_path, text, message):
    (tmp_path / "bad.yaml").write_text(text + "\n")

    with pytest.raises(InputError) as caught:
        read(None, tmp_path, warn=print)

    assert str(caught.value).startswith(str(tmp_path / "bad.yaml"))
    assert message in str(caught.value)
    assert "hunter2" not in str(caught.value)


def test_oversized_input_is_refused_unread(tmp_path):
    def sparse(name, size):
        with open(tmp_path / name, "wb") as file:
            file.truncate(size)

    for number in range(5):
        sparse(f"{number}.yaml", sources.MAX_FILE_BYTES)
    with pytest.raises(InputError, match=r"4\.yaml: the files pass the limit of 128 MiB"):
        read(None, tmp_path)

    sparse("0.yaml", sources.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match=r"0\.yaml: the file passes the limit of 32 MiB"):
        read(None, tmp_path)

    with pytest.raises(InputError, match="limit of 100,000 objects"):
        sources.load([{"a": 1}] * 100_001, [], pytest.fail)


def test_each_gap_in_a_folder_is_reported_unless_it_is_deliberate(tmp_path):
    (tmp_path / "deep" / "bare").mkdir(parents=True)
    texts = {
        "off.yaml": "# Switched off.\n",
        "blank.yaml": "\ufeff\r\n",
        "web.yml.j2": "a",
        "nginx.conf.j2": "a",
        "notes": "",
    }
    for name, text in texts.items():
        (tmp_path / "deep" / name).write_text(text, encoding="utf-8")
    (tmp_path / "deep" / "lost.yaml").symlink_to(tmp_path / "nowhere")
    gaps = []

    assert sources.load(None, [str(tmp_path)], pytest.fail, on_gap=gaps.append) == []

    assert [gap.removeprefix(f"{tmp_path}/deep/") for gap in gaps] == [
        "lost.yaml is a link to nothing",
        "web.yml.j2 is a template, which src does not render",
        "blank.yaml is empty",
    ]


def test_the_limit_on_aliases_counts_over_all_files(tmp_path):
    text = HEAD + f"data:\n  a: &a {'x' * 2**20}\n  b: *a\n  c: *a\n"
    for number in range(17):
        (tmp_path / f"{number:02}.yaml").write_text(text)

    with pytest.raises(InputError, match=r"15\.yaml, line 8: aliases expand to more than the limit"):
        sources.load(None, [str(tmp_path)], pytest.fail)


@pytest.mark.parametrize(
    "value",
    ["a", "'a'", "1", "true", "[]", "1.0", "~", "", "!!null ~", "!!float 2.5", "[&x {a: b}, *x]", "[{a: null}]"],
)
def test_a_document_is_spared_its_copy_only_if_that_would_change_nothing(value):
    # The second time, each scalar is one that has been seen before.
    text = f"first: {value}\n---\nfirst: {value}\n"

    documents = [document for line, document in read_documents(text, "a", print, marks_plain=True)]

    is_plain = value in ("a", "'a'", "1", "true", "[]")
    assert [isinstance(document, PlainMapping) for document in documents] == [is_plain, is_plain]
    assert not is_plain or repr(plain(documents[1], drop_nulls=True)) == repr(documents[1])

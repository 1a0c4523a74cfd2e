import re
import textwrap

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway_client.errors import ConfigError
from gateway_client.rules.changes import Copy, apply, differences, same
from gateway_client.rules.editor.document import MAX_DEPTH, Document
from gateway_client.rules.editor.review import diff, edited
from gateway_client.rules.tree import REMOVE


def edit(text, changes):
    document = Document(text)
    return edited(document, apply(document.data, changes)).source


AB, AC = ("a", "b"), ("a", "c")
CASES = {
    "a value, beside a comment": ("a:\n  b: 1   # why\n", {AB: 2}, "a:\n  b: 2   # why\n"),
    "its quotes stay": ("a: {b: 'x', c: \"y\"}\n", {AB: "p", AC: "q"}, "a: {b: 'p', c: \"q\"}\n"),
    "added before the next section's comment": (
        "a:\n  b: 1\n\n# next\nz: 1\n",
        {AC: 2},
        "a:\n  b: 1\n  c: 2\n\n# next\nz: 1\n",
    ),
    "comments at the margin": ("a:\n# note\n  b: 1\n# end\n", {AC: 2}, "a:\n# note\n  b: 1\n  c: 2\n# end\n"),
    "byte order mark and CRLF": (
        "\ufeffa:\r\n  b: é😀\r\n",
        {AC: {"d": 1}},
        "\ufeffa:\r\n  b: é😀\r\n  c:\r\n    d: 1\r\n",
    ),
    "CR alone": ("a:\r  b: 1\r", {AC: 2}, "a:\r  b: 1\r  c: 2\r"),
    "no final line end": ("a:\n  b: 1", {AC: 2}, "a:\n  b: 1\n  c: 2"),
    "tabs as separators": ("a:\n  b:\t1\t# why\n", {AB: 2}, "a:\n  b:\t2\t# why\n"),
    "four-space indent": (
        "a:\n    b: 1\n",
        {("x", "y", "z"): 1},
        "a:\n    b: 1\nx:\n    y:\n        z: 1\n".replace("y", '"y"'),
    ),
    "a null section": ("a:  # later\nz: 1\n", {AB: 1}, "a:  # later\n  b: 1\nz: 1\n"),
    "a null value": ("a:\n  b:\n  c: ~\n", {AB: 1, AC: 2}, "a:\n  b: 1\n  c: 2\n"),
    "empty braces": ("a: {}  # none yet\n", {AB: 1}, "a:  # none yet\n  b: 1\n"),
    "filled braces": ("a: {b: 1, c: 2}\n", {AB: REMOVE, ("a", "d"): "x:y"}, 'a: {c: 2, d: "x:y"}\n'),
    "JSON": ('{"a": {"b": 1}}', {AC: 2}, '{"a": {"b": 1, c: 2}}'),
    "an empty file": ("", {AB: 1}, "a:\n  b: 1\n"),
    "only comments": ("# mine\n", {AB: 1}, "# mine\na:\n  b: 1\n"),
    "document markers": ("---\na: 1\n...\n", {("b",): 2}, "---\na: 1\nb: 2\n...\n"),
    "after a block of text": ("a:\n  b: |\n    # text\n\nz: 1\n", {AC: 2}, "a:\n  b: |\n    # text\n  c: 2\n\nz: 1\n"),
    "a bare off elsewhere": ("x: off\nz: 010\n", {("a",): "off"}, 'x: off\nz: 010\na: "off"\n'),
    "a numeric key": ("a:\n  4.5: low\n", {("a", 4.5): "high"}, "a:\n  4.5: high\n"),
    "removal keeps comments": (
        "a:\n  # above\n  b: 1  # beside\n  c: 2\n",
        {AB: REMOVE},
        "a:\n  # above\n  # beside\n  c: 2\n",
    ),
    "a mapping goes with its last key": ("a:\n  b: 1\nz: 1\n", {AB: REMOVE}, "z: 1\n"),
    "a merged key is overridden": (
        "x: &x {b: 1}\na:\n  <<: *x\n",
        {AB: 2},
        "x: &x {b: 1}\na:\n  <<: *x\n  b: 2\n",
    ),
    "an alias gets its own copy": ("x: &x {b: 1}\na: *x\n", {AC: 2}, "x: &x {b: 1}\na:\n  b: 1\n  c: 2\n"),
    "an unindented list": ("a:\n- b: 1\nz: 1\n", {("a", 1): {"b": 2}}, "a:\n- b: 1\n- b: 2\nz: 1\n"),
    "the first key of an item": ("a:\n  - b: 1\n    c: 2\n", {("a", 0, "b"): REMOVE}, "a:\n  -\n    c: 2\n"),
    "items move with their comments": (
        "a:\n  # cheap\n  - {b: 1}  # one\n  # dear\n  - b: ${KEY}\n",
        {("a", 0): Copy(("a", 1)), ("a", 1): Copy(("a", 0))},
        "a:\n  # dear\n  - b: ${KEY}\n  # cheap\n  - {b: 1}  # one\n",
    ),
    "the last item": ("a:\n  - 1  # one\n", {("a", 0): REMOVE}, "a: []\n# one\n"),
}


@pytest.mark.parametrize(("before", "changes", "after"), CASES.values(), ids=CASES)
def test_only_the_changed_bytes_change(before, changes, after):
    assert edit(before, changes) == after


@pytest.mark.parametrize(
    ("text", "changes", "snippet"),
    [
        ("a: &a\n  b: 1\nz: *a\n", {AB: 2}, "a:\n  b: 2"),
        ("x: &x {b: 1}\na:\n  <<: *x\n  c: 2\n", {AB: REMOVE}, "# remove a.b"),
        ("a: {b: 1,  # why\n  c: 2}\n", {AB: REMOVE}, "# remove a.b"),
    ],
)
def test_a_change_that_would_reach_further_is_refused_with_a_snippet(text, changes, snippet):
    with pytest.raises(ConfigError, match="by hand") as refusal:
        edit(text, changes)
    assert str(refusal.value).endswith(snippet)


def test_a_value_is_not_overwritten_to_make_room_for_a_section():
    with pytest.raises(ConfigError, match=r"a in config\.yaml is not a mapping"):
        edit("a: precious\n", {AB: 1})


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 30))
FAULTS = {
    "unclosed list": ("a: 1\ntoolsets: [web\napi_key: hunter2hunter2\n", r"line 3: .*from line 2"),
    "tab indent": ("a:\n\tb: 1\n", "line 2: a tab"),
    "pasted fence": ("```yaml\na: 1\n```\n", "line 1: a Markdown fence"),
    "no-break space": ("a:\n  b:\xa01\n  c: 2\n", "line 2: a no-break space"),
    "duplicate key": ("a: 1\nb: 2\na: 3\n", "line 3: `a` is already set in line 1"),
    "control character": ("é: 1\nb: \x1b\n", "line 2: .*control"),
    "two documents": ("a: 1\n---\nb: 2\n", "line 2"),
    "a list": ("- a\n", "must be a mapping"),
    "impossible date": ("a: 2024-13-45\n", "date"),
    "python tag": ("a: !!python/name:os.getcwd\n", "line 1"),
    "alias bomb": (BOMB, "aliases"),
    "alias in itself": ("a: &a [*a]\n", "aliases"),
    "deep nesting": ("a: " + "[" * 100_000, f"more than {MAX_DEPTH} levels"),
    "deep nesting by alias": (
        "a0: &a0 1\n" + "".join(f"a{n}: &a{n} [[[[[*a{n - 1}]]]]]\n" for n in range(1, 300)),
        f"more than {MAX_DEPTH} levels",
    ),
}


@pytest.mark.parametrize(("text", "message"), FAULTS.values(), ids=FAULTS)
def test_a_faulty_file_is_refused_with_the_cause(text, message):
    with pytest.raises(ConfigError, match=message) as refusal:
        Document(text)
    assert "hunter2" not in str(refusal.value)


def test_a_diff_shows_no_secret():
    before = Document(
        textwrap.dedent("""\
            shared: &shared at-the-anchor
            a: 1
            api_key: *shared
            b: 1
            token: >
              folded-over
              two-lines
            c: 1
            # api_key: commented-out
            base_url: https://user:in-the-url@host/v1
            d: 1
            other_key: ${VISIBLE}
            password: the-old-one
        """)
    )
    shown = diff(before, edited(before, before.data | dict.fromkeys("abcd", 2) | {"password": "the-new-one"}))
    assert not re.search("anchor|folded|lines|commented|in-the-url|the-old|the-new", shown)
    assert "${VISIBLE}" in shown
    assert shown.endswith("-password: •••\n+password: •••")


keys = st.sampled_from(["a", "b", "c", "model", "acme-4.5", "x/y:z", "off", "y", "4.5", "two words", "#", "é"])
scalars = st.one_of(
    st.sampled_from([None, True, False, 0, 1, 1.5, 1e20, "", "n", "1:30", "${KEY}", "a # b", "- x", "l1\nl2\n"]),
    st.text(max_size=8),
)
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=4), max_leaves=12
)


@st.composite
def files(draw):
    """Settings as someone might have written them."""
    data = draw(st.dictionaries(keys, values, max_size=5))
    flow = draw(st.sampled_from([False, False, None, True]))
    text = yaml.safe_dump(data, default_flow_style=flow, indent=draw(st.sampled_from([2, 4])), width=10_000)
    for number in range(0 if flow else draw(st.integers(0, 4))):
        lines = text.split("\n")
        at = draw(st.integers(0, len(lines) - 2))
        lines[at] = draw(st.sampled_from([f"# c{number}\n{lines[at]}", f"{lines[at]}  # c{number}", f"\n{lines[at]}"]))
        try:
            text = "\n".join(lines) if same(yaml.safe_load("\n".join(lines)), data) else text
        except yaml.YAMLError:
            continue
    text = text.removesuffix(draw(st.sampled_from(["", "\n"]))).replace("\n", draw(st.sampled_from(["\n", "\r\n"])))
    return draw(st.sampled_from(["", "\ufeff"])) + text


@st.composite
def changes_to(draw, data):
    path = ()
    while isinstance(data, dict | list) and (not path or draw(st.booleans())):
        known = st.sampled_from(list(data)) | keys if data else keys
        key = draw(st.integers(0, len(data)) if isinstance(data, list) else known)
        path, data = (*path, key), data.get(key, {}) if isinstance(data, dict) else [*data, None][key]
    return {path: draw(st.just(REMOVE) | values)}


@settings(max_examples=max(300, settings().max_examples))
@given(files(), st.data())
def test_any_edit_gives_the_wanted_data_and_keeps_the_rest(text, data):
    old = wanted = yaml.safe_load(text) or {}
    for _ in range(data.draw(st.integers(1, 3))):
        wanted = apply(wanted, data.draw(changes_to(wanted)))

    result = edited(Document(text), wanted).source

    assert same(yaml.safe_load(result) or {}, wanted)  # by PyYAML's other parser
    assert sorted(re.findall(r"# c\d", result)) == sorted(re.findall(r"# c\d", text))
    assert result.startswith("\ufeff") == text.startswith("\ufeff")
    assert ("\r\n" in text) or "\r" not in result
    assert ("\r\n" not in text) or "\n" not in result.replace("\r\n", "")
    touched = {path[0] for path, _, _ in differences(old, wanted)}
    root = yaml.compose(text.removeprefix("\ufeff"))
    for key, value in root.value if root else ():
        if key.value not in touched:
            assert text.removeprefix("\ufeff")[key.start_mark.index : value.end_mark.index].strip() in result


@given(st.text(alphabet=st.sampled_from(list("ab1 \n\t:-[]{},#&*!|>'\"?<%")), max_size=40) | st.text(max_size=20))
def test_junk_is_edited_correctly_or_refused(text):
    try:
        result = edit(text, {AB: "x"})
    except ConfigError as refusal:
        assert "config.yaml" in str(refusal)
    else:
        assert yaml.load(result.removeprefix("\ufeff"), yaml.CSafeLoader)["a"]["b"] == "x"

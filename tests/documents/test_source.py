"""Bytes to data, and paths to spans."""

import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from evallint.core.files import MAX_BYTES
from evallint.documents.nodes import documents_of
from evallint.documents.source import Source


def read(text):
    return Source("a.yaml", text if isinstance(text, bytes) else text.encode())


def place(text, *path, document=0):
    return documents_of(read(text))[document].at(path).locate()[1:5]


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("no", "no"),
        ("010", 10),
        ("5e-2", 0.05),
        ("0x1F", 31),
        ("2026-01-31", "2026-01-31"),
        ("~", None),
        ("True", True),
        ("1_000", "1_000"),
        ("'1'", "1"),
        ("<<", "<<"),
        ("!!str 1", "1"),
    ],
)
def test_scalars_are_yaml_1_2(typed, value):
    (found,) = read(f"a: {typed}").data[0].values()
    assert (found, type(found)) == (value, type(value))


def test_unknown_tag_is_kept_and_not_run():
    value = read("a: !function utils.process\nb: !!python/object/apply:os.getcwd []").data[0]
    assert (value["a"], value["a"].tag, value["b"]) == ("utils.process", "!function", [])


def test_own_key_beats_merged_and_first_merge_beats_second():
    text = "x: &x {a: 1, b: 1}\ny: &y {b: 2, c: 2}\nz: {a: 0, <<: [*x, *y]}\n"
    assert read(text).data[0]["z"] == {"a": 0, "b": 1, "c": 2}
    assert place(text, "z", "c") == (2, 17, 2, 18)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_span_is_the_same_however_the_file_was_saved(encoding, line_end):
    text = "# 評価 😀\nblock:\n  名前😀: value\n".replace("\n", line_end)
    assert place(text.encode(encoding), "block", "名前😀") == (3, 8, 3, 13)


@pytest.mark.parametrize(
    ("text", "path", "span"),
    [
        ("a:\n  b: 1\n", ("a",), (1, 1, 1, 2)),
        ("a: {b: 1}\n", ("a",), (1, 4, 1, 10)),
        ("a:\n  b: 1\n", ("a", "missing"), (1, 1, 1, 2)),
        ("a:\n- x: 1\n  y: 2\n", ("a", 0), (2, 3, 2, 7)),
        ("a: &n 'x'\nb: *n\n", ("b",), (1, 7, 1, 10)),
        ("a:\n", ("a",), (1, 1, 1, 2)),
        ('{"a": [1, {"b": true}]}', ("a", 1, "b"), (1, 17, 1, 21)),
        ("a: {b:1, c:22}\n", ("a", "c"), (1, 12, 1, 14)),
    ],
)
def test_spans(text, path, span):
    assert place(text, *path) == span


def test_each_document_has_its_own_spans():
    assert place("a: 1\n---\na: 2\n", "a", document=1) == (3, 4, 3, 5)


def test_duplicate_key_shows_both_places_and_the_last_wins():
    source = read("a: 1\nb: 2\na: 3\n")
    (problem,) = source.problems
    assert (problem.kind, problem.start, problem.related[0][1], source.data[0]["a"]) == (
        "duplicate_key",
        10,
        0,
        3,
    )


@pytest.mark.parametrize(
    "text", ["a: [https://example.org/a, b:c]", "a: {xml:lang: en}", "a: 12:30", "a: 'x {b:1}'", '{"a":1}']
)
def test_colon_that_is_meant_is_not_a_missing_space(text):
    assert read(text).problems == []


def test_text_is_read_as_if_the_missing_spaces_were_there():
    source = read('a: {rule:"rss", coverage:{k:2.0}}')
    assert source.data == [{"a": {"rule": "rss", "coverage": {"k": 2.0}}}]
    assert [problem.kind for problem in source.problems] == ["missing_space"] * 3


LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{', '.join([f'*a{i}'] * 9)}]\n" for i in range(12))


@pytest.mark.parametrize(
    "text",
    [
        LAUGHS,
        "[" * 201 + "]" * 201,
        "[" * 100_000,
        "- " * 300 + "x",
        "a: &a [*a]",
        "a: &a {<<: *a}",
        b"#" * (MAX_BYTES + 1),
    ],
    ids=["aliases", "depth", "unclosed depth", "block depth", "recursion", "recursive merge", "size"],
)
def test_limits(text):
    source = read(text)
    assert ([problem.kind for problem in source.problems], source.data) == (["limit"], [])


def test_the_deepest_allowed_nesting_is_read():
    assert read("[" * 200 + "]" * 200).problems == []


@pytest.mark.parametrize(
    ("raw", "line", "words"),
    [
        (b"a: 1\nb: caf\xe9\n", 2, "0xE9"),
        (b"a:\n\tb: 1\n", 2, "tab"),
        (b"a: 1\nb: 'open\n", 3, "quoted"),
        (b"a: *nothing\n", 1, "no anchor"),
        ("a:\n  b:\xa01\n  c: 2\n".encode(), 2, "special space"),
        (b"```yaml\na: 1\n```\n", 1, "fence"),
        (b"a: 1\n<<<<<<< HEAD\nb: 1\n=======\nb: 2\n>>>>>>> other\n", 2, "merge conflict"),
        (b"a: 1\nb: \x07\n", 2, "U+0007"),
    ],
)
def test_syntax_error_names_its_cause_and_place(raw, line, words):
    source = read(raw)
    (problem,) = source.problems
    assert (problem.kind, source.locate(problem.start, problem.end).line) == ("syntax", line)
    assert words in problem.message


TEXT = st.text(
    st.characters(exclude_categories=("Cs", "Cc", "Zl", "Zp", "Cn"), exclude_characters="\ufeff"), max_size=8
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=12,
)


@given(VALUES, st.booleans())
def test_every_scalars_span_holds_that_scalar(value, is_flow):
    text = yaml.safe_dump(
        [value], default_flow_style=is_flow, default_style='"', allow_unicode=True, width=10**6
    )
    source = read(text)
    assert source.data == [[value]] == read(json.dumps([value])).data
    pending = [documents_of(source)[0].root]
    for node in pending:
        pending += node.children()
        if isinstance(node.value, str):
            assert yaml.safe_load(text[slice(*node.value_span)]) == node.value


@given(
    st.lists(
        st.sampled_from([*"{}[]:,-?&*!|>'\"#%\n\t ab1", "<<", "---\n", ": ", "\r\n", "😀"]), max_size=25
    ).map("".join)
)
def test_any_text_gives_data_or_a_located_problem(text):
    source = read(text)
    assert source.is_readable or source.problems
    for problem in source.problems:
        assert source.locate(problem.start, problem.end).line <= text.count("\n") + 1


@pytest.mark.parametrize(
    "item",
    [
        "- {a: 1, b: [x, y]}\n",
        "- a: 1  # c\r\n  b:\r\n  - |\r\n    é\r\n  - y\r\n# c\r\n",
        "- !x\n  a: 1\n  b: [x, {<<: {c: y}}]\n",
        "- a: .nan\n  b: [x, y]\n",
        "- - a\n  - b: y\n",
    ],
)
def test_a_long_file_has_the_same_spans_as_one_that_is_marked_throughout(item):
    text = "#" * 70_000 + "\nitems:\n" + item * 300 + "last: {a: 1}\n"
    sparse, whole = (documents_of(read(text + ending))[0].root for ending in ("", "# &anchor"))
    pending = [(sparse["items"][250], whole["items"][250]), (sparse["last"], whole["last"])]
    for ours, theirs in pending:
        assert (ours.locate(), ours["absent"].locate()) == (theirs.locate(), theirs["absent"].locate())
        pending += zip(ours.children(), theirs.children(), strict=True)


@pytest.mark.parametrize(
    ("text", "data"),
    [
        ('metrology:{units:"SI", check_dim:true}', {"metrology": {"units": "SI", "check_dim": True}}),
        ("a:\n  method:t\n  B:10\n", {"a": {"method": "t", "B": 10}}),
        ('a:\n  rule:"rss"\n', {"a": {"rule": "rss"}}),
    ],
)
def test_a_block_in_which_every_colon_lacks_its_space(text, data):
    source = Source("a.yaml", text.encode(), is_meant_as_key=lambda *_: True)
    assert (source.data, {problem.kind for problem in source.problems}) == ([data], {"missing_space"})


@pytest.mark.parametrize(
    "text",
    [
        "image:\n  nginx:latest\n",
        'query: label:"bug"',
        '- label:"bug"',
        "a: {{b:c}}",
        "a: !!set {b:c}",
        "<<: !include a.yaml",
    ],
)
def test_other_tools_notations_are_left_alone(text):
    assert read(text).problems == []


def test_aliases_of_a_long_text_count_by_its_length():
    assert read(f"a: &a {'x' * 10**6}\nb: [{'*a,' * 100}]").problems[0].kind == "limit"


@pytest.mark.parametrize(
    ("text", "data", "for_pyyaml"),
    [
        ("[?x, b]", ["?x", "b"], [{"x": None}, "b"]),
        ("{?x: 1}", {"?x": 1}, {"x": 1}),
        ("{a: ?x}", {"a": "?x"}, {"a": "?x"}),
        ("[? x : 1, what?, '?y']", [{"x": 1}, "what?", "?y"], None),
        ("a: ?x\nb: |\n  why ?not\n", {"a": "?x", "b": "why ?not\n"}, None),
    ],
)
def test_a_question_mark_starts_a_key_only_before_a_space(text, data, for_pyyaml):
    source = read(text)
    assert source.data == [data]
    assert bool(source.ambiguous) == source.needs_yaml_1_2 == (for_pyyaml is not None)
    assert source.as_pyyaml.data == [for_pyyaml or data]


def test_a_value_that_starts_with_a_question_mark_has_its_place():
    assert place("a: [b, ?x]", "a", 1) == (1, 8, 1, 10)


def test_a_question_mark_elsewhere_keeps_its_meaning_and_its_message():
    assert read("a: !t,?y 1").is_readable
    assert "'?'" in read("a: > ?note\n  b\n").problems[0].message
    assert read("a: {b: ?x}\nc: [").problems[0].start > len("a: {b: ?x}")

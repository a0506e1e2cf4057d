"""JSONPath: each selector is answered rightly or refused."""

import json

import pytest

from evallint.documents.nodes import Document
from evallint.documents.source import Source
from evallint.language.selectors import SelectorTree, check_selector, read_selector, select
from evallint.language.syntax import ExpressionError


def root_of(data):
    return Document(Source("a.yaml", b""), 0, data).root


def test_compliance_suite(shared):
    cases = json.loads((shared / "suites/jsonpath/cts.json").read_text(encoding="utf-8"))["tests"]
    right, wrong = 0, []
    for case in (case for case in cases if not case.get("invalid_selector")):
        try:
            check_selector(case["selector"])
        except ExpressionError:
            continue
        selector, root, tree = read_selector(case["selector"]), root_of(case["document"]), SelectorTree()
        tree.add(selector, "rule")
        assert {node.path for node in tree.matches(root).get("rule", [])} == {
            node.path for node in select(selector, root)
        }
        found = json.dumps([node.value for node in select(selector, root)])
        if found in map(json.dumps, case.get("results", [case.get("result")])):
            right += 1
        else:
            wrong.append(case["name"])
    assert wrong == []
    assert right >= 288


@pytest.mark.parametrize(
    ("selector", "paths"),
    [
        ("$.where", [("where",)]),
        ("$.runs[*].id", [("runs", 0, "id"), ("runs", 1, "id")]),
        ("$.runs[-1]", [("runs", 1)]),
        ("$..id", [("runs", 0, "id"), ("runs", 1, "id")]),
        ("$.runs[?(@.id == 'b')].id", [("runs", 1, "id")]),
        ("$.where[*]", []),
        ("$.absent.id", []),
    ],
)
def test_selected_nodes_know_their_paths(selector, paths):
    check_selector(selector)
    tree = SelectorTree()
    tree.add(read_selector(selector), "rule")
    found = tree.matches(root_of({"where": "text", "runs": [{"id": "a"}, {"id": "b"}]}))
    assert [node.path for node in found.get("rule", [])] == paths


@pytest.mark.parametrize(
    "selector", ["runs", "$.a[", "$.a[?(@.b =~ '(a+)+')]", "$.a.`len`", "$..a..b..c", "$.a + $.b"]
)
def test_refused(selector):
    with pytest.raises(ExpressionError):
        check_selector(selector)


@pytest.mark.parametrize(
    ("test", "advice"),
    [("@.a == 1 & @.b == 2", "use `&&` instead"), ("@.a == word", "write `'word'` instead")],
)
def test_an_old_spelling_is_refused_with_the_new_one(test, advice):
    with pytest.raises(ExpressionError, match=r"^not a supported JSONPath: [^:]*deprecated$") as refusal:
        check_selector(f"$.runs[?({test})]")
    assert refusal.value.help == advice

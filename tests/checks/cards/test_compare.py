"""`compare`, and the same alignment inside `check`."""

import json

import pytest

import evallint

OTHER = {"denominator": "all responses"}


def test_two_cards_give_nine_rows_and_the_verdict_in_words(project, cli, cards):
    project({"a.yaml": cards(a={}), "b.yaml": cards(b=OTHER)})
    for name in ("text", "markdown"):
        done = cli("compare", "a.yaml", "b.yaml", "--format", name)
        assert (done.status, done.out.count("aligned"), "not directly comparable" in done.out) == (1, 8, True)
    (pair,) = json.loads(cli("compare", "a.yaml", "b.yaml#b", "--format", "json").out)["pairs"]
    assert (pair["a"], pair["verdict"], len(pair["fields"])) == ("a.yaml#a", "not_directly_comparable", 9)
    assert pair["fields"]["eligibility"] == {
        "status": "differs",
        "a": "complete responses",
        "b": "all responses",
        "reason": "denominator is 'complete responses' against 'all responses'",
    }


@pytest.mark.parametrize("key", ["varies", "assume"])
def test_an_empty_list_names_no_field(lint, cards, key):
    declared = f"comparisons: [{{id: x, cards: [a, b], {key}: []}}]"
    assert lint({"a.yaml": cards(a={}, b={}), "c.yaml": declared}) == []


def test_varies_and_synonyms(project, cli, cards):
    project({"a.yaml": cards(a={}, b=OTHER)})
    assert (cli("compare", "a.yaml").status, cli("compare", "a.yaml", "--varies", "Denominator").status) == (
        1,
        0,
    )
    project({".evallint.yaml": "synonyms: [[all responses, complete responses]]"})
    assert evallint.compare("a.yaml#a", "a.yaml#b").ok


@pytest.mark.parametrize("copies", [1, 40])
def test_groups(project, cards, copies):
    kinds = {"a": {}, "b": OTHER, "c": {"unit": "Entity response"}}
    project(
        {
            "a.yaml": cards(
                **{f"{k}{n}": v for k, v in kinds.items() for n in range(copies)}, lacking={"unit": None}
            )
        }
    )
    comparison = evallint.compare("a.yaml")
    assert [len(group) for group in comparison.groups] == [2 * copies, copies, 1]
    assert (comparison.verdict, len(comparison.pairs)) == (
        "not_directly_comparable",
        6 if copies == 1 else 120,
    )


@pytest.mark.parametrize(
    ("operands", "words"),
    [
        (["a.yaml#one", "a.yaml#nothing"], "the ids there are one and two"),
        (["a.yaml#one", "twice.yaml#x"], "x@1 or x@2"),
        (["a.yaml#one", "other.yaml"], "holds no metric card"),
        (["other.yaml", "other.yaml"], "holds no metric card"),
        (["a.yaml#one", "broken.yaml"], "broken.yaml:"),
        (["a.yaml#one", "absent.yaml"], "does not exist"),
        (["a.yaml#one"], "at least two"),
        (["a.yaml", "--varies", "surfce"], "did you mean 'surface'"),
    ],
)
def test_bad_operand_is_status_2(project, cli, cards, operands, words):
    twice = "metric_cards: [{id: x, version: 1}, {id: x, version: 2}]"
    project(
        {"a.yaml": cards(one={}, two={}), "twice.yaml": twice, "other.yaml": "a: 1", "broken.yaml": "a: ["}
    )
    done = cli("compare", *operands)
    assert done.status == 2 and words in done.err


def declared(*references):
    return json.dumps({"comparisons": [{"id": "headline", "cards": references}]})


def test_finding_shows_each_reason_and_both_places(lint, cards):
    (finding,) = lint({"a.yaml": cards(a={}), "b.yaml": cards(b=OTHER), "c.yaml": declared("a", "b.yaml#b")})
    assert (finding.rule, finding.file) == ("COMPARE.NOT_COMPARABLE", "c.yaml")
    assert (
        "not directly comparable on eligibility" in finding.message and "'all responses'" in finding.message
    )
    assert [related.location.file for related in finding.related] == ["a.yaml", "b.yaml"]


def test_a_bare_id_means_this_file_first(lint, cards):
    own = cards(a={}, b={}) + "comparisons: [{cards: [a, b]}]"
    assert lint({"own.yaml": own, "other.yaml": cards(b=OTHER)}) == []


@pytest.mark.parametrize(
    ("references", "words"),
    [
        (("a", "nothing"), "the project has no card"),
        (("a", "b"), "ambiguous"),
        (("a", "absent.yaml#b"), "no file"),
        (("a", "../outside.yaml#b"), "outside the project"),
        (("a", "c.yaml"), "holds no metric card"),
        (("a", None), "a reference to a card is"),
        (("a",), "at least two"),
    ],
)
def test_bad_reference_is_one_finding(lint, cards, references, words):
    (finding,) = lint({"a.yaml": cards(a={}, b={}), "b.yaml": cards(b={}), "c.yaml": declared(*references)})
    assert finding.rule == "CARD.REFERENCE" and words in finding.message


@pytest.mark.parametrize("reference", ["b", "b.yaml#b"])
def test_editing_only_a_card_rechecks_its_comparisons_with_a_warm_cache(project, cards, reference):
    project({"a.yaml": cards(a={}), "b.yaml": cards(b={}), "c.yaml": declared("a", reference)})
    assert evallint.check(".").ok
    project({"b.yaml": cards(b=OTHER)})
    for report in (evallint.check("b.yaml", changed=True), evallint.check("c.yaml")):
        assert [(finding.file, finding.rule) for finding in report.findings] == [
            ("c.yaml", "COMPARE.NOT_COMPARABLE")
        ]


def test_same_label_allows_surface_and_time_and_grows_with_cards(lint, cards):
    alike = {f"s{n}": {"label": "Rate", "surfaces": [f"s{n}"], "blocks": [f"b{n}"]} for n in range(5)}
    assert lint({"a.yaml": cards(**alike)}) == []
    unlike = {
        f"d{n}.yaml": cards(**{f"d{n}": {"label": "rate", "denominator": f"kind {n}"}}) for n in range(30)
    }
    assert [finding.rule for finding in lint(unlike)] == ["COMPARE.SAME_LABEL"] * 30


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("comparisons: {id: x, cards: [a, b]}", "SCHEMA.INVALID"),
        ("comparisions: [{id: x, cards: [a, b]}]", "KEY.MISSPELT"),
        ("comparisons: [{cards: [a, b], varies: eligibilty}]", "SCHEMA.INVALID"),
        ("metric_cards: []\ncomparisons: [[a, b]]", "SCHEMA.INVALID"),
    ],
)
def test_a_misshapen_comparison_is_one_finding_and_never_a_pass(lint, cards, text, rule):
    assert [finding.rule for finding in lint({"a.yaml": cards(a={}, b=OTHER), "c.yaml": text})] == [rule]

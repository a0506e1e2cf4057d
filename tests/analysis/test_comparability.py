"""The nine-field alignment."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evallint.analysis.comparability import align
from evallint.model.card import (
    ALIGNMENT_FIELDS,
    DECIDING_FIELDS,
    UNKNOWN_KEYS,
    Card,
    Incidental,
    Unrecorded,
    Verbatim,
)
from evallint.model.meaning import Lexicon

PARTS = {part: field for field, parts in ALIGNMENT_FIELDS.items() for part in parts if part != UNKNOWN_KEYS}
COMPLETE = dict.fromkeys(PARTS, "same")


def card(**fields):
    return Card("card", COMPLETE | fields)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("entity-response", "Entity – response"),
        ("equal_query", "equal  query"),
        (0.95, "95%"),
        ("0.95", "95 percent"),
        ("60 min", "1 h"),
        ("retry after 1.5 hours", "Retry after 90min"),
        ("1 day", "24 h"),
        (3, "3.0"),
        (["a", "b"], ["B", "A"]),
        (["a"], "a"),
        ({"Max_tokens": 5, "x": None}, {"max tokens": 5.0}),
        ("a, b", "a,b"),
        ("score >= 0.50", "score>=0.5"),
        ("1,000 queries", "1000 queries"),
        ("ＡＢ", "ab"),
    ],
)
def test_same_meaning(a, b):
    assert align(card(unit=a), card(unit=b)).verdict == "comparable"


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (5, -5),
        ("shift -1", "shift 1"),
        ("60 min", "60 s"),
        (0.95, 95),
        ("v1.10", "v1.1"),
        ({"version": "1.10"}, {"version": "1.1"}),
        ("a b", "b a"),
        (True, 1),
        ("007", "7"),
        (">= 3", "<= 3"),
        ("C++", "C"),
        ("A-", "A"),
        (["a b"], ["a", "b"]),
        ("1,5 h", "1,300 min"),
        (Verbatim("Q:"), Verbatim("q:")),
        (Verbatim([1, 2]), Verbatim([2, 1])),
        ({"a": 1}, {"a": 1, "b": 2}),
    ],
)
def test_different_meaning(a, b):
    assert align(card(unit=a), card(unit=b)).having("differs") == ["unit"]


@pytest.mark.parametrize(
    "nothing",
    [
        None,
        "",
        [],
        {},
        "TBD",
        "unknown",
        "<fill in>",
        ["unknown"],
        {"a": "TBD"},
        {"a": None},
        Unrecorded(),
        {"prompt": Unrecorded()},
    ],
)
def test_absence_is_never_agreement(nothing):
    assert align(card(unit=nothing), card(unit=nothing)).verdict == "undetermined"


def test_second_card_field_may_be_absent_from_both_but_not_from_one():
    assert align(card(retry=None), card(retry=None)).verdict == "comparable"
    assert align(card(retry=None), card()).having("unknown") == ["missingness"]
    assert align(card(event=None, numerator="a"), card(numerator="b")).having("differs") == ["event"]


def test_a_declared_axis_may_differ_but_must_be_stated():
    assert align(card(surfaces="a"), card(surfaces="b"), ["surface"]).having("varied") == ["surface"]
    assert align(card(surfaces=None), card(), ["surface"]).verdict == "undetermined"


def test_seed_resamples_and_repeats_are_notes():
    a = card(
        uncertainty={"method": "t", "seed": 1, "B": 10},
        repeats=3,
        surfaces={"x": 1, "backend": Incidental("a")},
    )
    b = card(
        uncertainty={"method": "T", "seed": 2, "B": 20},
        repeats=5,
        surfaces={"x": 1, "backend": Incidental("b")},
    )
    assert (align(a, b).verdict, len(align(a, b).notes)) == ("comparable", 4)


def test_weights_in_a_list_keep_their_order():
    assert align(card(weights=[0.2, 0.8]), card(weights=[0.8, 0.2])).having("differs") == ["aggregation"]


def test_names_are_not_numbers_and_a_seed_in_prose_is_a_note():
    assert align(card(surfaces=["3.10"]), card(surfaces=["3.1"])).having("differs") == ["surface"]
    alignment = align(*(card(uncertainty=f"bootstrap, 95%, seed {seed}") for seed in (1, 2)))
    assert (alignment.verdict, len(alignment.notes)) == ("comparable", 1)


def test_reason_is_the_smallest_difference():
    many = [f"surface-{number}" for number in range(40)]
    assert (
        align(card(surfaces=many), card(surfaces=many[1:])).fields["surface"].reason
        == "in surfaces, only the first has 'surface-0'"
    )
    reason = (
        align(*(card(query_frame="x " * 100 + word + " y" * 100) for word in ("left", "sinister")))
        .fields["query_frame"]
        .reason
    )
    assert "left" in reason and "sinister" in reason and len(reason) < 150


def test_synonyms_chain():
    lexicon = Lexicon([["reply", "response"], ["answer", "output"], ["Response", "answer"]])
    assert align(card(unit="reply"), card(unit="output"), lexicon=lexicon).verdict == "comparable"


def test_equal_proofs_settle_a_field_and_unequal_ones_do_not():
    a, b = (card(query_frame=text)._replace(proofs={"query_frame": "hash"}) for text in "ab")
    assert align(a, b).verdict == "comparable"
    assert align(a, a._replace(proofs={"query_frame": "other"})).verdict == "comparable"


def test_ceiling_is_what_both_permit():
    assert align(card(ceiling=["live", "Causal"]), card(ceiling="causal, rank")).ceiling == ("causal",)


WORDS = st.lists(st.sampled_from(["alpha", "beta", "gamma", "delta"]), min_size=1, max_size=3)
PHRASES = WORDS.map(" ".join)
VALUES = (
    PHRASES
    | st.lists(PHRASES, min_size=1, max_size=3)
    | st.dictionaries(PHRASES, PHRASES | st.integers(), min_size=1, max_size=3)
)
COMPLETE_CARDS = st.fixed_dictionaries(dict.fromkeys(PARTS, VALUES))
ANY_CARDS = st.fixed_dictionaries(
    {}, optional=dict.fromkeys(PARTS, st.sampled_from(["a", "b", None, ["a"], {"k": "a"}]))
)
AXES = st.lists(st.sampled_from(list(ALIGNMENT_FIELDS)), max_size=2)


def statuses(a, b, varies=()):
    return {name: field.status for name, field in align(Card("a", a), Card("b", b), varies).fields.items()}


def respelt(value, gap, rng, is_ordered=False):
    if isinstance(value, dict):
        return {respelt(key, gap, rng): respelt(item, gap, rng) for key, item in reversed(value.items())}
    if isinstance(value, list):
        return [respelt(item, gap, rng) for item in (value if is_ordered else rng.sample(value, len(value)))]
    return rng.choice([str.upper, str.title])(value).replace(" ", gap) if isinstance(value, str) else value


@given(ANY_CARDS, ANY_CARDS, AXES)
def test_alignment_is_symmetric(a, b, varies):
    assert statuses(a, b, varies) == statuses(b, a, varies)


@given(COMPLETE_CARDS, st.sampled_from(["_", "-", "–", "  ", " - "]), st.randoms())
def test_a_complete_card_aligns_with_any_respelling(fields, gap, rng):
    other = {
        part: respelt(value, gap, rng, is_ordered=part in ("weights", "aggregation"))
        for part, value in fields.items()
    }
    assert set(statuses(fields, other).values()) == {"aligned"}


@given(COMPLETE_CARDS, st.sampled_from(list(PARTS)))
def test_changing_one_field_moves_exactly_that_field(fields, part):
    moved = {
        name: status
        for name, status in statuses(fields, fields | {part: "epsilon"}).items()
        if status != "aligned"
    }
    assert moved == {PARTS[part]: "differs"}


@given(COMPLETE_CARDS, st.sampled_from(DECIDING_FIELDS), st.booleans(), AXES)
def test_a_card_without_a_deciding_field_is_never_comparable(fields, part, in_both, varies):
    lacking = {name: value for name, value in fields.items() if name != part}
    assert (
        align(Card("a", lacking), Card("b", lacking if in_both else fields), varies).verdict != "comparable"
    )

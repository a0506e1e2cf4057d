"""The public YAML test suite."""

import json

import pytest

from evallint.documents.source import Source


def json_stream(text):
    decoder, values = json.JSONDecoder(), []
    while text := text.lstrip():
        value, end = decoder.raw_decode(text)
        values.append(value)
        text = text[end:]
    return values


@pytest.fixture(scope="module")
def outcomes(shared):
    cases = json.loads((shared / "suites/yaml/cases.json").read_text(encoding="utf-8"))
    return [(case, Source("case.yaml", case["yaml"].encode())) for case in cases]


def test_what_is_accepted_has_the_suites_value(outcomes):
    accepted = [
        (case, s)
        for case, s in outcomes
        if not case["invalid"] and case["json"] is not None and s.is_readable
    ]
    different = {case["id"] for case, source in accepted if source.data != json_stream(case["json"])}
    assert not different
    assert len(accepted) >= 256


def test_invalid_cases_are_refused(outcomes):
    assert sum(bool(source.problems) for case, source in outcomes if case["invalid"]) >= 77

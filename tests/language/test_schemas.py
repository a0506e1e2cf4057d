import json

import pytest

import evallint
from evallint.language.schemas import Schema, bundled_schema

TEST = "significance: {{B: 10000, alpha: 0.05, {}}}\n"


@pytest.fixture
def structure(lint):
    """The errors, and the unknown keys."""
    return lambda text: [f for f in lint(text) if f.level == "error" or f.rule == "SCHEMA.UNKNOWN_KEY"]


@pytest.mark.parametrize(
    ("fields", "message", "advice"),
    [
        ("seed: '7'", "'seed' is the text '7'; expected a whole number or null", "without quotes"),
        ("power: '0,8'", "'power' is the text '0,8'; expected a number or null", "decimal point"),
        ("power: 80%", "'power' is the text '80%'; expected a number or null", "as a fraction"),
        ("power: 80", "'power' is 80; expected a fraction above 0 and below 1", ""),
        ("power: .nan", "'power' is the number NaN; expected a number or null", ""),
        ("n: 2.5", "'n' is the number 2.5; expected a whole number or null", ""),
        ("tails: both", "'tails' is 'both'; expected one of: two, one", ""),
        (
            "effect_size: cohen_d",
            "'effect_size' is 'cohen_d'; expected one of: delta, cohens_d, cliffs_delta",
            "'cohens_d'?",
        ),
        ("strata: task", "'strata' is the text 'task'; expected a list or null", ""),
        ("strata: [2024]", "this item of 'strata' is the number 2024; expected text", "in quotes"),
        ("online: !env ONLINE", "'online' is the text 'ONLINE'; expected true or false", ""),
    ],
)
def test_an_invalid_value_is_told_in_plain_words(structure, fields, message, advice):
    [found] = structure(TEST.format(fields))
    assert (found.rule, found.message) == ("SCHEMA.INVALID", message)
    assert advice in found.help and found.column > TEST.index("{}")


def test_alternatives_give_one_finding(structure):
    [found] = structure("metrology: {units: SI, check_dim: true, symbols: {t: 5}}")
    assert found.message == "'t' is 5; expected a unit such as ms, or \"—\" for none"


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("significance: {}", ["SIG.PARAMS_COMPLETE"]),
        ("significance: 0.05", ["SIG.PARAMS_COMPLETE"]),
        ("significance: {alpha: 5}", ["SIG.PARAMS_COMPLETE", "SCHEMA.INVALID"]),
        (TEST.format("method: T, tails: both"), ["SIG.METHOD_ALLOWED", "SCHEMA.INVALID"]),
        (TEST.format("method: t|bayes, tails: two|one"), ["SIG.METHOD_ALLOWED", "SCHEMA.PLACEHOLDER"]),
        (TEST.format("strata: ['task|locale|domain?']"), ["SCHEMA.PLACEHOLDER"]),
        (TEST.format("methd: t, colour: red, x-own: a|b"), ["KEY.MISSPELT", "SCHEMA.UNKNOWN_KEY"]),
        ("tasks: {qa: {significance: {B: 1, alpha: 2}}}", ["SCHEMA.INVALID"]),
        ("uncertainty: {components: [{}]}", ["UNC.COMPONENT"]),
        ("uncertainty: {correlation: {groups: [{rho: 2, name: 5}]}}", ["UNC.CORRELATION", "SCHEMA.INVALID"]),
        ("uncertainty: {correlation: {groups: [{name: <group>}]}}", ["SCHEMA.INVALID", "SCHEMA.PLACEHOLDER"]),
    ],
)
def test_the_schema_neither_repeats_a_finding_nor_hides_behind_one(structure, text, rules):
    assert [found.rule for found in structure(text)] == rules


def test_a_panels_fault_is_reported_once(lint):
    found = lint(
        "metric_card: {id: a}\npanel: {design: {item: 2, run: 3}, cells: -6}\n", select=["PANEL.", "SCHEMA."]
    )
    assert [finding.rule for finding in found] == ["PANEL.CELLS"]


def test_free_text_is_not_a_placeholder(lint):
    text = """
        metrology: {units: SI, check_dim: true, formulas: ["0<1"]}
        uncertainty: {propagation: {rule: bayes, prior: flat, likelihood: y|theta}}
        metrics: [{name: a, thresholds: {warn: "<5 or >9"}, pattern: yes|no, stop: <eos>}]
        metric_card: {id: a, numerator: cited|linked, retry: when latency < 3 s, surfaces: {stop: <eos>}}
    """
    assert lint(text, select="SCHEMA.") == []


def test_known_faults_need_no_explaining(structure, monkeypatch):
    monkeypatch.setattr(Schema, "explainer", property(lambda _: pytest.fail("jsonschema was asked")))
    found = structure("significance: {methd: t, alpha: 0.05, correction: holm, tails: two|one}")
    assert len(found) == 4


def test_a_rule_can_use_its_own_schema(lint):
    schema = {
        "required": ["owner"],
        "properties": {"run": {"anyOf": [{"type": "null"}, {"$ref": "run.json"}]}},
    }
    found = lint(
        {
            ".evallint.yaml": "rules: [team/pack.yaml]",
            "team/pack.yaml": "rules: [{id: T.JOB, when: $.job, assert: schema('job.json'), level: error}]",
            "team/job.json": json.dumps(schema),
            "team/run.json": '{"type": "object", "properties": {"retries": {"maximum": 3}}}',
            "a.yaml": "job:\n  run: {retries: 9}\n",
        }
    )
    assert [(f.line, f.column, f.message) for f in found] == [
        (1, 1, "'job' lacks 'owner'"),
        (2, 18, "'retries' is 9; expected at most 3"),
    ]


@pytest.mark.parametrize("name", ["chapter", "cards", "evidence"])
def test_a_part_of_the_config_schema_speaks_only_of_its_own_keys(name):
    """A config with none of a part's keys is not screened against it."""
    part = bundled_schema(name).contents
    assert part["type"] == "object"
    assert part.keys() - {"$schema", "$defs", "title", "description", "type"} <= {
        "properties",
        "dependentSchemas",
    }


def against(schema, text):
    settings = "schemas: {a.yaml: s.schema.json}"
    return {".evallint.yaml": settings, "s.schema.json": json.dumps(schema), "a.yaml": text}


@pytest.mark.parametrize(
    ("bounds", "refused"),
    [
        ({"maximum": 1}, [".inf", ".nan"]),
        ({"exclusiveMaximum": 1}, [".inf", ".nan"]),
        ({"minimum": 0}, ["-.inf", ".nan"]),
        ({"exclusiveMinimum": 0}, ["-.inf", ".nan"]),
        ({"multipleOf": 0.5}, [".inf", "-.inf", ".nan"]),
    ],
)
def test_a_bound_holds_for_infinity_and_nan(lint, bounds, refused):
    values = ["0.5", ".inf", "-.inf", ".nan"]
    found = lint(
        against({"additionalProperties": bounds}, "".join(f"k{i}: {v}\n" for i, v in enumerate(values)))
    )
    assert [values[each.line - 1] for each in found] == refused


def test_a_look_ahead_is_refused_with_its_cause(lint):
    with pytest.raises(evallint.EvallintError, match="no look-around"):
        lint(against({"properties": {"a": {"pattern": "^(?!test)"}}}, "a: b"))

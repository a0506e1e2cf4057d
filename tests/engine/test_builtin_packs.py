"""What every built-in rule must have, and its examples."""

import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from evallint import resources
from evallint.engine.examples import try_rule
from evallint.engine.packs import READING_PACK, builtin_packs, user_packs
from evallint.engine.rules import named_rules

RULES = [rule for pack in builtin_packs() for rule in pack.rules]
each_rule = pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.id)


@each_rule
def test_examples_behave(rule):
    assert [(outcome.name, outcome.fault) for outcome in try_rule(rule) if outcome.fault] == []


@each_rule
def test_is_documented(rule):
    assert rule.summary and rule.why and rule.help
    # A file that cannot be opened cannot be written as an example.
    assert (rule.passing and rule.failing) or rule.id == "YAML.UNREADABLE"


@each_rule
def test_unless_names_real_rules(rule):
    assert [name for name in rule.unless if not named_rules(name, [other.id for other in RULES])] == []


def test_ids_are_unique():
    assert len({rule.id for rule in RULES}) == len(RULES)


@pytest.mark.parametrize(
    "pack", [p for p in builtin_packs() if not p.path.endswith(READING_PACK)], ids=lambda p: p.title
)
def test_pack_is_one_that_a_user_could_write(pack):
    assert user_packs([pack.path])[0].rules == pack.rules


@pytest.mark.parametrize("path", sorted(Path(resources.SCHEMAS).glob("*.json")), ids=lambda path: path.name)
def test_schema_is_valid_and_described(path):
    schema = json.loads(path.read_text(encoding="utf-8"))
    Draft202012Validator.check_schema(schema)
    assert schema["$schema"].endswith("2020-12/schema") and schema["description"]

"""The record that `evallint freeze` leaves in a card or plan. Users store it, so no released format may change."""

import json
from datetime import UTC, datetime
from functools import cached_property
from hashlib import sha256
from typing import Any

from evallint.documents.nodes import Node, item_name
from evallint.language.context import Context
from evallint.model.benchmark import blocks
from evallint.model.card import ALIASES
from evallint.model.field import Record
from evallint.model.figure import figure_value
from evallint.model.labels import read_date
from evallint.model.written_card import PLAIN, as_name, card_nodes, version_of, version_order, words_of

KEY = "frozen"
FORMAT = 2
"""The newest. It adds to a plan the test and the thresholds of materiality, so a card still gets format 1."""
_FULL_NAMES = {alias: name for name, alias in ALIASES.items()}


def is_plan(node: Node) -> bool:
    return node.path == ("plan",)


def seal_of(node: Node, date: str, form: int | None = None) -> dict[str, Any]:
    """The hash decides; the short one per field lets a message say what changed."""
    form = form or (FORMAT if is_plan(node) else 1)
    content = _content(node)
    if form > 1:
        content |= {name: value for name, (_, value) in _beside_plan(node.document.root).items()}
    # With its format in the hash, a record cannot be passed off as one that seals less.
    digest = _hash(content if form == 1 else [form, content])
    version = {} if is_plan(node) else {"version": version_of(node)}
    fields = {key: _hash(value)[:8] for key, value in content.items()}
    return {"format": form, "date": date, **version, "hash": f"sha256:{digest}", "fields": fields}


def is_record(seal: Node) -> bool:
    return seal["format"].number in (1, FORMAT) and seal["hash"].text is not None


def is_own(seal: Node) -> bool:
    """A card that merges in a frozen one gets its record too, and is not bound by it."""
    key = seal.place.key
    # An anchor always stands before its alias.
    return (
        seal.exists and seal.parent is not None and key is not None and seal.parent.place.value[0] <= key[0]
    )


def is_superseded(seal: Node) -> bool:
    """A card's new version is free of the old one's seal. A plan's seal holds for good."""
    if seal.parent is None or is_plan(seal.parent):
        return False
    then, now = version_of(seal), version_of(seal.parent)
    older, newer = version_order(then), version_order(now)
    return newer > older if older and newer else now not in ("", then)


def changed_fields(seal: Node) -> list[str] | None:
    """None while the seal is intact."""
    assert seal.parent is not None
    now, then = seal_of(seal.parent, "", int(seal["format"].value)), seal["fields"].mapping
    if now["hash"] == seal["hash"].value:
        return None
    return [key for key in {**now["fields"], **then} if now["fields"].get(key) != then.get(key)]


def _content(node: Node) -> dict[str, Any]:
    if is_plan(node):
        return {key: _canonical(value) for key, value in node.mapping.items() if key != KEY}
    content = {
        key if _FULL_NAMES.get(key) in node.mapping else _FULL_NAMES.get(key, key): _canonical(value)
        for key, value in node.mapping.items()
        if key not in (KEY, "version")
    }
    if isinstance(content.get("surfaces"), list):
        content["surfaces"].sort(key=_hash)
    return content


def _beside_plan(root: Node) -> dict[str, tuple[Node, Any]]:
    """What decides a study's verdicts from outside its plan, by the name that a deviation gives it."""
    found: dict[str, tuple[Node, Any]] = {}
    for block in blocks(root, "significance"):
        name = "significance"
        if (task := block.parent) and task.parent:
            label = task.key if isinstance(task.key, str) else item_name(task.value).partition("=")[2]
            name = f"tasks.{label or task.key}.{name}"
        for setting in block.children():
            if setting.is_given and not str(setting.key).startswith("x-"):
                found[f"{name}.{setting.key}"] = setting, _canonical(setting.value)
    planned = planned_variants(root)
    for entry in root["sensitivities"].items():
        name, material = variant_name(entry), entry["material"]
        # One that the plan gives is sealed with the plan, and PLAN.SENSITIVITY holds the report to it.
        if material.is_given and not (name in planned and planned[name]["material"].is_given):
            size = figure_value(material)
            found[f"material.{name}"] = material, material.value if size is None else f"{size:.12g}"
    return found


def variant_name(entry: Node) -> str:
    return entry.text or as_name(entry["id"]) or as_name(entry["axis"])


def planned_variants(root: Node) -> dict[str, Node]:
    entries = root["plan"]["sensitivities"].items()
    return {variant_name(entry): entry for entry in entries if not entry["waived"].value}


def unlogged(root: Node, fields: list[str]) -> list[str] | None:
    """The fields that no deviation since the freeze answers for. None if one with no `field` answers for all."""
    frozen_on = read_date(root["plan"][KEY]["date"].text or "") or datetime.min.replace(tzinfo=UTC)
    ledger = root["deviations"].items()
    later = [each for each in ledger if (read_date(each["date"].text or "") or frozen_on) >= frozen_on]
    if any(not deviation["field"].is_given for deviation in later):
        return None
    named = {words_of(field).removeprefix("plan.") for each in later for field in each["field"].one_or_many()}
    # `significance` answers for `significance.tails`.
    return [
        field
        for field in fields
        if not any(f"{PLAIN.words(field)}.".startswith(f"{name}.") for name in named)
    ]


def _canonical(value: Any) -> Any:
    """What a formatter may change is left out: folding, and 1.0 for 1."""
    if isinstance(value, dict):
        return {key: _canonical(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_canonical, value))
    if isinstance(value, str):
        return " ".join(value.split())
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _hash(value: Any) -> str:
    return sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


class Seal(Record):
    """The `frozen` of a card or of the plan."""

    FIELDS = (
        "is_of_plan",
        "is_record",
        "is_of_later_format",
        "is_broken",
        "changed",
        "unlogged",
        "first_unlogged",
    )

    @property
    def is_of_plan(self) -> bool:
        return self.node.path[-2:-1] == ("plan",)

    @property
    def is_record(self) -> bool:
        return is_record(self.node)

    @property
    def is_of_later_format(self) -> bool:
        return (self.node["format"].number or 0) > FORMAT

    @cached_property
    def _changes(self) -> list[str] | None:
        changes = changed_fields(self.node) if self.is_record and not is_superseded(self.node) else None
        return changes if changes is not None and (self.is_of_plan or is_own(self.node)) else None

    @property
    def is_broken(self) -> bool:
        return self._changes is not None

    @property
    def changed(self) -> list[str]:
        return self._changes or []

    @cached_property
    def unlogged(self) -> list[str] | None:
        """None once deviations answer for every change."""
        fields = unlogged(self.node.document.root, self.changed)
        return fields if fields or not self.changed else None

    @property
    def first_unlogged(self) -> Node:
        """Where that field stands. One that was removed from outside the plan is shown at the record."""
        root = self.node.document.root
        if not self.unlogged:
            return self.node
        name, beside = self.unlogged[0], _beside_plan(root)
        if name in beside:
            return beside[name][0]
        return self.node if "." in name else root["plan"][name]


def seals(context: Context, root: Node) -> list[Seal]:
    return [Seal(owner[KEY], context) for owner in (*card_nodes(root), root["plan"]) if owner[KEY].value]


def unsealed_changes(context: Context, owner: Node) -> list[str]:
    """What has changed in a card or plan whose seal was deleted or replaced since the base revision."""
    earlier = context.in_base(owner)
    then = earlier[KEY] if earlier else None
    if (
        then is None
        or not (is_record(then) and is_own(then))
        or owner[KEY]["hash"].value == then["hash"].value
    ):
        return []
    seal = Node(then.value, KEY, owner, owner.document)
    return [] if is_superseded(seal) else changed_fields(seal) or []

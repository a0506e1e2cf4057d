"""A rule file to a checked Pack, with each mistake shown at its place in the file."""

import json
import os
from collections.abc import Callable, Collection
from functools import partial

from evallint.core import resources
from evallint.core.files import is_within
from evallint.core.findings import SEVERITY, Location, level_named
from evallint.core.spelling import did_you_mean, listing
from evallint.documents.nodes import Node
from evallint.documents.text import Path
from evallint.engine.packs.rules import EXAMPLE_FILE, Check, Example, FactKind, Mistake, Pack, Rule
from evallint.engine.plugins import PackFile, Registry
from evallint.engine.settings.strict import only_document, structural_faults
from evallint.language.binding import Scope, bind, bind_loop, parse_template
from evallint.language.schemas import bundled_schema
from evallint.language.selectors import check_selector, read_selector
from evallint.language.syntax import (
    FACT_FUNCTIONS,
    REASON,
    SCHEMA_FUNCTIONS,
    Expression,
    ExpressionError,
    Template,
    subtrees,
)

_OF_EXAMPLES = ("text", "files", "line", "message")


class PackReader:
    """`shipped` is given for a pack that a plugin brings; only such a pack has native functions."""

    def __init__(
        self, path: str, registry: Registry, shipped: PackFile | None, with_examples: bool = True
    ) -> None:
        self._with_examples = with_examples
        """Without them, rules have no definition or line either, which takes a second parse to find."""
        self._path = path
        self._registry = registry
        self._shipped = shipped
        self._scope = Scope(registry.functions(), os.path.dirname(path))
        self._mistakes: list[Mistake] = []
        self._rule_id = ""
        self._bound: list[Expression] = []

    def read(self, raw: bytes | OSError, digest: str) -> Pack:
        root = only_document(self._path, raw)
        entries = root["lint_rules"].items() + root["rules"].items()
        malformed = self._malformed(root)
        pack = Pack(
            self._path, digest, bool(self._shipped), root["title"].text or os.path.basename(self._path)
        )
        if () not in malformed:
            pack = pack._replace(
                facts=[self._fact_kind(kind) for kind in root["facts"].children()],
                markers=self._markers(root["markers"]),
                applies=self._expression(root["applies"], self._scope),
                native=self._native(root["native"]),
                alike=self._native(root["alike"]),
                adapters=[
                    self._among(n, "adapter", [a.name for a in self._registry.adapters])
                    for n in root["adapter"].one_or_many()
                ],
                files=_texts(root["files"]),
                seeks_misspellings=root["misspellings"].value is not False,
            )._replace(schemas=self._literals(SCHEMA_FUNCTIONS, 1))
        rules: dict[str, Rule] = {}
        for entry in (entry for entry in entries if entry["id"].text):
            self._rule_id, self._bound = entry["id"].value, []
            place = entry["id"].locate() if self._with_examples else Location(self._path, 1, 1, 1)
            rule = Rule(self._rule_id, "error", place)
            if first := rules.get(rule.id):
                advice = f"it is first defined on line {first.location.line}"
                self._mistakes.append(
                    Mistake("", f"the rule {rule.id} is defined twice", rule.location, advice)
                )
            else:
                rules[rule.id] = rule if entry.path in malformed else self._rule(rule, entry, root)
        return pack._replace(rules=list(rules.values()), mistakes=self._mistakes)

    def _malformed(self, root: Node) -> set[Path]:
        """The rules that do not fit the schema; the empty path stands for the pack's own keys."""
        if is_within(self._path, resources.RULES):  # The tests validate these, so that a first run need not.
            return set()
        owners: set[Path] = set()
        for failure in structural_faults(bundled_schema("rules"), root):
            path = failure.node.path
            owner = path[:2] if len(path) > 1 and path[0] in ("rules", "lint_rules") else ()
            # A misspelt key also leaves a needed one missing.
            if failure.node.exists or owner not in owners:
                rule_id = root.document.at(owner)["id"].text if owner and path[2:] != ("id",) else ""
                place = failure.node.locate(on_key=failure.on_key)
                self._mistakes.append(Mistake(rule_id or "", failure.reason, place, failure.help))
            owners.add(owner)
        return owners

    def _rule(self, rule: Rule, entry: Node, root: Node) -> Rule:
        given, scope = entry.mapping, self._with_lets(self._scope, entry)
        is_event = bool(self._shipped) and "native" in given and given.keys().isdisjoint(("when", "over"))
        checks = (
            [] if is_event else [self._check(c, entry, scope) for c in entry["checks"].items() or [entry]]
        )
        examples = entry["examples"] if self._with_examples else entry.holding(None)
        return rule._replace(
            level=max(
                (c.level for c in checks), key=SEVERITY.__getitem__, default=level_named(given["level"])
            ),
            checks=checks,
            selections=[(check.when, check.over) for check in checks],
            event=given["native"] if is_event else "",
            help=checks[0].help if checks else self._template(entry["help"], scope),
            required=given.get("required", False),
            unless=_texts(entry["unless"]) + _texts(root["unless"]),
            validated_by=_texts(entry["validated_by"]) + _texts(root["validated_by"]),
            is_catch_all=given.get("catch_all", False),
            is_essential=given.get("essential", False),
            files=_texts(entry["files"]),
            summary=given.get("summary", "").strip(),
            why=given.get("why", "").strip(),
            see=", ".join(_texts(entry["see"])),
            passing=list(map(_example, examples["pass"].items())),
            failing=list(map(_example, examples["fail"].items())),
            facts=self._literals(FACT_FUNCTIONS, 0),
            schemas=self._literals(SCHEMA_FUNCTIONS, 1),
            definition=_definition(entry) if self._with_examples else "",
        )

    def _check(self, own: Node, entry: Node, scope: Scope) -> Check:
        """What a check leaves out, it takes from its rule."""

        def setting(key: str) -> Node:
            return own[key] if key in own.mapping else entry[key]

        selecting = own if "when" in own.mapping or "over" in own.mapping else entry
        if selecting["when"].exists == selecting["over"].exists:
            self._refuse(own["when"], "a rule needs either 'when' or 'over', to say what it checks")
        if setting("needs").exists and not selecting["over"].exists:
            self._refuse(
                setting("needs"), "'needs' goes with 'over'; with 'when', the selector says this already"
            )
        loop = self._parsed(setting("for"), partial(bind_loop, scope=scope))
        if loop:
            self._bound.append(loop[1])
            scope = scope.with_name(loop[0])
        scope = scope if own is entry else self._with_lets(scope, own)
        related = ((str(n.key), self._expression(n, scope)) for n in setting("related").children())
        over = self._among(selecting["over"], "view", self._registry.views)
        return Check(
            when=self._selectors(setting("needs") if over else selecting["when"])
            or [f"$.{key}" for key in self._registry.view_keys.get(over, ())],
            over=over,
            assertion=self._expression(own["assert"], scope),
            native=self._native(own["native"]),
            level=level_named(setting("level").value),
            message=self._template(setting("message"), scope),
            help=self._template(setting("help"), scope),
            label=self._template(setting("label"), scope),
            at=self._expression(setting("at"), scope),
            related=[(note, place) for note, place in related if place],
            loop=loop,
            fix=self._expression(setting("fix")["set"], scope),
            fix_is_safe=setting("fix")["safe"].value is True,
        )

    def _with_lets(self, scope: Scope, owner: Node) -> Scope:
        for entry in owner["let"].children():
            if entry.key in ("value", "key", "parent", REASON) or not str(entry.key).isidentifier():
                self._refuse(entry, f"'{entry.key}' cannot be the name of a value")
            bound = self._expression(entry, scope)
            scope = scope.with_name(str(entry.key), bound.tree if bound else None)
        return scope

    def _fact_kind(self, kind: Node) -> FactKind:
        key, data = (
            self._expression(kind[k], self._scope) or bind("value", self._scope) for k in ("key", "data")
        )
        when, native = self._selectors(kind["when"]), self._native(kind["native"])
        return FactKind(str(kind.key), when, _texts(kind["files"]), key, data, native)

    def _native(self, node: Node) -> str:
        if not node.exists:
            return ""
        if not (self._shipped and self._shipped.natives):
            advice = "write an `assert`, or ship the pack in a plugin"
            self._refuse(node, "only a pack that a plugin brings can have native functions", advice)
            return ""
        module, _, name = f"{self._shipped.natives}.{node.value}".rpartition(".")
        return f"{module}:{name}"

    def _among(self, node: Node, noun: str, known: Collection[str]) -> str:
        if node.exists and node.value not in known:
            advice = did_you_mean(node.value, known) or f"the {noun}s are {listing(known, most=30)}"
            self._refuse(node, f"there is no {noun} called '{node.value}'", advice)
        return node.text or ""

    def _selectors(self, node: Node) -> list[str]:
        for selector in node.one_or_many():
            self._parsed(selector, check_selector)
        return list(dict.fromkeys(_texts(node)))

    def _markers(self, node: Node) -> list[str]:
        for marker in node.one_or_many():
            selector = read_selector(marker.value.replace("$..", "$.", 1))
            is_deep_path = marker.value.startswith("$..") and len(selector.steps) > 1
            if not selector.is_plain or not selector.steps or selector.steps[-1] is None or is_deep_path:
                self._refuse(marker, "a marker is a path of names and wildcards that ends in a name")
        return _texts(node)

    def _expression(self, node: Node, scope: Scope) -> Expression | None:
        bound = self._parsed(node, partial(bind, scope=scope))
        self._bound += [bound] if bound else []
        return bound

    def _template(self, node: Node, scope: Scope) -> Template:
        return self._parsed(node, partial(parse_template, scope=scope)) or []

    def _literals(self, functions: tuple[str, ...], position: int) -> list[str]:
        """One argument of each call to these functions. Binding has made sure that it is a literal."""
        calls = (tree for bound in self._bound for tree in subtrees(bound.tree) if tree.kind == "call")
        return sorted({call.parts[position].detail for call in calls if call.detail[0] in functions})

    def _parsed[T](self, node: Node, parse: Callable[[str], T]) -> T | None:
        if not node.exists:
            return None
        text = node.typed.strip()
        try:
            return parse(text)
        except ExpressionError as error:
            mistake = Mistake(self._rule_id, error.message, _locate_within(node, text, error), error.help)
            self._mistakes += [mistake] * (mistake not in self._mistakes)
            return None

    def _refuse(self, node: Node, message: str, advice: str = "") -> None:
        self._mistakes.append(Mistake(self._rule_id, message, node.locate(), advice))


def _texts(node: Node) -> list[str]:
    return [item.text for item in node.one_or_many() if item.text]


def _definition(entry: Node) -> str:
    source, lines = entry.document.source, []
    for part in (part for part in entry.children() if part.key not in ("summary", "why", "examples")):
        key, value, _, _, alias_key = part.place
        if key and not alias_key and "&" not in source.text[key[1] : value[0] + 1]:
            indent = " " * (source.lines.position(key[0])[1] - 1)
            lines.append(source.text[key[0] : value[1]].rstrip().replace(f"\n{indent}", "\n"))
        else:
            lines.append(f"{part.key}: {json.dumps(part.value, ensure_ascii=False)}")
    return "\n".join(lines)


def _example(node: Node) -> Example:
    given = node.mapping
    if node.text is not None or ("text" in given and given.keys() <= {*_OF_EXAMPLES}):
        files = {EXAMPLE_FILE: node.text if node.text is not None else given["text"]}
    elif type(given.get("files")) is dict:
        files = given["files"]
    else:
        return Example(given)
    return Example(files, given.get("line"), given.get("message", ""))


def _locate_within(node: Node, text: str, error: ExpressionError) -> Location:
    """Quotes, escapes and folding only add characters, so the text is a subsequence of what was typed."""
    source = node.home.source
    at, end = node.value_span
    at += source.text[at] in "'\"|>"
    offsets = []
    for index, character in enumerate(text[: error.end]):
        if not character.isspace():
            at = source.text.find(character, at, end) + 1
            if not at:
                return node.locate()
            offsets += [at] * (index >= error.start)
    return source.locate(offsets[0] - 1, offsets[-1]) if offsets else node.locate()

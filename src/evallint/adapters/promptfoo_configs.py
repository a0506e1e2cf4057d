"""A promptfoo config as rules see it: the view `promptfoo`, with references followed and defaults applied."""

import csv
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from typing import Any

lazy from jinja2 import Environment, TemplateSyntaxError, nodes
lazy from regress import Regex, RegressError

from evallint.adapters.promptfoo import JUDGED, is_config
from evallint.core.spelling import nearest
from evallint.documents.globs import has_wildcard
from evallint.documents.nodes import Node, documents_of
from evallint.documents.text import decode
from evallint.documents.workspace import OutsideProject
from evallint.language.context import Context
from evallint.model.field import Field, Record

_SCHEME = "file://"
_DATA = (".yaml", ".yml", ".json")
_TEXT = (".txt", ".md", ".j2")
_BARE_FILE = re.compile(r"[\w./*-]+\.(?:txt|md|j2|ya?ml|jsonl?|csv)")
_OWN_VARIABLES = re.compile(r"_.*|env|loop|null|undefined|sessionId|output|rubric")
_LONGEST_TEMPLATE, _LONGEST_PATTERN, _MOST_LINKS = 200_000, 2_000, 20


class Assertion(Record):
    FIELDS = ("base_type", "is_judged", "judge", "test_threshold", "members", "pattern_fault")

    def __init__(self, node: Node, test: Test) -> None:
        super().__init__(node, test.context)
        self.test, kind = test, node["type"].text or ""
        self.base_type, self.is_judged = kind.removeprefix("not-"), bool(JUDGED.fullmatch(kind))

    @cached_property
    def _tests(self) -> list[Test]:
        """Those that it applies to. A default's are all the others, if they can be read."""
        config = self.test.config
        return (self.test is config.default and config.is_whole and config.cases) or [self.test]

    @cached_property
    def judge(self) -> Field[Node]:
        own = [self.node["provider"], self.test.config.node["commandLineOptions"]["grader"]]
        return self.test.config.inherited(own, self._tests, "options", "provider")

    @cached_property
    def test_threshold(self) -> Field[Node]:
        own = self.node.parent and self.node.parent.parent
        return self.test.config.inherited([own["threshold"]] if own else [], self._tests, "threshold")

    @cached_property
    def members(self) -> list[Assertion]:
        return self.test.assertions_below(self.node)

    @cached_property
    def pattern_fault(self) -> str | None:
        """Why JavaScript refuses the value as a regular expression."""
        pattern = self.node["value"].text or ""
        if len(pattern) > _LONGEST_PATTERN or re.search(r"\{[{%]|^(?:file://|package:)", pattern):
            return None
        try:
            Regex(pattern.encode(errors="replace").decode())
        except RegressError as error:
            return str(error).lower()
        return None


class Test(Record):
    FIELDS = ("is_default", "assertions", "expanded")

    def __init__(self, node: Node, config: Config, scenario: tuple[Node, ...] = ()) -> None:
        super().__init__(node, config.context)
        self.config, self._scenario = config, scenario
        self.is_default = False
        self.own = self.assertions_below(node)

    def assertions_below(self, owner: Node) -> list[Assertion]:
        """At any depth. One that is behind a reference which cannot be followed has no type."""
        pending, found = [owner], dict[int, Assertion]()
        for node in pending:
            for each in self.config.entries(node["assert"]):
                if id(each.value) not in found:
                    found[id(each.value)] = Assertion(each, self)
                    pending.append(each)
        return list(found.values())

    @cached_property
    def assertions(self) -> Field[list[Assertion]]:
        """All that decide it. For `defaultTest`, those of every test."""
        config = self.config
        if self.is_default or self._scenario or any(self.node is n for n in config.scenario_settings):
            found, is_known = config.assertions, config.is_whole
        else:
            has_defaults = self.node["options"]["disableDefaultAsserts"].value is not True
            found, is_known = self.own + (config.default.own if has_defaults else []), config.has_default
        return Field(self.node, "given", found) if is_known else Field(self.node, "unknown")

    @cached_property
    def variables(self) -> dict[str, Node] | None:
        """None where code or an unread file may set some."""
        config, found = self.config, dict[str, Node]()
        for owner in (config.default.node, *self._scenario, self.node):
            is_unread = owner.exists and not isinstance(owner.value, dict | None)
            if is_unread or owner["options"]["transformVars"].exists:
                return None
            for block in config.entries(owner["vars"]):
                if type(block.value) is not dict or "$ref" in block.value:
                    return None
                found |= {str(each.key): each for each in block.children()}
        return found if config.has_default else None

    @cached_property
    def expanded(self) -> list[str]:
        """Its variables whose lists promptfoo turns into one test an item."""
        if any(t.node["options"]["disableVarExpansion"].value for t in (self, self.config.default)):
            return []
        return [
            str(each.key)
            for each in self.node["vars"].children()
            if each[0].text is not None and each[1].exists
        ]


class Variable(Record):
    """A name that a prompt or an assertion needs. It stands at the first such template."""

    FIELDS = ("name", "is_supplied", "lacking", "misspelt", "suggestion")

    def __init__(self, name: str, node: Node, tests: list[Test], config: Config) -> None:
        super().__init__(node, config.context)
        self.name = name
        without = [test for test in tests if test.variables is not None and name not in test.variables]
        self.is_supplied = len(without) < len(tests) or not config.is_whole
        self.misspelt: list[Node] = []
        self.lacking: list[Node] = []
        for test in without:
            unused = {key: at for key, at in (test.variables or {}).items() if key not in config.mentioned}
            if meant := nearest(name, unused, likeness=0.8):
                self.misspelt.append(unused[meant])
            else:
                self.lacking.append(test.node)
        self.misspelt = list({(each.document, each.path): each for each in self.misspelt}.values())
        self.suggestion = str(self.misspelt[0].key) if self.misspelt else None


class Config(Record):
    FIELDS = ("tests", "assertions", "variables", "looped", "missing_files")

    def __init__(self, node: Node, context: Context) -> None:
        super().__init__(node, context)
        self._files: dict[str, Node] = {}
        self._following: set[object] = set()
        default = next(iter(self.entries(node["defaultTest"])), node["defaultTest"])
        # An extension may rewrite any test before it runs.
        self.has_default = not (default.text or default["$ref"].exists or node["extensions"].value)
        self.default = Test(default, self)
        self.default.is_default = True
        sources: list[tuple[Node, tuple[Node, ...]]] = [(each, ()) for each in self.entries(node["tests"])]
        self.scenario_settings: list[Node] = []
        for scenario in self.entries(node["scenarios"]):
            settings = tuple(self.entries(scenario["config"]))
            self.scenario_settings += settings
            sources += [
                (each, settings) for each in self.entries(scenario["tests"]) or [scenario.holding("")]
            ]
        self.cases = [Test(each, self, settings) for each, settings in sources if _is_test(each)]
        self.is_whole = self.has_default and len(self.cases) == len(sources) > 0
        self._sheets = [each for each, _ in sources if (each.text or "").endswith(".csv")]
        others = [Test(each, self) for each in self.scenario_settings if _is_test(each)]
        self.tests = _once([*([self.default] if default.mapping else []), *others, *self.cases])
        self.assertions = _once([each for test in self.tests for each in test.own])

    def entries(self, node: Node, depth: int = 0) -> list[Node]:
        """The items of a list, with `$ref`s and data files read. What cannot be read stays as it is."""
        if not node.is_given or depth > _MOST_LINKS:
            return []
        if type(node.value) is list:
            return [each for item in node.items() for each in self._entry(item, depth)]
        return self._entry(node, depth)

    def _entry(self, node: Node, depth: int) -> list[Node]:
        def read() -> list[Node]:
            if (pointer := node["$ref"].text or "").startswith("#/"):
                target = node.document.at(
                    tuple(int(s) if s.isdecimal() and len(s) < 9 else s for s in pointer[2:].split("/"))
                )
                return [target] if target.exists and len(node.mapping) == 1 else []
            paths = self._paths(node) if (node.text or "").endswith(_DATA) else None
            return [self._root_of(path) or node for path in paths or ()]

        def followed() -> list[Node]:
            # A file or a pointer that leads back to itself ends here, unread.
            self._following.add(key)
            found = [each for target in targets for each in self.entries(target, depth + 1)]
            self._following.remove(key)
            return list({(each.document, each.path): each for each in found}.values())

        targets, key = read(), (node.document, node.path)
        if not targets or key in self._following or node in targets:
            return [node]
        return self.context.once(("promptfoo entries", self.node.document, key), followed)

    def _root_of(self, path: str) -> Node | None:
        if path not in self._files and (documents := documents_of(self.context.workspace.source(path))):
            self._files[path] = documents[0].root
        return self._files.get(path)

    def _paths(self, reference: Node) -> list[str] | None:
        """The files that a reference names. None if that cannot be told from the project."""
        name = re.sub(r"(\.\w+)(?::[\w.:]+|#.*)$", r"\1", (reference.text or "").removeprefix(_SCHEME))
        folder, base = os.path.split(name)
        if re.search(r"[{}$\\~]|://|^/", name) or has_wildcard(folder) or self.node["basePath"].exists:
            return None
        workspace = self.context.workspace
        # In a file of tests, some paths are relative to that file and some to the config.
        for beside in dict.fromkeys((self.node.document.source.path, reference.document.source.path)):
            try:
                names = [name]
                if has_wildcard(base) and not workspace.is_file(workspace.resolve(name, beside)):
                    listed = workspace.names_in(workspace.resolve(folder or ".", beside))
                    names = [os.path.join(folder, each) for each in listed if fnmatchcase(each, base)]
                paths = [workspace.resolve(each, beside) for each in names]
            except OutsideProject:
                return None
            if found := [path for path in paths if workspace.is_file(path) or workspace.is_folder(path)]:
                return found
        return []

    def _text_of(self, path: str) -> str:
        raw = self.context.workspace.read(path)
        with suppress(UnicodeDecodeError):
            return decode(raw) if isinstance(raw, bytes) else ""
        return ""

    def inherited(self, own: list[Node], tests: list[Test], *path: str) -> Field[Node]:
        """The first of `own` that is given, or else a setting that all these tests have or inherit."""

        def setting(owner: Node) -> Node:
            return owner.document.at((*owner.path, *path))

        shared = map(setting, (self.default.node, *self.scenario_settings))
        stated = [setting(test.node) for test in tests]
        for node in (*own, *shared, *(stated if all(each.is_given for each in stated) else ())):
            if node.is_given:
                return Field(node, "given", node)
        return Field(self.node, "absent") if self.has_default else Field(self.node, "default", self.node)

    @cached_property
    def _prompts(self) -> list[Node]:
        prompts = self.node["prompts"]
        if prompts.mapping:
            return [each.holding(each.key) for each in prompts.children()]
        return [p if p.text else p["raw" if p["raw"].exists else "id"] for p in prompts.one_or_many()]

    @cached_property
    def _templates(self) -> list[tuple[Node, str]]:
        """Each prompt's text, wherever it is kept. Code and hosted prompts give none."""
        found: list[tuple[Node, str]] = []
        for prompt in self._prompts:
            text = prompt.text or ""
            if not (text.startswith(_SCHEME) or _BARE_FILE.fullmatch(text)):
                found.append((prompt, text))
                continue
            for path in self._paths(prompt) or ():
                if path.endswith(_TEXT):
                    found.append((prompt, self._text_of(path)))
                elif path.endswith(_DATA) and (root := self._root_of(path)):
                    found.append((prompt, "\n".join(each.value for each in root.texts())))
        return found

    @cached_property
    def mentioned(self) -> set[str]:
        """Every word that a template or an assertion has."""
        texts = [text for _, text in self._templates]
        texts += [each.value for assertion in self.assertions for each in assertion.node["value"].texts()]
        code = (part for text in texts for part in re.findall(r"\{[{%][^{}]*|vars\W{1,2}\w+", text))
        return {word for part in code for word in re.findall(r"\w+", part)}

    @cached_property
    def looped(self) -> list[str]:
        loops = r"\{%-?\s*for\s[\w, ]{1,80}\sin\s+(\w+)|\{\{\s*(\w+)\s*\|\s*(?:join|dump)"
        return sorted({"".join(names) for _, text in self._templates for names in re.findall(loops, text)})

    @cached_property
    def variables(self) -> list[Variable]:
        if self.node["redteam"].exists or self.node["commandLineOptions"]["var"].exists:
            return []
        stored = {test.node["options"]["storeOutputAs"].text for test in self.tests}
        cases = self.cases + list(self._sheet_tests())
        # These may run on only some of the prompts, or on none.
        picky = ("prompts", "providers", "providerOutput")
        prompted = [
            t for t in cases if not any(n[key].exists for key in picky for n in (t.node, self.default.node))
        ]
        if (
            any(provider["prompts"].exists for provider in self.node["providers"].items())
            and len(self._prompts) > 1
        ):
            prompted = []
        needs: dict[str, tuple[Node, dict[Test, None]]] = {}
        uses = [(node, text, prompted) for node, text in self._templates]
        for test in (self.default, *self.cases):
            tests = (
                [t for t in cases if not t.node["options"]["disableDefaultAsserts"].value]
                if test.is_default and test.own
                else [test]
            )
            uses += [
                (v, v.value, tests) for each in test.own for v in each.node["value"].one_or_many() if v.text
            ]
        for node, text, tests in uses:
            for name in _needed(text) if tests else ():
                needs.setdefault(name, (node, {}))[1].update(dict.fromkeys(tests))
        return [
            Variable(name, node, list(tests), self)
            for name, (node, tests) in needs.items()
            if name not in stored
        ]

    def _sheet_tests(self) -> Iterator[Test]:
        """One test stands for all the rows of a CSV file, whose columns are the variables."""
        for reference in self._sheets:
            for path in self._paths(reference) or ():
                with suppress(csv.Error):
                    columns = next(csv.reader(self._text_of(path).splitlines()[:1]), [])
                    # Its delimiter can be set from the environment.
                    if columns and not any(";" in name or "\t" in name for name in columns):
                        variables = dict.fromkeys(map(str.strip, columns), "")
                        yield Test(reference.holding({"vars": variables, "$file": reference.value}), self)

    @cached_property
    def missing_files(self) -> list[Node]:
        listed = (*self._prompts, *self.node["tests"].one_or_many())
        bare = [node for node in listed if _BARE_FILE.fullmatch(node.text or "")]
        roots = [each for each in self.node.children() if each.key != "outputPath"]
        roots += [test.node for test in self.tests if test.node.document is not self.node.document]
        named = [n for root in (*roots, *self._prompts) for n in root.texts() if n.value.startswith(_SCHEME)]
        first = {node.value: node for node in reversed(bare + named)}
        return [node for node in first.values() if "\n" not in node.value and self._paths(node) == []]


def configs(context: Context, root: Node) -> list[Config]:
    is_ours = root.document.adapter == "promptfoo" and is_config(root)
    return [Config.at(root, context)] if is_ours else []


def _is_test(node: Node) -> bool:
    """A mapping with `path` names code that makes tests."""
    return type(node.value) is dict and not {"path", "$ref"} & node.value.keys()


def _once(records: list[Any]) -> list[Any]:
    """An alias or a reference may lead to one mapping many times."""
    return list({id(record.node.value): record for record in reversed(records)}.values())[::-1]


@lru_cache(maxsize=1000)
def _needed(template: str) -> tuple[str, ...]:
    """The variables that a template always prints. Nunjucks is parsed as Jinja, and never rendered."""
    if "{{" not in template or len(template) > _LONGEST_TEMPLATE:
        return ()

    def printed(node: nodes.Node) -> Iterator[str]:
        if isinstance(node, nodes.Name):
            yield node.name
        is_optional = isinstance(
            node, nodes.If | nodes.CondExpr | nodes.Or | nodes.And | nodes.Call | nodes.Macro
        )
        if not (is_optional or (isinstance(node, nodes.Filter) and node.name in ("default", "d"))):
            for child in node.iter_child_nodes():
                yield from printed(child)

    try:
        tree = Environment().parse(template)
        assigned = {name.name for name in tree.find_all(nodes.Name) if name.ctx != "load"}
        names = dict.fromkeys(printed(tree))
    except TemplateSyntaxError, RecursionError, ValueError:
        return ()
    return tuple(name for name in names if name not in assigned and not _OWN_VARIABLES.fullmatch(name))

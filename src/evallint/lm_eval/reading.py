"""Task files as lm-evaluation-harness reads them: YAML 1.1, with `include` merged in."""

from __future__ import annotations

import os
from typing import Any, Literal

from evallint.documents.nodes import Document, Node
from evallint.documents.source import Source
from evallint.documents.workspace import OutsideProject, Workspace
from evallint.language.failures import Failure
from evallint.language.values import describe, show
from evallint.lm_eval.recognition import ENTRY_KEYS, is_harness_config, may_be_group, may_inherit

MAX_INCLUDES = 64
# Not every task of this fork has a key that tells it apart.
_FORK = os.sep + os.path.join("lmms_eval", "tasks", "")
Kind = Literal["task", "python task", "group", "template", "possible group"]


class HarnessFile(Document):
    """A task, group or template, with all that it inherits. Its own `include` stays among its keys."""

    __slots__ = ("faults", "is_whole", "kind", "layers")

    def __init__(self, written: Document) -> None:
        super().__init__(written.source, written.index, {})
        self.layers = [written]
        """The file as written, and then each template that it reaches."""
        self.faults: list[Failure] = []
        self.is_whole = True
        """Whether every include was read. If not, an absent key may only seem absent."""
        self.kind: Kind = "template"


def as_harness_reads(document: Document, workspace: Workspace) -> Document:
    """The merged config of a harness file, and any other document unchanged."""
    written = document.data
    if type(written) is not dict or ENTRY_KEYS.isdisjoint(written):
        return document
    if not (may_inherit(written) or is_harness_config(written) or may_be_group(written)):
        return document
    if _FORK in document.source.path:
        return document
    own = _in_yaml_1_1(document.source, document.index)
    file = HarnessFile(own)
    if "include" in written:
        _inherit_all(file, own, workspace)
    file.data.update(own.data)
    if file.origins:
        for key in own.data:
            file.origins.pop(key, None)
    if is_harness_config(file.data):
        file.kind = _kind_of(file.data)
    elif may_be_group(file.data):
        file.kind = "possible group"
    else:
        return document
    return file


def harness_file(path: str, workspace: Workspace) -> HarnessFile | None:
    source = workspace.source(path)
    document = as_harness_reads(Document(source, 0, source.data[0]), workspace) if source.data else None
    return document if isinstance(document, HarnessFile) and document.kind != "possible group" else None


def one_or_many(node: Node) -> list[Node]:
    """The harness takes a single value wherever it takes a list."""
    return node.items() if type(node.value) is list else [node] if node.exists else []


def _kind_of(config: dict[str, Any]) -> Kind:
    if "class" in config:
        return "python task"
    if "group" in config and not ("dataset_path" in config and type(config.get("task")) is not list):
        return "group"
    return "template" if config.get("task") is None else "task"


def _in_yaml_1_1(source: Source, index: int) -> Document:
    source = source.as_pyyaml
    return Document(source, index, source.data[index] if source.data else None)


def _inherit_all(file: HarnessFile, own: Document, workspace: Workspace) -> None:
    """Hundreds of files in a folder may name one template, so what it brings is merged once."""
    path, name = own.source.path, own.data["include"]

    def merge() -> HarnessFile:
        first = HarnessFile(own)
        _inherit(first, own, workspace, (path,))
        return first

    shared = (
        workspace.once(("lm-eval heir", os.path.dirname(path), name), merge) if type(name) is str else None
    )
    # A fault is placed in the heir, and a file that is among its own templates has one.
    if shared is None or not shared.is_whole or path in shared.origins:
        _inherit(file, own, workspace, (path,))
    else:
        file.data.update(shared.data)
        file.origins.update(shared.origins)
        file.layers += shared.layers[1:]


def _inherit(file: HarnessFile, heir: Document, workspace: Workspace, chain: tuple[str, ...]) -> None:
    for reference in one_or_many(heir.root["include"]):
        template = _template(file, reference, workspace, chain)
        if isinstance(template, Failure):
            file.faults.append(template)
            file.is_whole = False
            continue
        file.layers.append(template)
        # Under its path too, so that its own faults are reported even if none of its keys survives.
        file.origins[template.source.path] = template
        if not template.source.is_readable:
            file.is_whole = False
            continue
        if "include" in template.data:
            _inherit(file, template, workspace, (*chain, template.source.path))
        inherited = [key for key in template.data if key not in ("include", "task_list")]
        file.data.update({key: template.data[key] for key in inherited})
        file.origins.update(dict.fromkeys(inherited, template))


def _template(
    file: HarnessFile, reference: Node, workspace: Workspace, chain: tuple[str, ...]
) -> Document | Failure:
    name, beside = reference.text, chain[-1]
    if not name:
        return Failure(reference, f"an include is {describe(reference.value)}; expected a file's name")
    key = ("lm-eval include", os.path.dirname(beside), name)
    template = workspace.once(key, lambda: _read_template(name, beside, workspace))
    if not isinstance(template, Document):
        return Failure(reference, f"the include {show(name)} {template[0]}", help=template[1])
    path = template.source.path
    if path in chain:
        route = " -> ".join(map(os.path.basename, (*chain[chain.index(path) :], path)))
        return Failure(reference, f"the includes form a cycle: {route}", help="remove one of them")
    if any(layer.source.path == path for layer in file.layers):
        reason = f"{show(name)} is included a second time, which the harness refuses as a cycle"
        return Failure(reference, reason, help="include each template once")
    if len(file.layers) > MAX_INCLUDES:
        return Failure(reference, f"over {MAX_INCLUDES} files are included", help="merge some of them")
    return template


def _read_template(name: str, beside: str, workspace: Workspace) -> Document | tuple[str, str]:
    """The template, or what is wrong with it and how to mend that."""
    try:
        path = workspace.resolve(name, beside)
    except OutsideProject:
        return (
            "is outside the project, so it is not read",
            "copy it in, or check from a folder that holds both",
        )
    if not workspace.is_file(path):
        return "names no file", _other_spelling(name, beside, workspace)
    template = _in_yaml_1_1(workspace.source(path), 0)
    documents: list[Any] = template.source.data
    if template.source.is_readable and (len(documents) != 1 or type(documents[0]) is not dict):
        return "does not hold one mapping", "a template has the same keys as a task"
    return template


def _other_spelling(name: str, beside: str, workspace: Workspace) -> str:
    stem = name.removesuffix(".yaml").removesuffix(".yml").removesuffix("_yaml")
    for other in (stem + ending for ending in ("", ".yaml", "_yaml", ".yml")):
        try:
            if workspace.is_file(workspace.resolve(other, beside)):
                return f"did you mean '{other}'?"
        except OutsideProject:
            continue
    return ""

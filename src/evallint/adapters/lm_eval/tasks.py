"""Task files as lm-evaluation-harness reads them: told from other YAML, in YAML 1.1, with `include` merged."""

import os
from typing import Any, Literal

from evallint.adapters.lm_eval.pins import release_for
from evallint.adapters.lm_eval.python_code import local_module
from evallint.adapters.lm_eval.releases import Release
from evallint.core.files import folder_of
from evallint.core.spelling import nearest
from evallint.documents.nodes import Document, Node
from evallint.documents.scalars import Tagged
from evallint.documents.source import Source
from evallint.documents.workspace import OutsideProject, Workspace
from evallint.language.context import Failure
from evallint.language.values import describe, show

FUNCTION_TAG = "!function"
OUTPUT_TYPES = ("generate_until", "loglikelihood", "loglikelihood_rolling", "multiple_choice")

_TELLING_KEYS = frozenset(
    """aggregate_metric_list doc_to_choice doc_to_decontamination_query doc_to_target doc_to_text
    fewshot_config fewshot_delimiter fewshot_split group_alias should_decontaminate task_alias""".split()  # noqa: SIM905
)
KNOWN_KEYS = _TELLING_KEYS | frozenset(
    """class custom_dataset dataset_kwargs dataset_name dataset_path description doc_to_audio doc_to_image
    filter_list gen_prefix generation_kwargs group include metadata metric_list num_fewshot output_type
    process_docs process_results recipe repeats tag target_delimiter task task_list test_split training_split
    unsafe_code use_prompt validation_split""".split()  # noqa: SIM905
)
_COMMON_WORDS = frozenset("class description group include metadata recipe repeats tag task".split())  # noqa: SIM905

# lmms-eval is a fork whose task files look the same and follow other rules.
_KEYS_OF_FORKS = frozenset(
    ("doc_to_messages", "doc_to_visual", "lmms_eval_specific_kwargs", "model_specific_prompt_kwargs")
)


def is_function(value: Any) -> bool:
    return type(value) is Tagged and value.tag == FUNCTION_TAG


def may_inherit(written: dict[str, Any]) -> bool:
    """Whether a file's `include` is worth following to learn what the file is."""
    return "include" in written and ("task" in written or "group" in written or _is_mostly_known(written))


def is_harness_config(merged: dict[str, Any]) -> bool:
    """With no telling sign, a file must have the shape of a group or an heir, and few foreign keys."""
    if not _KEYS_OF_FORKS.isdisjoint(merged):
        return False
    if _has_telling_sign(merged):
        return _is_mostly_known(merged) or is_function(merged.get("class"))
    task, group, include = merged.get("task"), merged.get("group"), merged.get("include")
    if isinstance(group, str) and type(task) is list:
        return all(isinstance(m, str | dict | None) for m in task) and 2 * _foreign(merged) < len(merged)
    if isinstance(task, str) and isinstance(include, str | list):
        has_own_word = not (KNOWN_KEYS - _COMMON_WORDS).isdisjoint(merged)
        return 2 * _foreign(merged) < len(merged) if has_own_word else not _foreign(merged)
    return False


def may_be_group(merged: dict[str, Any]) -> bool:
    """A group whose members are not a list under `task`. Other tools' files look the same."""
    has_members = isinstance(merged.get("task"), str) or type(merged.get("tasks")) is list
    return has_members and isinstance(merged.get("group"), str) and not _foreign(merged)


def _foreign(config: dict[str, Any]) -> int:
    """How many keys are not the harness's, nor a slip for one."""
    return sum(not nearest(key, KNOWN_KEYS, likeness=0.85) for key in config.keys() - KNOWN_KEYS)


def _has_telling_sign(config: dict[str, Any]) -> bool:
    if not _TELLING_KEYS.isdisjoint(config) or config.get("output_type") in OUTPUT_TYPES:
        return True
    metrics = config.get("metric_list")
    if type(metrics) is list and any(type(entry) is dict and "metric" in entry for entry in metrics):
        return True
    return any(
        key.startswith("doc_to_") or (key in KNOWN_KEYS and is_function(value))
        for key, value in config.items()
    )


def _is_mostly_known(config: dict[str, Any]) -> bool:
    return 2 * len(KNOWN_KEYS.intersection(config)) >= len(config)


MAX_INCLUDES = 64
# Not every task of this fork has a key that tells it apart.
_FORK = os.sep + os.path.join("lmms_eval", "tasks", "")
type Kind = Literal["task", "python task", "group", "template", "possible group"]


class HarnessFile(Document):
    """A task, group or template, with all that it inherits. Its own `include` stays among its keys."""

    __slots__ = ("faults", "is_whole", "kind", "layers", "release", "verdict")
    noun = "task"

    def __init__(self, written: Document, release: Release) -> None:
        super().__init__(written.source, written.index, {})
        self.release = release
        self.verdict: dict[str, list[Failure]] | None = None
        """The faults in its settings by subject, once the checks have looked."""
        self.layers = [written]
        """The file as written, and then each template that it reaches."""
        self.faults: list[Failure] = []
        self.is_whole = True
        """Whether every include was read. If not, an absent key may only seem absent."""
        self.kind: Kind = "template"

    @property
    def is_whole_task(self) -> bool:
        """Whether the harness builds a task from these keys alone, so that an absent key takes its default."""
        return (
            self.is_whole
            and self.kind == "task"
            and isinstance(self.data["task"], str)
            and "task_list" not in self.data
        )


def view(document: Document, workspace: Workspace) -> HarnessFile | None:
    """The merged config of a harness file."""
    written = document.data
    if type(written) is not dict or _FORK in document.source.path:
        return None
    is_plain = may_inherit(written) or is_harness_config(written) or may_be_group(written)
    if not (is_plain or _points_to_a_neighbour(document, workspace)):
        return None
    own = _in_yaml_1_1(document.source, document.index)
    file = HarnessFile(own, release_for(document.source.path, workspace))
    if "include" in written:
        _inherit_all(file, own, workspace)
    file.data.update(own.data)
    if file.origins:
        for key in own.data:
            file.origins.pop(key, None)
    if not is_plain or is_harness_config(file.data):
        file.kind = _kind_of(file.data)
        file.is_whole &= is_plain
    elif may_be_group(file.data):
        file.kind = "possible group"
    else:
        return None
    return file


def harness_file(path: str, workspace: Workspace) -> HarnessFile | None:
    source = workspace.source(path)
    document = view(Document(source, 0, source.data[0]), workspace) if source.data else None
    return document if isinstance(document, HarnessFile) and document.kind != "possible group" else None


def _points_to_a_neighbour(document: Document, workspace: Workspace) -> bool:
    """A task whose `class` lacks its tag, or whose `include` is misspelt, is known by the file that it names."""
    written, path = document.data, document.source.path
    if not isinstance(written.get("task"), str) or _foreign(written):
        return False
    if module := str(written.get("class", "")).rpartition(".")[0]:
        return local_module(module, path, workspace) is not None
    typed = nearest("include", written.keys() - KNOWN_KEYS)
    template = _read_template(str(written[typed]), path, workspace) if typed else None
    return isinstance(template, Document) and type(template.data) is dict and is_harness_config(template.data)


def base_of(path: str, release: Release, workspace: Workspace) -> str:
    """The file beside which the includes and functions of a task are looked for."""
    if not (release.has("links are resolved") and workspace.is_link(path)):
        return path
    try:
        return workspace.resolve(os.path.basename(path), path)
    except OutsideProject:
        return path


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
    path, name = base_of(own.source.path, file.release, workspace), own.data["include"]

    def merge() -> HarnessFile:
        first = HarnessFile(own, file.release)
        _inherit(first, own, workspace, (path,))
        return first

    shared = (
        workspace.once(("lm-eval heir", folder_of(path), name, file.release), merge)
        if type(name) is str
        else None
    )
    # A fault is placed in the heir, and a file that is among its own templates has one.
    if shared is None or not shared.is_whole or path in shared.origins:
        _inherit(file, own, workspace, (path,))
    else:
        file.data.update(shared.data)
        file.origins.update(shared.origins)
        file.layers += shared.layers[1:]


def _inherit(file: HarnessFile, heir: Document, workspace: Workspace, chain: tuple[str, ...]) -> None:
    references = heir.root["include"].one_or_many()
    for reference in references if file.release.has("last include wins") else reversed(references):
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
    if file.release.has("includes from the working folder") and _is_at_root(name, workspace):
        beside = os.path.join(workspace.root, "")
    key = ("lm-eval include", os.path.dirname(beside), name)
    template = workspace.once(key, lambda: _read_template(name, beside, workspace))
    if not isinstance(template, Document):
        return Failure(reference, f"the include {show(name)} {template[0]}", help=template[1])
    path = template.source.path
    if path in chain:
        route = " -> ".join(map(os.path.basename, (*chain[chain.index(path) :], path)))
        return Failure(reference, f"the includes form a cycle: {route}", help="remove one of them")
    if any(layer.source.path == path for layer in file.layers) and not file.release.has("diamond includes"):
        reason = f"{show(name)} is included a second time, which {file.release} refuses as a cycle"
        return Failure(reference, reason, help=f"include it once; {file.release.history('diamond includes')}")
    if len(file.layers) > MAX_INCLUDES:
        return Failure(reference, f"over {MAX_INCLUDES} files are included", help="merge some of them")
    return template


def _is_at_root(name: str, workspace: Workspace) -> bool:
    """A bare name is taken to be beside its file, since the working folder may be any."""
    try:
        return "/" in name and workspace.is_file(workspace.resolve(name, os.path.join(workspace.root, "")))
    except OutsideProject:
        return False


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


def shot_settings(config: dict[str, Any]) -> dict[str, Any]:
    settings = config.get("fewshot_config")
    return settings if type(settings) is dict else {}


def evaluated_split(config: dict[str, Any]) -> Any:
    return config.get("test_split") or config.get("validation_split")


def named_pool(config: dict[str, Any]) -> Any:
    """The split that is set aside for shots, if there is one."""
    return shot_settings(config).get("split", config.get("fewshot_split"))


def pool_key(config: dict[str, Any]) -> tuple[str, ...] | None:
    """The setting that decides where shots come from."""
    settings = shot_settings(config)
    if named_pool(config) is not None:
        return ("fewshot_config", "split") if "split" in settings else ("fewshot_split",)
    if settings.get("samples") is not None:
        return ("fewshot_config", "samples")
    fallbacks = ("training_split", "validation_split", "test_split")
    return next(((key,) for key in fallbacks if config.get(key) is not None), None)

"""Running the checks on a task's settings: once for all that alike heirs share, and for a group's members.

Each function at the end is the `native` of one rule, and gives that rule's part of the verdict.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from evallint.adapters.lm_eval.task_view import Task
from evallint.adapters.lm_eval.tasks import KNOWN_KEYS, HarnessFile, pool_key
from evallint.checks.lm_eval import (
    choices,
    columns,
    datasets,
    filters,
    functions,
    loader,
    members,
    metrics,
    patterns,
    prompts,
    settings,
    shots,
    structure,
    templates,
)
from evallint.core.files import folder_of
from evallint.core.spelling import nearest
from evallint.documents.nodes import Node
from evallint.documents.workspace import Workspace
from evallint.language.context import Context, Failure
from evallint.language.values import Skipped, show

type Verdict = dict[str, list[Failure]]


class TaskCheck(NamedTuple):
    subject: str
    key: str
    """It is for a task that has this key. If that is empty, it is for every task."""
    find: Callable[[Task], Iterable[Failure]]
    sign: str = ""
    """If the key holds text, it finds a fault only if this is in the text."""


def _for_each(
    subject: str, find: Callable[[str, Task], Iterable[Failure]], keys: Iterable[str], sign: str = ""
) -> list[TaskCheck]:
    return [TaskCheck(subject, key, partial(find, key), sign) for key in keys]


_FREE_KEYS = frozenset(
    """custom_dataset dataset_kwargs dataset_name dataset_path description doc_to_choice
    doc_to_decontamination_query doc_to_target doc_to_text fewshot_config fewshot_split gen_prefix include
    metadata process_docs tag target_delimiter task task_alias test_split training_split validation_split""".split()  # noqa: SIM905
)
"""The pack's rules in the language ask at most whether these are set, so only CHECKS can tell heirs apart by them."""
_NAMES = frozenset(("task", "task_alias", "tag", "dataset_name"))
_TEMPLATED = (*templates.RENDERED, "fewshot_config")
_WITH_PATTERNS = ("metric_list", "filter_list")
CHECKS = (
    TaskCheck("schema", "filter_list", filters.faulty_steps),
    TaskCheck("schema", "fewshot_config", shots.unknown_sampler),
    TaskCheck("schema", "fewshot_config", settings.ignored_shot_keys),
    TaskCheck("schema", "generation_kwargs", settings.misspelt_generation_keys),
    *_for_each("call", functions.unfit_function, functions.CALLS, "!function"),
    TaskCheck("call", "custom_dataset", functions.unfit_loader),
    TaskCheck("call", "fewshot_config", functions.unfit_shot_functions),
    TaskCheck("call", "filter_list", functions.unfit_filter_functions),
    TaskCheck("call", "metric_list", functions.unfit_metric_functions),
    *_for_each(
        "escape", templates.literal_escapes, (*_TEMPLATED, *templates.VERBATIM, "generation_kwargs"), "\\n"
    ),
    *_for_each("template", templates.broken_templates, (*_TEMPLATED, "doc_to_decontamination_query"), "{"),
    *_for_each("template", patterns.broken_patterns, _WITH_PATTERNS),
    *_for_each("pattern", patterns.misread_patterns, _WITH_PATTERNS),
    TaskCheck("metric", "metric_list", metrics.stray_keys),
    TaskCheck("metric", "metric_list", metrics.wrong_directions),
    TaskCheck("metric", "metric_list", metrics.unscored_metrics),
    TaskCheck("metric", "metric_list", metrics.repeated_metrics),
    TaskCheck("filter", "filter_list", filters.misplaced_steps),
    TaskCheck("filter", "filter_list", filters.steps_that_stop_on_some_answers),
    TaskCheck("choice", "doc_to_choice", choices.faulty_choices),
    TaskCheck("choice", "doc_to_choice", choices.targets_outside_choices),
    TaskCheck("choice", "doc_to_choice", choices.doubled_space),
    TaskCheck("choice", "doc_to_target", choices.padded_target, "}}"),
    *_for_each("prompt", prompts.quoted_fields, ("doc_to_text", "doc_to_target", "description"), "{{"),
    TaskCheck("prompt", "doc_to_text", prompts.faulty_prompt),
    TaskCheck("spacing", "description", prompts.glued_description),
    TaskCheck("spacing", "doc_to_text", prompts.space_before_answer),
    TaskCheck("data", "dataset_path", datasets.faulty_source),
    TaskCheck("data", "dataset_kwargs", datasets.unloadable_files),
    TaskCheck("data", "dataset_kwargs", datasets.absent_splits),
    TaskCheck("data", "dataset_kwargs", datasets.unlike_splits),
    TaskCheck("field", "dataset_kwargs", columns.missing_fields),
    TaskCheck("field", "fewshot_config", columns.missing_fields_in_samples),
    TaskCheck("field", "doc_to_target", columns.fields_of_wrong_type),
    TaskCheck("count", "num_fewshot", shots.too_few_examples),
    TaskCheck("leak", "", shots.shots_from_scored_split),
    TaskCheck("leak", "dataset_kwargs", shots.shots_among_scored_items),
)


_WHEN_ABSENT = {key: TaskCheck("schema", "", partial(structure.absent_key, key)) for key in structure.NEEDED}


def _run(check: TaskCheck, task: Task) -> list[Failure]:
    found: list[Failure] = []
    task.asked.clear()
    try:
        found.extend(check.find(task))
    except Skipped:
        return found
    return found


def _checks_for(config: Mapping[str, object]) -> list[TaskCheck]:
    absent = [check for key, check in _WHEN_ABSENT.items() if config.get(key) is None]
    return absent + [check for check in CHECKS if not check.key or check.key in config]


def _verdict(context: Context, file: HarnessFile) -> Verdict:
    if file.kind == "group":
        return context.once(("lm-eval verdict", file.index), lambda: _of_group(context, file))
    file.verdict = {}  # If a check has a defect, one rule reports it and not all of them.
    file.verdict = _of_task(file, context.workspace)
    return file.verdict


def _of_task(file: HarnessFile, workspace: Workspace) -> Verdict:
    checks, faults = _left_for_heir(file, workspace), list[Failure]()
    if checks is None:
        checks = [] if file.kind == "possible group" else _checks_for(file.data)
        faults = _faults_in_keys(file)
    verdict = {"schema": faults} if faults else {}
    if checks:
        task = _task_in(file, workspace, _faulty_keys(faults))
        for check in checks:
            if check.sign and type(text := file.data[check.key]) is str and check.sign not in text:
                continue
            if found := _run(check, task):
                verdict.setdefault(check.subject, []).extend(found)
    return verdict


def _left_for_heir(file: HarnessFile, workspace: Workspace) -> Sequence[TaskCheck] | None:
    """Of heirs that give the same keys to the same templates, the first is checked whole.

    For the others there remain the checks that asked for one of those keys, or that found a fault.
    None if the file must be checked whole.
    """
    own, *inherited = file.layers
    if not inherited or not file.is_whole_task or None in own.data.values():
        return None
    # Any text will do for a key but output_type.
    is_plain = "output_type" not in own.data and all(isinstance(value, str) for value in own.data.values())
    if not is_plain and settings.faults_in_settings(own.root, file.release):
        return None

    def sift() -> list[TaskCheck] | None:
        if _faults_in_keys(file):
            return None
        task = _task_in(file, workspace)
        return [c for c in _checks_for(file.data) if _run(c, task) or not task.asked.isdisjoint(own.data)]

    paths = (layer.source.path for layer in inherited)
    return workspace.once(("lm-eval heirs", folder_of(file.source.path), is_plain, *paths, *own.data), sift)


def _faults_in_keys(file: HarnessFile) -> list[Failure]:
    faults = settings.faults_in_settings(file.root, file.release)
    if file.kind == "group" or (file.kind == "task" and type(file.data["task"]) is not list):
        faults += settings.refused_keys(file.root, file.release, is_group=file.kind == "group")
    return list({fault.node.path: fault for fault in faults}.values())


def _faulty_keys(faults: list[Failure]) -> frozenset[str]:
    """The settings that have a fault in them, and those for which an unknown key may be a typo."""
    reached = {str(step) for fault in faults for step in fault.node.path}
    unknown = {str(fault.node.key) for fault in faults if fault.on_key} - KNOWN_KEYS
    meant = (key for key in KNOWN_KEYS if nearest(key, unknown)) if unknown else ()
    return frozenset((*reached, *meant))


def _task_in(
    file: HarnessFile,
    workspace: Workspace,
    faulty: frozenset[str] = frozenset(),
    overrides: dict[str, Node] | None = None,
) -> Task:
    is_whole = file.is_whole_task
    return Task(file.root, file.release, workspace, is_whole=is_whole, faulty=faulty, overrides=overrides)


def _of_group(context: Context, group: HarnessFile) -> Verdict:
    """A fault that a group's settings cause is reported once, at the setting, however many members have it."""
    faults = _faults_in_keys(group)
    verdict, faulty = {"schema": faults}, _faulty_keys(faults)
    reported: set[tuple[TaskCheck, object]] = set()
    for member in members.tasks_below(context, group.root) if members.has_settings(group.root) else ():
        for check, fault in _caused_by_group(member, group, faulty, context.workspace):
            if (check, fault.node.path) not in reported:
                reported.add((check, fault.node.path))
                verdict.setdefault(check.subject, []).append(fault)
    return verdict


def _caused_by_group(
    member: members.MemberTask, group: HarnessFile, faulty: frozenset[str], workspace: Workspace
) -> Iterator[tuple[TaskCheck, Failure]]:
    given = {key: node for key, node in member.overrides.items() if node.document is group}
    if given.keys() <= members.LABELS:
        return
    values = {key: node.value for key, node in given.items()}
    file = member.fact.node.document if member.fact else None
    if isinstance(file, HarnessFile):
        faulty |= _faulty_keys(_faults_in_keys(file)) - given.keys()
        task, alone = _task_in(file, workspace, faulty, given), _task_in(file, workspace, faulty)
        config = file.data | values
    else:
        is_whole = member.is_defined_in_place(group.release)
        task = Task(member.entry, group.release, workspace, is_whole=is_whole, faulty=faulty, overrides=given)
        alone, config = None, values
    for check in _checks_for(config):
        for fault in _run(check, task):
            causes = [node for key, node in given.items() if key in task.asked]
            if fault.node.document is group:
                yield check, fault
            elif (
                causes
                and alone
                and fault.level != "info"
                and fault.reason not in (f.reason for f in _run(check, alone))
            ):
                reason = f"in {show(member.name)}, {fault.reason}"
                related = (("in the member", fault.node),)
                yield (
                    check,
                    fault._replace(node=causes[0], reason=reason, related=related, edits=(), on_key=False),
                )


def likeness(context: Context, config: Node) -> Hashable:
    """Equal for heirs that give the same plain keys to the same templates, and have the same faults."""
    file = config.document
    assert isinstance(file, HarnessFile)
    own, *inherited = file.layers
    path, given = own.source.path, own.data
    if not (inherited and file.is_whole_task and own.index == 0 and path.endswith(".yaml")):
        return None
    if not _FREE_KEYS.issuperset(given) or None in given.values() or loader.may_be_refused(own.source):
        return None
    shape = (file.release, *[layer.source.path for layer in inherited], *given)

    def judge() -> Hashable:
        if functions.has_faults(own, file.release, context):
            return None
        file.verdict = _of_task(file, context.workspace)
        faults = [fault for found in file.verdict.values() for fault in found]
        if any(node.path[0] in given for fault in faults for node in _places_of(fault)):
            return None
        return (
            shape,
            pool_key(file.data),
            *[(fault.node.path, fault.reason, fault.help) for fault in faults],
        )

    # Most heirs differ only in their names, and then the checks need not run again. A tag changes a text's meaning.
    if "!" in own.source.text:
        return judge()
    values = [repr(value) for key, value in given.items() if key not in _NAMES or type(value) is not str]
    return context.workspace.once(("lm-eval likeness", folder_of(path), shape, *values), judge)


def _places_of(fault: Failure) -> list[Node]:
    return [fault.node, *(place for _, place in fault.related if isinstance(place, Node))]


def _rule(subject: str) -> Callable[[Context, Node], Sequence[Failure]]:
    def faults(context: Context, config: Node) -> Sequence[Failure]:
        file = config.document
        assert isinstance(file, HarnessFile)
        return (_verdict(context, file) if file.verdict is None else file.verdict).get(subject, ())

    return faults


_schema_faults, _call_faults = _rule("schema"), _rule("call")


def is_runnable(context: Context, config: Node) -> Sequence[Failure]:
    file = config.document
    assert isinstance(file, HarnessFile)
    if file.kind == "possible group" and not structure.names_a_task(context, config):
        return ()
    faults = _schema_faults(context, config)
    if any(fault.level is None for fault in faults):
        return faults
    return [*faults, *(loader.refusals(file, context.workspace) or structure.reasons_to_skip(context, file))]


def functions_are_sound(context: Context, config: Node) -> Sequence[Failure]:
    return [*functions.unresolved(context, config), *_call_faults(context, config)]


has_real_line_breaks = _rule("escape")
templates_parse = _rule("template")
patterns_match_as_meant = _rule("pattern")
metrics_are_sound = _rule("metric")
filters_fit = _rule("filter")
choices_are_sound = _rule("choice")
prompt_shows_the_item = _rule("prompt")
parts_are_spaced = _rule("spacing")
data_loads = _rule("data")
fields_fit = _rule("field")
has_enough_shots = _rule("count")
shots_are_held_out = _rule("leak")

"""A record of Every Eval Ever: results from any framework or leaderboard, and perhaps their items."""

import hashlib
import json
import math
import os
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any, NamedTuple

from evallint.adapters import reported
from evallint.adapters.reported import dataset_entries, exact, in_part
from evallint.core.files import MAX_LOG_BYTES
from evallint.core.spelling import counted
from evallint.core.store import digest_of
from evallint.documents.nodes import Document, Node
from evallint.documents.workspace import Workspace
from evallint.language.context import Failure
from evallint.model.card import Incidental, Unrecorded
from evallint.model.field import Field, NoValue, derive, flag, whole_count
from evallint.model.run import Items, Result, Run

_GAP = Unrecorded("an Every Eval Ever record need not state it")
_SUPPORTED = re.compile(r"0\.[0-3](\..*)?")
_SCALES: dict[object, str] = dict.fromkeys(("proportion", 1), "fraction")
_SCALES |= dict.fromkeys(("percent", "percentage", 100), "percent")
_MEAN_OF_ITEMS = re.compile(
    r"(?!.*(macro|balanced|std|var)).*(acc|match|mean|pass_rate|resolve|correct|pass@1$)"
)
_PROMPT = ("prompt_template", "eval_plan")
_LONGEST_NAME = 30
_LONGEST_QUESTION = 500


def view(document: Document, workspace: Workspace) -> Document | None:
    root = document.root
    if not (root["schema_version"].exists and root["evaluation_id"].exists and root["model_info"].exists):
        return None
    if not _SUPPORTED.fullmatch(str(root["schema_version"].value)):
        reason = "this version of Every Eval Ever's schema is not supported; 0.0 to 0.3 are"
        raise reported.unsupported(root["schema_version"], reason)
    return document


def runs(document: Document, workspace: Workspace) -> list[Run]:
    root = document.root
    entries = [entry for entry in root["evaluation_results"].items() if entry.mapping]
    subjects = reported.told_apart(
        [f"{_task(entry)}/{_metric(entry)}" for entry in entries],
        [entry["evaluation_result_id"].text or "" for entry in entries],
    )
    samples = _Samples(root, workspace) if root["detailed_evaluation_results"].mapping else None
    results = [_result(subject, entry, samples) for subject, entry in zip(subjects, entries, strict=True)]
    system = root["model_info"]["id"].text or root["model_info"]["name"].text or ""
    time = root["evaluation_timestamp"].text or root["retrieved_timestamp"].text or ""
    return [Run(system, results, document.source.path, time)]


def _source(entry: Node) -> Node:
    """Before 0.2 the record has one for all its results."""
    return entry["source_data"] if entry["source_data"].exists else entry.document.root["source_data"]


def _task(entry: Node) -> str:
    """Some converters name a result after its scorer alone, such as `choice`."""
    name, dataset = (
        reported.word(n.text or "") for n in (entry["evaluation_name"], _source(entry)["dataset_name"])
    )
    is_run = entry.document.root["source_metadata"]["source_type"].value == "evaluation_run"
    if is_run and dataset and set(name.split("_")).isdisjoint(dataset.split("_")):
        return f"{dataset}_{name}".strip("_")
    return name or "unnamed"


def _metric(entry: Node) -> str:
    """Early records have only a description, such as `EM on MMLU`."""
    config = entry["metric_config"]
    described = (config["evaluation_description"].text or "").partition(" on ")[0]
    name = config["metric_id"].text or config["metric_name"].text
    return reported.metric_name(name or (described if len(described) <= _LONGEST_NAME else ""))


def _result(subject: str, entry: Node, samples: _Samples | None) -> Result:
    config, details, metric = entry["metric_config"], entry["score_details"], _metric(entry)
    node, uncertainty, source = details["score"], details["uncertainty"], _source(entry)
    value = None if config["has_unknown_level"].value is True and node.value == -1 else node.number
    size = whole_count(uncertainty["num_samples"]) or len(source["sample_ids"].items()) or None
    scale = _SCALES.get(config["metric_unit"].text or config["max_score"].number or "")
    is_mean = bool(_MEAN_OF_ITEMS.match(reported.word(config["metric_kind"].text or metric)))
    direction = flag(config["lower_is_better"])
    fields = _fields(entry, size) | {
        "unit": reported.unit_field(metric, value) | ({"scale": scale} if scale else {}),
        "higher_is_better": None if direction is None else not direction,
    }
    is_copied = entry.document.root["source_metadata"]["source_type"].value == "documentation"
    return reported.result(
        subject,
        node,
        reported.score_of(value, uncertainty["standard_error"]["value"].number),
        fields,
        places={"denominator": source, "event": config, "surfaces": entry["generation_config"]},
        notes=["the scores were copied from a leaderboard or a paper"] if is_copied else [],
        items=samples
        and partial(derive, node, partial(samples.items, entry, size, is_percent=scale == "percent")),
        is_mean=is_mean,
        size=size,
        is_quoted=is_copied,
    )


def _fields(entry: Node, size: int | None) -> dict[str, Any]:
    config, source, generation = entry["metric_config"], _source(entry), entry["generation_config"]
    library, judging = entry.document.root["eval_library"], config["llm_scoring"]
    judges = sorted(judge["model_info"]["id"].text or "" for judge in judging["judges"].items())
    event = {"parameters": config["metric_parameters"].mapping, "judge_prompt": judging["input_prompt"].text}
    ids = sorted(str(item.value) for item in source["sample_ids"].items())
    items = exact(
        {"split": source["hf_split"].text, "hash_of_sample_ids": digest_of(ids)[:12] if ids else None}
    )
    items |= dataset_entries(source["hf_repo"].text) if source["hf_repo"].text else {}
    settings = dict(generation["generation_args"].mapping)
    settings.pop("execution_command", None)
    prompt = {key: settings.pop(key, None) for key in _PROMPT}
    name = library["name"].text if library["name"].text != "unknown" else None
    return reported.card_fields(
        _GAP,
        event=in_part(_GAP, exact(event | {"metric": _metric(entry), "judges": judges, "library": name})),
        denominator=in_part(_GAP, items | {"samples": size}),
        query_frame=in_part(_GAP, exact(prompt)),
        surfaces=in_part(_GAP, exact(settings)),
        blocks=in_part(_GAP, {"library": Incidental(library["version"].text)}),
    )


class _Row(NamedTuple):
    result_id: str | None
    name: str | None
    item: tuple[str, str]
    """Its id, and a digest of its content. Converters have not always made `sample_hash` alike."""
    score: float
    question: str


class _Samples:
    """The file of a record's items, which has a row for each item and result."""

    def __init__(self, root: Node, workspace: Workspace) -> None:
        self._root, self._workspace = root, workspace
        self._stated = root["detailed_evaluation_results"]

    def items(self, entry: Node, size: int | None, *, is_percent: bool) -> Items | None:
        rows = self._rows_of(entry)
        if not rows:
            return None
        # The epochs of an item share its id.
        distinct = list(dict.fromkeys(row.item for row in rows))
        names = dict(zip(distinct, reported.numbered([content for _, content in distinct]), strict=True))
        if size and size not in (len(rows), len(distinct)):
            raise self._fault(f"has {counted(len(distinct), 'item')} for a result that has {size:,}")
        factor = 100 if is_percent and not any(row.score > 1 for row in rows) else 1
        ids = [names[row.item] for row in rows]
        texts = reported.questions_of(ids, [row.question for row in rows])
        return Items(ids, [row.score * factor for row in rows], texts=texts)

    def _rows_of(self, entry: Node) -> list[_Row]:
        rows, entries = self._rows.need(), self._root["evaluation_results"].items()
        if len(entries) == 1 and len({row[:2] for row in rows}) == 1:
            return rows
        position, key = (
            (0, "evaluation_result_id") if any(row.result_id for row in rows) else (1, "evaluation_name")
        )
        owners = Counter(each[key].text for each in entries)
        if not any(row[position] in owners for row in rows) or owners[entry[key].text] > 1:
            raise self._fault(
                "has rows that cannot be matched with one result, by evaluation_result_id or by name"
            )
        return [row for row in rows if row[position] == entry[key].text]

    @cached_property
    def _rows(self) -> Field[list[_Row]]:
        return derive(self._stated, self._read)

    def _read(self) -> list[_Row]:
        path = next((path for path in self._paths() if path and self._workspace.is_file(path)), None)
        if path is None:
            raise self._fault("is not in the project")
        checksum = hashlib.new("md5" if self._stated["hash_algorithm"].value == "md5" else "sha256")
        as_committed = checksum.copy()  # On Windows, git changes the ends of lines.
        rows = []
        try:
            with self._workspace.open(path) as stream:
                if stream.seek(0, os.SEEK_END) > MAX_LOG_BYTES:
                    raise self._fault(f"is larger than {MAX_LOG_BYTES // 10**9} GB")
                stream.seek(0)
                for number, line in enumerate(stream, 1):
                    checksum.update(line)
                    as_committed.update(line.replace(b"\r\n", b"\n"))
                    if line.strip():
                        rows.append(self._row(line, number))
        except OSError as error:
            raise self._fault(f"cannot be read: {error.strerror}") from None
        total = self._stated["total_rows"].number
        if total is not None and total != len(rows):
            raise self._fault(f"has {counted(len(rows), 'row')}, but the record says {total:,}", "total_rows")
        stated = (self._stated["checksum"].text or "").lower()
        if stated and stated not in (checksum.hexdigest(), as_committed.hexdigest()):
            reason = "does not match the record's checksum, so it was changed or is another's"
            raise self._fault(reason, "checksum")
        return rows

    def _paths(self) -> Iterator[str | None]:
        """It belongs beside the record. `file_path` starts at a repository's top, which may be any above."""
        written, own = self._stated["file_path"].text or "", os.path.basename(self._root.document.source.path)
        names = [f"{os.path.splitext(own)[0]}_samples.jsonl", os.path.basename(written)]
        names += [os.path.join(*[os.pardir] * steps, written) for steps in range(6)]
        return (reported.path_beside(self._root, name, self._workspace) for name in names)

    def _row(self, line: bytes, number: int) -> _Row:
        try:
            row = self._root.holding(json.loads(line))
        except ValueError, RecursionError:
            row = self._root.holding(None)
        if not row["evaluation"].exists:
            raise self._fault(f"has something other than an item on line {number:,}")
        asked, score = row["input"], row["evaluation"]["score"]
        value = float(score.value) if type(score.value) is bool else score.number
        question, own_id = asked["raw"].text or "", str(row["sample_id"].value)
        content = [
            [each.value for each in asked[key].one_or_many() if each.is_given]
            for key in ("reference", "choices")
        ]
        return _Row(
            row["evaluation_result_id"].text,
            row["evaluation_name"].text,
            (own_id, digest_of(question or own_id, content)),
            math.nan if value is None else value,
            question[:_LONGEST_QUESTION],
        )

    def _fault(self, reason: str, key: str = "file_path") -> NoValue:
        return NoValue(Failure(self._stated[key], f"the file of items {reason}"))

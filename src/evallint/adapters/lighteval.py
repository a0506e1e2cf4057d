"""lighteval's results, with the Parquet files of its details as items."""

import math
import os
import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache, cached_property, partial
from typing import Any

lazy from xxhash import xxh64_hexdigest

from evallint.adapters import reported
from evallint.adapters.reported import dataset_entries, exact, pooled_fields
from evallint.core.spelling import counted
from evallint.core.store import digest_of
from evallint.documents.nodes import Document, Node
from evallint.documents.workspace import Workspace
from evallint.language.context import Failure
from evallint.language.values import show
from evallint.model.card import OTHERS, Incidental, Unrecorded, Verbatim
from evallint.model.field import NoValue, derive, whole_count
from evallint.model.run import Items, Result, Run
lazy from evallint.adapters.table_layout import TableError
lazy from evallint.adapters.tables import open_table, read_nested

_GAP = Unrecorded("this release of lighteval does not record it")
_HASH_OF_NOTHING = "ef46db3751d8e999"
_KEY = re.compile(r"(?:[^|]*\|)?([^|]+)\|(\d{1,9})")
_STAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d.\d\d.\d\d(?:\.\d+)?")
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_AVERAGE = ":_average"
_NOT_GENERATED = ("LOGPROBS", "PERPLEXITY")
_INCIDENTAL = ("seed", "num_blocks", "block_size", "cache_implementation")


def view(document: Document, workspace: Workspace) -> Document | None:
    root = document.root
    if type(root["config_general"].value) is not dict or not root["results"].exists:
        return None
    keys = [key for key in root["results"].mapping if key != "all"]
    if type(root["results"].value) is not dict or (keys and not any(map(_KEY.fullmatch, keys))):
        reason = "these lighteval results are of a layout that is not supported: no task is named TASK|SHOTS"
        raise reported.unsupported(root["results"], reason)
    return document


def runs(document: Document, workspace: Workspace) -> list[Run]:
    """`all` is left out: it is a plain mean over whichever tasks were run together."""
    root, path = document.root, document.source.path
    stamp = "".join(_STAMP.findall(os.path.basename(path))[:1])
    named = [
        (scores, key) for scores in root["results"].children() if (key := _KEY.fullmatch(str(scores.key)))
    ]
    tasks = [_Task(scores, key[1], int(key[2]), stamp, workspace) for scores, key in named]
    figures = [(task, node) for task in tasks for node in task.figures]
    subjects = reported.told_apart(
        [
            f"{reported.word(t.name.removesuffix(_AVERAGE))}/{reported.metric_name(str(n.key))}"
            for t, n in figures
        ],
        [f"{task.shots}-shot" for task, _ in figures],
    )
    averages = {task.scores.key for task in tasks if task.name.endswith(_AVERAGE)}
    results: list[Result] = []
    members: dict[tuple[Any, Any], list[Result]] = {}
    for subject, (task, node) in zip(subjects, figures, strict=True):
        if task.scores.key not in averages:
            results.append(task.result(subject, node, is_headline=task.average not in averages))
            members.setdefault((task.average, node.key), []).append(results[-1])
    results += [
        _average(subject, node, members.get((task.scores.key, node.key), []))
        for subject, (task, node) in zip(subjects, figures, strict=True)
        if task.scores.key in averages
    ]
    return [Run(root["config_general"]["model_name"].text or "", results, path, stamp)]


def _average(subject: str, node: Node, members: list[Result]) -> Result:
    """Its stated error is the mean of its tasks' errors, which is no standard error of it."""
    fields = reported.card_fields(Unrecorded("the file does not have the tasks of this average"))
    proofs, error = {}, None
    if members:
        cards = {member.task: member.card for member in members}
        fields = pooled_fields({n: {f: card.fields[f] for f in fields} for n, card in cards.items()})
        fields["aggregation"] = {
            "of_tasks": fields["aggregation"],
            "members": sorted(cards),
            "weights": "equal",
        }
        fields["higher_is_better"] = members[0].card.fields["higher_is_better"]
        proofs = {
            field: digest_of({name: card.proofs[field] for name, card in cards.items()})
            for field in members[0].card.proofs
            if all(field in card.proofs for card in cards.values())
        }
        errors = [card.score and card.score.standard_error for card in cards.values()]
        error = None if None in errors else math.hypot(*filter(None, errors)) / len(errors)
    return reported.result(
        subject,
        node,
        reported.score_of(node.number, error),
        fields,
        proofs=proofs,
        notes=dict.fromkeys(note for member in members for note in member.card.notes),
        members=[(member, 1 / len(members)) for member in members],
        is_mean=all(member.is_mean for member in members),
    )


class _Task:
    """One entry of `results`. Releases before 0.11 key its config without the shots."""

    def __init__(self, scores: Node, name: str, shots: int, stamp: str, workspace: Workspace) -> None:
        self.scores, self.name, self.shots = scores, name, shots
        self._stamp, self._workspace = stamp, workspace
        root, key = scores.document.root, str(scores.key)
        configs, unshot = root["config_tasks"], key.rpartition("|")[0]
        self._config = configs[key] if configs[key].exists else configs[unshot]
        self._general = root["config_general"]
        self._hashes = root["summary_tasks"][key]["hashes"]
        self._size = whole_count(self._config["effective_num_docs"])
        self._seeds = whole_count(self._general["num_fewshot_seeds"]) or 1
        limit = whole_count(self._general["max_samples"])
        self._limit = limit if limit and (self._size or limit) >= limit else None
        self.average = f"{unshot.partition(':')[0]}{_AVERAGE}|{shots}"
        self.figures = [node for node in scores.children() if not str(node.key).endswith("_stderr")]

    def result(self, subject: str, node: Node, *, is_headline: bool) -> Result:
        metric, config, limit = str(node.key), self._config, self._limit
        fields = self._fields(metric, node.number)
        notes = [f"the run took at most {counted(limit, 'item')} of each task (max_samples)"] if limit else []
        return reported.result(
            subject,
            node,
            reported.score_of(node.number, self.scores[f"{metric}_stderr"].number),
            fields,
            places={"denominator": config["hf_repo"], "query_frame": config["prompt_function"]},
            proofs=self._proofs(),
            notes=notes,
            items=partial(derive, node, partial(self._items, metric)) if self._details else None,
            is_mean=fields["aggregation"] == reported.MEAN["aggregation"],
            size=self._size,
            is_headline=is_headline,
        )

    def _fields(self, metric: str, value: float | None) -> dict[str, Any]:
        config, name, setting = self._config, reported.metric_name(metric), self._definition(metric)
        scorer, over_items = setting("sample_level_fn"), setting("corpus_level_fn")
        is_higher = setting("higher_is_better")
        fields = reported.card_fields(
            _GAP,
            event=exact({"metric": name}) | {"scorer": Verbatim(scorer) if scorer else _GAP},
            unit=reported.unit_field(name, value),
            query_frame=self._prompt(),
            surfaces=self._generation(is_generated=setting("category") not in _NOT_GENERATED),
            missing_states=reported.SCORED_AS_IT_IS,
            higher_is_better=is_higher if type(is_higher) is bool else None,
        )
        if over_items == "mean":
            fields |= reported.MEAN
        elif over_items:
            fields["aggregation"] = exact({"over_items": over_items})
            fields["uncertainty"] = {"method": "bootstrap over items"}
        version = self.scores.document.root["versions"][str(self.scores.key)]
        version = version if version.is_given else config["version"]
        fields["blocks"] = {
            "task_version": _GAP if version.number is None else f"{version.number:g}",
            "revision": reported.revision_of(config["hf_revision"]),
        }
        if config["hf_repo"].text:
            fields["denominator"] = self._dataset()
        return fields

    def _definition(self, metric: str) -> Callable[[str], Any]:
        """A grouping of metrics has a list of names, and some of its settings by name."""
        entries = self._config["metrics"].items() or self._config["metric"].items()
        own = [e for e in entries if metric in [name.value for name in e["metric_name"].one_or_many()]]

        def setting(key: str) -> Any:
            value = own[0].mapping.get(key) if own else None
            value = value.get(metric) if type(value) is dict else value
            return _ADDRESS.sub("", value) if type(value) is str else value

        return setting

    def _dataset(self) -> dict[str, Any]:
        config = self._config
        subset = config["hf_subset"].text
        splits = [split.value for split in config["evaluation_splits"].items()]
        entries = {
            "dataset_name": None if subset == "default" else subset,
            "split": splits[0] if len(splits) == 1 else splits,
        }
        unread = Unrecorded("a function picks the items, and its code is not recorded")
        chosen = {"items": self._limit or "all", "filter": unread if config["hf_filter"].is_given else None}
        return dataset_entries(config["hf_repo"].text) | exact(entries) | chosen

    def _prompt(self) -> dict[str, Any]:
        """The hash of the questions is of their text as the prompt function wrote it."""
        config, model, questions = self._config, self._general["model_config"], self._hash("hash_examples")
        shots = {"pool": config["few_shots_split"].text, "sampler": config["few_shots_select"].text}
        return {
            "num_fewshot": self.shots,
            "shots": exact(shots | {"seeds": self._seeds}) if self.shots else None,
            "prompt_function": Incidental(config["prompt_function"].text),
            "hash_of_questions": Verbatim(questions) if questions else _GAP,
        } | (
            exact({"system_instruction": model["system_prompt"].text})
            if "system_prompt" in model.mapping
            else {"system_instruction": _GAP}
        )

    def _generation(self, *, is_generated: bool) -> dict[str, Any]:
        model = self._general["model_config"]
        chat = exact({"override_chat_template": model.mapping.get("override_chat_template")})
        if not is_generated:
            return chat | {"scored_by": "log-likelihood"}
        stated = (owner["generation_parameters"] for owner in (model, self._general))
        sampling = next((each.mapping for each in stated if each.mapping), None)
        keys = ("generation_size", "stop_sequence", "num_samples", "generation_grammar")
        entries = chat | exact({key: self._config.mapping.get(key) for key in keys})
        if sampling is None:
            return entries | {
                OTHERS: Unrecorded("the file does not record the temperature or other sampling")
            }
        if sampling.get("max_new_tokens"):
            entries.pop("generation_size", None)
        window = model.mapping.get("max_model_length") or model.mapping.get("max_length")
        incidental = {key: sampling.get(key) for key in _INCIDENTAL} | {"window": window}
        entries |= exact(sampling) | {key: Incidental(value) for key, value in incidental.items()}
        return entries | {"scored_by": "generation"}

    def _hash(self, key: str) -> str | None:
        return None if self._hashes[key].text == _HASH_OF_NOTHING else self._hashes[key].text

    def _proofs(self) -> dict[str, str]:
        """From 0.11 the hash of the full prompts is that of no text, and proves nothing."""
        questions, prompts = self._hash("hash_examples"), self._hash("hash_full_prompts")
        if not questions:
            return {}
        proofs = {"denominator": questions, "blocks": digest_of(questions, self._config["version"].number)}
        return proofs | ({"query_frame": digest_of(prompts, self.shots)} if prompts else {})

    @cached_property
    def _details(self) -> str | None:
        """Names are matched by their letters and digits, since Windows allows neither `|` nor `:` in one."""
        names = {_letters(f"details{task}{self._stamp}parquet") for task in (self.scores.key, self.name)}
        once = self._workspace.once
        for folder in once(("details", self.scores.document.source.path), lambda: list(self._folders())):
            listed = once(("by letters", folder), partial(_by_letters, folder, self._workspace))
            for name in sorted(names & listed.keys(), key=len, reverse=True):
                return reported.path_beside(self.scores, os.path.join(folder, listed[name]), self._workspace)
        return None

    def _folders(self) -> Iterator[str]:
        """Where lighteval writes them, as the Hub keeps them, and beside the results."""
        names = [self._stamp, os.curdir]
        above = reported.folders_above(self.scores)
        if "results" in above:
            model = above[: above.index("results")][::-1]
            names.insert(0, os.path.join(*[os.pardir] * (len(model) + 1), "details", *model, self._stamp))
        return filter(None, (reported.path_beside(self.scores, name, self._workspace) for name in names))

    @cached_property
    def _columns(self) -> Callable[[str, str], list[Any]]:
        @cache
        def column(name: str, key: str) -> list[Any]:
            try:
                table = open_table(str(self._details), ())
                return read_nested(table, table.header.index(name), key) if name in table.header else []
            except (TableError, OSError) as error:
                raise self._fault(f"cannot be read: {error}") from None

        return column

    def _items(self, metric: str) -> Items | None:
        rows = self._columns("metric", "") or self._columns("metrics", "")
        questions = self._columns("doc", "query") or self._columns("example", "")
        if not questions or not any(type(row) is dict for row in rows):
            raise self._fault("are empty, or of a layout that is not supported (those of 0.7 and later are)")
        self._require_whole(questions)
        values = [row.get(metric) if type(row) is dict else None for row in rows]
        if not any(isinstance(value, int | float) for value in values):
            return None  # A corpus metric keeps what it needs of each item, which is no score.
        ids = self._ids(questions)
        scores = [float(value) if isinstance(value, int | float) else math.nan for value in values]
        return Items(ids, scores, texts=reported.questions_of(ids, questions))

    def _require_whole(self, questions: list[Any]) -> None:
        """Release 0.13 does not count its items, but it hashes their questions."""
        rows, stated = counted(len(questions), "row"), self._hash("hash_examples")
        if self._size:
            if len(questions) not in (self._size, self._size * self._seeds):
                raise self._fault(f"have {rows}, but the run scored {self._size:,}")
        elif not stated:
            raise self._fault("may not be whole, since the run neither counts nor hashes its items")
        elif _hash_of(questions) != stated:
            reason = "do not match the run's hash of its questions, so some are lost or are another run's"
            raise self._fault(f"have {rows} that {reason}")

    def _ids(self, questions: list[Any]) -> Sequence[Hashable]:
        """A document's own id survives a change of prompt."""
        own = list(map(str, self._columns("doc", "id")))
        if own and len(set(own)) == len(own):
            return own
        digests = [digest_of(question) for question in questions]
        has_several_seeds = self._size and len(digests) > self._size
        return digests if has_several_seeds else reported.numbered(digests)

    def _fault(self, reason: str) -> NoValue:
        advice = f"restore {os.path.basename(str(self._details))}; without it a test is unpaired"
        reason = f"the details of {show(self.scores.key)} {reason}"
        return NoValue(Failure(self.scores, reason, help=advice, on_key=True))


def _hash_of(questions: list[Any]) -> str:
    """As lighteval makes `hash_examples`."""
    each = sorted(xxh64_hexdigest(str(question).encode()) for question in questions)
    return xxh64_hexdigest("".join(each).encode())


def _by_letters(folder: str, workspace: Workspace) -> dict[str, str]:
    return {_letters(name): name for name in workspace.names_in(folder)}


def _letters(name: str) -> str:
    return re.sub(r"[\W_]+", "", name)

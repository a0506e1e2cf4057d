"""What an operand of `compare` or `rank` names: a file, a folder, a glob, a table, or a part of one after `#`."""

import os
import re
from collections.abc import Iterator
lazy from glob import iglob

from evallint.core.findings import EvallintError
from evallint.core.spelling import counted, did_you_mean, listing
from evallint.documents.globs import has_wildcard
from evallint.documents.reader import Reader
from evallint.documents.workspace import OutsideProject
from evallint.model.card import Card
from evallint.model.run import Operand, Result, Run
from evallint.model.written_card import written_cards
lazy from evallint.adapters.score_tables import runs_in

TABLES = (".csv", ".tsv", ".tab", ".jsonl", ".ndjson", ".parquet")
DOCUMENTS = (".json", ".yaml", ".yml", ".md")
_NEVER_ENTERED = re.compile(r"node_modules|\.(?!eval_results$).*")


def split_name(written: str, folder: str) -> tuple[str, str]:
    """The path and what follows its `#`. Either may hold one of its own."""
    marks = [len(written), *(mark.start() for mark in re.finditer("#", written))]
    there = (at for at in marks if os.path.exists(os.path.join(folder, written[:at])))
    at = next(there, marks[-1])
    return written[:at], written[at + 1 :]


def fixed_part(path: str) -> str:
    """The folder above a glob's first wildcard. Any other path is itself."""
    while has_wildcard(path) and not os.path.lexists(path):
        path = os.path.dirname(path)
    return path or os.curdir


def operands_beside(config: str, written: str, reader: Reader) -> list[Operand]:
    """Those that a file of the project names, by a path from its own folder. Raises EvallintError."""
    file, name = split_name(written, os.path.dirname(config))
    try:
        return read_operands(file, name, reader.workspace.resolve(file, config), reader)
    except OutsideProject:
        raise EvallintError(f"{file} is outside the project, so it is not read", help="copy it in") from None


def read_operands(file: str, name: str, path: str, reader: Reader) -> list[Operand]:
    """One for each system. `file` is the path as it was written. Raises EvallintError."""
    workspace = reader.workspace
    if workspace.is_file(path):
        if not (runs := _runs_in(path, reader)):
            cards = workspace.once(("cards", path), lambda: _written_cards(path, reader))
            return [Operand(file, _cards_named(cards, name, file), bool(name))]
        operands = [_operand(file, [(run, result) for result in run.results], [run], {}) for run in runs]
        if not any(operand.cards for operand in operands):
            failure = operands[0].failure
            raise EvallintError(f"{file} holds no score" + (f": {failure}" if failure else ""))
    else:
        operands = _newest(file, path, reader)
    return _named([operand for operand in operands if operand.cards or operand.failure], name, file)


def _runs_in(path: str, reader: Reader) -> list[Run]:
    if path.lower().endswith(TABLES) and not reader.openers(path):
        return reader.workspace.once(("runs", path), lambda: runs_in(path, reader.workspace))
    return reader.workspace.once(("runs", path), lambda: reader.runs(path))


def _written_cards(path: str, reader: Reader) -> list[Card]:
    """Raises EvallintError rather than give no card, since no card must never pass for agreement."""
    if not (cards := written_cards(reader.source(path).sound())):
        advice = "give a file with `metric_card` or `metric_cards`, lm-eval results or tasks, or a model card"
        raise EvallintError(f"{reader.workspace.show(path)} holds no metric card", help=advice)
    return cards


def _newest(file: str, path: str, reader: Reader) -> list[Operand]:
    top = fixed_part(path) if has_wildcard(file) else path
    written = file if top == path else fixed_part(file)
    if not reader.workspace.is_folder(top):
        raise EvallintError(f"there is no file or folder {file}")
    files = _files_in(top, reader, {top}, TABLES if path.lower().endswith(TABLES) else ())
    if top != path:
        found = iglob(os.path.relpath(path, top), root_dir=top, recursive=True)
        matches = tuple(os.path.join(os.path.realpath(os.path.join(top, match)), "") for match in found)
        files = (each for each in files if os.path.join(each, "").startswith(matches))
    by_system: dict[str, list[Run]] = {}
    for each in files:
        runs = _runs_in(each, reader)
        if not runs:
            _require_undamaged(each, reader)
        for run in (run for run in runs if run.system):
            by_system.setdefault(run.system, []).append(run)
    if not by_system:
        advice = "name the folder that a harness wrote its results or logs to, or a file"
        raise EvallintError(f"there is no run in {file}", help=advice)
    operands = []
    for runs in by_system.values():
        # Where runs do not say when they ran, only their names can order them.
        runs.sort(key=lambda run: (run.time, run.file))
        newest = {result.task: run for run in runs for result in run.results}
        chosen = [(run, result) for run in runs for result in run.results if newest[result.task] is run]
        shown = {run.file: _as_written(run.file, top, written) for run in runs}
        operands.append(_operand(file, chosen, runs, shown))
    return operands


def _as_written(path: str, top: str, written: str) -> str:
    """relpath is slow over thousands of files, and only a link can lead out of `top`."""
    below = path.removeprefix(top + os.sep)
    return os.path.normpath(os.path.join(written, os.path.relpath(path, top) if below == path else below))


def _operand(file: str, chosen: list[tuple[Run, Result]], runs: list[Run], shown: dict[str, str]) -> Operand:
    """A failed run counts unless its task was run again later."""
    used = list({id(run): run for run, _ in chosen}.values())
    latest = {run.task: run for run in runs}.values()
    failure = ""
    for run in (*used, *latest):
        if run.failure and run.failure.value:
            failure = f"{run.failure.value} ({shown[run.file]})" if shown else run.failure.value
            break
    return Operand(
        file,
        [result.card for _, result in chosen],
        results=[result for _, result in chosen],
        system=runs[0].system,
        used=tuple(dict.fromkeys(shown[run.file] for run in used if shown)),
        passed_over=len(runs) - len(used) if shown else 0,
        failure=failure,
    )


def _named(operands: list[Operand], name: str, file: str) -> list[Operand]:
    """A name is a system's, in full or after its last slash; or else a task's or a metric's."""
    systems = [operand.system for operand in operands]
    if len(operands) > 1:
        operands = [operand._replace(file=f"{file}#{operand.system}") for operand in operands]
    if not name:
        return operands
    own = [o for o in operands if o.system == name] or [o for o in operands if o.system.endswith(f"/{name}")]
    if own:
        return own
    chosen = []
    for operand in operands:
        try:
            wanted = set(map(id, _cards_named(list(operand.cards), name, file)))
        except EvallintError:
            if len(operands) == 1:
                raise
            continue
        results = [
            result._replace(is_headline=True) for result in operand.results if id(result.card) in wanted
        ]
        chosen.append(operand._replace(cards=[r.card for r in results], results=results, is_chosen=True))
    if not chosen:
        advice = (
            did_you_mean(name, systems)
            or f"it has {counted(len(systems), 'system')}: {listing(systems, most=20)}"
        )
        raise EvallintError(f"{file} has no system, task or metric '{name}'", help=advice)
    return chosen


def _cards_named(cards: list[Card], name: str, file: str) -> list[Card]:
    """All of them for no name. A task's name takes all its metrics. Raises EvallintError."""
    if not name:
        return cards
    found = [card for card in cards if name in (card.name, _bare_name(card), card.subject)]
    if len(found) == 1 or any(card.subject for card in found):
        return found
    names = [card.name for card in found or cards]
    if found:
        raise EvallintError(
            f"'{name}' is ambiguous in {file}", help=f"it could be {listing(names, 'or', most=40)}"
        )
    advice = f"{did_you_mean(name, names[:2000])} the ids there are {listing(names, most=40)}"
    raise EvallintError(f"{file} has no card '{name}'", help=advice.strip())


def _bare_name(card: Card) -> str:
    return card.task or card.name.rpartition("@")[0]


def _files_in(folder: str, reader: Reader, seen: set[str], also: tuple[str, ...]) -> Iterator[str]:
    workspace = reader.workspace
    names = workspace.names_in(folder)
    for name in () if "pyvenv.cfg" in names else names:
        path = os.path.join(folder, name)
        is_wanted = name.lower().endswith(DOCUMENTS + reader.suffixes + also)
        if _NEVER_ENTERED.fullmatch(name) or not (is_wanted or os.path.isdir(path)):
            continue
        try:
            path = workspace.resolve(name, path)
        except OutsideProject:
            reason = f"{workspace.show(path)} is a link that leads out of the project"
            raise EvallintError(reason, help="name what it leads to, or copy that in") from None
        if path not in seen:
            seen.add(path)
            yield from _files_in(path, reader, seen, also) if workspace.is_folder(path) else [path]


def _require_undamaged(path: str, reader: Reader) -> None:
    """To pass over a log that was cut short would be to use an older run in its place, unsaid."""
    source = reader.source(path)
    if not source.raw.strip() and re.search(r"(result|\d{4}-\d\d-\d\d).*\.json$", os.path.basename(path)):
        advice = "wait until the run has written it, or delete it"
        raise EvallintError(f"{reader.workspace.show(path)} is empty", help=advice)
    if source.is_readable or path.lower().endswith((".yaml", ".yml", ".md")):
        return
    signs = (sign for adapter in reader.adapters.values() for sign in adapter.signs[:1])
    if not source.raw or any(f'"{sign}"'.encode() in source.raw for sign in signs):
        source.sound()

"""The Language Server Protocol: messages in, diagnostics and answers out."""

import asyncio
import gc
import os
import sys
import time
from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import Any

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import from_fs_path, to_fs_path
from pygls.workspace import PositionCodec

from evallint.core.files import is_within, read_file
from evallint.core.findings import Edit, EvallintError, Finding, Location, Related
from evallint.core.resources import __version__
from evallint.documents.text import Lines
from evallint.server import actions, completion, lookup
from evallint.server.project import Buffer, Project, home_of

_SEVERITY = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "info": types.DiagnosticSeverity.Information,
}
_FIX, _FIX_ALL = types.CodeActionKind.QuickFix.value, "source.fixAll.evallint"
# A check waits for the next keystroke in proportion to what the last one cost, so that none queue up.
_SHORTEST_WAIT, _LONGEST_WAIT, _WAIT_PER_COST = 0.001, 0.25, 0.2
# Not every editor watches files, so the disk is also looked at unasked, for a fiftieth of the time at most.
_POLL_SECONDS, _POLL_PER_COST = 2.0, 50


class Positions:
    """Between our places in a text, which count characters, and an editor's, which count code units.

    pygls's own would also end a line at a form feed or U+2028, which no editor does.
    """

    def __init__(self, text: str, codec: PositionCodec) -> None:
        self.text = text.removeprefix("\ufeff")
        """As the engine reads it, and so what offsets refer to."""
        self._units = codec.client_num_units
        self._mark = self._units(text[: len(text) - len(self.text)])
        self._lines = Lines("", self.text)

    def offset(self, position: types.Position) -> int:
        start, end = self._lines.span(position.line + 1)
        wanted = position.character - (self._mark if start == 0 else 0)
        return start + bisect_right(list(accumulate(map(self._units, self.text[start:end]))), wanted)

    def span_of(self, location: Location) -> tuple[int, int]:
        ends = ((location.line, location.column), (location.end_line, location.end_column))
        start, end = (
            min(self._lines.span(line)[0] + max(column - 1, 0), len(self.text)) for line, column in ends
        )
        return start, end

    def range(self, start: int, end: int) -> types.Range:
        return types.Range(self._position(start), self._position(end))

    def range_of(self, location: Location) -> types.Range:
        return self.range(*self.span_of(location))

    def text_edit(self, edit: Edit) -> types.TextEdit:
        return types.TextEdit(self.range(edit.start, edit.end), edit.text)

    def _position(self, offset: int) -> types.Position:
        line = self._lines.position(offset)[0]
        start, end = self._lines.span(line)
        before = self.text[start : min(offset, end)]
        units = len(before) if before.isascii() else self._units(before)
        return types.Position(line - 1, units + (self._mark if start == 0 else 0))


class Server(LanguageServer):
    def __init__(self) -> None:
        # Whole texts, since pygls would apply a partial change at the wrong line after a U+2028.
        super().__init__("evallint", __version__, text_document_sync_kind=types.TextDocumentSyncKind.Full)
        self.is_shut_down = False
        self._buffers: dict[str, Buffer] = {}
        self._projects: dict[object, Project] = {}
        """By root and settings file. One is kept when its files close, since the next is likely to be in it."""
        self._project_of: dict[str, Project] = {}
        self._faults: dict[str, list[Finding]] = {}
        """By URI, why an open file could not be checked."""
        self._published: dict[str, tuple[int | None, list[types.Diagnostic]]] = {}
        self._positions: dict[str, Positions] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._is_edited = False
        self._wait = _SHORTEST_WAIT
        self._reread_at = self._reread_cost = 0.0

    # What the editor tells

    def initialized(self, _: types.InitializedParams) -> None:
        abilities = self.client_capabilities.workspace
        watching = abilities and abilities.did_change_watched_files
        if watching and watching.dynamic_registration:
            watchers = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher("**/*")])
            wanted = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, watchers)
            self.client_register_capability(types.RegistrationParams([wanted]))

    def opened(self, params: types.DidOpenTextDocumentParams) -> None:
        document, folders = params.text_document, self._folders()
        path = to_fs_path(document.uri) if document.uri.startswith("file:") else None
        if document.uri.startswith("untitled:"):
            name = os.path.basename(document.uri.removeprefix("untitled:"))
            path = os.path.join(next(iter(folders), os.curdir), f"<{name}>")
        if path and not os.path.isdir(path):
            # Or a file that is opened through a link would meet itself as a peer.
            path = os.path.realpath(path)
            folder = max((each for each in folders if is_within(path, each)), key=len, default=None)
            is_yaml = document.language_id.startswith("yaml")
            self._buffers[document.uri] = Buffer(
                document.uri, path, document.text, document.version, is_yaml, folder
            )
            self.disk_changed(params)

    def changed(self, params: types.DidChangeTextDocumentParams) -> None:
        uri = params.text_document.uri
        if uri in self._buffers and params.content_changes:
            text = params.content_changes[-1].text
            self._buffers[uri] = self._buffers[uri]._replace(text=text, version=params.text_document.version)
            self._is_edited = True
            self._check_in(self._wait)

    def closed(self, params: types.DidCloseTextDocumentParams) -> None:
        self._buffers.pop(params.text_document.uri, None)
        self.disk_changed(params)

    def disk_changed(self, _: object) -> None:
        self._reread_at = 0.0
        self._check_in(min(_SHORTEST_WAIT + self._reread_cost, _LONGEST_WAIT))

    def shut_down(self, _: None) -> None:
        self.is_shut_down = True
        if self._timer:
            self._timer.cancel()

    # What the editor asks

    def code_actions(self, params: types.CodeActionParams) -> Iterator[types.CodeAction]:
        for project, buffer, positions in self._asked(params.text_document.uri):
            only = [
                kind.value if isinstance(kind, types.CodeActionKind) else kind
                for kind in params.context.only or [_FIX]
            ]
            start, end = map(positions.offset, (params.range.start, params.range.end))
            for kind, offered in (
                (_FIX, actions.quick_fixes(project, buffer, self._findings_at(project, buffer, start, end))),
                (_FIX_ALL, actions.fix_all(project, buffer)),
            ):
                for title, edits, finding, is_preferred in offered if kind.startswith(tuple(only)) else ():
                    edit = types.WorkspaceEdit({buffer.uri: list(map(positions.text_edit, edits))})
                    diagnostics = [self._diagnostic(finding)] if finding else None
                    yield types.CodeAction(title, kind, diagnostics, is_preferred, edit=edit)

    def hover(self, params: types.HoverParams) -> types.Hover | None:
        for project, buffer, positions in self._asked(params.text_document.uri):
            offset = positions.offset(params.position)
            findings = self._findings_at(project, buffer, offset, offset)
            if text := lookup.hover(project.session, buffer.path, positions.text, offset, findings):
                return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, text))
        return None

    def definitions(self, params: types.DefinitionParams) -> Iterator[types.Location]:
        for project, buffer, positions in self._asked(params.text_document.uri):
            offset = positions.offset(params.position)
            yield from map(self._location, lookup.definitions(project.session, buffer.path, offset))

    def completions(self, params: types.CompletionParams) -> Iterator[types.CompletionItem]:
        for project, buffer, positions in self._asked(params.text_document.uri):
            offset = positions.offset(params.position)
            for each in completion.suggestions(project.session, buffer.path, positions.text, offset):
                kinds = types.CompletionItemKind
                yield types.CompletionItem(
                    each.label,
                    kind=kinds.Property if each.is_key else kinds.EnumMember,
                    documentation=each.description or None,
                    text_edit=positions.text_edit(each.edit),
                )

    def _asked(self, uri: str) -> Iterator[tuple[Project, Buffer, Positions]]:
        """The file as it is now, or nothing if it is not one that is checked."""
        self._catch_up()
        project, buffer = self._project_of.get(uri), self._buffers.get(uri)
        if project and buffer and project.is_checked(buffer):
            yield project, buffer, self._positions_in(buffer.path)

    def _findings_at(self, project: Project, buffer: Buffer, start: int, end: int) -> list[Finding]:
        span_of = self._positions_in(buffer.path).span_of
        own = ((each, span_of(each.location)) for each in project.findings if each.file == buffer.path)
        return [finding for finding, span in own if span[0] <= end and start <= span[1]]

    # Checking

    def _check_in(self, seconds: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(seconds, self._catch_up)

    def _catch_up(self) -> None:
        began = time.monotonic()
        # A look at the disk that was not asked for can wait until the typing stops.
        reread = not self._reread_at or (began >= self._reread_at and not self._is_edited)
        if reread:
            self._find_projects()
        if reread or self._is_edited:
            self._is_edited = False
            self._check(reread=reread)
            self._publish()
            cost = time.monotonic() - began
            if reread:
                # The first look also checks every file, and says little of what the next will cost.
                self._reread_cost = min(cost, 2 * self._reread_cost + 0.1)
                self._reread_at = time.monotonic() + max(_POLL_SECONDS, _POLL_PER_COST * self._reread_cost)
            else:
                self._wait = min(_SHORTEST_WAIT + _WAIT_PER_COST * cost, _LONGEST_WAIT)
        self._check_in(max(_POLL_SECONDS, self._reread_at - time.monotonic()))

    def _find_projects(self) -> None:
        self._project_of, self._faults, current = {}, {}, set()
        for uri, buffer in self._buffers.items():
            try:
                home = home_of(buffer)
                key = (home.root, home.git_top, home.settings.file)
                if key not in self._projects or not (key in current or self._projects[key].fits(home)):
                    self._projects[key] = Project(home)
                current.add(key)
                self._project_of[uri] = self._projects[key]
            except Exception as error:
                self._faults[uri] = list(_not_checked(buffer, error))

    def _check(self, *, reread: bool) -> None:
        for project in dict.fromkeys(self._project_of.values()):
            buffers = [self._buffers[uri] for uri, owner in self._project_of.items() if owner is project]
            try:
                project.update(buffers, reread=reread)
            # Its state is then in doubt, so it is made anew at the next look at the disk.
            except Exception as error:
                self._projects = {key: each for key, each in self._projects.items() if each is not project}
                for buffer in buffers:
                    del self._project_of[buffer.uri]
                    self._faults[buffer.uri] = list(_not_checked(buffer, error))

    def _publish(self) -> None:
        self._positions.clear()
        versions = {uri: buffer.version for uri, buffer in self._buffers.items()}
        found: dict[str, list[types.Diagnostic]] = {uri: [] for uri in versions}
        sources = (
            *(project.findings for project in dict.fromkeys(self._project_of.values())),
            *self._faults.values(),
        )
        for finding in dict.fromkeys(finding for findings in sources for finding in findings):
            found.setdefault(self._uri_of(finding.file), []).append(self._diagnostic(finding))
        current = {uri: (versions.get(uri), diagnostics) for uri, diagnostics in found.items()}
        for uri in current | self._published:
            version, diagnostics = current.get(uri, (None, []))
            if (version, diagnostics) != self._published.get(uri):
                self.text_document_publish_diagnostics(
                    types.PublishDiagnosticsParams(uri, diagnostics, version)
                )
        self._published = current

    # Our places as the editor's

    def _diagnostic(self, finding: Finding) -> types.Diagnostic:
        related = [
            types.DiagnosticRelatedInformation(self._location(at), note) for note, at in finding.related
        ]
        return types.Diagnostic(
            self._location(finding.location).range,
            finding.message + (f"\nhelp: {finding.help}" if finding.help else ""),
            severity=_SEVERITY[finding.level],
            code=finding.rule or None,
            source="evallint",
            related_information=related or None,
        )

    def _location(self, location: Location) -> types.Location:
        return types.Location(
            self._uri_of(location.file), self._positions_in(location.file).range_of(location)
        )

    def _buffer_of(self, path: str) -> Buffer | None:
        return next((buffer for buffer in self._buffers.values() if buffer.path == path), None)

    def _uri_of(self, path: str) -> str:
        """An editor knows an open file by its own spelling, which may lead through a link."""
        buffer = self._buffer_of(path)
        return buffer.uri if buffer else from_fs_path(path) or path

    def _positions_in(self, path: str) -> Positions:
        if path not in self._positions:
            if buffer := self._buffer_of(path):
                text = buffer.text
            else:
                raw = read_file(path)
                text = raw.decode("utf-8-sig", "replace") if isinstance(raw, bytes) else ""
            self._positions[path] = Positions(text, self.workspace.position_codec)
        return self._positions[path]

    def _folders(self) -> list[str]:
        uris = [folder.uri for folder in self.workspace.folders.values()] or [self.workspace.root_uri]
        return [os.path.realpath(path) for uri in uris if uri and (path := to_fs_path(uri))]


def _not_checked(buffer: Buffer, error: Exception) -> Iterator[Finding]:
    """No diagnostics would look like a pass, so each open file says why it has none."""
    if not isinstance(error, EvallintError):
        advice = "this is a defect in evallint; please report it"
        error = EvallintError(f"{type(error).__name__}: {error}", help=advice)
    causes = [(each, each.location) for each in (error, *error.others) if each.location]
    for each, place in causes:
        yield Finding("", "error", each.message, place, help=each.help)
    # Most JSON, Markdown and Python would not have been checked anyway.
    if not causes or (buffer.is_yaml and all(place.file != buffer.path for _, place in causes)):
        related = tuple(Related(each.message, place) for each, place in causes)
        message = f"this file is not checked: {error.message}"
        yield Finding("", "error", message, Location(buffer.path), help=error.help, related=related)


def serve() -> int:
    server = Server()

    def on(method: str, handle: Callable[[Any], Any], options: object = None) -> None:
        def handler(params: Any) -> Any:
            answer = handle(params)
            return list(answer) if isinstance(answer, Iterator) else answer

        server.feature(method, options)(handler)

    # In place of pygls's own handlers, each call of which leaves a future that is never freed.
    server.protocol.fm.add_builtin_feature(types.TEXT_DOCUMENT_DID_OPEN, server.opened)
    server.protocol.fm.add_builtin_feature(types.TEXT_DOCUMENT_DID_CHANGE, server.changed)
    server.protocol.fm.add_builtin_feature(types.TEXT_DOCUMENT_DID_CLOSE, server.closed)
    on(types.INITIALIZED, server.initialized)
    on(types.SHUTDOWN, server.shut_down)
    on(types.TEXT_DOCUMENT_DID_SAVE, server.disk_changed)
    on(types.WORKSPACE_DID_CHANGE_WATCHED_FILES, server.disk_changed)
    on(types.TEXT_DOCUMENT_CODE_ACTION, server.code_actions, types.CodeActionOptions([_FIX, _FIX_ALL]))
    on(types.TEXT_DOCUMENT_HOVER, server.hover)
    on(types.TEXT_DOCUMENT_DEFINITION, server.definitions)
    on(types.TEXT_DOCUMENT_COMPLETION, server.completions)
    # The protocol gets standard output to itself, so that a plugin's `print` cannot damage a message.
    with open(os.dup(sys.stdout.fileno()), "wb") as channel:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        gc.enable()
        server.start_io(sys.stdin.buffer, channel)
    return 0 if server.is_shut_down else 1

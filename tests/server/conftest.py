"""The real server in a process of its own, driven by pygls's client."""

import asyncio
import re
import sys
from pathlib import Path

import pytest
from lsprotocol import types
from pygls.lsp.client import LanguageClient
from pygls.uris import to_fs_path

CURSOR = "‸"
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Editor:
    def __init__(self, root, encoding="utf-16", *, has_folder=True, program=("-m", "evallint")):
        self.root, self.texts, self.published, self.registered = root, {}, {}, []
        self._codec, self._width = _CODECS[encoding]
        self._version = 0
        self._loop = asyncio.new_event_loop()
        client = self.client = LanguageClient("test", "1")

        @client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def published(params):
            self.published[self.name_of(params.uri)] = list(params.diagnostics)

        @client.feature(types.CLIENT_REGISTER_CAPABILITY)
        def registered(params):
            self.registered += [each.method for each in params.registrations]

        self._loop.run_until_complete(client.start_io(sys.executable, *program, "server"))
        self.process = client._server
        abilities = types.ClientCapabilities(
            general=types.GeneralClientCapabilities(position_encodings=[encoding]),
            workspace=types.WorkspaceClientCapabilities(
                did_change_watched_files=types.DidChangeWatchedFilesClientCapabilities(True)
            ),
        )
        self._ask(
            client.initialize_async,
            types.InitializeParams(abilities, root_uri=root.as_uri() if has_folder else None),
        )
        self._tell(client.initialized, types.InitializedParams())

    def uri(self, name):
        return name if name.startswith("untitled:") else (self.root / name).as_uri()

    def name_of(self, uri):
        return uri if uri.startswith("untitled:") else str(Path(to_fs_path(uri)).relative_to(self.root))

    def type(self, name, text=None, language="yaml"):
        """Opens the file or changes it. The cursor goes to the mark in the text."""
        text = (self.root / name).read_bytes().decode() if text is None else text
        self.cursor = (name, self._position(text.partition(CURSOR)[0]))
        text, self._version = text.replace(CURSOR, ""), self._version + 1
        if name in self.texts:
            document = types.VersionedTextDocumentIdentifier(self._version, self.uri(name))
            change = types.TextDocumentContentChangeWholeDocument(text)
            self._tell(
                self.client.text_document_did_change, types.DidChangeTextDocumentParams(document, [change])
            )
        else:
            item = types.TextDocumentItem(self.uri(name), language, self._version, text)
            self._tell(self.client.text_document_did_open, types.DidOpenTextDocumentParams(item))
        self.texts[name] = text
        return self

    def close(self, name):
        del self.texts[name]
        self._tell(
            self.client.text_document_did_close, types.DidCloseTextDocumentParams(self._document(name))
        )

    def on_disk(self, name, text, *, tell=True):
        """None deletes the file."""
        path = self.root / name
        path.unlink(missing_ok=True) if text is None else path.write_bytes(text.encode())
        if tell:
            event = types.FileEvent(self.uri(name), types.FileChangeType.Changed)
            self._tell(
                self.client.workspace_did_change_watched_files, types.DidChangeWatchedFilesParams([event])
            )

    def diagnostics(self):
        """By file. The server answers a request only once it has caught up."""
        self._ask(
            self.client.text_document_hover_async,
            types.HoverParams(self._document("none"), types.Position(0, 0)),
        )
        return {name: found for name, found in self.published.items() if found}

    def marked(self):
        """The file, the rule and the underlined text of each error."""
        return sorted(
            (name, d.code, self.text_at(name, d.range))
            for name, found in self.diagnostics().items()
            for d in found
            if d.severity == types.DiagnosticSeverity.Error
        )

    def wait_for(self, holds):
        """Without sending anything."""

        async def poll():
            while not holds():
                await asyncio.sleep(0.02)

        self._ask(lambda _: poll(), None)

    def hover(self):
        answer = self._ask(self.client.text_document_hover_async, types.HoverParams(*self._place()))
        return answer and re.sub(r"\\(.)", r"\1", answer.contents.value)

    def definitions(self):
        answer = self._ask(self.client.text_document_definition_async, types.DefinitionParams(*self._place()))
        return [(self.name_of(each.uri), each.range.start.line + 1) for each in answer]

    def completions(self):
        """The text that each would give, by label."""
        answer = self._ask(self.client.text_document_completion_async, types.CompletionParams(*self._place()))
        return {item.label: self._edited([item.text_edit]) for item in answer}

    def actions(self, only=None):
        """The text that each would give, by title."""
        document, position = self._place()
        params = types.CodeActionParams(
            document, types.Range(position, position), types.CodeActionContext([], only)
        )
        answer = self._ask(self.client.text_document_code_action_async, params)
        return {action.title: self._edited(action.edit.changes[document.uri]) for action in answer}

    def text_at(self, name, span):
        text = self.texts[name] if name in self.texts else (self.root / name).read_bytes().decode()
        return text[self._offset(text, span.start) : self._offset(text, span.end)]

    def stop(self):
        self._ask(self.client.shutdown_async, None)
        self._tell(self.client.exit, None)
        status = self._ask(lambda _: self.process.wait(), None)
        self._loop.run_until_complete(self.client.stop())
        self._loop.close()
        return status

    def _edited(self, edits):
        text = self.texts[self.cursor[0]]
        spans = [
            (self._offset(text, e.range.start), self._offset(text, e.range.end), e.new_text) for e in edits
        ]
        for start, end, new in sorted(spans, reverse=True):
            text = text[:start] + new + text[end:]
        return text

    def _position(self, before):
        lines = re.split(r"\r\n?|\n", before)
        return types.Position(len(lines) - 1, len(lines[-1].encode(self._codec)) // self._width)

    def _offset(self, text, position):
        start = [0, *(end.end() for end in re.finditer(r"\r\n?|\n", text))][position.line]
        return start + len(
            text[start:].encode(self._codec)[: position.character * self._width].decode(self._codec)
        )

    def _document(self, name):
        return types.TextDocumentIdentifier(self.uri(name))

    def _place(self):
        return self._document(self.cursor[0]), self.cursor[1]

    def _tell(self, send, params):
        async def tell(params):
            send(params)

        self._ask(tell, params)

    def _ask(self, send, params):
        async def ask():
            return await asyncio.wait_for(send(params), 120)

        return self._loop.run_until_complete(ask())


@pytest.fixture
def start(project):
    """Writes files, and starts a server on their folder."""
    editors = []

    def start(files=None, **options):
        editors.append(Editor(project(files or {}), **options))
        return editors[-1]

    yield start
    assert [editor.stop() for editor in editors] == [0] * len(editors)

"""The open files of one project, and what `check` finds in them."""

import gc
import os
from collections.abc import Mapping
from contextlib import chdir
from typing import NamedTuple

from evallint.builtin import registry
from evallint.commands.check import collector_paused
from evallint.core.findings import Finding
from evallint.engine.run.reporting import report_on
from evallint.engine.session import Session
from evallint.engine.settings.options import Home, Options, homes_of
from evallint.engine.settings.policy import Policy


class Buffer(NamedTuple):
    """A file as the editor has it."""

    uri: str
    path: str
    text: str
    version: int
    is_yaml: bool
    """The editor's opinion, which counts for a name such as `_default_template_yaml`."""
    folder: str | None
    """The editor's workspace folder that holds it."""

    @property
    def raw(self) -> bytes:
        return self.text.encode(errors="surrogatepass")


def home_of(buffer: Buffer) -> Home:
    """The project and settings that `check` would take, if it were run in the editor's folder."""
    folder = buffer.folder or os.path.dirname(buffer.path)
    while not os.path.isdir(folder):
        folder = os.path.dirname(folder)
    with chdir(folder):
        (home,) = homes_of([buffer.path], Options(overlay={buffer.path: b""}))
    return home._replace(files=[], folders=[])


class Project:
    """Its findings are those of `check` on the open files, and on the configs that read one of them."""

    def __init__(self, home: Home) -> None:
        self.session = Session(home, Options(), registry())
        self.open: dict[str, Buffer] = {}
        self.findings: list[Finding] = []
        self._is_walked = False

    def fits(self, home: Home) -> bool:
        """Whether the settings, packs and schemas on disk are still those of the session."""
        policy = self.session.policy
        return (
            Policy(home.settings, policy.options, policy.registry, home.root).fingerprint
            == policy.fingerprint
        )

    def update(self, buffers: list[Buffer], *, reread: bool) -> None:
        session, earlier = self.session, self.open
        self.open = {buffer.path: buffer for buffer in buffers if self._is_read(buffer)}
        edits = {path: buffer.raw for path, buffer in self.open.items() if buffer != earlier.get(path)}
        if not (edits or reread):
            return
        is_first = not session.results
        with collector_paused():
            if reread:
                session.reread(earlier.keys() - self.open.keys())
                self._is_walked = False
            self.findings = self._check(edits)
            if reread:
                session.cache.save()
        if is_first and session.results:
            # Or the collector would stop a keystroke to walk through every result in the project.
            gc.unfreeze()
            gc.collect()
            gc.freeze()
            # It lets garbage grow to a quarter of what it last counted, so it must count again.
            gc.collect()

    def findings_with(self, contents: Mapping[str, bytes]) -> list[Finding]:
        """What would be found if some open files had other contents."""
        with collector_paused():
            try:
                return self._check(contents)
            finally:
                self.session.check(
                    sorted(self.session.edit({path: self.open[path].raw for path in contents}))
                )

    def is_checked(self, buffer: Buffer) -> bool:
        is_config = buffer.is_yaml or buffer.path.lower().endswith(self.session.discovery.suffixes)
        return is_config and buffer.path in self.open and buffer.path not in self.session.policy.excluded

    def _is_read(self, buffer: Buffer) -> bool:
        """Tables are opened by name, so what counts for them is on disk."""
        return buffer.is_yaml or buffer.path.lower().endswith((".py", *self.session.discovery.suffixes))

    def _check(self, contents: Mapping[str, bytes]) -> list[Finding]:
        session = self.session
        reached = session.edit(contents)
        checked = [path for path, buffer in self.open.items() if self.is_checked(buffer)]
        # JSON and Markdown count only if a walk would take them: most are not ours, and may not even be JSON.
        named = [path for path in checked if not path.lower().endswith(session.discovery.suffixes)]
        session.check(named, is_named=True)
        session.check([*checked, *sorted(reached - self.open.keys())])
        # A lone file may lie in a home folder, which is no project to search for the files that include it.
        if not self._is_walked and (session.repository or any(each.folder for each in self.open.values())):
            session.walk(session.root)
            self._is_walked = True
        readers = session.readers_of(self.open) - self.open.keys() if self._is_walked else set()
        files = sorted(path for path in (*checked, *readers) if not session.results[path].is_foreign)
        return [finding for finding in report_on(session, files).findings if finding.file not in readers]

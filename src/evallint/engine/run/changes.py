"""`--changed`: the configs among some changed files, and everything that read them."""

import os
import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property

from evallint.core.files import is_within
from evallint.core.findings import EvallintError, Finding
from evallint.documents.text import is_yaml
from evallint.documents.workspace import is_search, may_find
from evallint.engine.run import survey
from evallint.engine.run.cache import FileResult, Job
from evallint.engine.session import Session, make_checker
from evallint.engine.settings.files import FILE_NAMES
lazy from evallint.language.values import identity


class Changed:
    """Some paths that changed. One that is a folder, a link to one or a submodule stands for all below it."""

    def __init__(self, paths: Iterable[str], finds_otherwise: Callable[[str], bool]) -> None:
        self.paths = set(paths)
        self._alters = cache(lambda search: may_find(search, self.paths) and finds_otherwise(search))
        self._listings = {
            path[: at.end()] for path in self.paths for at in re.finditer(re.escape(os.sep), path)
        }
        self._may_be_folders = {path for path in self.paths if not os.path.isfile(path)}
        self._is_below = cache(self._has_folder)
        self._by_list: dict[int, bool] = {}

    def __contains__(self, path: str) -> bool:
        return (
            path in self.paths
            or (path if path[-1] == os.sep else path + os.sep) in self._listings
            or bool(self._may_be_folders and self._is_below(path.rpartition(os.sep)[0]))
            or (is_search(path) and self._alters(path))
        )

    def reaches(self, path: str, result: FileResult) -> bool:
        if id(result.depends_on) not in self._by_list:
            self._by_list[id(result.depends_on)] = any(file in self for file, _ in result.depends_on)
        return self._by_list[id(result.depends_on)] or path in self

    def _has_folder(self, folder: str) -> bool:
        return bool(folder) and (
            folder in self._may_be_folders or self._is_below(folder.rpartition(os.sep)[0])
        )


class Change:
    """`files` are to be reported whole; in `others`, only the checks across files that the change reaches."""

    def __init__(self, session: Session) -> None:
        self._session = session
        home, is_hook = session.home, session.options.changed
        if is_hook and session.repository:
            session.repository.start_differences(*session.hook_range)
            if session.hook_base:
                session.repository.start_differences(session.hook_base)
            session.repository.start_listing()
        self._within = home.files + home.folders if not is_hook else []
        self._changed = Changed(self._paths(), self._finds_otherwise)
        self.excluded = {path for path in self._changed.paths if path in session.policy.excluded}
        self.steers = self._steers_the_run()
        self._used: dict[str, set[Hashable]] | None = None
        """What each file's waiting checks used, while a new survey is wanted."""
        # What git found, and nobody named, counts only if a walk would take it.
        named = sorted(filter(self._may_be_config, self._changed.paths)) if is_hook else []
        known = self._survey(named) if self._changed.paths else None
        session.rely_on(known)
        if known:
            peers = self._checked(known.near(self._changed.paths, self._changed.__contains__))
        else:
            peers = session.walk(session.root) if self._changed.paths else []
        session.check(named)
        self._reached = {path for path in named if not session.results[path].is_foreign}
        self._reached.update(p for p in peers if self.steers or self._changed.reaches(p, session.results[p]))
        self.files = sorted(filter(self._is_wanted, self._reached))
        if known and self._is_former_known and not any(r.is_unread for r in session.results.values()):
            questions = _questions(session.results.values()) | self._former_facts
            peers = self._checked(known.askers(questions).union(peers))
        elif known:
            session.rely_on(None)
            peers = session.walk(session.root)
        self.others = [
            p for p in peers if session.results[p].waiting and p not in self._reached and self._is_wanted(p)
        ]

    def settle(self, path: str) -> Iterator[tuple[list[Finding], set[Hashable]]]:
        """As the session's, with a note for the survey."""
        for found, used in self._session.settle(path):
            if self._used is not None:
                self._used.setdefault(path, set()).update(used)
            yield found, used

    def save_survey(self) -> None:
        session = self._session

        def as_committed() -> set[str]:
            with suppress(EvallintError):
                if session.repository and session.hook_base:
                    return session.repository.as_committed(session.hook_base)
            return set()

        # A file that the walk does not take may have answered a question.
        if self._used is not None and len(session.results) == len(session.discovery.walk(session.root)):
            for path in self.files:
                list(self.settle(path))
            commit = session.hook_base or ""
            survey.save_survey(
                session.cache.key, session.workspace, session.results, self._used, commit, as_committed
            )

    def reaches(self, used: set[Hashable]) -> bool:
        """Whether a check used a changed file, or a fact that a changed file offers or offered."""
        questions = {question for question in used if isinstance(question, tuple)}
        if any(isinstance(path, str) and path in self._changed for path in used):
            return True
        if not questions or not questions.isdisjoint(self._present_facts):
            return bool(questions)
        if not self._is_former_known and not all(map(self._session.index().answer, questions)):
            return True
        return not questions.isdisjoint(self._former_facts)

    def formerly_ran(self) -> set[str]:
        """The project's own rules that selected something in the changed files."""
        return {rule_id for result in self._former_results(is_whole=True) for rule_id in result.ran}

    def not_added(self, path: str) -> set[str]:
        """The files that a tracked config needs, and that a commit would leave behind."""
        session, listing = self._session, self._session.discovery.listing
        if not (session.options.changed and listing and listing.untracked) or path in listing.untracked:
            return set()
        needed = {file for file, _ in session.results[path].depends_on}
        for _, used in session.settle(path):
            needed.update(file for file in used if isinstance(file, str))
            for holders in (session.index().answer(each) for each in used if isinstance(each, tuple)):
                files = {fact.file for fact in holders}
                needed |= files if files <= listing.untracked else set()
        return (needed & listing.untracked) - set(session.home.files)

    def _survey(self, named: list[str]) -> survey.Survey | None:
        """The last one, if it serves. Otherwise this run looks at everything, and makes another."""
        session, options = self._session, self._session.options
        if not (
            options.changed and options.cache and session.before is None and not session.workspace.overlay
        ):
            return None
        is_wide = self.steers or any(map(os.path.isdir, self._changed.paths))
        if stored := None if is_wide else survey.Stored.load(session.cache.key):
            session.cache.spare_bulk(is_spared=True)
            session.check(named)  # Meanwhile git looks at the others.
            if (touched := self._touched_since(stored.commit)) is not None:
                known = survey.Survey(
                    stored, session.workspace, session.discovery.walk(session.root), touched
                )
                if not known.is_worn:
                    return known
        self._used = {} if len(session.discovery.walk(session.root)) >= survey.FEWEST_FILES else None
        return None

    def _touched_since(self, commit: str) -> set[str] | None:
        """The files that may differ from a commit. None if git cannot tell."""
        session, listing = self._session, self._session.discovery.listing
        if not commit:
            return set()
        if not (session.repository and listing and session.former and session.hook_base):
            return None
        with suppress(EvallintError):
            touched = {*session.former.overlay, *listing.unwatched}
            if commit != session.hook_base:
                touched.update(
                    each.path for each in session.repository.differences(commit, session.hook_base)
                )
            return touched
        return None

    def _checked(self, paths: set[str]) -> list[str]:
        ordered = sorted(paths)
        self._session.check(ordered)
        return [path for path in ordered if not self._session.results[path].is_foreign]

    def _finds_otherwise(self, search: str) -> bool:
        former = self._session.former
        return former is None or former.digest(search) != self._session.workspace.digest(search)

    def _paths(self) -> list[str]:
        session = self._session
        paths = list(session.before or ())
        if session.options.changed:
            paths += session.home.files + [
                p for folder in session.home.folders for p in session.discovery.walk(folder)
            ]
            paths += session.repository.unnamed_changes(*session.hook_range) if session.repository else []
            # A file that was named through a link is also known by where that leads.
            paths += [os.path.realpath(path) for path in session.home.files if os.path.isfile(path)]
            paths = [path for path in paths if is_within(path, session.root)]
        listing = session.discovery.listing if any(map(_is_gitignore, paths)) else None
        return paths + list(listing.untracked if listing else ())

    def _may_be_config(self, path: str) -> bool:
        session = self._session
        is_there = os.path.isfile(path) or os.path.islink(path) or session.workspace.overlay.get(path)
        is_second_name = os.path.islink(path) and os.path.realpath(path) in self._changed.paths
        is_taken = path.lower().endswith(session.discovery.suffixes) and path not in self.excluded
        return bool(is_there and is_taken and not is_second_name and not os.path.isdir(path))

    def _steers_the_run(self) -> bool:
        session, changed = self._session, self._changed
        steering = {*session.policy.steering_files, session.policy.baseline or ""} - {""}
        if any(file in changed for file in steering):
            return True
        for path in changed.paths:
            name = os.path.basename(path)
            # A pack that is gone, settings that are gone, or a link on the way to either.
            is_pack = is_yaml(name) and any(is_within(path, place) for place in session.policy.pack_places)
            leads_to_one = os.path.islink(path) and any(
                is_within(f, os.path.realpath(path)) for f in steering
            )
            if is_pack or leads_to_one or name in FILE_NAMES[:2]:
                return True
            earlier = session.former.read_untraced(path) if name in FILE_NAMES and session.former else None
            if isinstance(earlier, bytes) and b"tool.evallint" in earlier:
                return True
        return False

    def _is_wanted(self, path: str) -> bool:
        return not self._within or any(is_within(path, folder) for folder in self._within)

    @cached_property
    def _present_facts(self) -> set[Hashable]:
        return _questions(self._session.results[path] for path in self._reached)

    @cached_property
    def _former_facts(self) -> set[Hashable]:
        return _questions(self._former_results(is_whole=False))

    @cached_property
    def _is_former_known(self) -> bool:
        """If git cannot tell what the change took away, any name that is now undefined may be its doing."""
        former, suffixes = self._session.former, self._session.discovery.suffixes
        telling = self._reached | {path for path in self._changed.paths if path.lower().endswith(suffixes)}
        if any(
            _is_gitignore(path) or os.path.isdir(path) or os.path.islink(path) for path in self._changed.paths
        ):
            return False
        if former is None:
            return not telling
        gone = (path for path in self._changed.paths if not os.path.lexists(path))
        return not telling or (
            any(path in former.overlay for path in self._changed.paths)
            and all(p in former.overlay for p in gone)
        )

    def _former_results(self, *, is_whole: bool) -> Iterable[FileResult]:
        session = self._session
        if session.former is None:
            return ()
        differing = (path for path in session.former.overlay if path in self._changed)
        paths = self._reached | {
            path for path in differing if path.lower().endswith(session.discovery.suffixes)
        }
        return make_checker(session.policy, session.former).check(
            Job(path, is_whole) for path in sorted(paths)
        )


def _is_gitignore(path: str) -> bool:
    return os.path.basename(path) == ".gitignore"


def _questions(results: Iterable[FileResult]) -> set[Hashable]:
    return {(kind, identity(key)) for result in results for kind, key, _, _, _ in result.facts}

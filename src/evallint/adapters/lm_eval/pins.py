"""Which release of the harness a project uses: by its setting, the harness that it holds, or its pins."""

import ast
import os
import re

lazy from packaging.specifiers import InvalidSpecifier, SpecifierSet

from evallint.adapters.lm_eval.python_code import parse_python
from evallint.adapters.lm_eval.releases import (
    INDEX_MODULES,
    NEWEST,
    RELEASES,
    Release,
    Version,
    parse_version,
    version_of_index,
)
from evallint.core.files import folder_of, is_within
from evallint.documents.workspace import Workspace

SETTING = "lm_eval_version"

_INDEXES_TASKS = re.compile(r"^(?:class TaskManager|def include_task_folder)\b", re.MULTILINE)
_VENDORED = tuple(f"{'*/' * depth}lm_eval/tasks/__init__.py" for depth in range(3))
_OWN_VERSION = re.compile(r"""^(?:__version__|version) *= *["'](\d[^"']*)""", re.MULTILINE)
_LAST_WITHOUT_MANAGER = parse_version("0.4.11")

# A lock file says what is installed, so it comes before the ranges that it was made from.
_PIN_FILES = (
    *("*.lock", "pylock*.toml", "constraints*.txt", "*requirements*.txt", "requirements/*.txt"),
    *("pyproject.toml", "Pipfile", "setup.py", "setup.cfg", "environment.y*ml", "Dockerfile*"),
)
_NAME = r"(?<![\w./-])lm[-_]eval"
_BOUND = r"(?:[=~!<>]=|[<>]) *\d[\w.*+]*"
_PINS = (
    rf'name = "{_NAME}"\s+version = "([^"]+)"',  # uv, Poetry and PDM locks
    rf'"{_NAME}": *\{{[^{{}}]*"version": *"([^"]+)"',  # Pipfile.lock
    rf'^{_NAME} *= *(?:\{{[^{{}}]*version *= *)?"([^"]+)"',  # Poetry and Pipfile tables
    rf"{_NAME}(?:\[[\w, -]*\])? *\(?({_BOUND}(?: *, *{_BOUND})*)",  # a requirement
    rf"{_NAME}=(\d[\d.]*)",  # conda
    r"lm-evaluation-harness(?:\.git)?(?:@|/archive/refs/tags/)v(\d+(?:\.\d+)+)",  # a tag of its repository
)
_COMMENT = r"(?m)(?:^|\s)#.*"


def release_for(path: str, workspace: Workspace) -> Release:
    folder = folder_of(path)
    return workspace.once(("harness release", folder), lambda: _release_in(folder, workspace))


def own_tree(path: str, workspace: Workspace) -> str | None:
    """The folder of built-in tasks that a file is in, if it is in one."""
    release = release_for(path, workspace)
    return release.tree if release.holds(path) else None


def _release_in(folder: str, workspace: Workspace) -> Release:
    tree = _tree_around(folder, workspace) or _vendored_tree(workspace)
    held = workspace.once(("harness held", tree), lambda: _held(tree, workspace)) if tree else Release()
    if stated := workspace.settings.get(SETTING):
        return held._replace(version=parse_version(stated), origin=f"the setting {SETTING}")
    if not held.origin and (pin := _pin_around(folder, workspace)):
        return held._replace(version=pin[0], origin=pin[1])
    return held


def _tree_around(folder: str, workspace: Workspace) -> str | None:
    """The built-in tasks are known by the code that indexes them, which lies in the same folder."""

    def find() -> str | None:
        for name in INDEX_MODULES:
            code = workspace.text(os.path.join(folder, name))
            if "lm_eval" in code and _INDEXES_TASKS.search(code):
                return folder
        return _tree_around(os.path.dirname(folder), workspace) if folder != workspace.root else None

    return workspace.once(("harness tree", folder), find) if is_within(folder, workspace.root) else None


def _vendored_tree(workspace: Workspace) -> str | None:
    trees = (
        _tree_around(os.path.dirname(path), workspace)
        for path in workspace.search(workspace.root, *_VENDORED)
    )
    return next(filter(None, trees), None)


def _held(tree: str, workspace: Workspace) -> Release:
    """A fork that states no version is taken for the last release that is laid out as it is."""
    package = os.path.dirname(tree)
    configs = (workspace.text(os.path.join(package, part, "task.py")) for part in ("config", "api"))
    keys = next(filter(None, map(_fields_of_task_config, configs)), frozenset[str]())
    for path in (
        os.path.join(package, "__init__.py"),
        os.path.join(os.path.dirname(package), "pyproject.toml"),
    ):
        stated = _OWN_VERSION.search(workspace.text(path))
        # A fork may count its own versions, and so may a project that holds the package at its top.
        if stated and (version := parse_version(stated[1]))[:2] == NEWEST[:2]:
            return Release(version, workspace.show(path), tree, keys)
    manager, older = (workspace.text(os.path.join(tree, name)) for name in INDEX_MODULES)
    if known := version_of_index((manager or older).encode()):
        return Release(known, "the harness's code in this project", tree, keys)
    return Release(NEWEST if manager else _LAST_WITHOUT_MANAGER, "", tree, keys)


def _fields_of_task_config(code: str) -> frozenset[str]:
    try:
        classes = [each for each in parse_python(code).body if isinstance(each, ast.ClassDef)]
    except SyntaxError:
        return frozenset()
    statements = (statement for each in classes if each.name == "TaskConfig" for statement in each.body)
    return frozenset(ast.unparse(each.target) for each in statements if isinstance(each, ast.AnnAssign))


def _pin_around(folder: str, workspace: Workspace) -> tuple[Version, str] | None:
    """The nearest pin at or above a folder, and its file."""

    def find() -> tuple[Version, str] | None:
        for path in workspace.search(folder, *_PIN_FILES, containing="(?i)lm[-_]eval"):
            if version := _pinned_in(workspace.text(path)):
                return version, workspace.show(path)
        return _pin_around(os.path.dirname(folder), workspace) if folder != workspace.root else None

    return workspace.once(("harness pin", folder), find) if is_within(folder, workspace.root) else None


def _pinned_in(text: str) -> Version | None:
    text = re.sub(_COMMENT, "", text.lower())
    pins = (found[1] for pattern in _PINS if (found := re.search(pattern, text, re.MULTILINE)))
    version = next(filter(None, map(_newest_allowed, pins)), None)
    # Before 0.4 there were no task files, so such a pin is not for them.
    return version if version and version >= parse_version(RELEASES[0]) else None


def _newest_allowed(pin: str) -> Version | None:
    """What pip would install."""
    if re.fullmatch(r"(?:== *)?\d[\w.+]*", pin):
        return parse_version(pin.lstrip("= "))
    try:
        return max(map(parse_version, SpecifierSet(pin).filter(RELEASES)), default=None)
    except InvalidSpecifier:
        return None

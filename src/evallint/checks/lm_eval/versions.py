"""The check that a change to what decides a score comes with a new version."""

from collections.abc import Iterator

from evallint.adapters.lm_eval.tasks import HarnessFile, harness_file
from evallint.core.spelling import listing
from evallint.documents.nodes import Node
from evallint.language.context import Context, Failure
from evallint.language.values import show
lazy from evallint.adapters.lm_eval.definition import definition_in, task_version


def version_follows_change(context: Context, config: Node) -> Iterator[Failure]:
    file, base = config.document, context.base
    if base is None or not isinstance(file, HarnessFile) or file.kind == "template" or not file.is_whole:
        return
    earlier = harness_file(file.source.path, base)
    name = "group" if file.kind == "group" else "task"
    if earlier is None or not earlier.is_whole or earlier.data.get(name) != file.data.get(name):
        return
    version = task_version(file.data)
    if version != task_version(earlier.data):
        return
    now, before = definition_in(file, context.workspace), definition_in(earlier, base)
    if changed := [key for key in now | before if now.get(key) != before.get(key)]:
        stated = config["metadata"]["version"]
        place = next((config[key] for key in changed if key in file.data), stated)
        state = (
            "there is no metadata.version" if version is None else f"metadata.version is still {stated.typed}"
        )
        related = (("the version", stated),) if stated.exists and place is not stated else ()
        yield Failure(place, f"{listing(map(show, changed))} changed, but {state}", related=related)

"""The view `harness_tasks`: a task with the harness's defaults applied, for rules in the language."""

from functools import cached_property

from evallint.adapters.lm_eval.metrics import GENERATES
from evallint.adapters.lm_eval.tasks import HarnessFile, pool_key
from evallint.documents.nodes import Node
from evallint.language.context import Context
from evallint.model.field import Field, Record, as_text, stated, whole_count


class HarnessTask(Record):
    """A task that the harness builds from its keys alone, with all that it inherits."""

    FIELDS = ("output_type", "repeats", "has_stop_strings", "shot_source", "release")

    output_type = stated(as_text, "output_type", default=GENERATES)
    repeats = stated(whole_count, "repeats", default=1)

    @cached_property
    def has_stop_strings(self) -> Field[bool]:
        """Whether `until` is set. It stands at the nearest setting that is written."""
        settings = self.node["generation_kwargs"]
        near = (self.node[key] for key in ("generation_kwargs", "output_type", "doc_to_target"))
        place = next((node for node in near if node.exists), settings)
        if self.context.is_invalid(settings):
            return Field(place, "invalid")
        return Field(place, "given", "until" in settings.mapping)

    @cached_property
    def shot_source(self) -> Field[str]:
        """The key that decides where few-shot examples come from."""
        path = pool_key(self.node.mapping)
        if path is None or any(self.context.is_invalid(self.node[key]) for key in _SHOT_KEYS):
            return Field(self.node, "invalid")
        return Field(self.node.document.at(path), "given", path[-1])

    @cached_property
    def release(self) -> str:
        """The version of the harness that the task is checked for."""
        file = self.node.document
        assert isinstance(file, HarnessFile)
        return file.release.name


_SHOT_KEYS = ("fewshot_config", "fewshot_split", "training_split", "validation_split")


def harness_tasks(context: Context, root: Node) -> list[HarnessTask]:
    file = root.document
    return [HarnessTask(root, context)] if isinstance(file, HarnessFile) and file.is_whole_task else []

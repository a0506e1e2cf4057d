"""Which split a task is scored on, and which one its few-shot examples come from."""

from __future__ import annotations

from typing import Any


def shot_settings(config: dict[str, Any]) -> dict[str, Any]:
    settings = config.get("fewshot_config")
    return settings if type(settings) is dict else {}


def evaluated_split(config: dict[str, Any]) -> Any:
    return config.get("test_split") or config.get("validation_split")


def named_pool(config: dict[str, Any]) -> Any:
    """The split that is set aside for shots, if there is one."""
    return shot_settings(config).get("split", config.get("fewshot_split"))


def pool_key(config: dict[str, Any]) -> tuple[str, ...] | None:
    """The setting that decides where shots come from."""
    settings = shot_settings(config)
    if named_pool(config) is not None:
        return ("fewshot_config", "split") if "split" in settings else ("fewshot_split",)
    if settings.get("samples") is not None:
        return ("fewshot_config", "samples")
    fallbacks = ("training_split", "validation_split", "test_split")
    return next(((key,) for key in fallbacks if config.get(key) is not None), None)

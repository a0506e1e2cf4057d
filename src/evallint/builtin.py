"""All that evallint ships with, registered as any plugin is. Code is named here, and imported when needed."""

import os

from evallint.core import resources
from evallint.core.resources import __version__
from evallint.documents.reader import Adapter
from evallint.engine.plugins import Format, PackFile, Plugin, Registry, installed_plugins


def _pack(name: str, *, has_natives: bool = True, is_essential: bool = False) -> PackFile:
    natives = f"evallint.checks.{name.replace('-', '_')}" if has_natives else ""
    return PackFile(os.path.join(resources.RULES, f"{name}.yaml"), natives, is_essential)


def _format(name: str, signature: str, *, is_from_top: bool = False) -> Format:
    return Format(name, f"evallint.output.{name}:render", signature, is_from_top)


_CLOSING_LINE = r"(?m)^[\w, ]+ in [\d,]+ files? \(.*\n\Z"

BUILTIN = Plugin(
    "evallint",
    __version__,
    packs=(
        _pack("reading", has_natives=False, is_essential=True),
        _pack("normative", has_natives=False),
        _pack("structure"),
        _pack("significance", has_natives=False),
        _pack("uncertainty"),
        _pack("metrology"),
        _pack("metrics", has_natives=False),
        _pack("cards"),
        _pack("study"),
        _pack("panels"),
        _pack("claims"),
        PackFile(os.path.join(resources.RULES, "lm-eval-tasks.yaml"), "evallint.checks.lm_eval"),
        _pack("lm-eval"),
        _pack("lm-eval-run"),
        _pack("results"),
        _pack("lighteval", has_natives=False),
        _pack("swebench", has_natives=False),
        _pack("mteb", has_natives=False),
        _pack("helm", has_natives=False),
        _pack("every-eval-ever", has_natives=False),
        _pack("hub", has_natives=False),
        _pack("promptfoo", has_natives=False),
        PackFile(os.path.join(resources.RULES, "tables.yaml"), "evallint.cli.marked_tables"),
        _pack("project", is_essential=True),
    ),
    functions=(
        "evallint.language.functions",
        "evallint.language.facts",
        "evallint.language.schemas",
        "evallint.checks.ordered",
        "evallint.checks.quantities",
        "evallint.adapters.configs",
    ),
    views={
        "promptfoo": "evallint.adapters.promptfoo_configs:configs",
        "runs": "evallint.checks.results:runs",
        "results": "evallint.checks.results:results",
        "tests": "evallint.model.test_plan:plans_in",
        "gates": "evallint.model.test_plan:gates",
        "budgets": "evallint.model.budget:budgets",
        "totals": "evallint.analysis.budget:totals",
        "components": "evallint.model.budget:components",
        "metrics": "evallint.model.metrics:metrics",
        "repeated_metrics": "evallint.model.metrics:repeated_metrics",
        "odd_units": "evallint.model.benchmark:odd_units",
        "cards": "evallint.adapters.studies:cards",
        "seals": "evallint.model.seals:seals",
        "panels": "evallint.adapters.studies:panels",
        "strata": "evallint.adapters.studies:strata",
        "stages": "evallint.model.study:stages",
        "claims": "evallint.adapters.studies:claims_of",
        "sensitivities": "evallint.adapters.studies:sensitivities",
        "harness_tasks": "evallint.adapters.lm_eval.records:harness_tasks",
    },
    view_keys={
        "gates": ("gates", "tasks"),
        "cards": ("metric_card", "metric_cards"),
        "seals": ("metric_card", "metric_cards", "plan"),
        "panels": ("panel",),
        "strata": ("significance",),
        "stages": ("flow",),
        "claims": ("claims",),
        "sensitivities": ("sensitivities",),
    },
    adapters=(
        Adapter(
            "lm-eval",
            "evallint.adapters.lm_eval.tasks",
            keys=("task", "group", "include", "dataset_path", "doc_to_text", "metric_list"),
            runs_code="evallint.adapters.lm_eval.task_cards",
        ),
        Adapter(
            "lm-eval run",
            "evallint.adapters.lm_eval.run_configs",
            keys=("tasks", "include_path", "log_samples", "num_fewshot"),
        ),
        Adapter(
            "lm-eval results",
            "evallint.adapters.lm_eval.results",
            keys=("results",),
            signs=("results", "configs", "versions"),
        ),
        Adapter(
            "promptfoo",
            "evallint.adapters.promptfoo",
            keys=("prompts", "providers", "tests", "defaultTest", "evalId", "shareableUrl", "stats"),
            signs=("evalId", "results", "testPassCount"),
        ),
        Adapter(
            "Inspect",
            "evallint.adapters.inspect_logs",
            runs_code="evallint.adapters.inspect",
            keys=("eval",),
            suffixes=(".eval",),
            streams=(".json",),
            signs=("eval", "task_id", "dataset", "model"),
        ),
        Adapter("model card", "evallint.adapters.model_cards", keys=("model-index",)),
        Adapter(
            "lighteval", "evallint.adapters.lighteval", keys=("config_general",), signs=("config_general",)
        ),
        Adapter(
            "SWE-bench",
            "evallint.adapters.swebench",
            keys=("total_instances", "no_generation"),
            signs=("total_instances", "resolved_instances"),
        ),
        Adapter(
            "MTEB",
            "evallint.adapters.mteb",
            keys=("task_name", "mteb_dataset_name"),
            signs=("dataset_revision", "mteb_version"),
        ),
        Adapter(
            "HELM", "evallint.adapters.helm", keys=("sum_squared",), signs=("sum_squared", "num_instances")
        ),
        Adapter(
            "Every Eval Ever",
            "evallint.adapters.every_eval_ever",
            keys=("evaluation_results",),
            signs=("schema_version", "evaluation_id", "evaluation_results"),
        ),
        Adapter("Hub", "evallint.adapters.hub", keys=("dataset", "value", "evaluation_framework")),
    ),
    formats=(
        _format("text", _CLOSING_LINE),
        _format("concise", _CLOSING_LINE),
        _format("json", r'(?s)\A\{"version": 1, "findings": \[.*\], "summary": \{"files"'),
        _format("github", _CLOSING_LINE, is_from_top=True),
        _format("sarif", r'\A\{"\$schema": .{0,300}"driver": \{"name": "evallint"', is_from_top=True),
        _format("junit", r'\A<\?xml .*\n<testsuites .*name="evallint"'),
        _format("gitlab", r'\A\[(\]\n\Z|\{"description": .*"check_name": )', is_from_top=True),
        _format("markdown", r"\A## evallint: (passed|failed)\n"),
    ),
)


def registry() -> Registry:
    return Registry([BUILTIN, *installed_plugins()])

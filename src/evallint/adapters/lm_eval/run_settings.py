"""What a results file records of how its tasks were run, and what the release that wrote it could not."""

import re
from functools import cache, cached_property
from hashlib import sha256
from typing import Any

from evallint.adapters.lm_eval.definition import MODEL_KEYS, definition, task_version
from evallint.adapters.lm_eval.fields import RunOptions, stated_version
from evallint.core.store import digest_of
from evallint.documents.nodes import Node
from evallint.documents.scalars import read_plain
from evallint.model.card import Incidental, Unrecorded

ROW_HASHES = ("doc_hash", "prompt_hash", "target_hash")

_RELEASE_WITH_NO_SEED = re.compile(r"0\.(?:[0-3]\b.*|4\.[0-2])")
_PROMPT_ARGUMENTS = ("enable_thinking", "chat_template_args")
_SCORE_ARGUMENTS = (
    *("add_bos_token", "prefix_token_id", "truncation", "think_end_token", "softmax_dtype"),
    *("load_in_4bit", "load_in_8bit", "quantization", "kv_cache_dtype", *_PROMPT_ARGUMENTS),
)
_FROM_PYTHON = Unrecorded("results saved from simple_evaluate() do not record it")


class RunSettings:
    def __init__(self, root: Node) -> None:
        self._root, self._options = root, root["config"]
        self._arguments = _arguments_in(self._options["model_args"])
        self.definition, self.options, self.size = (
            cache(self._define),
            cache(self._options_of),
            cache(self._size),
        )
        self.task_hash = cache(self._task_hash)
        self._back_end = self._options["model"].text or ""
        self.limit = number_at(self._options["limit"])
        self.has_errors = number_at(self._options["bootstrap_iters"]) != 0

    @property
    def system(self) -> str:
        """Checkpoints of one model differ only in their revision."""
        named = (str(self._arguments[key]) for key in MODEL_KEYS if self._arguments.get(key))
        name = next(named, None) or self._root["model_name"].text or self._back_end
        revision = self._arguments.get("revision") or "main"
        return name if revision == "main" else f"{name}@{revision}"

    def _define(self, task: str) -> dict[str, Any] | None:
        """None where the file has no config that says how the task is put to the model."""
        recorded = self._root["configs"][task]
        if recorded.mapping.keys().isdisjoint(("doc_to_text", "use_prompt")):
            return None
        config = {key: item for key, item in recorded.mapping.items() if key != "class"} | {"task": task}
        overrides = _arguments_in(self._options["gen_kwargs"]).items()
        if numbers := {key: item for key, item in overrides if type(item) in (bool, int, float)}:
            config["generation_kwargs"] = recorded["generation_kwargs"].mapping | numbers
        return definition(config, self._arguments)

    def _options_of(self, task: str) -> RunOptions:
        root, options = self._root, self._options
        config, whole = root["configs"][task], number_at(root["n-samples"][task]["original"])
        # `n-shot` comes second, since metadata can make it count shots that are written into the prompt.
        counts = (config["num_fewshot"], root["n-shot"][task], options["num_fewshot"])
        seed, items = options["fewshot_seed"], self._items(task)
        is_tracked = not self._is_from_python
        return RunOptions(
            items=items,
            are_picked=type(items) is int and not self.limit,
            has_errors=self.has_errors,
            split_size=None if whole is None else int(whole),
            shots=next((int(count) for count in map(number_at, counts) if count is not None), None),
            shot_seed=seed.value if seed.is_given else Unrecorded("the run has no fewshot_seed"),
            random_seed=options["random_seed"].value if options["random_seed"].exists else 0,
            system_instruction=root["system_instruction"].text if is_tracked else _FROM_PYTHON,
            is_chat=self._is_chat,
            is_multiturn=root["fewshot_as_multiturn"].value is True if is_tracked else _FROM_PYTHON,
            version=self.version(task),
            window=self._window or Unrecorded("the run does not record its max_length"),
            back_end=self._back_end,
        )

    def version(self, name: str) -> Any:
        """Some releases write "Yaml" under `versions`, and keep the version in the config."""
        listed = self._root["versions"][name]
        if listed.is_given and not isinstance(stated_version(listed.value), Unrecorded):
            return listed.value
        return task_version(self._root["configs"][name].mapping)

    def _size(self, task: str) -> int | None:
        """How many items were scored."""
        scores = self._root["results"][task]
        sizes = (scores["sample_len"], self._root["n-samples"][task]["effective"], scores["samples"])
        size = next((int(size) for size in map(number_at, sizes) if size and size >= 1), None)
        if size and not scores["sample_len"].exists and not self.limit:
            # Before `sample_len`, the count took no notice of --samples.
            is_plain = "process_results" not in self._root["configs"][task].mapping
            return min(size, (is_plain and _size_behind_error(scores)) or size)
        return size

    def _task_hash(self, task: str) -> str | None:
        fingerprint = self._root["task_hashes"][task].text
        rows, defined = self._root["samples"][task].items(), self.definition(task)
        if rows and defined and len(rows) == (self.size(task) or 0) * len(defined["filter_list"]):
            # simple_evaluate() gives the samples, and leaves it to the command line to hash them.
            hashes = [row[key].text for row in rows for key in ROW_HASHES]
            fingerprint = fingerprint or (sha256_of("".join(filter(None, hashes))) if all(hashes) else None)
        return None if fingerprint == sha256_of("") else fingerprint  # That of a task with no samples logged.

    @cached_property
    def proofs(self) -> dict[str, str]:
        """What two runs may leave unrecorded and still agree on."""
        proofs = {} if self.has_errors else {"uncertainty": "none is computed"}
        release = self._root["lm_eval_version"].text
        if not self._options["fewshot_seed"].exists and _RELEASE_WITH_NO_SEED.fullmatch(release or "0.4.2"):
            # The seed was fixed in the code, which two runs of one release share.
            proofs["query_frame.shots.seed"] = digest_of(release, self._root["git_hash"].text)
        return proofs

    @cached_property
    def model_notes(self) -> dict[str, Any]:
        """The model is what varies, and these go with it, though they move scores."""
        root, arguments = self._root, self._arguments
        template = "".join((root["chat_template"].text or "").split())
        dtype = self._options["model_dtype"].text or arguments.get("dtype")
        unset = "not set" if self._options["model_args"].is_given else None
        notes = {
            "back_end": self._back_end or None,
            "chat_template": digest_of(template)[:8] if template else None,
            "max_length": self._window,
            "dtype": str(dtype).removeprefix("torch.") if dtype else None,
            "lm_eval_version": root["lm_eval_version"].text,
            "transformers_version": root["transformers_version"].text,
        } | {key: unset if arguments.get(key) is None else arguments[key] for key in _SCORE_ARGUMENTS}
        return {key: Incidental(value) for key, value in notes.items() if value is not None}

    @cached_property
    def chat_format(self) -> str:
        """Differs where the same messages may become another prompt. A template may even write the date."""
        template = self._root["chat_template"].text or ""
        if self._is_chat is False:
            return ""
        return digest_of(
            (template, self._back_end, [self._arguments.get(key) for key in _PROMPT_ARGUMENTS]),
            [self._root[f"tokenizer_{kind}_token"][0].text for kind in ("bos", "eos") if kind in template],
            "strftime" in template and self._root["date"].number,
        )

    @cached_property
    def had_several_gpus(self) -> bool:
        return "GPU 1:" in (self._root["pretty_env_info"].text or "")

    @cached_property
    def _is_from_python(self) -> bool:
        """Only the command line saves how prompts were wrapped. Releases with no seeds had no chat."""
        is_recent = "random_seed" in self._options.mapping or self._root["lm_eval_version"].exists
        return is_recent and self._root.mapping.keys().isdisjoint(("chat_template", "model_source"))

    @cached_property
    def _is_chat(self) -> Any:
        """A template of "" is one that the server applies."""
        template = self._root["chat_template"].text
        if template or "chat" in self._back_end or self._root["fewshot_as_multiturn"].value is True:
            return True
        if template is None:
            return _FROM_PYTHON if self._is_from_python else False
        unclear = Unrecorded(
            'releases of late 2024 write a chat_template of "" whether or not one is applied'
        )
        return self._root["lm_eval_version"].exists or unclear

    @cached_property
    def _window(self) -> Any:
        given = (self._arguments.get(key) for key in ("max_length", "max_model_len"))
        return number_at(self._root["max_length"]) or next(filter(None, given), None)

    def _items(self, task: str) -> Any:
        """`all`, a count or a share."""
        sizes = self._root["n-samples"][task]
        if sizes["effective"].is_given and (used := self.size(task)) is not None:
            return "all" if used == number_at(sizes["original"]) else used
        if not self._options["limit"].exists:
            return Unrecorded("the run records neither n-samples nor limit")
        if not self.limit:
            return "all"
        return int(self.limit) if self.limit >= 1 else f"{self.limit * 100:g}%"


def sha256_of(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()


def number_at(node: Node) -> float | None:
    """Tools that rewrite a results file may put its numbers in quotes."""
    return (node if node.text is None else node.holding(read_plain(node.text.strip()))).number


def _arguments_in(given: Node) -> dict[str, Any]:
    """A mapping, or `key=value,...` as on the command line."""
    pairs = (pair.partition("=") for pair in (given.text or "").split(","))
    return given.mapping or {key.strip(): _argument(given.holding(text)) for key, _, text in pairs if text}


def _argument(node: Node) -> Any:
    number = number_at(node)
    words = {"true": True, "false": False, "none": None}
    return words.get(node.value.lower(), node.value if number is None else number)


def _size_behind_error(scores: Node) -> int | None:
    """A rate p over n items has the standard error sqrt(p(1 - p) / (n - 1)), so all its digits give n."""
    for key in scores.mapping:
        metric, _, filter_name = key.partition(",")
        rate, error = scores[key].number, scores[f"{metric}_stderr,{filter_name}"].number
        is_exact = error is not None and round(error, 8) not in (0, error)
        if metric in ("acc", "acc_norm", "exact_match") and is_exact and rate and error and 0 < rate < 1:
            size = rate * (1 - rate) / error / error + 1
            if all(abs(count - round(count)) < 1e-6 for count in (size, size * rate)):
                return round(size)
    return None

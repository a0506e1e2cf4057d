"""Comparing results files, task files and model cards."""

import json
import math

import pytest

import evallint
from evallint.core.findings import EvallintError

CONFIG = {"dataset_path": "quiz", "test_split": "test", "fewshot_split": "train", "num_fewshot": 5}
CONFIG |= {"doc_to_text": "Q: {{question}}\nA:", "doc_to_target": "answer"}
REGEX = {"function": "regex", "regex_pattern": "a"}
MODEL_CARD = """\
---
license: mit
model-index:
- name: a model
  results:
  - task: {type: text-generation}
    dataset: {type: openai/gsm8k, config: main, split: test, args: {num_few_shot: 5}}
    metrics: [{type: accuracy, value: 61.2}]
---
# A model: it has [brackets
"""


def results(config=(), options=(), score=0.5, **top):
    return {
        "results": {"quiz": {"alias": "quiz", "exact_match,none": score, "exact_match_stderr,none": 0.03}},
        "configs": {"quiz": CONFIG | dict(config)},
        "versions": {"quiz": 1.0},
        "config": {"model": "hf", "limit": None, "fewshot_seed": 1234} | dict(options),
    } | top


def suite(score, sizes=None, shots=5):
    scores = {"suite": score, "a": 0.2, "b": 0.6}
    return results(
        results={name: {"exact_match,none": value} for name, value in scores.items()},
        configs={"a": CONFIG, "b": CONFIG},
        versions={"a": 1, "b": 1},
        group_subtasks={"suite": ["a", "b"]},
        **{"n-shot": {"suite": shots, "a": 5, "b": 5}},
        **{"n-samples": {k: {"original": n, "effective": n} for k, n in (sizes or {}).items()}},
    )


@pytest.fixture
def compare(project):
    def run(first, second, suffix=".json"):
        texts = [side if isinstance(side, str) else json.dumps(side, indent=1) for side in (first, second)]
        project({f"a{suffix}": texts[0], f"b{suffix}": texts[1]})
        return evallint.compare(f"a{suffix}", f"b{suffix}")

    return run


def differing(comparison):
    return sorted({field for pair in comparison.pairs for field in pair.alignment.having("differs")})


@pytest.mark.parametrize(
    ("first", "second", "verdict", "fields", "pairs"),
    [
        ("gsm8k-base", "gsm8k-tuned", "comparable", [], 2),
        ("mmlu-pro-plus-base", "mmlu-pro-plus-tuned", "comparable", [], 15),
        ("pythia-160m-0shot", "pythia-160m-5shot", "not_directly_comparable", ["query_frame"], 128),
        ("pythia-160m-0shot", "pythia-410m-0shot", "undetermined", [], 172),
        ("gsm8k-base", "pythia-160m-0shot", "not_directly_comparable", [], 0),
    ],
)
def test_real_results(shared, first, second, verdict, fields, pairs):
    comparison = evallint.compare(*(shared / f"data/lm-eval-results/{name}.json" for name in (first, second)))
    assert (comparison.verdict, differing(comparison), len(comparison.pairs)) == (verdict, fields, pairs)


@pytest.mark.parametrize(
    ("other", "field"),
    [
        (results({"doc_to_target": "gold"}), "event"),
        (results({"metric_list": [{"metric": "exact_match", "ignore_case": True}]}), "event"),
        (results(score=50.0), "unit"),
        (results({"test_split": "dev"}), "eligibility"),
        (results(options={"limit": 100}), "eligibility"),
        (results({"doc_to_text": "Q: {{question}}\nA: "}), "query_frame"),
        (results({"doc_to_text": "q: {{question}}\nA:"}), "query_frame"),
        (results({"num_fewshot": 0}), "query_frame"),
        (results(options={"fewshot_seed": 7}), "query_frame"),
        (results(system_instruction="Be brief."), "query_frame"),
        (results({"generation_kwargs": {"temperature": 0.7}}), "surface"),
        (results(chat_template="{{ messages }}"), "surface"),
        (results(versions={"quiz": 2.0}), "time"),
        (results({"dataset_kwargs": {"revision": "abc"}}), "time"),
        (
            results({"metric_list": [{"metric": "exact_match", "aggregation": "nanmean"}]}),
            "aggregation uncertainty",
        ),
    ],
)
def test_each_setting_lands_in_its_field(compare, other, field):
    comparison = compare(results(), other)
    assert differing(comparison) == field.split()
    assert comparison.pairs[0].difference is None


@pytest.mark.parametrize(
    "other",
    [
        results({"dataset_path": "example/quiz"}),
        results({"tag": ["easy"], "metadata": {"pretrained": "other"}, "repeats": 1}),
        results({"fewshot_config": {"sampler": "default", "split": "train", "doc_to_target": "answer"}}),
        results({"generation_kwargs": {"until": ["\n\n"], "do_sample": False, "temperature": 0.0}}),
        results(options={"model": "vllm", "batch_size": 8}, date=1.5, versions={"quiz": 1}),
        results(**{"n-samples": {"quiz": {"original": 80, "effective": 80}}}),
    ],
)
def test_what_does_not_bear_on_the_score(compare, other):
    assert compare(results(), other).verdict == "comparable"


def test_the_difference_has_an_unpaired_error(compare):
    [pair] = compare(results(), results(score=0.6)).pairs
    assert pair.difference == pytest.approx((0.1, 0.03 * math.sqrt(2)))


def test_two_owners_are_two_datasets(compare):
    assert differing(compare(*(results({"dataset_path": f"{o}/quiz"}) for o in "ab"))) == ["eligibility"]


def test_a_fallback_is_missingness(compare):
    sides = [
        {"filter_list": [{"name": "none", "filter": [step]}]} for step in (REGEX, REGEX | {"fallback": "A"})
    ]
    assert differing(compare(*map(results, sides))) == ["missingness"]


def test_equal_hashes_settle_the_prompt_unless_nothing_was_hashed(compare):
    def sides(fingerprint):
        return [results({"description": text}, task_hashes={"quiz": fingerprint}) for text in "ab"]

    assert compare(*sides("f00d")).verdict == "comparable"
    nothing = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
    assert differing(compare(*sides(nothing))) == ["query_frame"]


def test_equal_hashes_stand_in_for_a_version_but_hide_no_other_field(compare):
    first = results(task_hashes={"quiz": "f00d"}, versions={"quiz": "Yaml"})
    assert compare(first, first).verdict == "comparable"
    assert compare(first, first | {"task_hashes": {}}).verdict == "undetermined"
    assert differing(compare(first, first | {"configs": {"quiz": CONFIG | {"repeats": 2}}})) == ["surface"]


def test_recorded_code_counts_but_its_comments_and_addresses_do_not(compare):
    def run(code, address):
        return results({"process_docs": code, "doc_to_text": f"functools.partial(<function f at {address}>)"})

    first = run("def f(d):\n    return d\n", "0x7f01")
    assert compare(first, run("def f(d):  # why\n  return d\n", "0x7f02")).verdict == "comparable"
    assert differing(compare(first, run("def f(d):\n    return d[1:]\n", "0x7f01"))) == ["eligibility"]


@pytest.mark.parametrize("sizes", [None, {"a": 100, "b": 300}])
def test_a_groups_weighting_is_inferred_from_its_score(compare, sizes):
    comparison = compare(suite(0.4, sizes), suite(0.5, sizes))
    assert [pair.verdict for pair in comparison.pairs] == [
        "not_directly_comparable",
        "comparable",
        "comparable",
    ]
    assert "'equal' against 'by size'" in comparison.pairs[0].reason


def test_a_group_score_that_no_weighting_gives_is_undetermined(compare):
    sizes = {"a": 100, "b": 300}
    assert compare(suite(0.5, sizes), suite(0.45, sizes)).verdict == "undetermined"


def test_a_groups_own_shot_count_is_not_believed(compare):
    assert compare(suite(0.4), suite(0.4, shots=0)).verdict == "comparable"


def test_nan_and_not_available_are_read(compare):
    scores = {"quiz": {"exact_match,none": math.nan, "exact_match_stderr,none": "N/A"}}
    [pair] = compare(results(), results(results=scores)).pairs
    assert (pair.verdict, pair.difference) == ("comparable", None)
    assert "a score is not a number" in pair.alignment.notes


def test_a_truncated_file_names_the_place(compare):
    text = json.dumps(results(), indent=1)
    with pytest.raises(EvallintError) as raised:
        compare(text, text[: text.index("fewshot_split")])
    assert raised.value.location.file.endswith("b.json") and raised.value.location.line == 13


def test_a_leaderboard_can_gate_on_results(lint):
    files = {
        "a.json": json.dumps(results()),
        "b.json": json.dumps(results({"num_fewshot": 0})),
        "board.yaml": "comparisons: [{id: board, cards: [a.json, b.json]}]\n",
    }
    assert [finding.rule for finding in lint(files)] == ["COMPARE.NOT_COMPARABLE"]


@pytest.mark.parametrize(
    ("lines", "fields"),
    [
        ("task_alias: Other\n", []),
        ("description: Be brief.\n", ["query_frame"]),
        ("process_docs: !function utils.same\n", ["eligibility"]),
    ],
)
def test_two_task_files(project, lines, fields):
    other = {"other.yaml": f"include: _base\ntask: other\n{lines}", "utils.py": "def same(docs): return docs"}
    base = json.dumps(CONFIG | {"metadata": {"version": 1}})
    project({"_base": base, "quiz.yaml": "include: _base\ntask: quiz\n"} | other)
    comparison = evallint.compare("quiz.yaml", "other.yaml")
    assert (comparison.ok, differing(comparison)) == (not fields, fields)


def test_a_task_file_against_its_results(project):
    task = json.dumps(CONFIG | {"task": "quiz", "metadata": {"version": 1}})
    project({"quiz.yaml": task, "run.json": json.dumps(results())})
    assert evallint.compare("quiz.yaml", "run.json").verdict == "comparable"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "old.json",
            '{"results": {"quiz": {"exact_match": 0.4}}, "versions": {"quiz": 1}, "config": {"num_fewshot": SHOTS, "limit": null}}',
        ),
        (
            "README.md",
            MODEL_CARD.replace("openai/gsm8k, config: main", "quiz")
            .replace("accuracy, value: 61.2", "em, value: 0.4")
            .replace("shot: 5", "shot: SHOTS"),
        ),
        (
            "group.yaml",
            "group: quiz\ntask: [a]\nnum_fewshot: SHOTS\naggregate_metric_list: [{metric: exact_match}]\n",
        ),
    ],
)
def test_what_a_source_does_not_record_is_unknown_and_not_different(project, name, text):
    run = results({"process_docs": "def f(d): return d", "description": "Be brief."})
    if name == "group.yaml":
        run = json.loads(json.dumps(suite(0.5)).replace("suite", "quiz"))
    project({"run.json": json.dumps(run), name: text.replace("SHOTS", "5")})
    assert evallint.compare("run.json", name).verdict == "undetermined"
    project({name: text.replace("SHOTS", "0")})
    assert differing(evallint.compare("run.json", name)) == ["query_frame"]


def test_a_task_with_a_broken_include_is_not_compared(compare):
    with pytest.raises(EvallintError, match="'_gone' names no file"):
        compare("include: _gone\ntask: a\n", "include: _gone\ntask: a\n", ".yaml")


def test_two_group_files(compare):
    text = "group: suite\ntask: [a, b]\naggregate_metric_list: [{metric: acc}]\n"
    assert compare(text, text.replace("a, b", "b, a"), ".yaml").verdict == "undetermined"
    assert differing(compare(text, text + "description: Be brief.\n", ".yaml")) == ["query_frame"]
    assert differing(compare(text, text.replace("acc", "acc, weight_by_size: false"), ".yaml")) == [
        "aggregation"
    ]


@pytest.mark.parametrize(
    ("old", "new", "fields"),
    [
        ("61.2", "64.0", []),
        ("61.2", "'0.9%'", []),
        ("openai/gsm8k", "gsm8k", []),
        ("\n", "\r\n", []),
        ("61.2", "0.612", ["unit"]),
        ("shot: 5", "shot: 8", ["query_frame"]),
        ("split: test", "split: train", ["eligibility"]),
    ],
)
def test_model_cards_can_differ_but_never_prove_agreement(compare, old, new, fields):
    comparison = compare(MODEL_CARD, MODEL_CARD.replace(old, new), ".md")
    assert [pair.second.card.subject for pair in comparison.pairs] == ["gsm8k/acc"]
    assert (comparison.ok, differing(comparison)) == (False, fields)


def test_broken_front_matter_names_the_place(compare):
    with pytest.raises(EvallintError) as raised:
        compare(MODEL_CARD, MODEL_CARD.replace("license: mit", "license: a: b"), ".md")
    assert raised.value.location.line == 2


def picked(count=100, limit=None, fingerprint=None):
    sizes = {"n-samples": {"quiz": {"original": 500, "effective": count}}}
    return results(options={"limit": limit}, task_hashes={"quiz": fingerprint}, **sizes)


def scored(metric, value):
    return results(results={"quiz": {f"{metric},none": value}})


@pytest.mark.parametrize(
    ("first", "second", "verdict"),
    [
        (picked(limit=100), picked(limit=100), "comparable"),
        (picked(limit=100), picked(), "undetermined"),
        (picked(fingerprint="aa"), picked(fingerprint="bb"), "not_directly_comparable"),
        (picked(fingerprint="aa"), picked(fingerprint="aa"), "comparable"),
        (picked(), picked(50), "not_directly_comparable"),
        (results(), results(options={"bootstrap_iters": 0}), "undetermined"),
        (results(options={"bootstrap_iters": 0}), results(options={"bootstrap_iters": 0}), "comparable"),
        (scored("f1", 0.77), scored("f1", 75.0), "not_directly_comparable"),
        (results(score=0.77), results(score="75.0"), "not_directly_comparable"),
        (results(options={"limit": 100}), results(options={"limit": "100"}), "comparable"),
    ],
)
def test_what_a_run_leaves_unsaid(compare, first, second, verdict):
    assert compare(first, second).verdict == verdict


@pytest.mark.parametrize(
    ("first", "second", "verdict"),
    [
        ("def h(doc): return 1", "unused = 0\ndef h(doc):  return 1", "comparable"),
        ("def h(doc): return 1", "def h(doc): return 2", "not_directly_comparable"),
        ("def h(:", "def h(:", "undetermined"),
        (None, None, "undetermined"),
    ],
)
def test_the_code_that_a_prompt_imports(project, first, second, verdict):
    for folder, helper in (("a", first), ("b", second)):
        text = "task: quiz\ndataset_path: a\ndoc_to_text: !function utils.ask\nmetadata: {version: 1}\n"
        project({f"{folder}/quiz.yaml": text})
        if helper:
            code = "from helpers import h\ndef ask(doc): return h(doc)"
            project({f"{folder}/utils.py": code, f"{folder}/helpers.py": helper})
    assert evallint.compare("a/quiz.yaml", "b/quiz.yaml").verdict == verdict


def generating(arguments="", model="vllm", **settings):
    return results({"generation_kwargs": settings}, {"model": model, "model_args": arguments})


def loaded(arguments="", **metadata):
    code = "def load(**kwargs): return kwargs['lengths']"
    return results({"custom_dataset": code, "metadata": metadata}, {"model_args": arguments})


def rolling(**top):
    return results({"output_type": "loglikelihood_rolling"}, **top)


def hashed(fingerprint, config=(), **top):
    return results(config, task_hashes={"quiz": fingerprint}, **top)


def unseeded(**top):
    return results(**top) | {"config": {"model": "hf", "limit": None}}


def with_error(count):
    """As a release that counted all 500 items, however many `--samples` picked."""
    scores = {"exact_match,none": 0.25, "exact_match_stderr,none": math.sqrt(0.25 * 0.75 / (count - 1))}
    return results(results={"quiz": scores}, **{"n-samples": {"quiz": {"original": 500, "effective": 500}}})


RECENT = {"lm_eval_version": "0.4.13"}
SHUFFLED = {"process_docs": "def f(docs): return random.sample(docs, 9)"}
PREFIXED = {"num_fewshot": 0, "gen_prefix": "So"}
CHOICE = {"output_type": "multiple_choice"}


@pytest.mark.parametrize(
    ("first", "second", "field"),
    [
        (generating(), generating("max_gen_toks=4096"), "surface"),
        (generating(), results(options={"gen_kwargs": "max_gen_toks=9"}), "surface"),
        (generating(temperature=0.7), generating(temperature=0.7, do_sample=False), "surface"),
        (generating(do_sample=False), generating(temperature=0.7, do_sample=False), "surface"),
        (results(chat_template=None, **RECENT), results(chat_template="", **RECENT), "surface"),
        (rolling(max_length=1024), rolling(max_length=4096), "surface"),
        (loaded(lengths=[4096]), loaded(lengths=[8192]), "eligibility"),
        (loaded("lengths=1", lengths=1), loaded("lengths=2", lengths=2), "eligibility"),
        (with_error(500), with_error(40), "eligibility"),
        (results(SHUFFLED), results(SHUFFLED, {"random_seed": 7}, chat_template=None), "eligibility"),
        (hashed("aa"), hashed("bb"), "eligibility"),
        (
            results({"doc_to_choice": {"y": "yes", "n": "no"}}),
            results({"doc_to_choice": ["no", "yes"]}),
            "event",
        ),
        (results(PREFIXED), results(PREFIXED | {"target_delimiter": "\n"}), "query_frame"),
        (hashed("aa", {"doc_to_image": "a"}), hashed("aa", {"doc_to_image": "b"}), "query_frame"),
        (hashed("aa", CHOICE), hashed("aa", CHOICE | {"target_delimiter": ""}), "query_frame"),
        (hashed("aa"), hashed("aa", versions={"quiz": 2}), "time"),
        (hashed("aa"), hashed("bb", {"description": "Be brief."}), "query_frame"),
    ],
)
def test_runs_that_differ(compare, first, second, field):
    assert differing(compare(first, second)) == [field]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (generating(max_gen_toks=512), generating(max_new_tokens=512)),
        (generating(max_tokens=512), generating("max_gen_toks=512")),
        (generating(max_gen_toks=9), generating("max_gen_toks=512", max_gen_toks=9)),
        (generating(temperature=0.7), generating(temperature=0.7, do_sample=True, seed=3)),
        (generating(), generating(top_p=0.9)),
        (generating(model="hf"), generating(model="hf", temperature=0.7, do_sample=False)),
        (results({"doc_to_choice": {"y": "yes", "n": "no"}}), results({"doc_to_choice": ["yes", "no"]})),
        (loaded("dtype=a", pretrained="a", dtype="a"), loaded("dtype=b", pretrained="b", dtype="b")),
        (results({"dataset_kwargs": {"data_dir": "./a"}}), results({"dataset_kwargs": {"data_dir": "a"}})),
        (hashed("aa", {"dataset_path": "/a/data"}), hashed("aa", {"dataset_path": "/b/copy"})),
        (hashed("aa", chat_template="a"), hashed("bb", chat_template="b")),
        (hashed("aa", chat_template=""), hashed("aa", chat_template="")),
        (results(), results({"metadata": {"version": 1.0}}, versions={"quiz": "Yaml"})),
        (results(), results({"metadata": [{"version": 1.0}]}, versions={})),
        (unseeded(git_hash="abc"), unseeded(git_hash="abc")),
    ],
)
def test_runs_that_only_seem_to_differ(compare, first, second):
    assert compare(first, second).verdict == "comparable"


@pytest.mark.parametrize(
    ("first", "second", "field"),
    [
        (results({"num_fewshot": 0}, **RECENT), results({"num_fewshot": 0}, **RECENT), "query_frame surface"),
        (results(chat_template=""), results(chat_template=""), "surface"),
        (unseeded(git_hash="abc"), unseeded(git_hash="def"), "query_frame"),
        (unseeded(), results(), "query_frame"),
        (results(options={"fewshot_seed": None}), results(options={"fewshot_seed": None}), "query_frame"),
        (with_error(40), with_error(40), "eligibility"),
        (rolling(), rolling(), "surface"),
        (hashed("aa"), hashed("bb", pretty_env_info="GPU 0: A\nGPU 1: A"), "eligibility"),
    ],
)
def test_runs_that_cannot_be_told(compare, first, second, field):
    [pair] = compare(first, second).pairs
    assert (pair.verdict, pair.alignment.having("unknown")) == ("undetermined", field.split())


def test_settings_of_the_model_are_notes(compare):
    first = results(options={"model_args": "dtype=float16"}, max_length=1024, transformers_version="4.5")
    arguments = {"dtype": "bfloat16", "add_bos_token": True}
    second = results(options={"model_args": arguments}, max_length=2048, transformers_version="5.0")
    [pair] = compare(first, second).pairs
    assert pair.verdict == "comparable"
    assert pair.alignment.notes == (
        "surfaces.add_bos_token is 'not set' against true",
        "surfaces.dtype is 'float16' against 'bfloat16'",
        "surfaces.max_length is 1024 against 2048",
        "surfaces.transformers_version is '4.5' against '5.0'",
    )


@pytest.mark.parametrize(
    ("before", "after", "changed"),
    [
        ("doc_to_choice: {a: x, b: z}", "doc_to_choice: {b: z, a: x}", "'doc_to_choice'"),
        ("doc_to_choice: {a: x, b: z}", "doc_to_choice: [x, z]", None),
        ("generation_kwargs: {max_gen_toks: 9}", "generation_kwargs: {max_new_tokens: 9}", None),
        ("generation_kwargs: {temperature: 1}", "generation_kwargs: {temperature: 1, do_sample: true}", None),
        (
            "generation_kwargs: {temperature: 1}",
            "generation_kwargs: {temperature: 1, do_sample: false}",
            "'generation_kwargs'",
        ),
        ("metadata: {version: 1, size: 1}", "metadata: {version: 1, size: 2}", None),
        (
            "custom_dataset: !function data.load\nmetadata: {version: 1, size: 1}",
            "custom_dataset: !function data.load\nmetadata: {version: 1, size: 2}",
            "'metadata'",
        ),
        ("metric_list: [{metric: f1}, {metric: bleu}]", "metric_list: [{metric: bleu}, {metric: f1}]", None),
        ("training_split: a", "training_split: b", None),
        (
            "fewshot_split: null\ntraining_split: a",
            "fewshot_split: null\ntraining_split: b",
            "'training_split'",
        ),
    ],
)
def test_a_new_version_is_asked_for_by_the_same_reading(git, project, lint, before, after, changed):
    base = json.dumps(CONFIG | {"task": "quiz", "metadata": {"version": 1}})
    project({"_base": base, "quiz.yaml": f"include: _base\n{before}\n", "data.py": "def load(**given): ..."})
    git("add", "-A")
    git("commit", "-m", "before")
    found = lint({"quiz.yaml": f"include: _base\n{after}\n"}, changed_since="HEAD")
    expected = [f"{changed} changed, but metadata.version is still 1"] if changed else []
    assert [finding.message for finding in found if finding.rule == "LMEVAL.VERSION_BUMP"] == expected


@pytest.mark.parametrize(("recorded", "status"), [("tidy(docs)", "unknown"), ("tidy(docs[:9])", "differs")])
def test_a_run_does_not_record_the_helpers_of_a_function(project, recorded, status):
    task = {
        "task": "quiz",
        "dataset_path": "a/b",
        "test_split": "test",
        "doc_to_text": "q",
        "doc_to_target": "a",
    }
    config = task | {"process_docs": f"def clean(docs):\n    return {recorded}\n"}
    run = {"results": {"quiz": {"exact_match,none": 0.5}}, "configs": {"quiz": config}}
    lines = (
        "".join(f"{key}: {value}\n" for key, value in task.items()) + "process_docs: !function utils.clean\n"
    )
    helpers = "def tidy(docs):\n    return docs\n\ndef clean(docs):\n    return tidy(docs)\n"
    project({"quiz.yaml": lines, "utils.py": helpers, "run.json": json.dumps(run)})
    field = evallint.compare("quiz.yaml", "run.json").pairs[0].fields["eligibility"]
    assert (field.status, "process_docs" in field.reason) == (status, True)

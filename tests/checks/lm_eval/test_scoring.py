"""What would crash a task or score it wrongly, as far as its own file shows."""

import pytest

from evallint.checks.lm_eval import verdicts

CHOICE = "output_type: multiple_choice\ndoc_to_choice: [a, b]\n"
SAMPLES = "fewshot_config: {samples: [{question: a, answer: b}]}\n"
CODE = """\
import functools
def clean(docs):
    docs.map(print)
def score(doc, results):
    return {"hit": 1}
def load(version):
    return {}
def rows(docs):
    yield docs
@functools.cache
def wrapped():
    pass
def options(references, predictions, strict=False):
    return 1
"""


def steps(*functions):
    return (
        f"filter_list: [{{name: a, filter: [{', '.join(f'{{function: {each}}}' for each in functions)}]}}]\n"
    )


def choices(written):
    return f"doc_to_choice: {written}\noutput_type: multiple_choice\n"


@pytest.mark.parametrize(
    ("lines", "start", "words"),
    [
        ("metadata: {a: [Question:, Q]}\n", "error SCHEMA quiz.yaml:3", "a value in brackets ends with a colon"),
        ('task_alias: "\\ud83d\\ude00"\n', "error SCHEMA quiz.yaml:3", "two \\u escapes"),
        ("task_alias: =\n", "error SCHEMA quiz.yaml:3", "a bare ="),
        ("metadata: {made: 2024-13-45}\n", "error SCHEMA quiz.yaml:3", "looks like a date"),
        ("metadata: {a: &x 1, b: &x 2}\n", "error SCHEMA quiz.yaml:3", "anchor's name is already taken"),
        ("metadata: !!python/dict {a: 1}\n", "error SCHEMA quiz.yaml:3", "does not know this tag"),
        ("metadata:\n  a: {{b}}\n", "error SCHEMA quiz.yaml:4", "used as a key"),
        ("---\n", "error SCHEMA quiz.yaml:3", "a second document"),
        ("group_alias: Quiz\n", "error SCHEMA quiz.yaml:3", "write 'task_alias' instead"),
        ("aggregate_metric_list: []\n", "error SCHEMA quiz.yaml:3", "move it to a group"),
        (steps("extract_number"), "error SCHEMA quiz.yaml:3", "no filter 'extract_number'"),
        ("fewshot_config: {sampler: random}\n", "error SCHEMA quiz.yaml:3", "use default or first_n"),
        ("generation_kwargs: {max_gen_tokens: 3}\n", "warning SCHEMA quiz.yaml:3", "did you mean 'max_gen_toks'?"),
        ("metric_list: [{metric: exact_match, ignore_case: 'true'}]\n", "warning SCHEMA quiz.yaml:3", "expected true or false"),
        ("doc_to_text: '{{q | strip}}'\n", "error TEMPLATE quiz.yaml:3", "use the filter trim"),
        ("doc_to_text: '{{len(q)}}'\n", "error TEMPLATE quiz.yaml:3", "use the filter length"),
        ("doc_to_text: '{{q is empty}}'\n", "error TEMPLATE quiz.yaml:3", "not a Jinja test"),
        ("doc_to_text: \"Q: {{'question'}}\"\n", "warning PROMPT quiz.yaml:3", "write {{question}}"),
        ("doc_to_text: '{{question}} {{ answer }}'\n", "warning PROMPT quiz.yaml:3", "shows 'answer', which is the target"),
        ("doc_to_text: ''\n", "error PROMPT quiz.yaml:3", "the prompt is empty"),
        ("description: Be brief.\n", "info SPACING quiz.yaml:3", "runs on from its last word"),
        ("doc_to_text: '{{q}} A: '\n" + CHOICE, "info SPACING quiz.yaml:3", "two come before each answer"),
        ("target_delimiter: ''\n" + CHOICE, "info SPACING quiz.yaml:3", "no white space comes between"),
        (choices("[no, maybe]"), "error CHOICES quiz.yaml:3", "this choice is false"),
        (choices("[]"), "error CHOICES quiz.yaml:3", "no choices"),
        (choices("[a, '']"), "error CHOICES quiz.yaml:3", "is empty"),
        (choices("bad, good"), "error CHOICES quiz.yaml:3", "expected a list of choices"),
        (choices("['{{a}}', '{{b}}']"), "error CHOICES quiz.yaml:3", "never filled in"),
        (choices("[a, b, a]"), "warning CHOICES quiz.yaml:3", "'a' is a choice twice"),
        (choices("[' a', ' b']"), "warning CHOICES quiz.yaml:3", "scored on two"),
        ("doc_to_target: 2\n" + CHOICE, "error CHOICES quiz.yaml:3", "must be from 0 to 1"),
        ("doc_to_target: [a]\n" + CHOICE, "error CHOICES quiz.yaml:3", "a list of numbers"),
        ("doc_to_target: 0\noutput_type: loglikelihood\n", "error FIELD quiz.yaml:3", "must be text"),
        (choices("'{{options | join(\", \")}}'"), "error CHOICES quiz.yaml:3", "'join' gives no list"),
        (choices("'{{a}}, {{b}}'"), "error CHOICES quiz.yaml:3", "no brackets or quotes"),
        ("doc_to_target: |\n  {{label}}\n" + CHOICE, "warning CHOICES quiz.yaml:3", "ends with a line break"),
        ("doc_to_text: '{% include \"head\" %}'\n", "error TEMPLATE quiz.yaml:3", "loads no other templates"),
        ("dataset_kwargs: {streaming: true}\n", "error DATA quiz.yaml:3", "stops at a stream"),
        ("dataset_kwargs: {data_files: {test-set: a}}\n", "error DATA quiz.yaml:3", "refuses 'test-set'"),
        ("num_fewshot: 1.0\n" + SAMPLES, "error FEWSHOT_COUNT quiz.yaml:3", "write 1"),
        ("metric_list: [{metric: bleu}, {metric: bleu}]\n", "warning METRIC quiz.yaml:3", "listed twice"),
        ("metric_list: [{metric: bleu}]\ndoc_to_target: [a, b]\n", "error METRIC quiz.yaml:3", "a list of targets"),
        (steps("regex, group_select: 1"), "warning FILTER quiz.yaml:3", "not the groups"),
        (steps("map, mapping_dict: {a: b}"), "warning FILTER quiz.yaml:3", "add default_value"),
        ("metric_list: []\n", "error METRIC quiz.yaml:3", "is empty"),
        ("metric_list: [{metric: acc}, {metric: acc_norm}]\n", "error METRIC quiz.yaml:3", "add output_type: multiple_choice"),
        ("metric_list: [{metric: accuracy}]\n" + CHOICE, "error METRIC quiz.yaml:3", "did you mean 'acc'?"),
        ("metric_list: [{metric: own, aggregation: mean}]\n", "error METRIC quiz.yaml:3", "no metric 'own'"),
        ("metric_list: [{metric: rouge}]\n", "error METRIC quiz.yaml:3", "has no aggregation"),
        ("metric_list: [{metric: exact_match, strip: true}]\n", "error METRIC quiz.yaml:3", "no option 'strip'"),
        ("metric_list: [{metric: bleu, aggregation: mean}]\n", "error METRIC quiz.yaml:3", "write aggregation: bleu"),
        ("metric_list: [{metric: bleu, aggregation: ter}]\n", "warning METRIC quiz.yaml:3", "is not one"),
        ("metric_list: [{metric: f1}]\n" + choices("[a, b, c]"), "error METRIC quiz.yaml:3", "there are 3 choices"),
        ("metric_list: [{metric: hits, aggregation: mean}]\nprocess_results: !function utils.score\n", "warning METRIC quiz.yaml:3", "it returns 'hit'"),
        ("filter_list: []\n", "error FILTER quiz.yaml:3", "is empty"),
        ("filter_list:\n- {name: a, filter: []}\n- {name: a, filter: []}\n", "error FILTER quiz.yaml:5", "two filters are named 'a'"),
        (steps("regex", "take_first") + CHOICE, "error FILTER quiz.yaml:3", "'regex' works on text"),
        (steps("majority_vote") + CHOICE, "error FILTER quiz.yaml:3", "add take_first"),
        (steps("take_first", "regex"), "warning FILTER quiz.yaml:3", "each character"),
        (steps("take_first_k, k: 2"), "error FILTER quiz.yaml:3", "raise repeats"),
        (steps("regex, regex_pattern: r\"(a)\""), "warning PATTERN quiz.yaml:3", "Python raw string"),
        (steps('regex, regex_pattern: "\\ba"'), "warning PATTERN quiz.yaml:3", "backspace"),
        (steps("regex, regex_pattern: '(\\\\d+)'"), "warning PATTERN quiz.yaml:3", "doubled backslash"),
        ("generation_kwargs: {}\n", "warning GENERATION quiz.yaml:3", "is empty"),
        ("generation_kwargs: {until: ''}\n", "warning GENERATION quiz.yaml:3", "stop string is empty"),
        ("generation_kwargs: {do_sample: true}\n", "warning GENERATION quiz.yaml:3", "the temperature is 0"),
        ("generation_kwargs: {do_sample: false, temperature: 0.7}\n", "warning GENERATION quiz.yaml:3", "no effect"),
        ("generation_kwargs: {max_gen_toks: 5, max_new_tokens: 9}\n", "warning GENERATION quiz.yaml:3", "max_gen_toks is 5"),
        ("num_fewshot: 2\n" + SAMPLES, "error FEWSHOT_COUNT quiz.yaml:3", "'samples' has 1 example"),
        ("fewshot_config: {samples: [{text: a, answer: b}]}\nnum_fewshot: 1\n", "error FIELD quiz.yaml:3", "no field 'question'"),
        ("process_docs: !function utils.clean\n", "error FUNCTION quiz.yaml:3", "returns nothing"),
        ("process_docs: !function utils.score\n", "error FUNCTION quiz.yaml:3", "takes (doc, results), but the harness calls it with (dataset)"),
        ("custom_dataset: !function utils.load\n", "error FUNCTION quiz.yaml:3", "config_source"),
        ("metric_list: [{metric: !function utils.options, aggregation: mean, strikt: 1}]\n", "error FUNCTION quiz.yaml:3", "strikt="),
        ("process_docs: !function utlis.clean\n", "error FUNCTION quiz.yaml:3", "did you mean 'utils'?"),
    ],
)  # fmt: skip
def test_a_fault_is_one_finding(only, task, lines, start, words):
    finding = only(task(lines) | {"utils.py": CODE})
    assert finding.startswith(start) and words in finding


@pytest.mark.parametrize(
    "lines",
    [
        "metadata: {made: 2024-01-31, a: &x 1, b: *x}\ntask_alias: a = b & c\n",
        "doc_to_text: '{% macro m(a) %}{{a}}{% endmacro %}{% for i in range(2) %}{{m(q)}}{{loop.cycle(1)}}{% endfor %}'\n",
        "doc_to_text: \"{{'A'}}. {{q}} {{'\\\\n'}}{{answer | length}}\"\n",
        steps("regex, regex_pattern: '\\\\boxed\\{(\\d+)\\}\\\\\\$'", "majority_vote", "take_first"),
        choices("{0: a, 1: b}") + "doc_to_target: 1\nmetric_list: [{metric: f1}, {metric: acc, aggregation: median}]\n",
        choices("\"['a', 'b']\""),
        choices("the options"),
        choices("[' a', ' b']") + "target_delimiter: ''\n",
        "generation_kwargs: {until: [], do_sample: true, temperature: 0.7, min_p: 0.1, min_new_tokens: 2, top_k: 5}\n",
        "metric_list: [{metric: someone/metric, aggregation: mean}]\n",
        "metric_list: [{metric: !function utils.options, aggregation: mean, strict: true}]\n",
        "metric_list: []\nprocess_results: !function utils.score\n",
        "process_docs: !function utils.rows\ndoc_to_target: !function utils.wrapped\n",
        "num_fewshot: 1\n" + SAMPLES,
        "dataset_kwargs: {streaming: true}\nprocess_docs: !function utils.rows\n",
    ],
)  # fmt: skip
def test_what_runs_as_meant_passes(found, task, lines):
    assert found(task(lines) | {"utils.py": CODE}) == []


@pytest.mark.parametrize(
    ("lines", "code"),
    [
        (steps("own"), "@register_filter('own')\nclass Own: ..."),
        (steps("own"), "NAME = 'own'\nregister_filter(NAME)(object)"),
        (
            "metric_list: [{metric: own}]\n",
            "@register_metric(higher_is_better=True,\n  metric='own')\ndef f(): ...",
        ),
        ("metric_list: [{metric: bleu, aggregation: own}]\n", '@register_aggregation("own")\ndef f(): ...'),
        ("fewshot_config: {sampler: own}\n", "SAMPLER_REGISTRY['own'] = object"),
        ("doc_to_text: '{{q | own}}'\n", "lm_eval.utils.env.filters['own'] = str"),
    ],
)
def test_the_project_may_register_a_name_anywhere(lint, task, lines, code):
    assert [finding.level for finding in lint(task(lines) | {"src/extras.py": ""}, cache=True)] == ["error"]
    assert lint({"src/extras.py": code}, cache=True) == []


@pytest.mark.parametrize(
    ("files", "start"),
    [
        (
            {"b.yml": "include: _base\ntask: b\n"},
            "error SCHEMA b.yml:2: the harness looks only at files that end in .yaml",
        ),
        ({"b.yaml": "incude: _base\ntask: b\n"}, "error SCHEMA b.yaml:1: unknown key 'incude'"),
        (
            {"b.yaml": "task: b\nclass: utils.B\n", "utils.py": ""},
            "error FUNCTION b.yaml:2: 'class' is the text",
        ),
        ({"b.yaml": "include: _base\ntask: a,b\n"}, "warning NAME b.yaml:2: --tasks cannot select 'a,b'"),
    ],
)
def test_a_task_that_the_harness_does_not_reach(only, task, files, start):
    assert only(task() | files).startswith(start)


def test_an_included_yml_file_is_a_template(found, task):
    assert found(task() | {"b.yml": "include: _base\ntask: b\n", "c.yaml": "include: b.yml\ntask: c\n"}) == []


def test_the_notes_on_stop_strings_and_shots_stand_in_the_template(lint, task):
    files = task() | {"b.yaml": "include: _base\ntask: b\n"}
    assert [(f.rule, f.level, f.file, f.line) for f in lint(files, ignore=())] == [
        ("LMEVAL.FEWSHOT_POOL", "info", "_base", 2),
        ("LMEVAL.DEFAULT_UNTIL", "info", "_base", 4),
    ]
    assert lint(task(template="num_fewshot: 0\ngeneration_kwargs: {until: []}\n"), ignore=()) == []


def test_alike_heirs_are_judged_by_their_own_text(found, task):
    prompts = {"a": "'{{q}}'", "b": "'{{answer}}'", "c": "'{{q}'", "d": "'{{q}}!'"}
    files = {
        f"{name}.yaml": f"include: _base\ntask: {name}\ndoc_to_text: {text}\n"
        for name, text in prompts.items()
    }
    assert found(task() | files) == ["PROMPT b.yaml:3", "TEMPLATE c.yaml:3"]


def test_a_linked_task_is_read_where_it_really_is(cli, project, task):
    files = task("process_docs: !function utils.rows\n") | {"utils.py": CODE}
    folder = project({f"lib/{name}": text for name, text in files.items()} | {"tasks/README": ""})
    (folder / "tasks/quiz.yaml").symlink_to("../lib/quiz.yaml")
    assert cli("check", "tasks/quiz.yaml", "--fail-on", "warning").status == 0


@pytest.mark.parametrize(
    "code",
    [
        'def f(doc):\n    return f"{doc["q"]}"\n',
        "def f[T](doc: T):\n    return doc\n",
        "lazy from rows import f\n",
    ],
)
def test_newer_python_is_no_error(lint, task, code):
    assert not lint(task("doc_to_text: !function utils.f\n") | {"utils.py": code})


@pytest.mark.parametrize(
    ("lines", "start"),
    [
        (
            "tasks: [quiz]\ninclude_path: .\nnum_fewshots: 2\n",
            "error RUN_OPTION run.yaml:4: unknown key 'num_fewshots'",
        ),
        ("tasks: [quiz]\ninclude_path: .\nlimit: all\n", "error RUN_OPTION run.yaml:4: 'limit' is the text"),
        ("tasks: gsm8k,qiuz\ninclude_path: .\n", "error RUN_TASKS run.yaml:2: 'qiuz' is not a task"),
        ("tasks: [quiz]\ninclude_path: tasks\n", "error RUN_TASKS run.yaml:3: there is no folder 'tasks'"),
        (
            "tasks: [quiz]\n",
            "warning RUN_TASKS run.yaml:2: 'quiz' is in quiz.yaml, which include_path does not reach",
        ),
        ("tasks: [gone.yaml]\n", "error RUN_TASKS run.yaml:2: there is no file 'gone.yaml'"),
    ],
)
def test_a_faulty_run_config(only, task, lines, start):
    assert only(task() | {"run.yaml": "model: hf\n" + lines}).startswith(start)


@pytest.mark.parametrize(
    "lines",
    ["tasks: [quiz.yaml, 'mmlu_*', 'q*']\ninclude_path: .\n", "tasks: [owls]\ninclude_path: /opt/tasks\n"],
)
def test_a_sound_run_config(found, task, lines):
    assert found(task() | {"run.yaml": "model: hf\n" + lines}) == []


def test_alike_heirs_share_only_what_they_inherit(lint, task):
    heirs = {
        "a": "doc_to_text: q",
        "b": "doc_to_text: ' q'",
        "c": "doc_to_text: q",
        "d": "doc_to_text: q\ntask_alias: 3",
    }
    files = {f"{name}.yaml": f"include: _base\ntask: {name}\n{lines}\n" for name, lines in heirs.items()}
    files |= {
        f"{name}.yaml": f"include: _base\ntask: {name}\ntest_split: dev\ndescription: ''\n" for name in "ef"
    }
    findings = lint(
        {"_base": task(template="description: Go.\n")["_base"]} | files, ignore="LMEVAL.DEFAULT_UNTIL"
    )
    assert [(f.rule[7:], f.file, f.message.partition("inherited by ")[2]) for f in findings] == [
        ("FEWSHOT_POOL", "_base", "4 tasks)"),
        ("SPACING", "_base", "3 tasks)"),
        ("SCHEMA", "d.yaml", ""),
        ("FEWSHOT_POOL", "e.yaml", ""),
        ("FEWSHOT_POOL", "f.yaml", ""),
    ]


def test_a_rule_of_ones_own_that_replaces_a_built_in_one_sees_every_heir(found, task):
    pack = "rules: [{id: LMEVAL.PROMPT, when: $.task, assert: value != 'z', level: error}]"
    files = task() | {"z.yaml": "include: _base\ntask: z\n", "team.yaml": pack}
    assert found(files, rules="team.yaml") == ["PROMPT z.yaml:2"]


def test_the_checks_run_once_for_heirs_that_differ_only_in_name(lint, task, monkeypatch):
    judged, judge = [], verdicts._of_task
    monkeypatch.setattr(
        verdicts, "_of_task", lambda file, workspace: judged.append(file) or judge(file, workspace)
    )
    files = {f"{n}.yaml": f"include: _base\ntask: quiz_{n}\ndataset_name: part_{n}\n" for n in range(20)}
    assert lint({"_base": task()["_base"]} | files, jobs=1) == []
    assert len(judged) == 1


def test_a_misspelt_back_end(only):
    finding = only({"run.yaml": "model: local_completions\ntasks: [gsm8k]\nnum_fewshot: 5\n"})
    assert (
        finding.startswith("error RUN_OPTION run.yaml:1") and "did you mean 'local-completions'?" in finding
    )


@pytest.mark.parametrize(
    ("code", "level", "place", "words"),
    [
        (b"# coding: uft-8\ndef f(doc): return 1\n", "error", (1, 1), "does not parse"),
        (b"x = 'caf\xe9'\ndef f(doc): return 1\n", "error", (1, 9), "does not parse"),
        (b"x = 1\n# caf\xe9\ndef f(doc): return 1\n", "warning", (2, 6), "Python 3.14 and later refuse"),
        (b"try: f = str\nexcept KeyError, e: pass\n", "warning", (2, 8), "needs Python 3.14"),
        (b"# caf\xe9\ndef g(doc): return 1\n", "error", None, "does not define"),
        (b"xs = [f for f in (1, 2)]\n", "error", None, "does not define"),
    ],
)
def test_a_module_is_judged_for_any_python_that_may_run_it(lint, task, code, level, place, words):
    (found,) = lint(task("doc_to_text: !function utils.f\n") | {"utils.py": code})
    assert (found.level, found.file) == (level, "utils.py" if place else "quiz.yaml")
    assert words in found.message
    assert place in (None, (found.line, found.column))


@pytest.mark.parametrize(
    "code",
    [
        "xs = [f for f in (1, 2)]\ndef f(doc): return 1\n",
        "f = str\nxs = [f for f in (1, 2)]\n",
        "# all except a, b\ntry: f = str\nexcept (KeyError, OSError): pass\n",
    ],
)
def test_a_module_that_every_python_takes_passes(lint, task, code):
    assert not lint(task("doc_to_text: !function utils.f\n") | {"utils.py": code})


@pytest.mark.parametrize(("pattern", "count"), [(r"(\d+)\z", 1), (r"(\d+)\Z", 0), (r"\\zeta", 0)])
def test_an_anchor_that_older_pythons_lack_is_a_warning(lint, task, pattern, count):
    found = lint(task(f"metric_list: [{{metric: exact_match, regexes_to_ignore: ['{pattern}']}}]\n"))
    assert [(f.rule, f.help) for f in found] == [("LMEVAL.PATTERN", r"write \Z")] * count

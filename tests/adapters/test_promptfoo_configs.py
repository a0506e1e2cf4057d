"""The rules on promptfoo's configs: rule, level, line and message."""

import shutil

import pytest

HEAD = 'prompts: ["Capital of {{country}}?"]\nproviders: [echo]\n'
PERU = "tests:\n  - vars: {country: Peru}\n"


def told(findings):
    return [(f.rule.removeprefix("PROMPTFOO."), f.level, f.location.line, f.message) for f in findings]


@pytest.mark.parametrize(
    ("assertion", "rule", "level", "message"),
    [
        ("{type: contains, valeu: Lima}", "KEY", "error", "promptfoo ignores the key 'valeu' in an assertion"),
        ("{typ: contains, value: Lima}", "KEY", "error", "promptfoo ignores the key 'typ' in an assertion"),
        ("{type: latency, treshold: 5}", "KEY", "error", "promptfoo ignores the key 'treshold' in an assertion"),
        ("{type: not-contians, value: a}", "TYPE", "error", "'not-contians' is not a type of assertion"),
        ("{value: Lima}", "TYPE", "error", "this assertion has no type"),
        ("{type: icontains, value: ''}", "VALUE", "error", "an assertion of type 'icontains' needs a value"),
        ("{type: equals, value: a, weight: 0}", "WEIGHT", "warning", "an assertion with weight 0 cannot fail"),
        ("{type: equals, value: a, weight: '2'}", "WEIGHT", "error", "a weight must be a number, but this is '2'"),
        ("{type: similar, value: a, threshold: 80}", "THRESHOLD", "error", "with a threshold of 80, 'similar' cannot pass"),
        ("{type: not-bleu, value: a, threshold: 8}", "THRESHOLD", "error", "with a threshold of 8, 'not-bleu' cannot fail"),
        ("{type: rouge-n, value: a, threshold: 0}", "THRESHOLD", "warning", "with a threshold of 0, 'rouge-n' cannot fail"),
        ("{type: similar, value: a, threshold: 80%}", "THRESHOLD", "error", "a threshold must be a number, but this is '80%'"),
        ("{type: cost}", "THRESHOLD", "error", "with no threshold, 'cost' ends the test in an error"),
        ("{type: perplexity}", "THRESHOLD", "warning", "with no threshold, 'perplexity' cannot fail"),
        ("{type: assert-set, threshold: 2, assert: [{type: is-json}]}", "THRESHOLD", "error", "with a threshold of 2, 'assert-set' cannot pass"),
        ("{type: llm-rubric, value: Kind, provider: a, threshold: 8}", "THRESHOLD", "warning", "so it will not reach 8"),
        ("{type: assert-set, assert: [{type: not-regex, value: '[a'}]}", "PATTERN", "error", "'[a' is not a regular expression"),
        ("{type: regex, value: '(?P<a>b)'}", "PATTERN", "error", "is not a regular expression"),
        ("{type: regex, value: /lima/i}", "PATTERN", "warning", "the slashes and flags of '/lima/i' are matched as text"),
        ("{type: python, value: 'file://check.py:main'}", "FILE", "error", "'file://check.py:main' names no file"),
        ("{type: g-eval, value: Kind}", "JUDGE", "warning", "no judge is named for 'g-eval'"),
        ("{type: llm-rubric, value: Kind, provider: a}", "JUDGE_THRESHOLD", "warning", "this rubric can pass even where"),
        ("{type: context-recall, value: a, provider: a}", "JUDGE_THRESHOLD", "warning", "'context-recall' cannot fail in releases"),
        ("{type: contains, value: '{{capital}}'}", "VARIABLE", "error", "no test sets the variable 'capital'"),
    ],
)  # fmt: skip
def test_a_faulty_assertion_is_one_finding(lint, assertion, rule, level, message):
    ((*found, text),) = told(lint(f"{HEAD}{PERU}    assert: [{assertion}]\n"))
    assert found == [rule, level, 5] and message in text


@pytest.mark.parametrize(
    "rest",
    [
        PERU + "    assert: [{type: equals, value: Yes, description: why, name: n, id: 1}]",
        PERU + "    assert: [{type: contains, value: 0}, {type: equals, value: ''}, {type: is-json}]",
        PERU + "    assert: [{type: javascript, value: output.length, weight: 0, metric: length, threshold: 80}]",
        PERU + "    assert: [{type: cost, weight: 0, metric: cost}, {type: levenshtein, value: a, threshold: 5}]",
        PERU + "    assert: [{type: python, value: len(output)}]\n    threshold: 80",
        PERU + "    assert: [{type: llm-rubric, value: Rate it from 1 to 10, provider: a, threshold: 8}]",
        PERU + "    assert: [{type: llm-rubric, value: Kind}]\ndefaultTest: {threshold: 0.5, options: {provider: a}}",
        PERU + "    options: {provider: a}\ndefaultTest: {assert: [{type: factuality, value: a}]}",
        PERU + "    assert: [{type: factuality, value: a}]\ncommandLineOptions: {grader: a}",
        PERU + "    assert: [{type: factuality, value: a}]\ndefaultTest: file://../outside.yaml",
        PERU + r"    assert: [{type: regex, value: '^\d{1,3}(?<=a)\-[^]\p{L}{$'}, {type: regex, value: '({{country}}'}]",
        PERU + "    assert: [{type: 'promptfoo:redteam:pii'}, {$ref: 'other.yaml#/a'}]",
        PERU + "outputPath: file://out.json",
        "tests: [{vars: {}}]\ndefaultTest: {vars: {country: Peru}}",
        "tests: [{vars: {}}]\ndefaultTest: {options: {transformVars: '{country: 1}'}}",
        "tests: [{vars: {}}]\nextensions: ['package:hooks:before']",
        "tests: [{vars: {country: a}, options: {storeOutputAs: country}}, {vars: {}}]",
        "tests: [{vars: {}, providerOutput: Lima}]",
        "tests: [{vars: {country: [a, b]}, options: {disableVarExpansion: true}}]",
        "tests: huggingface://datasets/acme/quiz\ndefaultTest: {threshold: 0.5}",
        "tests: ['file://{{env.SUITE}}/tests.yaml', 'file:///srv/tests.yaml', 'file://**/more.yaml']",
        "tests: [{$ref: '#/tests/0'}]",
        "scenarios: [{config: [{vars: {country: Peru}}], tests: [{assert: [{type: is-json}]}]}]",
        "redteam: {plugins: [pii]}",
    ],
)  # fmt: skip
def test_a_sound_config_draws_nothing(lint, rest):
    assert told(lint({"promptfooconfig.yaml": HEAD + rest})) == []


@pytest.mark.parametrize(
    "prompt",
    [
        "{% if hint %}{{hint}}{% endif %}",
        "{{ hint | default('') }} {{ hint or 'none' }} {{ hint if hint }}",
        "{% set hint = 1 %}{{hint}} {% for a in country %}{{a}}{{loop.index}}{% endfor %}",
        "{{env.HINT}} {{_conversation}} {% raw %}{{hint}}{% endraw %} {# {{hint}} #}",
        "{% asyncEach a in b %}{{a}}{% endeach %}",
    ],
)
def test_a_variable_that_may_be_unset(lint, prompt):
    assert lint(f'prompts: ["{prompt}"]\nproviders: [echo]\n{PERU}') == []


def test_variables(lint):
    tests = "tests:\n  - vars: {country: a}\n  - vars: {contry: b}\n  - vars: {}\n  - vars: {}\n"
    assert told(lint(HEAD + tests)) == [
        ("VARIABLE", "error", 5, "this test sets 'contry' but not 'country', which is rendered as empty text"),
        ("VARIABLE", "warning", 6, "'country' is not set in 2 tests, so it is rendered as empty text"),
    ]  # fmt: skip


def test_a_typo_in_the_prompt_is_one_finding(lint):
    (finding,) = lint(HEAD + "tests: [{vars: {contry: a}}, {vars: {contry: b}}]")
    assert (finding.location.line, finding.help) == (1, "the tests set 'contry'")


def test_a_list_that_the_prompt_loops_over(lint):
    config = "prompts: ['{% for a in docs %}{{a}}{% endfor %}']\nproviders: [echo]\ntests: [{vars: {docs: [a, b]}}]"
    assert [each[:3] for each in told(lint(config))] == [("LIST_VARIABLE", "warning", 3)]


def test_other_files_are_followed(lint):
    findings = lint(
        {
            "promptfooconfig.yaml": "prompts: [file://prompt.txt]\nproviders: [echo]\ntests: [file://tests/*.yaml, file://more.csv]\n",
            "prompt.txt": "{{country}} {{year}}",
            "more.csv": "country,__expected\nPeru,Lima\n",
            "tests/a.yaml": "- vars: {country: Peru, year: 1}\n  asserts: [{type: is-json}]\n",
        }
    )
    assert [(f.rule, f.location.file.rpartition("/")[2], f.location.line) for f in findings] == [
        ("PROMPTFOO.VARIABLE", "promptfooconfig.yaml", 3),
        ("PROMPTFOO.KEY", "a.yaml", 2),
    ]
    assert findings[0].message.startswith("'year' is not set in file://more.csv")


def test_assertions_that_are_no_list(lint):
    found = told(lint(HEAD + PERU + "    assert: {type: is-json}\n"))
    assert found == [("KEY", "error", 5, "`assert` must be a list, or promptfoo stops")]


def test_a_shared_assertion_is_reported_once_where_it_stands(lint):
    tests = "tests:\n" + "  - {vars: {country: a}, assert: [{$ref: '#/shared'}]}\n" * 3
    assert [each[:3] for each in told(lint(HEAD + tests + "shared: {type: cost}\n"))] == [
        ("THRESHOLD", "error", 7)
    ]


def test_a_test_with_no_assertion_among_others(lint):
    found = told(lint(HEAD + PERU + "  - {vars: {country: a}, assert: [{type: is-json}]}\n"))
    assert found == [("NO_ASSERTION", "info", 4, "this test has no assertion, which counts as a pass")]


@pytest.mark.parametrize(
    "text",
    [
        "prompts: [file://a.txt]\nproviders: {openai: {model: a}}\ntests: [{vars: {}}]",
        "prompts: [file://a.txt]\nproviders: [openai]\ntests: [{input: a, expected: b}]",
        "tests: [{vars: {}, asserts: []}]",
    ],
)
def test_other_programs_files_are_left_alone(lint, text):
    assert lint(text) == []


def test_the_sample_is_sound(lint, checkout):
    shutil.copytree(checkout / "tests/adapters/samples/promptfoo", ".", dirs_exist_ok=True)
    assert lint({}) == []

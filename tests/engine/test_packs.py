"""Users' rule packs."""

import pytest

import evallint


def pack(*rules, head=""):
    return head + "rules:\n" + "".join(f"  - {{level: error, {rule}}}\n" for rule in rules)


@pytest.fixture
def own(lint):
    return lambda rules, text: lint({"pack.txt": rules, "a.yaml": text}, rules="pack.txt", builtin=False)


@pytest.mark.parametrize(
    ("rule", "at", "words"),
    [
        ("id: A, when: $.a, assert: 'lenght(value) > 0'", "lenght", "did you mean 'len'"),
        ("id: A, when: $.a, assert: 'value == 1', mesage: x", "mesage", "did you mean 'message'"),
        ("id: A, when: $.a, asert: 'true'", "asert", "did you mean 'assert'"),
        ("id: A, when: a.b, assert: 'true'", "a.b", "write $.a.b"),
        ("id: A, when: $.a, assert: 'true', message: 'is {valu +}'", "+", "ends too early"),
        ("id: A, when: $.a, assert: 'true', unless: [SIG.METOD_ALLOWED]", "A", "SIG.METHOD_ALLOWED"),
        ("id: A, when: $.a, assert: \"resolves('ids', value)\"", "A", "declare it"),
    ],
)
def test_fault_in_a_pack_is_shown_with_its_span(project, rule, at, words):
    project({"pack.yaml": pack(rule), "a.yaml": "a: 1"})
    with pytest.raises(evallint.EvallintError) as raised:
        evallint.check("a.yaml", rules="pack.yaml")
    place = raised.value.location
    assert place.excerpt[place.column - 1 : place.end_column - 1] == at
    assert words in str(raised.value)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        "rules: []",
        "rules: 3",
        "a: [",
        pack(*["id: A, when: $, assert: 'true'"] * 2),
        pack("id: A, when: $, assert: 'true', unless: B", "id: B, when: $, assert: 'true', unless: A"),
    ],
)
def test_unusable_pack_stops_the_run(cli, project, text):
    project({"pack.txt": text, "a.yaml": "a: 1"})
    done = cli("check", "--rules", "pack.txt", "a.yaml")
    assert (done.status, done.out) == (2, "")
    assert "pack.txt" in done.err and "defect" not in done.err


def test_the_chapters_own_pack_loads_unchanged(lint, shared):
    found = lint("significance: {method: T, B: 1}", rules=shared / "bench/seven.yaml", builtin=False)
    assert [finding.rule for finding in found] == ["SIG.PARAMS_COMPLETE", "SIG.METHOD_ALLOWED"]


def test_own_rule_replaces_the_built_in_one(lint):
    rules = pack(
        "id: SIG.METHOD_ALLOWED, when: $.significance.method, assert: \"value == 't'\", message: only t"
    )
    found = lint(
        {"pack.txt": rules, "a.yaml": "significance: {method: bayes}"},
        rules="pack.txt",
        select="SIG.METHOD_ALLOWED",
    )
    assert [finding.message for finding in found] == ["only t"]


def test_message_fields_and_when_lists(own):
    rules = pack(
        "id: A, when: [$.a, $.b], assert: value > 1, message: '{key} is {value} {{sic}}', help: 'try {value + 1}'"
    )
    assert [(f.message, f.help, f.path) for f in own(rules, "a: 0\nb: 1")] == [
        ("a is 0 {sic}", "try 1", "$.a"),
        ("b is 1 {sic}", "try 2", "$.b"),
    ]


def test_own_message_does_not_hide_that_the_field_is_missing(own):
    (finding,) = own(pack("id: A, when: $, assert: size > 1, message: too small"), "a: 1")
    assert finding.message == "too small: the document has no 'size'"


def test_required_is_reported_at_the_nearest_ancestor_of_each_gap(own):
    found = own(
        pack("id: A, when: '$.runs[*].owner.name', assert: 'true', required: true"),
        "runs:\n- owner: {name: x}\n- owner: {}\n- id: 3",
    )
    assert [(finding.line, finding.path) for finding in found] == [
        (3, "$.runs[1].owner.name"),
        (4, "$.runs[2].owner"),
    ]


def test_unless_silences_above_and_below_but_not_beside(own):
    rules = pack(
        "id: ABOVE, when: $, assert: 'false', unless: [CAUSE]",
        "id: BELOW, when: $.a.x, assert: 'false', unless: [CAUSE]",
        "id: BESIDE, when: $.b, assert: 'false', unless: [CAUSE]",
        "id: CAUSE, when: $.a, assert: 'false'",
    )
    assert [finding.rule for finding in own(rules, "a: {x: 1}\nb: 2")] == ["CAUSE", "BESIDE"]


def test_applies_is_judged_per_document(own):
    rules = pack("id: A, when: $.a, assert: 'false'", head="applies: kind == 'suite'\n")
    assert [
        finding.line for finding in own(rules, "a: 1\n---\nkind: suite\na: 1\n---\nkind: other\na: 1")
    ] == [4]


IDS = pack(
    "id: UNIQUE, when: $.id, assert: \"is_unique('ids', value)\"",
    "id: RESOLVES, when: '$.needs[*]', assert: \"resolves('ids', value)\"",
    head="facts: {ids: {when: $.id}}\n",
)


def test_rules_across_files(lint):
    files = {"pack.txt": IDS, "a.yaml": "id: x", "b.yaml": "id: x", "c.yaml": "id: z\nneeds: [x, y]"}
    unique, resolves = lint(files, rules="pack.txt")
    assert (unique.rule, unique.file, unique.related[0].location.file) == ("UNIQUE", "b.yaml", "a.yaml")
    assert (resolves.rule, resolves.path) == ("RESOLVES", "$.needs[1]")


@pytest.mark.parametrize("named", ["a.yaml", "b.yaml"])
def test_a_file_checked_alone_meets_its_peers(project, named):
    project({"pack.txt": IDS, "a.yaml": "id: x\nneeds: [z]", "b.yaml": "id: x", "c.yaml": "id: z\nid: z"})
    assert [(f.rule, f.file) for f in evallint.check(named, rules="pack.txt").findings] == [("UNIQUE", named)]


def test_never_matched_needs_a_whole_folder(project):
    project({"pack.txt": pack("id: A, when: $.absent, assert: 'true'"), "a.yaml": "a: 1"})
    (finding,) = evallint.check(".", rules="pack.txt").findings
    assert (finding.rule, finding.file, finding.line) == ("RULE.NEVER_MATCHED", "pack.txt", 2)
    assert evallint.check("a.yaml", rules="pack.txt").findings == ()


def test_a_crashing_function_is_a_finding_and_other_rules_still_run(project, monkeypatch):
    project(
        {
            "pack.txt": pack("id: A, when: $.a, assert: value > 1", "id: B, when: $.a, assert: value == 1"),
            "a.yaml": "a: 2",
        }
    )
    monkeypatch.setattr("evallint.language.values.order", lambda *_: 1 / 0)
    crashed, other = evallint.check("a.yaml", rules="pack.txt", cache=False).findings
    assert "could not run: ZeroDivisionError" in crashed.message and other.rule == "B"


def test_a_wrong_type_in_applies_does_not_switch_the_pack_off(own):
    assert (
        len(
            own(
                pack("id: A, when: $.a, assert: 'false'", head="applies: version > 1\n"), "version: '2'\na: 1"
            )
        )
        == 1
    )


def test_a_fact_that_lacks_its_data_still_counts(own):
    rules = pack(
        "id: A, when: '$[*].id', assert: \"is_unique('ids', value)\"",
        head="facts: {ids: {when: '$[*]', key: id, data: owner}}\n",
    )
    assert len(own(rules, "[{id: a}, {id: a}]")) == 1

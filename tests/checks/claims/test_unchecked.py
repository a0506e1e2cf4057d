"""What would otherwise pass in silence: unread keys, the summary's count, and claims held against the table."""

import json

import pytest

import evallint

GAIN = "contrast: {model: [new, old]}"
T = "significance: {method: t, B: 10000, alpha: 0.05, %s}"
ITEMS = {"design": None, "columns": {"cluster": "query", "surface": "model"}}


def pairs(wins, losses, ties, task="all", start=0):
    outcomes = [(1, 0)] * wins + [(0, 1)] * losses + [(i % 2, i % 2) for i in range(ties)]
    return "".join(f"{i},new,{a},{task}\n{i},old,{b},{task}\n" for i, (a, b) in enumerate(outcomes, start))


def table_of(*parts):
    return "query,model,hit,task\n" + "".join(parts)


@pytest.mark.parametrize(
    ("entry", "advice"),
    [
        ("CI_95: [0.29, 0.31]", "write it as `interval`"),
        ("delta: 3 pp", "write it as `estimate`"),
        ("p: '<0.01'", "write it as `p_value`"),
        ("winner: true", "write it as `promote`"),
        ("stats: {se: 0.01}", "remove it"),
        ("effect_size: {hedges_g: 0.4}", "remove it"),
    ],
)
def test_a_figure_under_an_unknown_key_is_one_error_on_that_key(lint, config, entry, advice):
    text = config(entry, panel=False)
    (finding,) = (each for each in lint(text) if not each.rule.startswith("CARD."))
    assert (finding.rule, finding.level, finding.location.line) == ("CLAIM.UNREAD", "error", 3)
    assert finding.help.startswith(advice)


@pytest.mark.parametrize("entry", ["x-se: 0.01", "note: 0.3", "date: 2027-01-04", "model: gpt-4.1"])
def test_other_keys_state_no_figure(study, entry):
    assert not [each for each in study(entry, panel=False) if "UNREAD" in each]


@pytest.mark.parametrize(
    ("more", "place"),
    [
        ("panel: {path: runs.csv}", "$.panel.path"),
        ("panel: {data: [runs.csv]}", "$.panel.data[0]"),
        ("panels: [{data: runs.csv}]", "$.panels[0].data"),
        ("data: gone.parquet", "$.data"),
        ("dataset: runs.csv", "$.dataset"),
        ("tasks: [{panel: {data: gone.csv}}]", "$.tasks[0].panel.data"),
        ("dataset: questions.jsonl", None),
        ("x-source: runs.csv", None),
    ],
)
def test_a_table_that_is_not_read(study, more, place):
    findings = study(
        "estimate: 0.5", panel=False, more=more, files={"questions.jsonl": '{"text": "hit it"}\n'}
    )
    assert [f"is named at {place}, which is not read" in each for each in findings] == [True] * bool(place)


@pytest.mark.parametrize(
    ("more", "place"),
    [
        ("tasks: [{claims: [{card: rate, estimate: 1}, {card: rate, n: 2}]}]", "$.tasks[0].claims"),
        ("headline: {card: rate, promote: true}", "$.headline"),
        ("base: &base {card: rate, n: 16}\nclaims: [{<<: *base, id: a}]", None),
    ],
)
def test_claims_that_are_not_read(study, more, place):
    expected = f"CLAIM.UNREAD: the claims at {place} are not read, so their figures are not checked"
    assert study(more=more, also=["PANEL.UNUSED"]) == [expected] * bool(place)


def test_a_table_with_no_claim_and_a_promotion_with_no_table(study):
    assert study(also=["PANEL.UNUSED"]) == [
        "PANEL.UNUSED: no claim uses runs.csv, so no figure is recomputed from it"
    ]
    claim = "estimate: 0.03, interval: [0.01, 0.05], p_value: 0.004, promote: true"
    assert study(claim, panel=False, more=T % "", also=["GATE.UNVERIFIED"]) == [
        "GATE.UNVERIFIED: 'c1' is promoted on its stated figures alone; nothing was recomputed from data"
    ]


@pytest.mark.parametrize("is_card_apart", [False, True])
def test_the_summary_counts_figures_cold_and_warm(project, cli, config, table, is_card_apart):
    def counted(*options):
        summary = json.loads(cli("check", "--format", "json", *options).out)["summary"]
        return summary["recomputed"], summary["not_recomputed"]

    card, _, rest = config("where: {model: new}, counts: 6/7, estimate: 0.875, p_value: 0.1").partition("\n")
    project({"a.yaml": rest, "card.yaml": card} if is_card_apart else {"a.yaml": f"{card}\n{rest}"})
    project({"runs.csv": table})
    assert counted() == counted() == (2, 1)
    assert counted("--ignore", "CLAIM.COUNTS") == (1, 2)
    assert "; 2 figures recomputed, 1 not" in cli("check").out
    project({"runs.csv": table + table.splitlines()[1]})
    assert counted() == (0, 3)


def test_a_repeated_id(study):
    more = "  - {id: c1, card: rate}\nsensitivities: [{id: s, axis: weights, primary: c1, alternate: c1, status: stable}]"
    assert study("estimate: 0.625", more=more) == ["CLAIM.ID: another claim has the id 'c1'"]


@pytest.mark.parametrize(("n", "is_right"), [(7, True), (8, True), (4, True), (70, False)])
def test_n_is_a_count_of_the_selected_rows_or_items(study, n, is_right):
    expected = "CLAIM.COUNTS: 'n' is 70, but the data have 7 scored rows, on 4 items"
    assert study(f"where: {{model: new}}, n: {n}") == ([] if is_right else [expected])


@pytest.mark.parametrize(
    ("card", "expected"),
    [
        ({"surfaces": ["New", "old"], "repeats": 2, "blocks": ["once"]}, None),
        ({"surfaces": ["new"]}, None),
        ({"surfaces": ["new", "newer"]}, "lists surfaces that runs.csv lacks: no row has the model 'newer'"),
        ({"repeats": 50}, "states 50 repeats, but runs.csv has at most 2 rows a cell"),
    ],
)
def test_a_card_is_held_against_the_table(study, card, expected):
    assert study("estimate: 0.625", card=card) == [f"PANEL.CARD: card 'rate' {expected}"] * bool(expected)


@pytest.mark.parametrize(
    ("stage", "expected"),
    [
        ("in: 16, kept: 14, excluded: {missing: 2}", None),
        ("in: 8, kept: 7, excluded: {missing: 1}", None),
        ("in: 500, kept: 4, excluded: {not sampled: 496}", None),
        ("in: 160, kept: 160", "no stage of the flow has the 16 rows of runs.csv, its 14 complete ones"),
        (
            "in: 16, kept: 15, excluded: {missing: 1}",
            "the flow excludes 1 as 'missing', but runs.csv has 2 such",
        ),
        ("in: 16, kept: 16", "the flow excludes nothing, but runs.csv has 2 missing rows"),
    ],
)
def test_the_flow_is_held_against_the_table(study, stage, expected):
    findings = study("where: {model: new}", more=f"flow: [{{{stage}}}]")
    assert [each.startswith(f"FLOW.TABLE: {expected}") for each in findings] == [True] * bool(expected)


@pytest.mark.parametrize(
    ("column", "repeats", "sign"),
    [
        ("doc_id", None, "its 12 rows have 4 values of 'doc_id'"),
        ("thing", 3, "its card has 3 repeats of each item"),
        ("thing", 12, None),
    ],
)
def test_rows_that_share_items_are_not_independent(study, column, repeats, sign):
    data = f"{column},hit\n" + "".join(f"{i // 3},{i % 2}\n" for i in range(12))
    card = {"aggregation": "mean", "repeats": repeats}
    findings = study("interval: [0.17, 0.83]", data=data, card=card, panel={"design": None, "columns": None})
    assert [sign in each for each in findings] == [True] * bool(sign)


def test_a_candidate_that_lacks_items(study):
    data = table_of(pairs(15, 0, 25), *(f"{i},old,1,all\n" for i in range(40, 60)))
    options = {"data": data, "panel": ITEMS, "more": T % "", "also": ["CLAIM.UNPAIRED"]}
    assert study(GAIN, **options) == [
        "CLAIM.UNPAIRED: the arms of 'c1' have 40 and 60 items, and share only 40"
    ]
    assert study(f"{GAIN}, interval: [0.22, 0.53], promote: true", **options) == [
        "GATE.SIGNIFICANT: 'c1' cannot be promoted: the candidate has rows for only 40 of the baseline's 60 items"
    ]


@pytest.mark.parametrize(
    ("declared", "warns"), [("", True), ("paired: false", False), ("online: true", False)]
)
def test_arms_that_share_no_item(study, declared, warns):
    data = table_of(*(f"{model}{i},{model},{i % 2},all\n" for model in ("new", "old") for i in range(6)))
    findings = study(GAIN, data=data, panel=ITEMS, more=T % declared, also=["CLAIM.UNPAIRED"])
    assert ["share no item" in each for each in findings] == [True] * warns


@pytest.mark.parametrize(("strata", "is_blocked"), [("", False), ("strata: [task]", True)])
def test_the_best_of_many_strata_is_a_family_of_them_all(study, strata, is_blocked):
    data = table_of(pairs(12, 3, 25, "t0"), *(pairs(1, 1, 2, f"t{i}", 100 * i) for i in range(1, 8)))
    claim = f"where: {{task: t0}}, {GAIN}, interval: [0.04, 0.41], promote: true"
    findings = study(claim, data=data, panel=ITEMS, more=T % strata)
    assert ["Holm over 8 comparisons (each level" in each for each in findings] == [True] * is_blocked


def test_power_and_resamples_are_judged_by_the_same_family_as_the_claims(lint, config):
    plan = "method: permutation, B: 300, alpha: 0.05, strata: [task], mde: 0.5, sd: 1, n: 64, power: 0.8"
    study = config(f"where: {{task: t0}}, {GAIN}", panel=ITEMS, more=f"significance: {{{plan}}}")

    def messages(tasks):
        data = table_of(*(pairs(3, 1, 2, f"t{i}", 100 * i) for i in range(tasks)))
        found = lint({"a.yaml": study, "runs.csv": data})
        return {each.rule: each.message for each in found if each.rule in ("SIG.POWER", "SIG.UNREACHABLE")}

    assert messages(1) == {}
    found = messages(8)
    assert "after Holm's correction for 8 comparisons, is 0.05316" in found["SIG.UNREACHABLE"]
    assert found["SIG.POWER"].endswith("n = 64 give 0.537")
    (power,) = (table for table in evallint.audit("a.yaml").configs[0].tables if table.id == "power")
    assert power.rows[0]["computed"] == pytest.approx(0.5375, abs=1e-4)


@pytest.mark.parametrize("method", ["t", "bootstrap", "permutation", "bayes"])
def test_the_gate_tests_the_cards_own_estimator(study, method):
    """Thirty items of one row gain, and five of twenty rows lose a little."""
    rows = [(i, 0, 1, 0) for i in range(30)]
    rows += [(i, run, int(run > 4), 1) for i in range(30, 35) for run in range(20)]
    data = "query,model,run,hit\n" + "".join(f"{i},new,{r},{a}\n{i},old,{r},{b}\n" for i, r, a, b in rows)
    panel = {"design": None, "columns": ITEMS["columns"] | {"repetition": "run"}}
    more = f"significance: {{method: {method}, B: 2000, alpha: 0.05}}"

    def is_blocked(aggregation):
        findings = study(
            f"{GAIN}, promote: true", data=data, panel=panel, card={"aggregation": aggregation}, more=more
        )
        return any(each.startswith("GATE.SIGNIFICANT") for each in findings)

    assert is_blocked("complete_row") and not is_blocked("equal_query")


def test_few_differing_items_are_gated_by_the_score_test(study):
    more = "significance: {method: bootstrap, B: 10000, alpha: 0.05}"
    findings = study(f"{GAIN}, promote: true", data=table_of(pairs(3, 0, 1)), panel=ITEMS, more=more)
    (finding,) = (each for each in findings if "GATE" in each)
    assert "by the declared test but 0.083 by Tango's score test" in finding


@pytest.mark.parametrize(
    ("uncertainty", "warns"),
    [
        ("exact", True),
        ({"method": "t", "cluster": "row"}, True),
        ({"method": "exact", "role": "descriptive"}, False),
    ],
)
def test_an_interval_of_rows_that_share_items(study, uncertainty, warns):
    ends = "0.51, 1.21" if "cluster" in uncertainty else "0.42, 1.00"
    card = {"aggregation": "mean", "uncertainty": uncertainty}
    findings = study(f"where: {{model: new}}, interval: [{ends}]", card=card, also=["CLAIM.WEAK_INTERVAL"])
    assert ["takes its rows to be independent" in each for each in findings] == [True] * warns


def test_claims_under_tasks_are_found_though_their_card_is_elsewhere(lint):
    files = {
        "a.yaml": "tasks: [{claims: [{card: rate, estimate: 0.3}]}]",
        "b.yaml": "tasks: [{claims: [sub]}]",
    }
    assert [(each.file, each.rule) for each in lint(files)] == [("a.yaml", "CLAIM.UNREAD")]


def test_arms_that_share_ids_are_not_tested_as_independent(study):
    panel = {"design": None, "columns": {"surface": "model"}}
    options = {"data": table_of(pairs(5, 2, 9)), "panel": panel, "card": {"aggregation": "mean"}}
    (finding,) = study(f"{GAIN}, p_value: 0.3", more=T % "", **options)
    assert "cannot be tested: its arms share the levels of 'query'" in finding


@pytest.mark.parametrize(
    ("view", "size"),
    [
        ("tests", "family_size"),
        ("gates", "test.family_size"),
        ("budgets", "test.family_size"),
        ("cards", "test.family_size"),
        ("strata", "levels"),
    ],
)
def test_every_view_counts_the_strata_in_a_family(lint, config, view, size):
    more = "significance: {alpha: 0.05, strata: [task]}\ngates: [{id: g}]\nuncertainty: {model: GUM}"
    files = {
        "a.yaml": config(f"where: {{task: t0}}, {GAIN}", panel=ITEMS, more=more),
        "runs.csv": table_of(*(pairs(3, 1, 2, f"t{i}", 100 * i) for i in range(8))),
        ".evallint.yaml": "rules: [team.yaml]",
        "team.yaml": f"rules: [{{id: T.SIZE, over: {view}, assert: {size} == 1, level: error, message: '{{{size}}}'}}]",
    }
    assert {each.message for each in lint(files) if each.rule == "T.SIZE"} == {"8"}

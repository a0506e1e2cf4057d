"""KEY.MISSPELT: every near miss, and no unrelated word."""

import pytest


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("signficance: {anything: 1}", "significance"),
        ("Significance: {method: t}", "significance"),
        ("sigificanse: {method: t, alpha: 0.05}", "significance"),
        ("uncertainity: {model: GUM}", "uncertainty"),
        ("metrolgy: {units: SI}", "metrology"),
        ("metric-card: {id: a}", "metric_card"),
        ("tasks: [{signficance: {method: t}}]", "significance"),
        ("Tasks: [{significance: {method: t}}]", "tasks"),
        ("significance: {}\ngate: [{id: a, alpha: 0.1, B: 5}]", "gates"),
        ("significance: {Alpha: 0.05, B: 1}", "alpha"),
        ("significance: {b: 1, alpha: 0.05}", "B"),
        ("uncertainty: {propagation: {rlue: rss}}", "rule"),
        ("metrology: {units: SI, checkdim: true}", "check_dim"),
        ("metric_card: {denominater: all}", "denominator"),
    ],
)
def test_near_miss(lint, text, meant):
    assert [finding.help for finding in lint(text, select="KEY.")] == [f"did you mean '{meant}'?"]


@pytest.mark.parametrize(
    "text",
    [
        "meteorology: {station: 12, units: metric}",
        "methodology: {name: survey}",
        "Significance: high",
        "significant: {method: round, alpha: 1}",
        "metricCards: [{title: CPU}]",
        "Tasks: [{name: install, metrics: [a]}]",
        "certainty: {level: 3}",
        "comparison: {left: a, right: b}",
        "tasks: [{name: install, apt: {name: git}}]",
        "metrics: {enabled: true}\nplan: {tier: free}\nclaims: [sub]\ncomparisons: [a, b]",
        "[significance]",
    ],
)
def test_other_files_raise_nothing(lint, text):
    assert lint(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "significance: {}\ntask: {name: qa}\nmetric: accuracy\ngate: {open: true}\nplans: [a]\nsource: {url: x}",
        "significance: {alpha: 0.05, alpah: 0.05}",
        "significance: {x-alpha: 0.05, speed: 5}",
        "metric_card: {surface: [a], time: [b], name: x, notes: y}",
    ],
)
def test_a_configs_own_words_are_not_misspellings(lint, text):
    assert lint(text, select="KEY.") == []

"""Agreement with figures computed by scipy, statsmodels and GTC."""

import csv
import json
import math

import numpy as np
import pytest

from evallint.stats import power
from evallint.stats.bayes import beta_binomial_posterior
from evallint.stats.bootstrap import bootstrap, consistent_bands, percentile_interval
from evallint.stats.contrast import t_test
from evallint.stats.correlation import Group, combine, correlation_from_groups, is_positive_semidefinite
from evallint.stats.design import (
    Design,
    arm,
    cliffs_delta,
    clustered_estimate,
    cohens_d,
    cohens_dz,
    point_estimate,
    pooled_estimate,
)
from evallint.stats.distributions import (
    coverage_of_k,
    effective_df,
    k_for_level,
    quantile,
    upper_tail,
    wilson_interval,
)
from evallint.stats.montecarlo import HALF_WIDTHS
from evallint.stats.p_values import benjamini_hochberg, holm
from evallint.stats.permutation import paired_permutation, unpaired_permutation

TAILS = {"two-sided": 2, "greater": 1}
FUNCTIONS_NOT_BUILT = {"clustered_se", "impedance_from_readings", "miller_mde", "miller_n"}
FIGURES_NOT_BUILT = {
    "arrangements",
    "ceil(q*B)-1",
    "floor(q*B)",
    "hedges_g",
    "min_eigenvalue",
    "p_two_sided_abs",
    "power_arcsine",
}


def rates_test(baseline, alternative, given):
    return power.RatesTest(baseline, given.pop("alpha"), TAILS[alternative])


def t_figures(estimate, alternative):
    return {
        "delta": estimate.value,
        "t": estimate.value / estimate.standard_error,
        "df": estimate.df,
        "p": t_test(estimate).p_value(alternative),
        "ci95": t_test(estimate).interval(0.95, alternative),
    }


def permutation_figures(test, x, y):
    names = {"p_greater": "greater", "p_less": "less", "p_two_sided_doubled": "two-sided"}
    figures = {name: test(x, y, 100, 0, alternative).p for name, alternative in names.items()}
    return {"delta": point_estimate(Design(arm(x), arm(y))), **figures}


def correction_figures(adjusted, alpha):
    return {"adjusted": adjusted, "reject": [p < alpha for p in adjusted]}


def means_test(alpha, design, test, alternative):
    return power.MeansTest(alpha, TAILS[alternative], paired=design == "paired", student=test == "t")


def size_figures(n):
    return {"n": n, "n_ceil": math.ceil(n)}


def posterior_figures(kx, nx, ky, ny, prior):
    mean, interval, p_positive = beta_binomial_posterior((kx, nx), (ky, ny), 0.95, prior)
    return {"mean_delta": mean, "credible95": interval, "p_delta_gt_0": p_positive}


def linear_figures(u, c, correlation):
    contributions = np.multiply(u, c).tolist()
    return {"u_c": combine(contributions, correlation).u_c, "u_c_if_independent": combine(contributions).u_c}


def expanded_figures(u_c, level, df):
    return {"k": k_for_level(level, df), "U": k_for_level(level, df) * u_c}


def budget_figures(u, c, df, level):
    u_c, shares = combine(np.multiply(u, c).tolist())
    df_eff = effective_df(shares, [one or math.inf for one in df])
    floored = {f"{name}_floor_df": value for name, value in expanded_figures(u_c, level, df_eff // 1).items()}
    return {"u_c": u_c, "df_eff": df_eff, **expanded_figures(u_c, level, df_eff), **floored}


def bootstrap_figures(x, B, seed):
    values = bootstrap(Design(arm(x)), B, seed, "python-random")
    return {
        "floor(q*(B-1))": percentile_interval(values, 0.95, "lower"),
        "linear": percentile_interval(values, 0.95, "linear"),
    }


OURS = {
    "wilson": lambda k, n, level: wilson_interval(k, n, level)._asdict(),
    "t_paired": lambda x, y, alternative: t_figures(
        clustered_estimate(Design(arm(x), arm(y), paired=True)), alternative
    ),
    "t_welch": lambda x, y, alternative: t_figures(clustered_estimate(Design(arm(x), arm(y))), alternative),
    "t_student": lambda x, y, alternative: t_figures(pooled_estimate(x, y), alternative),
    "permutation_paired": lambda x, y: permutation_figures(paired_permutation, x, y),
    "permutation_two_sample": lambda x, y: permutation_figures(unpaired_permutation, x, y),
    "holm": lambda p, alpha: correction_figures(holm(p), alpha),
    "bh": lambda p, alpha: correction_figures(benjamini_hochberg(p), alpha),
    "cohens_d": lambda x, y: {"d": cohens_d(x, y)},
    "cohens_dz": lambda x, y: {"dz": cohens_dz(x, y)},
    "cliffs_delta": lambda x, y: {"delta": cliffs_delta(x, y)},
    "power_means": lambda d, n, **test: {"power": power.power_of_means(d, n, means_test(**test))},
    "sample_size_means": lambda d, **rest: size_figures(
        power.sample_size_of_means(d, rest.pop("power"), means_test(**rest))
    ),
    "mde_means": lambda n, **rest: {"d": power.mde_of_means(n, rest.pop("power"), means_test(**rest))},
    "power_proportions": lambda p0, p1, alternative, **rest: {
        "power": power.power_of_rates(p1 - p0, test=rates_test(p0, alternative, rest), **rest)
    },
    "sample_size_proportions": lambda p0, p1, alternative, **rest: size_figures(
        power.sample_size_of_rates(p1 - p0, test=rates_test(p0, alternative, rest), **rest)
    ),
    "mde_proportions": lambda p0, alternative, **rest: {
        "mde": power.mde_of_rates(test=rates_test(p0, alternative, rest), **rest)
    },
    "beta_binomial": posterior_figures,
    "rss": lambda u: {"u_c": combine(u).u_c},
    "linear_groups": lambda u, c, groups: linear_figures(
        u, c, correlation_from_groups(len(u), [Group(**group) for group in groups])
    ),
    "linear_matrix": linear_figures,
    "correlation_psd": lambda correlation: {"psd": is_positive_semidefinite(correlation)},
    "type_b_standard": lambda half_width, distribution: {"u": half_width / HALF_WIDTHS[distribution]},
    "expanded": expanded_figures,
    "coverage_of_k": lambda k, df: {"level": coverage_of_k(k, df)},
    "welch_satterthwaite": budget_figures,
    "bootstrap_percentile": bootstrap_figures,
    "distribution": lambda df, q, x: {"ppf_q": quantile(q, df), "sf_x": upper_tail(x, df)},
}


@pytest.fixture(scope="module")
def reference(shared):
    return json.loads((shared / "data" / "stats-reference.json").read_text())


def test_every_reference_function_is_accounted_for(reference):
    assert {case["function"] for case in reference["cases"]} == OURS.keys() | FUNCTIONS_NOT_BUILT


@pytest.mark.parametrize("function", OURS)
def test_reference_cases_agree(reference, function):
    tolerance = {name: reference["functions"][function][name] for name in ("rtol", "atol")}
    for case in (case for case in reference["cases"] if case["function"] == function):
        ours = OURS[function](**case["input"])
        assert ours.keys() == case["expected"].keys() - FIGURES_NOT_BUILT
        for name, figure in ours.items():
            expected = np.array(case["expected"][name], dtype=float)
            assert np.allclose(figure, expected, **tolerance), (case["id"], name, figure)


def test_the_slides_contrast_is_reproduced(shared):
    outcomes = {}
    with (shared / "cases" / "claims" / "panel.csv").open() as table:
        for row in csv.DictReader(table):
            if row["status"] == "complete":
                outcomes.setdefault((row["surface"], row["query_id"]), []).append(int(row["mention"]))
    b, a = (
        [np.mean(outcomes[key]) for key in sorted(outcomes) if key[0] == one] for one in ("SYN-B", "SYN-A")
    )
    figures = json.loads((shared / "data" / "panel-reference.json").read_text())["mention"]["contrast"]
    design = Design(arm(b), arm(a), paired=True)

    stated = figures["bootstrap"]["interval"]
    assert percentile_interval(bootstrap(design, 5000, 707, "python-random"), 0.95, "lower") == pytest.approx(
        stated
    )
    other = bootstrap(design, 5000, 707, "numpy")
    assert percentile_interval(other, 0.95) == pytest.approx(
        figures["bootstrap"]["same_seed_but_numpy_default_rng"], abs=1e-4
    )
    for endpoint, band in zip(stated, consistent_bands(other, 0.95, 5000), strict=True):
        assert band.low <= endpoint <= band.high
    assert paired_permutation(b, a, 100, 0).p == figures["exact_sign_flip_p_two_sided"]

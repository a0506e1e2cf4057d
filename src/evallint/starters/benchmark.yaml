# A benchmark's metrics, how wins are tested, and how uncertain its figures are.
# `evallint audit` shows the compliance checklist and the uncertainty budget.
metrics:
  - name: latency_p95
    unit: ms
    higher_is_better: false
    agg: quant
    thresholds: {warn: "p95 <= 300 ms", block: "p95 <= 0.5 s"}

significance:
  method: bootstrap               # or permutation, t, bayes
  B: 10000                        # resamples
  alpha: 0.05
  effect_size: delta              # or cohens_d, cliffs_delta
  correction: Holm-Bonferroni     # or BH, none
  seed: 1

# A gate repeats the parameters above, so that a promotion cannot use looser ones.
gates:
  - {id: promote, alpha: 0.05, B: 10000, correction: Holm-Bonferroni}

uncertainty:
  model: linear                   # or GUM, montecarlo, bayes
  measurand: latency_p95          # the metric that the budget is for
  components:
    # With `coverage`, a value is an expanded uncertainty; without it, a standard one.
    - {name: sampling, type: random, value: 4, unit: ms, distribution: normal}
    - {name: clock, type: systematic, value: 6, unit: ms, distribution: normal, coverage: {k: 2}}
  correlation: {posture: independent}
  propagation: {rule: rss}        # or linear, montecarlo, bayes
  coverage_policy: {target: coverage_95, k: 2}
  report: {significant_figures: 3, unit_consistency: true}
  result: {u_c: 5.0, U: 10.0, unit: ms}   # recomputed from the components

metrology:
  units: SI
  check_dim: true

export_manifest:
  references: ["EFT.WP.Core.Metrology v1.0:check_dim"]

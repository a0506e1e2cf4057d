# A metric card says what a number measures. Write it before you estimate, then `evallint freeze` it.
metric_card:
  id: answer-accuracy
  version: 1                      # raise it whenever anything below changes
  label: answer accuracy          # the display name; it never counts in a comparison
  event: correct                  # what is counted; with a panel, the outcome column
  numerator: answers that match the reference
  denominator: complete responses # which observations are eligible
  unit: question-response         # the unit of analysis
  query_frame: 200 support questions, sampled from last quarter's tickets
  weights: equal                  # or one for each stratum, with a `weights_source`
  surfaces: [baseline, candidate] # the systems observed
  blocks: [week-1]                # when they were observed
  repeats: 3                      # runs of each question
  retry: none
  missing_states: {missing: exclude, refused: exclude}
  aggregation: equal_query        # or complete_row, equal_stratum, target_weighted, designed_event
  higher_is_better: true
  uncertainty:
    method: cluster_bootstrap     # or t, or wilson
    cluster: query_id
    level: 0.95
    replicates: 10000
    seed: 1
    generator: numpy
    endpoints: linear
  ceiling: fixture                # or any of live, population, causal, cross-engine, rank

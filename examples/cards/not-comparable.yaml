# One label, two metrics: evallint compare examples/cards/not-comparable.yaml
metric_cards:
  - id: study
    version: 1
    label: visibility rate
    event: mention
    numerator: responses that name the product
    denominator: complete responses
    unit: entity-response
    query_frame: 40 support questions
    weights: equal
    surfaces: [web, mobile]
    blocks: [week-1, week-2]
    repeats: 3
    retry: once, after 60 min
    missing_states: {missing: exclude, refused: exclude}
    aggregation: equal_query
    uncertainty: {method: t, cluster: query_id, level: 0.95}
    ceiling: fixture
  - id: dashboard
    version: 1
    label: visibility rate
    event: mention
    numerator: responses that name the product
    denominator: responses that cite any source
    unit: entity-response
    query_frame: 40 support questions
    weights: equal
    surfaces: [web]
    blocks: [week-1, week-2]
    repeats: 3
    retry: once, after 60 min
    missing_states: {missing: exclude, refused: exclude}
    aggregation: equal_query
    uncertainty: {method: t, cluster: query_id, level: 0.95}
    ceiling: fixture

comparisons:
  - {id: headline, cards: [study, dashboard]}

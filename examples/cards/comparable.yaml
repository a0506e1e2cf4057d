# Two teams spell one metric differently: evallint compare examples/cards/comparable.yaml
metric_cards:
  - id: search-team
    version: 1
    label: mention share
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
  - id: growth-team
    version: 1
    label: mention incidence
    event: mention
    numerator: responses that name the product
    denominator: Complete responses
    unit: entity–response
    query_frame: 40 support questions
    weights: equal
    surfaces: [mobile, web]
    blocks: [week-1, week-2]
    repeats: 5
    retry: once, after 1 h
    missing_states: {missing: exclude, refused: exclude}
    aggregation: equal_query
    uncertainty: {method: t, cluster: query_id, level: 95%}
    ceiling: fixture

comparisons:
  - {id: across-teams, cards: [search-team, growth-team]}

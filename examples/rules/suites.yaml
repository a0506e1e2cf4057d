# Rules across files, a unit-aware limit and a fix: evallint test examples/rules
applies: has_key(suite)
facts:
  suites: {when: $.suite}
rules:
  - id: SUITE.UNIQUE
    summary: No two suites have one name.
    when: $.suite
    assert: is_unique('suites', value)
    level: error
    examples:
      fail: [{a.yaml: "suite: qa", b.yaml: "suite: qa"}]
      pass: [{a.yaml: "suite: qa", b.yaml: "suite: asr"}]

  - id: SUITE.EXTENDS
    summary: A suite extends one that exists.
    when: $.extends
    assert: resolves('suites', value)
    level: error
    examples:
      fail: ["{suite: qa, extends: base}"]
      pass: [{qa.yaml: "{suite: qa, extends: base}", base.yaml: "suite: base"}]

  - id: SUITE.TIMEOUT
    summary: No request may take over two minutes.
    when: $.timeout
    assert: quantity(value) <= quantity('2 min')
    level: warning
    examples:
      fail: ["{suite: qa, timeout: 150 s}"]
      pass: ["{suite: qa, timeout: 90000 ms}"]

  - id: SUITE.LOWER_CASE
    summary: A split's name is in lower case.
    when: $.split
    assert: value == lower(value)
    level: error
    fix: {set: lower(value), safe: true}
    examples:
      fail: ["{suite: qa, split: Test}"]
      pass: ["{suite: qa, split: test}"]

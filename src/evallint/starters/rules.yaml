# A rule pack. List it under `rules:` in the settings, or pass it with --rules.
# `evallint test` runs its examples.

# The pack is skipped for documents where this is false.
applies: has_key(significance)

rules:
  - id: TEAM.ALPHA
    summary: No test is looser than 5%.
    # A JSONPath. The assertion runs once for each node that it selects, which is called `value`.
    when: $.significance.alpha
    assert: value <= 0.05
    level: error
    # Braces hold expressions. With no message, evallint derives one from the assertion.
    message: alpha is {value}, which is looser than the team's 0.05
    help: use 0.05 or less
    # One cause should give one finding, so stay silent where the value is not even a number.
    unless: [SCHEMA.INVALID]
    examples:
      fail: ["significance: {B: 10000, alpha: 0.1}"]
      pass: ["significance: {B: 10000, alpha: 0.01}"]

  - id: TEAM.OWNER
    summary: Each benchmark names the team that answers for it.
    when: $.owner
    # Without this, a file with no owner would give the rule nothing to check.
    required: true
    assert: matches('^team-[a-z]+$')
    level: warning
    examples:
      fail: ["significance: {B: 10000, alpha: 0.05}", "{owner: me, significance: {B: 10000, alpha: 0.05}}"]
      pass: ["{owner: team-evals, significance: {B: 10000, alpha: 0.05}}"]

# A gate for a leaderboard. The scores in these files are invented.
comparisons:
  - id: capitals
    cards: [base.json, tuned.json]

# evallint's settings. Paths and patterns are relative to this file; patterns are as in .gitignore.

# The lowest level that fails a run: error, warning or info.
fail_on: error

# Your own rule files or folders. `evallint init rules` writes one.
# rules: [evallint-rules.yaml]

# Rules to leave out, and other levels, by id or prefix. `evallint rules` lists them.
# ignore: [SIG.B_RECOMMENDED]
# levels: {CHECKLIST.INCOMPLETE: error}

# Files never to check, even when the hook names them.
# exclude: ["charts/", "*.generated.yaml"]

# Other rules or levels for some files.
# overrides:
#   - files: ["drafts/**"]
#     levels: {CARD.COMPLETE: info}

# A JSON Schema of your own for some files.
# schemas: {"suites/*.yaml": schemas/suite.schema.json}

# Fail only on findings that are newer than this file, which `evallint baseline` writes.
# baseline: .evallint-baseline.json

# Your own count units, and wordings that mean the same in metric cards.
# units: [episode]
# synonyms: [[complete responses, returned answers]]

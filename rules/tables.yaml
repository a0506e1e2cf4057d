title: Generated tables in Markdown
applies: has_marked_table(value)
rules:
  - id: TABLE.STALE
    when: $
    native: matches_its_runs
    level: error
    help: run `evallint check --fix` to update the table
    summary: A table between `evallint` comments in a Markdown file matches its runs.
    why: Figures that are pasted into a README go out of date when the runs change.
    examples:
      fail:
        - scores.csv: &drop "item,model,score\n1,old,1\n1,new,0\n2,old,1\n2,new,0\n3,old,1\n3,new,0\n4,old,1\n4,new,0\n5,old,1\n5,new,0\n"
          README.md: |
            <!-- evallint: rank scores.csv --assume all -->
            | new | 0.99 |
            <!-- /evallint -->
      pass:
        - scores.csv: *drop
          README.md: |
            <!-- evallint: rank scores.csv --assume all -->
            ### table/score

            | Rank | System | Score | 95% interval | Possible ranks |
            | ---: | --- | ---: | --- | --- |
            | 1 | old | 1.000 | \[0.566, 1.000\] | 1 |
            | 2 | new | 0.000 | \[0.000, 0.434\] | 2 |

            **comparable**: the data settle 2 of 2 ranks; assumed: event, unit, eligibility, query\_frame, surface, time, missingness, aggregation and uncertainty
            <!-- /evallint -->

  - id: TABLE.MARKER
    when: $
    native: can_be_made
    level: error
    help: put a `rank` or `compare` command in the comment, with paths relative to this file
    summary: An `evallint` comment in a Markdown file has a command that works, and a closing comment.
    why: If the command cannot run, the table cannot be checked.
    examples:
      fail:
        - scores.csv: *drop
          README.md: |
            <!-- evallint: rank scores.csv --metric suite/acc -->
            <!-- /evallint -->
      pass:
        - scores.csv: *drop
          README.md: |
            <!-- evallint: rank scores.csv --metric table/score -->
            <!-- /evallint -->

  - id: TABLE.GATE
    when: $
    native: passes_its_gate
    level: error
    help: run `evallint compare` on the same runs to see every metric
    summary: A `compare` command in a Markdown file passes its `--gate`.
    why: A gate in a README must fail the check, just as it fails on the command line.
    examples:
      fail:
        - scores.csv: *drop
          README.md: |
            <!-- evallint: compare scores.csv#old scores.csv#new --assume all --gate better -->
            <!-- /evallint -->
      pass:
        - scores.csv: *drop
          README.md: |
            <!-- evallint: compare scores.csv#new scores.csv#old --assume all --gate better -->
            <!-- /evallint -->

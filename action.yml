name: evallint
description: Check evaluation configs and annotate the lines at fault, or compare and gate runs.
inputs:
  command:
    description: check, compare or rank.
    default: check
  paths:
    description: Files and folders, one on each line. For compare, the baseline comes first.
    default: "."
  args:
    description: More options for the command, separated by spaces.
    default: ""
  format:
    description: The report's format. By default, check annotates, and the others write Markdown to the job's summary.
    default: ""
  output:
    description: A file to write the report to.
    default: ""
  python-version:
    description: The Python that runs evallint; 3.15 or later.
    default: "3.15"
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false
    - name: Install evallint
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/evallint"
        "$RUNNER_TEMP"/evallint/*/pip install --quiet "$GITHUB_ACTION_PATH"
    # Inputs reach the shell as variables, so that their text is never run.
    - name: Check
      shell: bash
      env:
        COMMAND: ${{ inputs.command }}
        PATHS: ${{ inputs.paths }}
        ARGS: ${{ inputs.args }}
        FORMAT: ${{ inputs.format }}
        OUTPUT: ${{ inputs.output }}
      run: |
        read -r -d '' -a options <<< "$ARGS" || true
        paths=()
        while IFS= read -r path; do [ -z "$path" ] || paths+=("$path"); done <<< "$PATHS"
        summary=/dev/null
        if [ "$COMMAND" != check ] && [ -z "$FORMAT" ]; then FORMAT=markdown summary=$GITHUB_STEP_SUMMARY; fi
        "$RUNNER_TEMP"/evallint/*/evallint "$COMMAND" --format "${FORMAT:-github}" ${OUTPUT:+--output "$OUTPUT"} \
          "${options[@]}" -- "${paths[@]}" | tee -a "$summary"

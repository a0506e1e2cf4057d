name: evallint
description: Check evaluation configs, and annotate the lines at fault.
inputs:
  paths:
    description: Files and folders to check, one on each line.
    default: "."
  args:
    description: More options for `evallint check`, separated by spaces.
    default: ""
  format:
    description: The report's format. With `output`, use sarif, junit, json or markdown.
    default: github
  output:
    description: A file to write the report to.
    default: ""
  python-version:
    description: The Python that runs evallint; 3.11 or later.
    default: "3.12"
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
        PATHS: ${{ inputs.paths }}
        ARGS: ${{ inputs.args }}
        FORMAT: ${{ inputs.format }}
        OUTPUT: ${{ inputs.output }}
      run: |
        read -r -d '' -a options <<< "$ARGS" || true
        paths=()
        while IFS= read -r path; do [ -z "$path" ] || paths+=("$path"); done <<< "$PATHS"
        "$RUNNER_TEMP"/evallint/*/evallint check --format "$FORMAT" ${OUTPUT:+--output "$OUTPUT"} \
          "${options[@]}" -- "${paths[@]}"

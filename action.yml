name: softwarp
description: Installs the virtual GPU, keeps its cache between runs, and shows its findings in code scanning
inputs:
  check:
    description: The arguments of `softwarp check`, such as `-- pytest` or `app.cu`. Without them, nothing is run
    default: ""
  extras:
    description: Which of softwarp's extras to install, such as `cuda` or `nvcc`
    default: ""
  upload-sarif:
    description: "Whether to upload the findings. That needs the permission `security-events: write`"
    default: "true"
  cache-key:
    description: Tells apart the caches of a matrix's jobs
    default: ""
runs:
  using: composite
  steps:
    - name: Install softwarp
      shell: bash
      env:
        EXTRAS: ${{ inputs.extras }}
      run: |
        python3 -m pip install --quiet "$GITHUB_ACTION_PATH${EXTRAS:+[$EXTRAS]}"
        echo "SOFTWARP_CACHE=$RUNNER_TEMP/softwarp-cache" >> "$GITHUB_ENV"
    # A cache is never rewritten, so each run saves its own, and starts from the latest.
    - name: Keep the compiled kernels
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/softwarp-cache
        key: softwarp-${{ runner.arch }}-${{ github.job }}-${{ inputs.cache-key }}-${{ github.run_id }}
        restore-keys: softwarp-${{ runner.arch }}-${{ github.job }}-${{ inputs.cache-key }}-
    - name: Check the kernels
      id: check
      if: inputs.check != ''
      shell: bash
      env:
        ARGUMENTS: ${{ inputs.check }}
      run: |
        sarif="$RUNNER_TEMP/softwarp.sarif" status=0
        rm -f "$sarif"
        eval "softwarp check --require-launch --sarif \"\$sarif\" $ARGUMENTS" || status=$?
        if [ -f "$sarif" ]; then echo "sarif=$sarif" >> "$GITHUB_OUTPUT"; fi
        exit "$status"
    - name: Upload the findings
      if: ${{ !cancelled() && inputs.upload-sarif == 'true' && steps.check.outputs.sarif != '' }}
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.check.outputs.sarif }}
        category: softwarp${{ inputs.cache-key }}

name: turnscribe
description: Say how an AI agent's run ended and why, and upload its transcript without secrets.

inputs:
  path:
    description: The recordings, as files, folders, archives or shell patterns, one on each line.
    required: true
  fail-on:
    description: With `error` or `warning`, the step fails on a finding that grave.
    default: ""
  args:
    description: More arguments for `turnscribe ci`, one on each line, such as `--known=known.toml`.
    default: ""
  artifact:
    description: The name under which the report is uploaded. If it is empty, nothing is uploaded.
    default: transcript
  download-url:
    description: A mirror of the release's archives. By default they come from this action's repository.
    default: ""

outputs:
  report:
    description: The folder that holds the report.
    value: ${{ steps.report.outputs.folder }}

runs:
  using: composite
  steps:
    - name: Install turnscribe
      shell: bash
      env:
        DOWNLOAD_URL: ${{ inputs.download-url }}
        REPOSITORY_URL: ${{ github.server_url }}/${{ github.action_repository || github.repository }}
      run: bash "$GITHUB_ACTION_PATH/packaging/action/install.sh"

    - name: Read the recordings
      id: report
      shell: bash
      env:
        PATHS: ${{ inputs.path }}
        FAIL_ON: ${{ inputs.fail-on }}
        ARGUMENTS: ${{ inputs.args }}
      run: bash "$GITHUB_ACTION_PATH/packaging/action/report.sh"

    - name: Upload the report
      if: ${{ !cancelled() && inputs.artifact != '' && steps.report.outputs.folder != '' }}
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.report.outputs.folder }}

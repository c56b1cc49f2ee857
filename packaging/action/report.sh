#!/usr/bin/env bash
# Runs `turnscribe ci` on the action's inputs, and names the report's folder if there is one.
set -euo pipefail

# A new folder, so that the upload cannot take along a file that was not redacted.
folder=$(mktemp -d "$RUNNER_TEMP/transcript.XXXXXX")
command=(turnscribe ci --output "$folder" ${FAIL_ON:+"--fail-on=$FAIL_ON"})

# Both inputs are split at line ends alone, and patterns are expanded only in the paths.
IFS=$'\r\n'
set -o noglob
for argument in $ARGUMENTS; do command+=("$argument"); done
set +o noglob
command+=(--)
for path in $PATHS; do command+=("$path"); done

status=0
"${command[@]}" </dev/null || status=$?
if [ -f "$folder/manifest.json" ]; then echo "folder=$folder" >>"$GITHUB_OUTPUT"; fi
exit $status

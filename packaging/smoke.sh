#!/usr/bin/env bash
# Usage: smoke.sh COMMAND...
# Tries an installed turnscribe, outside the checkout, on what differs from one system to another.
set -euo pipefail
samples=$(cd "$(dirname "$0")/../samples" && pwd)
turnscribe=("$@")
scratch=$(mktemp -d)
trap 'cd / && rm -rf "$scratch"' EXIT
cd "$scratch"

exits_with() {
  local status=0
  "${turnscribe[@]}" "${@:2}" || status=$?
  [ $status = "$1" ] || { echo "turnscribe ${*:2} exited with $status, not $1" >&2 && exit 1; }
}

failed=$samples/agentfootprint/rate-limited.zip
exits_with 1 "$failed" --report html,md,junit,atif --fail-on error
grep -q 'Too Many Requests' turnscribe-out/report.html
# The second run replaces the files of the first.
exits_with 0 "$samples/agentfootprint/healthy.json" --fail-on warning
exits_with 0 batch "$samples" -o triage --quiet
exits_with 0 redact "$samples/claude-code" -o clean
exits_with 0 replay "$failed" -o replayed --command 'echo Done'
exits_with 1 replay "$failed" -o replayed --command 'git no-such-command'
exits_with 125 replay "$failed" -o replayed --command no-such-agent

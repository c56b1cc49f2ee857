#!/usr/bin/env bash
# Usage: run.sh SECONDS [FOLDER OF MORE SEEDS]...
# Runs the targets at once, goes on after a find, and prints what each one did.
set -u
seconds=$1 && shift
here=$(cd "$(dirname "$0")" && pwd)
binary=$(echo "$here"/target/*/release/fuzz)
: "${TARGETS:=skim frame salvage packed redact agentfootprint guuey agjson paperclip gaunt-sloth
  claude-code codex gemini-cli opencode cline copilot-cli openhands swe-agent inspect pi otel atif
  transcript chat-messages log}"

fuzz() {
  local target=$1 end=$((SECONDS + seconds)) TIMEFORMAT='%0R s wall, %1U + %1S s CPU' && shift
  local out=$here/artifacts/$target corpus=$here/corpus/$target
  mkdir -p "$out" "$corpus" && : >"$out.log"
  # A panic is saved and passed over. A hang or a lack of memory ends the process, so start again.
  local spent=$({ time while ((SECONDS < end)); do
    FUZZ_TARGET=$target FUZZ_FINDS=$out/panic- nice -n 19 "$binary" "$corpus" "$here/../../samples" "$@" \
      -max_total_time=$((end - SECONDS)) -max_len=32768 -timeout=60 -rss_limit_mb=1024 \
      -artifact_prefix="$out/" -print_final_stats=1 >>"$out.log" 2>&1 || sleep 1
  done; } 2>&1)
  local runs=$(awk '/number_of_executed_units/ { sum += $2 } END { print sum }' "$out.log")
  echo "$target: $spent, $runs executions, $(ls "$out" | wc -l) finds"
}

for target in $TARGETS; do fuzz "$target" "$@" & done
wait

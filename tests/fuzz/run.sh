#!/usr/bin/env bash
# Usage: run.sh SECONDS [FOLDER OF MORE SEEDS]...
# Gives each target that much processor time, goes on after a find, and prints what each one did.
set -u
seconds=$1 && shift
here=$(cd "$(dirname "$0")" && pwd)
binary=$(echo "$here"/target/*/release/fuzz)
[ -x "$binary" ] || { echo "build the targets first, as $here/README.md says" >&2 && exit 2; }
: "${TARGETS:=skim frame salvage packed redact agentfootprint guuey agjson paperclip gaunt-sloth
  claude-code codex gemini-cli opencode cline copilot-cli openhands swe-agent inspect pi otel atif
  transcript chat-messages log}"

# libFuzzer prints its totals from a signal handler, which can deadlock in malloc after that.
stop() {
  local tries=20
  kill "$1" 2>/dev/null
  while ((tries--)) && kill -0 "$1" 2>/dev/null; do sleep 0.5; done
  kill -KILL "$1" 2>/dev/null
  wait "$1"
}

fuzz() {
  local target=$1 spent=0 process earlier && shift
  local out=$here/artifacts/$target corpus=$here/corpus/$target
  mkdir -p "$out" "$corpus" && : >"$out.log"
  # A panic is saved and passed over. A hang or a lack of memory ends the process, so start again.
  while ((spent < seconds)); do
    FUZZ_TARGET=$target FUZZ_FINDS=$out/panic- nice -n 19 "$binary" "$corpus" "$here/../../samples" "$@" \
      -max_len=32768 -timeout=60 -rss_limit_mb=1024 -artifact_prefix="$out/" -print_final_stats=1 \
      >>"$out.log" 2>&1 &
    process=$! earlier=$spent
    # libFuzzer's own limit goes by the clock, which says little on a busy machine.
    while ((spent < seconds)) && sleep 2 && used=$(ps -o times= -p $process); do
      spent=$((earlier + used))
    done
    stop $process
    ((spent > earlier)) || { echo "$target ends at once: see $out.log" && return; }
  done
  awk -v target="$target" -v spent="$spent" -v finds="$(find "$out" -type f | wc -l)" '
    $3 == "cov:" { edges = $4 }
    /number_of_executed_units/ { runs += $2 }
    END { print target ": " spent " s, " runs " executions, " edges " edges, " finds " finds" }' "$out.log"
}

running=0
for target in $TARGETS; do
  ((++running <= $(getconf _NPROCESSORS_ONLN))) || wait -n
  fuzz "$target" "$@" &
done
wait

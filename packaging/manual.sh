#!/usr/bin/env bash
# Usage: manual.sh TURNSCRIBE
# Writes the manual page and the completions to turnscribe.data, which maturin adds to the wheel.
set -euo pipefail
turnscribe=$1
share=$(dirname "$0")/../turnscribe.data/data/share

save() {
  mkdir -p "$share/$(dirname "$1")"
  "$turnscribe" "${@:2}" >"$share/$1"
}

save man/man1/turnscribe.1 man
save bash-completion/completions/turnscribe completions bash
save fish/vendor_completions.d/turnscribe.fish completions fish
save powershell/completions/turnscribe.ps1 completions powershell
save zsh/site-functions/_turnscribe completions zsh

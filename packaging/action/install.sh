#!/usr/bin/env bash
# Puts the release that has this action's own version on the PATH of the job's later steps.
set -euo pipefail

fail() { echo "::error::$1" && exit 1; }

case "$RUNNER_OS $RUNNER_ARCH" in
  "Linux X64") target=x86_64-unknown-linux-gnu ending=tar.gz ;;
  "Linux ARM64") target=aarch64-unknown-linux-gnu ending=tar.gz ;;
  "macOS X64") target=x86_64-apple-darwin ending=tar.gz ;;
  "macOS ARM64") target=aarch64-apple-darwin ending=tar.gz ;;
  "Windows X64") target=x86_64-pc-windows-msvc ending=zip ;;
  *) fail "turnscribe has no build for $RUNNER_OS on $RUNNER_ARCH. Install it with cargo instead." ;;
esac
version=$(awk -F '"' '/^version = / { print $2; exit }' <"$GITHUB_ACTION_PATH/Cargo.toml")
release=${DOWNLOAD_URL:-$REPOSITORY_URL/releases/download/v$version}
archive=turnscribe-$target.$ending

folder=$(mktemp -d "$RUNNER_TEMP/turnscribe.XXXXXX")
cd "$folder"
for name in "$archive" "$archive.sha256"; do
  curl --fail --silent --show-error --location --retry 3 --output "$name" --url "${release%/}/$name" ||
    fail "Cannot download $name of turnscribe $version. Use the action at a release's tag, or set download-url."
done
# macOS has no sha256sum.
actual=$(openssl dgst -sha256 -r "$archive")
[ "${actual:0:64}" = "$(head -c 64 "$archive.sha256")" ] ||
  fail "$archive does not match its checksum. Run the job again, and check any download-url."

if [ "$ending" = zip ]; then unzip -q "$archive"; else tar -xzf "$archive"; fi
echo "$folder/turnscribe-$target/bin" >>"$GITHUB_PATH"

#!/usr/bin/env bash
# The demo learns, and says what is wrong with a bad file. usage: check_demo.sh DEMO SOURCE_FOLDER
set -euo pipefail
demo=$1
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

# refuses FILE WORDS
refuses() {
  local message
  if message=$("$demo" "$1" 2>&1); then message="it succeeded"; fi
  [[ $message == *"$2"* ]] || { echo "$1: $message" && exit 1; }
}

touch "$folder/empty"
echo "A few words." >"$folder/short"
refuses "$folder/missing" "No such file"
refuses "$folder/empty" "is empty"
refuses "$folder/short" "too short: it has 13 bytes"
refuses "$folder" "is a folder"

# So little text that the number of steps is fixed by its length, and not by the clock.
cat "$2"/src/core/*.cpp >"$folder/sources"
head -c 20000 "$folder/sources" >"$folder/text"
"$demo" "$folder/text" 600 | awk '{ print } /^Held-back loss/ { learned = $3 + 0 < 0.8 * $5 } END { exit !learned }'

#!/usr/bin/env bash
# Runs a client on oneDNN and on Tenon, and fails unless it prints the same.
# usage: compare_libraries.sh CLIENT TENON_LIBRARY_FOLDER
set -euo pipefail

theirs=$(LD_LIBRARY_PATH='' "$1")
ours=$(LD_LIBRARY_PATH=$2 "$1")
# The first line is the library's own hash, which proves that the two runs used different ones.
[[ ${ours%%$'\n'*} == tenon && ${theirs%%$'\n'*} != tenon ]]
diff <(tail -n +2 <<<"$theirs") <(tail -n +2 <<<"$ours") | head -n 40
echo "$(wc -l <<<"$ours") lines agree"

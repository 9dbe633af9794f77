#!/usr/bin/env bash
# usage: check_real_hip.sh COMPILER STAND_IN_HEADERS    A real HIP wins, even from later on the include path.
set -euo pipefail

real=$(mktemp -d)
trap 'rm -r "$real"' EXIT
mkdir "$real/hip"
for header in hip_runtime.h hip_runtime_api.h; do
  echo 'the_real_hip' >"$real/hip/$header"
  [[ $("$1" -E -P "-I$2" -isystem "$real" -xc - <<<"#include <hip/$header>" | xargs) == the_real_hip ]]
done

#!/usr/bin/env bash
# usage: check_symbols.sh exports PATTERN LIBRARY   every exported symbol matches PATTERN
#        check_symbols.sh target NAME OBJECT...     kernels share no code with other targets, and run none at load
set -euo pipefail

if [[ $1 == exports ]]; then
  symbols=$(nm --dynamic --defined-only --demangle --format=just-symbols "$3")
  strays=$(grep -vE "$2" <<<"$symbols" || true)
else
  # The linker keeps one copy of a weak function, which might be the one that needs the newest CPU.
  symbols=$(nm --defined-only "${@:3}")
  strays=$(grep -E ' [WT] |_GLOBAL__sub_I' <<<"$symbols" | grep -vE " _ZZ*NK?5tenon3cpu${#2}$2" | c++filt || true)
fi
[[ -n $symbols && -z $strays ]] || { echo "${strays:-no symbols}" && exit 1; }

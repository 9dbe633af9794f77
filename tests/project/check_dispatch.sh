#!/usr/bin/env bash
# Checks which instruction set each value of TENON_ISA gives, on a CPU with the named features.
# usage: check_dispatch.sh FEATURES COMMAND...    FEATURES are as in /proc/cpuinfo, or "host". COMMAND prints the set.
set -euo pipefail

features=$1
command=("${@:2}")
[[ $features != host ]] || features=$(grep -m1 -E '^(flags|Features)' /proc/cpuinfo)

declare -A needs=([baseline]=sse2 [avx2]=avx2 [avx2_vnni]=avx_vnni [avx512]=avx512vl [avx512_vnni]=avx512_vnni
  [avx512_bf16]=avx512_bf16 [neon]=asimd [neon_dot]=asimddp)
has() { [[ " $features " == *" ${needs[$1]} "* ]]; }

# expect CAP SET...: CAP gives the first of the sets that the CPU has.
expect() {
  local wanted got
  for wanted in "${@:2}"; do ! has "$wanted" || break; done
  got=$(TENON_ISA=$1 "${command[@]}")
  [[ $got == "$wanted" ]] || { echo "TENON_ISA=$1 gives $got, not $wanted" && exit 1; }
}

if has neon; then
  expect '' neon_dot neon
  expect neon_dot neon_dot neon
  expect NEON neon
else
  expect '' avx512_bf16 avx512_vnni avx512 avx2_vnni avx2 baseline
  expect avx512_bf16 avx512_bf16 avx512_vnni avx512 avx2_vnni avx2 baseline
  expect avx512_vnni avx512_vnni avx512 avx2_vnni avx2 baseline
  expect avx512 avx512 avx2 baseline
  expect avx2_vnni avx2_vnni avx2 baseline
  expect AVX2 avx2 baseline
  expect baseline baseline
fi
[[ $(TENON_ISA=amx "${command[@]}") == 'TENON_ISA: "amx" is none of '* ]]

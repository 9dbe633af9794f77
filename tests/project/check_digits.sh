#!/usr/bin/env bash
# usage: check_digits.sh PROGRAM PYTHON    The example's CNN gets over 95% of scikit-learn's held-back digits right.
set -euo pipefail

packages=$("$2" -c 'import sysconfig; print(sysconfig.get_path("platlib"))')
result=$(gzip -dc "$packages/sklearn/datasets/data/digits.csv.gz" | "$1")
echo "$result"
read -r _ _ right _ total _ <<<"$result"
((total == 359 && 100 * right > 95 * total))

reason=$(echo 'label,pixel0' | "$1" 2>&1) && exit 1
[[ $reason == *'64 pixels'* ]]

#!/usr/bin/env bash
# Runs xhpcg as a user does.
# Usage: command_test.sh XHPCG [LAUNCHER RANK_COUNT_FLAG]
xhpcg=$1
launcher=("${@:2}")
source "$(dirname "$0")/../support/command.sh"

expect 0 "--json" "$xhpcg" --help
expect 2 "16x16x16 and 24x16x16" "$xhpcg" 20 16 16 --json new.json
expect 2 "memory for each rank" "$xhpcg" --nx=1200
expect 2 "Cannot write 'missing/out.json'" "$xhpcg" 16 --json missing/out.json
check test "$(ls)" = output

echo kept >out.json
expect 2 "multiple of 8" "$xhpcg" 20 --json out.json
check grep -qx kept out.json

printf 'Title\r\nSite\r\n16 24 32\r\n0\r\n' >hpcg.dat
expect 0 "VALID: " "$xhpcg" --json out.json
check grep -q '"valid": true' out.json
check grep -qx "Global Problem Dimensions::Global nz=32" HPCG-Benchmark_3.1_*.txt
check grep -q "QuickPath" HPCG-Benchmark_3.1_*.txt
for file in output out.json HPCG-Benchmark_3.1_*.txt; do
  check grep -q "a quarter of the memory" "$file"
  check test "$(grep -c -e upload -e "are official" "$file")" = 0
done
check grep -q '"colouring": "grid"' out.json
check grep -q "^Call \[0\] Scaled Residual" hpcg2*.txt
check test "$(cat output hpcg2*.txt | grep -ci warning)" = 0

expect 0 "16x16x16 points" "$xhpcg" --nx=16 --rt=1
check test "$(ls HPCG-Benchmark_3.1_*.txt | wc -l)" = 2
check grep -q "must be at least=1800" HPCG-Benchmark_3.1_*.txt

expect 0 "not an official HPCG result" "$xhpcg" 16 --profile fast
check grep -q "^The fast profile" output

cp hpcg.dat kept.dat
ln -s hpcg.dat soft
ln hpcg.dat hard
for name in hpcg.dat "$PWD/./hpcg.dat" soft hard; do
  expect 2 "--json would overwrite the input" "$xhpcg" --json "$name"
done
expect 2 "--json would overwrite the input" "$xhpcg" 16 --json hpcg.dat
check cmp hpcg.dat kept.dat
expect 2 "does not write a matrix" "$xhpcg" 16 --json out.pcsr

# is_only_json FILE
is_only_json() {
  test "$(grep -v '^ ' "$1" | tr -d '\n')" = "{}" && grep -q '"valid": true' "$1"
}
expect 0 "VALID: " into piped "$xhpcg" 16 --json -
check is_only_json piped
check test ! -e -
expect 2 "standard output: No space left" into /dev/full "$xhpcg" --help
ln -s later.json dangling
expect 2 "standard output: No space left" into /dev/full "$xhpcg" 16 --json dangling
check is_only_json later.json
check test -L dangling

if ((${#launcher[@]})); then
  export OMP_NUM_THREADS=1
  expect 0 "32x24x32 points" into piped "${launcher[@]}" 2 "$xhpcg" --json -
  check is_only_json piped
  expect 0 "10 or 12 ranks meet the rule" "${launcher[@]}" 11 "$xhpcg" 16
  check grep -q "VALID: " output
  # Each rank reports its own exit status.
  expect 0 "3x1x1" "${launcher[@]}" 4 sh -c '"$@"; echo "status $?"' - "$xhpcg" 16 --npx=3 --npy=1 --npz=1
  check test "$(grep -c "status 2" output)" = 4
fi
finish

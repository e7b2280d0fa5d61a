#!/usr/bin/env bash
# Runs polychrome's info, convert and generate as a user does.
source "$(dirname "$0")/common.sh"

matrix_market a.mtx "coordinate real symmetric" "2 2 2" "1 1 4" "2 1 -0.1"
expect 0 "convert" "$polychrome" --help
expect 2 "subcommand" "$polychrome"
expect 0 "symmetric" "$polychrome" info a.mtx --json a.json
check grep -q '"entries": 3' a.json
echo earlier >log
"$polychrome" info a.mtx --json /dev/stdout >>log
check test "$(grep -c -e earlier -e entries log)" = 3
expect 2 "would overwrite" "$polychrome" info a.mtx --json ./a.mtx

check "$polychrome" convert a.mtx a.pcsr
check "$polychrome" convert a.pcsr b.mtx.gz
check test "$(gzip -dc b.mtx.gz | tail -n +2 | tr '\n' ,)" = "2 2 3,1 1 4,1 2 -0.1,2 1 -0.1,"
expect 2 "must end in" "$polychrome" convert a.mtx a.txt

head -n 3 a.mtx >short.mtx
expect 2 "short.mtx, line 3" "$polychrome" convert short.mtx a.pcsr
expect 0 "symmetric" "$polychrome" info a.pcsr

expect 0 "Models:" "$polychrome" generate --help
models=$(sed '1,/^Models:/d' output | awk 'NF { print $1 }')
check test "$(wc -w <<<"$models")" -ge 5
for model in $models; do
  expect 0 "Wrote model.pcsr" "$polychrome" generate "$model" 2e2 model.pcsr
  expect 0 "rows" "$polychrome" info model.pcsr --json run.json
  check holds "$(json rows) == $(json columns) && abs($(json rows) - 200) < 100"
done
check "$polychrome" generate powerlaw 100 first.mtx --seed 7
check "$polychrome" generate powerlaw 100 again.mtx --seed 7
check "$polychrome" generate powerlaw 100 other.mtx --seed 8
check cmp first.mtx again.mtx
expect 1 "differ" cmp first.mtx other.mtx
expect 2 "powerlaw" "$polychrome" generate nonesuch 100 first.mtx
for rows in 0 2.5 1e12 many; do
  expect 2 "rows" "$polychrome" generate powerlaw "$rows" first.mtx
done
expect 2 "must end in" "$polychrome" generate powerlaw 100 first.txt
expect 2 "Cannot write" "$polychrome" generate powerlaw 100 absent/first.mtx
check cmp first.mtx again.mtx
finish

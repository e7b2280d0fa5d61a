#!/usr/bin/env bash
# Runs polychrome as a user does. Usage: command_test.sh POLYCHROME
polychrome=$1
source "$(dirname "$0")/../support/command.sh"

printf '%%%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 1 4\n2 1 -0.1\n' >a.mtx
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
finish

#!/usr/bin/env bash
# Runs each case of lifetimes.c, and the call trace. Usage: lifetimes_test.sh PROGRAM [LAUNCHER...]
program=$1
launcher=("${@:2}")
source "$(dirname "$0")/../support/command.sh"

"$program" library >output 2>&1
check test $? = 0
check test ! -s output

expect 0 "polychrome_finalize(on exit)" env POLYCHROME_TRACE=stderr "$program" leave-all
check grep -q 'polychrome_solver_solve(solver=0x[0-9a-f]*, b=host double\[1\] at 0x' output
check env POLYCHROME_TRACE=trace "$program" library
check grep -q 'polychrome_solver_solve -> POLYCHROME_BAD_STATE in .* s: .* finalised' trace
expect 0 "cannot open absent/trace" env POLYCHROME_TRACE=absent/trace "$program" leave-all

if ((${#launcher[@]})); then
  for case in leave-all caller caller-first; do
    check "${launcher[@]}" 2 "$program" $case
  done
  timeout 100 "${launcher[@]}" 2 "$program" give-up >output 2>&1
  check test $? = 7
fi
finish

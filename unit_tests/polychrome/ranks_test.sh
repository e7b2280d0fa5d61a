#!/usr/bin/env bash
# Runs polychrome under an MPI launcher.
source "$(dirname "$0")/common.sh"
write_systems

# on_ranks COUNT STATUS TEXT ARGUMENT...: every rank ends with STATUS, and TEXT is printed once.
on_ranks() {
  expect 0 "$3" "${launcher[@]}" "$1" sh -c '"$@"; echo "status $?"' - "$polychrome" "${@:4}"
  check test "$(grep -c "status $2" output)" = "$1"
  check test "$(grep -cF -- "$3" output)" = 1
}

while read -r ranks matrix rhs precision; do
  on_ranks "$ranks" 0 "Converged" solve "$matrix" --rhs "$rhs" --precision "$precision" \
    --out x.mtx --json run.json --report run.html </dev/null
  check test "$(json ranks)" = "$ranks"
  check_answer "$matrix" "$rhs" x.mtx
done <<'END'
1 real.mtx real_b.mtx double
2 complex.mtx real_b.mtx single
3 rod.mtx real_b.mtx double
4 real.mtx complex_b.mtx double
END
on_ranks 3 0 "in 0 iterations" solve real.mtx --rhs complex_b.mtx --guess x.mtx

# More ranks than rows.
matrix_market gap.mtx "coordinate real general" "3 3 4" "1 1 2" "2 2 4" "2 3 1" "3 2 1"
matrix_market b3.mtx "array real general" "3 1" 1 2 3
on_ranks 4 0 "Converged" solve gap.mtx --rhs b3.mtx --out x.mtx --json run.json
check_answer gap.mtx b3.mtx x.mtx

# Each column is solved for, and x goes back in as the guess.
matrix_market three.mtx "array real general" "3 3" 2 7 1 0 0 0 -2 6 1
for out in x.mtx x.pcsr; do
  on_ranks 2 0 "Column 3: converged" solve gap.mtx --rhs three.mtx --out $out --precision single
  on_ranks 1 0 "Column 3: converged after 0" solve gap.mtx --rhs three.mtx --guess $out --tol 1e-5 \
    --json run.json
done
check awk 'BEGIN { split("3 1 1 3 0 0 0 -1 1 2", x) } NR > 1 && ($1 - x[NR - 1]) ^ 2 > 1e-10 { ++wrong }
  END { exit wrong || NR != 11 }' x.mtx
check test "$(json columns 1 iterations)" = 0
on_ranks 2 2 "b has 3 columns, but the guess has 1" solve gap.mtx --rhs three.mtx --guess b3.mtx

# A saddle point with named fields, and the edges of one triangle.
matrix_market tied.mtx "coordinate real general" "3 3 6" "1 1 2" "2 2 2" \
  "3 1 1" "3 2 1" "1 3 1" "2 3 1"
matrix_market fields.mtx "array real general" "3 1" 0 0 1
on_ranks 2 0 "Converged" solve tied.mtx --rhs b3.mtx --fields fields.mtx --out x.mtx --json run.json
check_answer tied.mtx b3.mtx x.mtx
check test "$(json preconditioner)" = schur
on_ranks 2 2 "row 2 is not 0 or 1" solve tied.mtx --fields b3.mtx
matrix_market curl.mtx "array real general" "3 3" 2 1 1 1 2 1 1 1 2
matrix_market gradient.mtx "array real general" "3 3" -1 0 1 1 -1 0 0 1 -1
matrix_market corners.mtx "array real general" "3 2" 0 1 0 0 0 1
edges=(solve curl.mtx --json run.json --gradient gradient.mtx)
on_ranks 2 0 "Converged" "${edges[@]}" --coordinates corners.mtx
check test "$(json preconditioner)" = ams
check holds "$(json true_error) < 1e-8"
on_ranks 2 2 "needs --coordinates" "${edges[@]}"

# Each rank gets whole nodes.
write_truss
truss=(solve truss.mtx --rhs load.mtx --tol 1e-5 --json run.json --coordinates)
check "$polychrome" "${truss[@]}" nodes.mtx --quiet
on_one=$(json iterations)
on_ranks 3 0 "Converged" "${truss[@]}" nodes.mtx --out x.mtx
check_answer truss.mtx load.mtx x.mtx
check holds "$(json iterations) <= 1.2 * $on_one + 1"
on_ranks 2 2 "2 or 3 columns" "${truss[@]}" load.mtx

echo good >x.mtx
on_ranks 2 1 "NOT CONVERGED" solve rod.mtx --precond none --max-iters 2 --out x.mtx
on_ranks 3 2 "ow 3 " solve gap.mtx --precond jacobi --out x.mtx
on_ranks 2 2 "restart must be" solve rod.mtx --restart 0 --out x.mtx
on_ranks 2 2 "--nonesuch" solve rod.mtx --nonesuch
on_ranks 3 2 "of length 200" solve rod.mtx --rhs b3.mtx --out x.mtx
on_ranks 2 2 "No space left" solve rod.mtx --out /dev/full
check grep -qx good x.mtx

on_ranks 2 0 "Wrote together.mtx" generate powerlaw 100 together.mtx
check "$polychrome" generate powerlaw 100 alone.mtx
check cmp alone.mtx together.mtx
finish

#!/usr/bin/env bash
# Runs `polychrome solve` as a user does, with no launcher.
source "$(dirname "$0")/common.sh"
solve=("$polychrome" solve --json run.json)
general="coordinate real general"
write_systems

# The default b is A times ones.
expect 0 "Method: cg with" "${solve[@]}" rod.mtx --out x.mtx
check grep -q "iteration  *1 " output
check test "$(json converged) $(json reason) $(json solver)" = "ON converged cg"
check holds "$(json setup_seconds) + $(json solve_seconds) <= $(json seconds total)"
check holds "$(json history "$(($(json iterations) - 1))") <= 1e-8"
check test "$(awk 'NR > 2 && ($1 - 1) ^ 2 < 1e-10' x.mtx | wc -l)" = 200

for matrix in real complex; do
  for rhs in real complex; do
    for precision in single double; do
      expect 0 "$precision precision" "${solve[@]}" $matrix.mtx --rhs ${rhs}_b.mtx --out x.mtx \
        --precision $precision
      check_answer $matrix.mtx ${rhs}_b.mtx x.mtx
    done
  done
done
expect 0 "in 0 iterations" "${solve[@]}" complex.mtx --rhs complex_b.mtx --guess x.mtx --out y.mtx
check cmp x.mtx y.mtx

# Small systems with known answers.
matrix_market swap.mtx "$general" "2 2 2" "1 2 1" "2 1 2"
matrix_market row.mtx "$general" "1 2 1" "1 2 8"
expect 0 "Converged" "${solve[@]}" swap.mtx --rhs row.mtx --out x.mtx
check holds "abs($(sed -n 3p x.mtx) - 4) + abs($(sed -n 4p x.mtx)) < 1e-7"
matrix_market zero.mtx "$general" "2 1 0"
expect 0 "in 0 iterations" "${solve[@]}" swap.mtx --rhs zero.mtx --guess row.mtx --out x.mtx
check test "$(tail -n +2 x.mtx | tr '\n' ,)" = "2 1,0,0,"
matrix_market empty.mtx "$general" "0 0 0"
expect 0 "Converged" "${solve[@]}" empty.mtx --out x.mtx --report run.html
check test "$(tail -n +2 x.mtx)" = "0 1"
matrix_market laplacian.mtx "coordinate real symmetric" "3 3 5" "1 1 0.1" "2 1 -0.1" "2 2 0.3" \
  "3 2 -0.2" "3 3 0.2"
expect 0 "since A*1 is zero" "${solve[@]}" laplacian.mtx --out x.mtx
check holds "abs($(sed -n 3p x.mtx) - ($(sed -n 5p x.mtx)) - sin(1) + sin(3)) < 1e-6"

check holds "$(json true_error) < 1e-7"

# The error of x, estimated and true.
expect 0 "True error" "${solve[@]}" rod.mtx --out x.mtx --report run.html
error=$(awk 'NR > 2 { sum += ($1 - 1) ^ 2 } END { print sqrt(sum / 200) }' x.mtx)
check holds "abs($(json true_error) - $error) <= 1e-3 * $error && $(json error_estimate) < 1e-6"
check grep -q "Estimated error" run.html

# A penalised row hides no other, in either precision.
matrix_market penalty.mtx "coordinate real symmetric" "3 3 5" "1 1 1e30" "2 1 -1" "2 2 2" "3 2 -1" "3 3 1"
matrix_market penalty_b.mtx "array real general" "3 1" 1e30 1 1
for precision in single double; do
  expect 0 "Converged" "${solve[@]}" penalty.mtx --rhs penalty_b.mtx --out x.mtx --precond jacobi \
    --precision $precision
  check holds "abs($(sed -n 4p x.mtx) - 3) + abs($(sed -n 5p x.mtx) - 4) < 1e-4"
done

# Rounding keeps this residual up, but x is right.
matrix_market stiff.mtx "coordinate real symmetric" "2 2 3" "1 1 10000000001" "2 1 -1e10" "2 2 1e10"
matrix_market stiff_b.mtx "array real general" "2 1" 0.1 0.7
expect 0 "rounding limit" "${solve[@]}" stiff.mtx --rhs stiff_b.mtx --out x.mtx
check test "$(json reason) $(json succeeded) $(json converged)" = "rounding_limit ON OFF"
check holds "abs($(sed -n 3p x.mtx) - 0.8) < 1e-4"
expect 1 "NOT CONVERGED" "${solve[@]}" stiff.mtx --rhs stiff_b.mtx --tol 1e-8

# Verdicts name the cause, and a method that gives up is no bad input.
expect 1 "out of range is 9.26e-01" "${solve[@]}" laplacian.mtx --unconverged-out x.mtx --rhs <(
  matrix_market /dev/stdout "array real general" "3 1" 1 2 3)
check test "$(json reason)" = inconsistent
check holds "abs($(sed -n 3p x.mtx) + 25 / 3) < 1e-6"
expect 1 "not symmetric" "${solve[@]}" real.mtx --solver cg
expect 1 "max-factor-entries" "${solve[@]}" real.mtx --precond direct --max-factor-entries 10

# The hierarchy of AMG.
expect 0 "8,000 rows" "$polychrome" generate poisson7 8000 cube.mtx
expect 0 "cg with amg" "${solve[@]}" cube.mtx --precond amg --out x.mtx --report run.html
check test "$(json levels 0 rows) $(json levels 0 entries) $(json levels 1 ranks)" = "8000 53600 1"
check holds "$(json operator_complexity) >= 1 + $(json levels 1 entries) / 53600"
check grep -q "Level 0.*8,000 rows.*53,600 entries" run.html

# Options.
for recipe in "$here"/../../configs/solvers/*.json; do
  expect 0 "Converged" "${solve[@]}" rod.mtx --options "$recipe"
  check grep -q "\"preconditioner\": \"$(json preconditioner)\"" "$recipe"
done
printf '\xEF\xBB\xBF{"solver": "gmres", // why\r\n"restart": 7.0, "tolerance": 1e-3}' >options.json
expect 0 "gmres with jacobi" "${solve[@]}" real.mtx --tol 0.5e-1 --precond jacobi --options options.json
check test "$(json options restart) $(json options tolerance)" = "7 0.05"
# The JSON's options work as a file, and each of them as a flag.
json options >all.json
flags=$(sed -n 's/^ *"\(.*\)" : "\(.*\)".*/--\1=\2/p' all.json)
for given in "--options all.json" "$flags"; do
  expect 0 "gmres with jacobi" "${solve[@]}" real.mtx $given
  check test "$(json options)" = "$(cat all.json)"
done
# Flags override a file, which overrides the environment.
echo '{"inner": {"solver": "cg", "max_iterations": 3}}' >options.json
expect 0 "gmres with krylov" \
  env POLYCHROME_OPTIONS="preconditioner=krylov inner.solver=bicgstab tolerance=0.5" \
  "${solve[@]}" rod.mtx --options options.json --inner.max-iterations=4 --inner.preconditioner ic0 --tol 1e-9
check test "$(json options inner.solver) $(json options inner.max_iterations)" = "cg 4"
check holds "$(json relative_residual) <= 1e-9"
expect 2 "POLYCHROME_OPTIONS: There is no" env POLYCHROME_OPTIONS=nonesuch=1 "${solve[@]}" rod.mtx
expect 2 'no option "nonesuch"' "${solve[@]}" rod.mtx --coarse.nonesuch 1
expect 2 "restart must be 1 to" "${solve[@]}" real.mtx --restart 0
expect 2 "--nonesuch" "${solve[@]}" real.mtx --nonesuch 1
while IFS='|' read -r text cause; do
  echo "$text" >options.json
  expect 2 "$cause" "${solve[@]}" real.mtx --options options.json
done <<'END'
{"nonesuch": 1}|options.json: There is no option
{"restart": 2.5}|restart must be
{"restart": [2]}|restart must be
{"restart": 2, "restart": 3}|given twice
{"restart": 2,}|line 1
["cg"]|expected an object
END

# A solve that falls short keeps the x that is there.
echo good >x.mtx
short=("${solve[@]}" rod.mtx --rhs real_b.mtx --precond none --max-iters 3 --out x.mtx)
expect 1 "NOT CONVERGED after 3" "${short[@]}" --unconverged-out partial.mtx --quiet
check test "$(json converged) $(json reason)" = "OFF iteration_limit"
check_answer rod.mtx real_b.mtx partial.mtx
expect 1 "NOT CONVERGED" "${solve[@]}" real.mtx --rhs real_b.mtx --tol 1e-30 --out x.mtx
matrix_market tiny.mtx "array real general" "2 1" 1e-60 1e-60
expect 1 "residual 1.00e+00" "${solve[@]}" swap.mtx --rhs tiny.mtx --precision single --out x.mtx
matrix_market huge.mtx "array real general" "2 1" 1e308 -1e308
expect 1 "NOT CONVERGED" "${solve[@]}" swap.mtx --guess huge.mtx --max-iters 0 --report run.html
check grep -q '"relative_residual": null' run.json
check test "$(json converged)" = OFF
check test "$(sed -n '/<svg/p' run.html | grep -ci -e nan -e inf)" = 0

# Each method that is given up is told.
matrix_market indefinite.mtx "coordinate real symmetric" "3 3 5" "1 1 1" "2 1 3" "2 2 1" "3 2 2" "3 3 1"
matrix_market b3.mtx "array real general" "3 1" 1 -1 0.5
expect 0 "Gave up cg" "${solve[@]}" indefinite.mtx --rhs b3.mtx --report run.html
check grep -qF "$(json abandoned 0 failure)" output
check grep -q "Method: $(json solver) with $(json preconditioner)" output
check grep -q "given up" run.html

# Bad input changes no file.
echo good >run.json
refuse() {
  expect 2 "$1" "${solve[@]}" --out x.mtx "${@:2}"
}
refuse "must be square, but its size is 1 by 2" row.mtx
refuse "b3.mtx: expected one column or one row of length 200" real.mtx --rhs b3.mtx
refuse "of length 200, but its size is 200 by 200" real.mtx --guess real.mtx
refuse "Cannot read 'absent.mtx'" absent.mtx
refuse "too large for single precision" swap.mtx --rhs huge.mtx --precision single
matrix_market gap.mtx "$general" "3 3 4" "1 1 1" "2 3 1" "3 2 1" "3 3 1"
refuse "ow 2 " gap.mtx --precond jacobi
# These come before the reading.
refuse "Cannot write 'absent/run.html'" absent.mtx --report absent/run.html
refuse "Is a directory" absent.mtx --report .
refuse "--report would overwrite --out" absent.mtx --report ./x.mtx
refuse "--out would overwrite --guess" absent.mtx --guess x.mtx
ln -s real.mtx link
refuse "--report would overwrite the matrix" real.mtx --report link
refuse "--report would overwrite --unconverged-out" absent.mtx --unconverged-out new --report "$PWD/new"
check test "$(cat x.mtx run.json | tr '\n' ,)" = good,good,
check test -z "$(find . -name '.polychrome*' -o -name new)"

"$polychrome" solve rod.mtx --quiet --json /dev/stdout >run.json
check test "$(json converged)" = ON
"$polychrome" solve swap.mtx --out /dev/stdout >output
check test "$(tail -n 5 output | cut -c 1-3 | sed -n '1p;2p;5p' | tr '\n' ,)" = "%%M,2 1,Wro,"

# The rotations of a slender body save iterations.
write_truss
truss=("${solve[@]}" truss.mtx --rhs load.mtx --tol 1e-5)
expect 0 "with amg" "${truss[@]}" --precond amg --block-size 2
without_modes=$(json iterations)
expect 0 "with amg" "${truss[@]}" --coordinates nodes.mtx --out x.mtx
check_answer truss.mtx load.mtx x.mtx
check holds "$(json iterations) < 0.75 * $without_modes"
matrix_market eye.mtx "$general" "3 3 3" "1 1 1" "2 2 1" "3 3 1"
matrix_market point.mtx "array real general" "1 3" 1 0 2
expect 0 "with amg" "${solve[@]}" eye.mtx --coordinates point.mtx --precision single
matrix_market far.mtx "array real general" "1 3" 1 1e300 2
expect 2 "too large for single" "${solve[@]}" eye.mtx --coordinates far.mtx --precision single
matrix_market unreal.mtx "array complex general" "1 3" "1 1" "0 0" "2 0"
expect 2 "must be real" "${solve[@]}" eye.mtx --coordinates unreal.mtx
expect 2 "have 3 unknowns, but the matrix has 484 rows" "${truss[@]}" --coordinates point.mtx
expect 2 "2 or 3 columns, but its size is 484 by 1" "${truss[@]}" --coordinates load.mtx
expect 2 "amg, not ic0" "${truss[@]}" --coordinates nodes.mtx --precond ic0
expect 2 "would overwrite --coordinates" "${truss[@]}" --coordinates nodes.mtx --out nodes.mtx

# Names stay text, and the report does not grow with the matrix.
name=$'<img src=x>&"{0}\xFF.mtx'
cp real.mtx "$name"
expect 0 "Wrote run.html" "${solve[@]}" "$name" --report run.html
check test "$(json matrix)" = $'<img src=x>&"{0}\xEF\xBF\xBD.mtx'
check grep -qF $'<h1>&#60;img src=x&#62;&#38;&#34;{0}\xEF\xBF\xBD.mtx</h1>' run.html
check test "$(grep -c -e '<img' -e '<script' -e 'http' run.html)" = 0
check grep -q '<polyline[^>]*points="[0-9]' run.html
check "$polychrome" generate shuffled 2e4 large.pcsr
expect 1 "Wrote run.html" "${solve[@]}" large.pcsr --precond none --max-iters 1 --report run.html
check test "$(wc -c <run.html)" -lt 200000
finish

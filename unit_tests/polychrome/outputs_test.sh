#!/usr/bin/env bash
# Holds every output of every subcommand to the same rules.
source "$(dirname "$0")/common.sh"

matrix_market a.mtx "coordinate real symmetric" "% A comment" "2 2 3" "1 1 4" "2 1 1" "2 2 2"
matrix_market b.mtx "array real general" "2 1" 9 4
cp a.mtx kept.mtx
ln -s a.mtx soft.mtx
ln a.mtx hard.mtx
ln -s . here

# Each is the exit status, the output's extension, and a command that lacks only its output's name.
outputs=(
  "0 mtx convert a.mtx"
  "0 mtx generate poisson7 8"
  "0 json info a.mtx --json"
  "0 mtx solve a.mtx --out"
  "1 mtx solve a.mtx --precond none --max-iters 1 --unconverged-out"
  "0 json solve a.mtx --json"
  "0 html solve a.mtx --report"
)
# The first and the last line, with no digits, tell that nothing else is mixed in.
outline() {
  sed -n '1p;$p' "$1" | tr -d 0-9
}
for line in "${outputs[@]}"; do
  read -r status extension arguments <<<"$line"
  read -ra command <<<"$arguments"
  command=("$polychrome" "${command[@]}")

  if [[ $arguments == *a.mtx* ]]; then
    for name in a.mtx "$PWD/./a.mtx" here/a.mtx soft.mtx hard.mtx; do
      expect 2 "would overwrite" "${command[@]}" "$name"
    done
    "${command[@]}" - >>a.mtx 2>output
    check test $? = 2
    check cmp a.mtx kept.mtx
  fi

  rm -f "link.$extension" end
  ln -s end "link.$extension"
  "${command[@]}" "link.$extension" >output 2>&1
  check test $? = "$status" -a -L "link.$extension" -a -s end

  "${command[@]}" - 2>output | cat >piped
  check test "${PIPESTATUS[0]}" = "$status" -a ! -e ./-
  check test "$(outline piped)" = "$(outline end)"
  expect 2 "standard output: No space left" into /dev/full "${command[@]}" -

  if [[ $extension == mtx ]]; then
    check cmp piped end
    "${command[@]}" binary.pcsr >output 2>&1
    check test "$(head -c 5 binary.pcsr | tail -c 4)" = PCSR
    rm binary.pcsr
  else
    expect 2 "does not write a matrix" "${command[@]}" binary.pcsr
  fi
done

expect 0 "Converged" "$polychrome" solve a.mtx --rhs b.mtx --out x.pcsr
check test "$("$polychrome" convert x.pcsr - | awk 'NR > 2 { printf "%.6f,", $3 }')" = 2.000000,1.000000,

ln -s new dangling
expect 2 "--json would overwrite --out" "$polychrome" solve a.mtx --out new --json dangling
expect 2 "--json would overwrite --out" "$polychrome" solve a.mtx --out - --json -
expect 2 "--json would overwrite --out" into log "$polychrome" solve a.mtx --out - --json log
expect 0 "Converged" "$polychrome" solve a.mtx --out ./-
expect 0 "2 1 2" "$polychrome" convert - -

for arguments in --help --version "info a.mtx" "generate poisson7 8 model.mtx" "solve a.mtx --out x.mtx"; do
  read -ra command <<<"$arguments"
  expect 2 "standard output: No space left" into /dev/full "$polychrome" "${command[@]}"
done
check test -s model.mtx -a -s x.mtx

# The limit on a file's size sends a signal, at a known point in the middle of the write.
check "$polychrome" generate poisson7 1e4 large.pcsr
expect 0 "XFSZ" bash -c 'ulimit -c 0 -f 64; "$@"; kill -l $?' - "$polychrome" convert large.pcsr a.mtx
check cmp a.mtx kept.mtx
check test -z "$(find . -name '.polychrome*')"
finish

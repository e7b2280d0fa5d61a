# What the tests of the polychrome command share. Their arguments are
# POLYCHROME CMAKE [LAUNCHER RANK_COUNT_FLAG]
polychrome=$1
cmake=$2
launcher=("${@:3}")
here=$(cd "$(dirname "$0")" && pwd)
source "$here/../support/command.sh"

# matrix_market FILE KIND LINE...
matrix_market() {
  printf '%s\n' "%%MatrixMarket matrix $2" "${@:3}" >"$1"
}

# json KEY...: a value in run.json, which must be valid JSON.
json() {
  "$cmake" -D "path=$*" -P "$here/json_value.cmake" 2>&1
}

# holds CONDITION: in awk's arithmetic.
holds() {
  awk "function abs(v) { return v < 0 ? -v : v } BEGIN { exit !($1) }"
}

# check_answer A B X: the residual of X, worked out from the files, is the one in run.json.
check_answer() {
  local residual
  residual=$(awk -f "$here/residual.awk" "$@")
  check holds "abs($residual - $(json relative_residual)) <= 1e-4 * $residual + 1e-14"
  check holds "($residual <= $(json tolerance)) == (\"$(json converged)\" == \"ON\")"
}

# Writes a real, a complex and a positive definite matrix of 200 rows, some of them long, and a
# real and a complex b.
write_systems() {
  awk -v n=200 'function entry(i, j, re, im) {
      real = real i " " j " " re "\n"; complex = complex i " " j " " re " " im "\n"; ++count
    }
    function save(file, kind, size, text) {
      printf "%%%%MatrixMarket matrix %s general\n%s\n%s", kind, size, text >file
    }
    BEGIN {
      for (i = 1; i <= n; ++i) {
        entry(i, i, 2.3 + i % 3, 0.7)
        if (i > 1) entry(i, i - 1, -1.4, 0.1)
        if (i < n) entry(i, i + 1, -0.6, -0.3)
        if (i > 2) entry(1, i, sin(i) / n, 0)
        entry(i, i * 37 % n + 1, 0.2, 0.1)
        rod = rod i " " i " 2.1\n" (i > 1 ? i " " i - 1 " -1\n" i - 1 " " i " -1\n" : "")
        b = b cos(i) "\n"; c = c cos(i) " " sin(2 * i) "\n"
      }
      save("real.mtx", "coordinate real", n " " n " " count, real)
      save("complex.mtx", "coordinate complex", n " " n " " count, complex)
      save("rod.mtx", "coordinate real", n " " n " " 3 * n - 2, rod)
      save("real_b.mtx", "array real", n " 1", b)
      save("complex_b.mtx", "array complex", n " 1", c)
    }'
}

# Writes a strip of 242 nodes in a plane, joined by bars and held at one end: its stiffness matrix,
# its coordinates and a load.
write_truss() {
  awk -v nodes=242 'function add(i, j, value) { entries = entries i " " j " " value "\n"; ++count }
    BEGIN {
      CONVFMT = "%.17g"
      for (p = 0; p < nodes; ++p) {
        x[p] = int(p / 2); y[p] = 10 * (p % 2)
        xs = xs x[p] "\n"; ys = ys y[p] "\n"; load = load sin(p) "\n" cos(3 * p) "\n"
        for (q = p < 2 ? 0 : 2 * x[p] - 2; q < p; ++q) {
          row[0] = 2 * p + 1; row[1] = 2 * p + 2; row[2] = 2 * q + 1; row[3] = 2 * q + 2
          d[0] = x[p] - x[q]; d[1] = y[p] - y[q]; d[2] = -d[0]; d[3] = -d[1]
          for (i = 0; i < 4; ++i)
            for (j = 0; j < 4; ++j) add(row[i], row[j], d[i] * d[j] / (d[0] ^ 2 + d[1] ^ 2))
        }
      }
      for (i = 1; i <= 4; ++i) add(i, i, 1)
      head = "%%%%MatrixMarket matrix %s real general\n%s\n%s"
      printf head, "coordinate", 2 * nodes " " 2 * nodes " " count, entries >"truss.mtx"
      printf head, "array", nodes " 2", xs ys >"nodes.mtx"
      printf head, "array", 2 * nodes " 1", load >"load.mtx"
    }'
}

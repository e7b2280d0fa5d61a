# Prints |b - A x| / |b| for a general coordinate file A and the arrays b and x, real or complex.
FNR <= 2 { file += FNR == 1; next }
file == 1 { row[FNR] = $1; column[FNR] = $2; a_re[FNR] = $3; a_im[FNR] = $4 }
file == 2 { re[FNR - 2] = $1; im[FNR - 2] = $2; rhs += $1 * $1 + $2 * $2 }
file == 3 { x_re[FNR - 2] = $1; x_im[FNR - 2] = $2 }
END {
  for (k in row) {
    re[row[k]] -= a_re[k] * x_re[column[k]] - a_im[k] * x_im[column[k]]
    im[row[k]] -= a_re[k] * x_im[column[k]] + a_im[k] * x_re[column[k]]
  }
  for (i in re) residual += re[i] * re[i] + im[i] * im[i]
  printf "%.17g\n", sqrt(residual / rhs)
}

// CG, BiCGStab and GMRES as a user writes them on a vendor's BLAS: one call for each step.
#pragma once

#include <cmath>
#include <tuple>

#include <polychrome/core/error.hpp>
#include <polychrome/core/stopwatch.hpp>

#include "library_under_test.hpp"

namespace polychrome::bench {

/// Blas has the operations used below. Its vector(k) are work vectors, laid out as a matrix.
template <class Blas>
class TextbookKrylov {
 public:
  static int vectors_for(const SolveTask& task) {
    return task.method == Method::cg ? 4 : task.method == Method::gmres ? task.restart + 3 : 6;
  }

  TextbookKrylov(Blas& blas, const SolveTask& task, const double* b, double* x)
      : blas_(blas), task_(task), b_(b), x_(x), r_(blas.vector(0)) {}

  /// From x = 0. The method starts again for as long as the true residual is too large.
  Progress solve() {
    blas_.copy(b_, r_);
    double norm = blas_.norm(r_);
    target_ = task_.tolerance * norm;
    while (!(norm <= target_)) {
      if (progress_.was_cut_short) return progress_;
      if (!std::isfinite(norm)) throw Error(message("breakdown at ", progress_.iterations));
      if (task_.method == Method::cg) cg();
      if (task_.method == Method::bicgstab) bicgstab();
      if (task_.method == Method::gmres) gmres(norm);
      blas_.copy(b_, r_);
      blas_.multiply(-1, x_, 1, r_);
      norm = blas_.norm(r_);
    }
    return {progress_.iterations, false};
  }

 private:
  /// Counts an iteration.
  bool goes_on(double residual) {
    progress_.was_cut_short =
        ++progress_.iterations >= task_.max_iterations || watch_.seconds() > task_.max_seconds;
    return residual > target_ && !progress_.was_cut_short;
  }

  void cg() {
    double* z = blas_.vector(1);
    double* p = blas_.vector(2);
    double* const q = blas_.vector(3);
    blas_.precondition(r_, p);
    double rho = blas_.dot(r_, p);
    while (true) {
      blas_.multiply(1, p, 0, q);
      const double alpha = rho / blas_.dot(p, q);
      blas_.add(alpha, p, x_);
      blas_.add(-alpha, q, r_);
      if (!goes_on(blas_.norm(r_))) return;
      blas_.precondition(r_, z);
      const double next_rho = blas_.dot(r_, z);
      blas_.add(next_rho / rho, p, z);
      std::swap(p, z);
      rho = next_rho;
    }
  }

  void bicgstab() {
    double* const shadow = blas_.vector(1);
    double* const p = blas_.vector(2);
    double* const v = blas_.vector(3);
    double* const z = blas_.vector(4);
    double* const t = blas_.vector(5);
    blas_.copy(r_, shadow);
    blas_.copy(r_, p);
    double rho = blas_.dot(shadow, r_);
    while (true) {
      blas_.precondition(p, z);
      blas_.multiply(1, z, 0, v);
      const double alpha = rho / blas_.dot(shadow, v);
      blas_.add(alpha, z, x_);
      blas_.add(-alpha, v, r_);
      if (const double half_way = blas_.norm(r_); half_way <= target_) {
        goes_on(half_way);
        return;
      }
      blas_.precondition(r_, z);
      blas_.multiply(1, z, 0, t);
      const double omega = blas_.dot(t, r_) / blas_.dot(t, t);
      blas_.add(omega, z, x_);
      blas_.add(-omega, t, r_);
      if (!goes_on(blas_.norm(r_))) return;
      const double next_rho = blas_.dot(shadow, r_);
      blas_.add(-omega, v, p);
      blas_.scale(next_rho / rho * alpha / omega, p);
      blas_.add(1, r_, p);
      rho = next_rho;
    }
  }

  /// One cycle, preconditioned on the right, with classical Gram-Schmidt. The basis starts at r.
  void gmres(double norm) {
    double* const z = blas_.vector(task_.restart + 1);
    double* const sum = blas_.vector(task_.restart + 2);
    std::vector<std::vector<double>> triangle;
    std::vector<std::pair<double, double>> rotations;
    std::vector<double> y{norm};
    int size = 0;
    do {
      blas_.scale(1 / norm, blas_.vector(size));
      blas_.precondition(blas_.vector(size), z);
      double* const w = blas_.vector(++size);
      blas_.multiply(1, z, 0, w);
      std::vector<double> h = blas_.orthogonalise(size, w);
      norm = blas_.norm(w);
      for (int k = 0; k + 1 < size; ++k) {
        const auto [c, s] = rotations[k];
        std::tie(h[k], h[k + 1]) = std::pair(c * h[k] + s * h[k + 1], c * h[k + 1] - s * h[k]);
      }
      const double radius = std::hypot(h.back(), norm);
      rotations.emplace_back(h.back() / radius, norm / radius);
      h.back() = radius;
      triangle.push_back(h);
      y.push_back(-rotations.back().second * y.back());
      y[size - 1] *= rotations.back().first;
    } while (goes_on(std::abs(y.back())) && size < task_.restart);
    y.pop_back();
    for (int column = size - 1; column >= 0; --column) {
      y[column] /= triangle[column][column];
      for (int row = 0; row < column; ++row) y[row] -= triangle[column][row] * y[column];
    }
    blas_.combine(y, sum);
    blas_.precondition(sum, z);
    blas_.add(1, z, x_);
  }

  Blas& blas_;
  SolveTask task_;
  const double* b_;
  double* x_;
  double* r_;
  double target_ = 0;
  Stopwatch watch_;
  Progress progress_;
};

}  // namespace polychrome::bench

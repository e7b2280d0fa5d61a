// The plain streaming kernels whose bandwidth every other kernel is measured against.
#pragma once

#include <polychrome/core/array.hpp>

namespace polychrome {

class StreamKernels {
 public:
  /// A size many times the caches, for one of several ranks that use the same memory.
  static double ample_bytes(double sharing_ranks);

  /// Allocates three arrays of about `bytes` in all.
  StreamKernels(const Execution& exec, std::size_t bytes);

  /// a = b + 3 c, as in the STREAM benchmark.
  void triad() const;
  /// Reads all three arrays and writes nothing.
  void read() const;

  /// The bytes that either kernel must move.
  double bytes() const { return static_cast<double>(bytes_of(a_, b_, c_)); }

 private:
  Execution exec_;
  Array<double> a_;
  Array<double> b_;
  Array<double> c_;
};

}  // namespace polychrome

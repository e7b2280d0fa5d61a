// Puts this rank's share of a serial problem on the device, and compares the answers.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>

#include <polychrome/graph/colouring.hpp>
#include <polychrome/krylov/cg.hpp>
#include <polychrome/linalg/sell_operator.hpp>
#include <polychrome/linalg/vector_ops.hpp>
#include <polychrome/polychrome.hpp>
#include <polychrome/precond/multigrid/injection_multigrid.hpp>
#include <polychrome/precond/multigrid/multigrid.hpp>

#include "support/serial.hpp"

namespace polychrome::test {

const Communicator& world();

template <class T>
Array<T> on_device(const std::vector<T>& values) {
  return to_device(Execution(), "test::array", values);
}

template <class View>
auto on_host(const View& array) {
  return to_host(Execution(), array);
}

/// The whole matrix, on this rank.
Csr<double> whole_csr(const serial::Matrix& matrix);

/// One serial matrix, spread unevenly over all the ranks.
class Spread {
 public:
  explicit Spread(const serial::Matrix& whole);

  template <class T>
  std::vector<T> own(const std::vector<T>& whole) const {
    return {whole.begin() + starts[world().rank()], whole.begin() + starts[world().rank() + 1]};
  }

  /// By `colours`, given for all rows, with a wavefront short enough for small matrices.
  OrderedMatrix<double> by_colour(const std::vector<int>& colours,
                                  const SweepSettings& settings = {}) const;
  OrderedMatrix<double> by_level(const SweepSettings& settings = {}) const;

  Array<double> ordered(const OrderedMatrix<double>& layout, const serial::Vector& whole) const {
    return layout.to_ordered(on_device(own(whole)));
  }

  serial::Starts starts;
  Matrix<double> matrix;
};

/// An ordered vector with a NaN in every row, to show whether a kernel reads its output.
Array<double> poisoned_vector(const OrderedMatrix<double>& layout);

/// Whether the values agree to `tolerance` times the largest expected one. NaN never agrees.
testing::AssertionResult are_close(const serial::Vector& actual, const serial::Vector& expected,
                                   double tolerance = 1e-13);

/// Whether `work` throws an error of this type whose text has `part` in it.
template <class Thrown = CollectiveError>
testing::AssertionResult refuses(const std::function<void()>& work, const std::string& part) {
  try {
    work();
  } catch (const Thrown& error) {
    if (std::string(error.what()).find(part) != std::string::npos)
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << "the error was: " << error.what();
  }
  return testing::AssertionFailure() << "there was no error";
}

/// What Kokkos allocated in the kernels' memory space while `work` ran, less the stream arrays.
struct Allocations {
  std::size_t count = 0;
  double peak_bytes = 0;
};
Allocations allocations_during(const std::function<void()>& work);

}  // namespace polychrome::test

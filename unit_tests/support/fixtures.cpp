#include "support/fixtures.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <string_view>

namespace polychrome::test {
namespace {

const Runtime* runtime = nullptr;

template <class Column>
Csr<double, Column> csr_of(const serial::Matrix& rows) {
  std::vector<Offset> offsets{0};
  std::vector<Column> columns;
  std::vector<double> values;
  for (const auto& row : rows) {
    for (const auto& [column, value] : row) {
      columns.push_back(column);
      values.push_back(value);
    }
    offsets.push_back(static_cast<Offset>(columns.size()));
  }
  return {on_device(offsets), on_device(columns), on_device(values)};
}

Matrix<double> matrix_of(const serial::Matrix& own_rows) {
  const auto csr = csr_of<GlobalIndex>(own_rows);
  return {world(), csr.offsets, csr.columns, csr.values};
}

Allocations recorded;
double bytes_held = 0;

template <int sign>
void record_allocation(const Kokkos::Tools::SpaceHandle space, const char* label,
                       const void* /*data*/, const std::uint64_t bytes) {
  if (std::string_view(space.name) != MemorySpace::name()) return;
  if (std::string_view(label).find("::stream::") != std::string_view::npos) return;
  if (sign > 0 && bytes > 0) ++recorded.count;
  bytes_held += sign * static_cast<double>(bytes);
  recorded.peak_bytes = std::max(recorded.peak_bytes, bytes_held);
}

}  // namespace

const Communicator& world() {
  return runtime->world();
}

Csr<double> whole_csr(const serial::Matrix& matrix) {
  return csr_of<Index>(matrix);
}

Spread::Spread(const serial::Matrix& whole)
    : starts(serial::uneven_starts(static_cast<int>(whole.size()), world().size())),
      matrix(matrix_of(own(whole))) {}

OrderedMatrix<double> Spread::by_colour(const std::vector<int>& colours,
                                        const SweepSettings& settings) const {
  return {matrix,
          order_by_colour(Execution(), matrix.own().graph(), on_device(own(colours)), {16, 24, {}}),
          settings};
}

OrderedMatrix<double> Spread::by_level(const SweepSettings& settings) const {
  return {matrix, RowOrder::natural, settings};
}

Array<double> poisoned_vector(const OrderedMatrix<double>& layout) {
  return layout.to_ordered(on_device(serial::Vector(layout.rows(), std::nan(""))));
}

testing::AssertionResult are_close(const serial::Vector& actual, const serial::Vector& expected,
                                   double tolerance) {
  if (actual.size() != expected.size()) {
    return testing::AssertionFailure() << actual.size() << " values, not " << expected.size();
  }
  double largest = 0;
  for (const double value : expected) largest = std::max(largest, std::abs(value));
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (std::abs(actual[i] - expected[i]) <= tolerance * largest) continue;
    return testing::AssertionFailure()
           << "value " << i << " is " << actual[i] << ", off by " << actual[i] - expected[i];
  }
  return testing::AssertionSuccess();
}

Allocations allocations_during(const std::function<void()>& work) {
  namespace tools = Kokkos::Tools::Experimental;
  recorded = {};
  bytes_held = 0;
  tools::set_allocate_data_callback(record_allocation<1>);
  tools::set_deallocate_data_callback(record_allocation<-1>);
  work();
  tools::set_allocate_data_callback(nullptr);
  tools::set_deallocate_data_callback(nullptr);
  return recorded;
}

}  // namespace polychrome::test

int main(int argc, char** argv) try {
  polychrome::Runtime runtime;
  runtime.start_kokkos();
  polychrome::test::runtime = &runtime;
  if (runtime.world().rank() > 0) GTEST_FLAG_SET(brief, true);
  testing::InitGoogleTest(&argc, argv);
  const int status = RUN_ALL_TESTS();
  polychrome::test::runtime = nullptr;
  return status;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}

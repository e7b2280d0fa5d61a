// What a Kokkos tool sees of a solve: its labels, and the instance that each kernel runs on.
#include <gmock/gmock.h>

#include <set>

#include "verdicts.hpp"

namespace polychrome::test {
namespace {

namespace tools = Kokkos::Tools::Experimental;

struct Seen {
  std::size_t kernels = 0;
  std::set<std::string> stray_labels;
  std::set<std::string> on_other_instances;
  std::uint32_t instance = 0;
};

Seen& seen() {
  static Seen all;
  return all;
}

void see_label(const std::string& label) {
  if (!label.starts_with("polychrome::") && !label.starts_with("Kokkos::")) {
    seen().stray_labels.insert(label);
  }
}

void see_kernel(const char* label, std::uint32_t instance, std::uint64_t* /*kernel*/) {
  ++seen().kernels;
  see_label(label);
  if (instance != seen().instance) seen().on_other_instances.insert(label);
}

void see_array(Kokkos::Tools::SpaceHandle /*space*/, const char* label, const void* /*data*/,
               std::uint64_t /*bytes*/) {
  see_label(label);
}

void watch(bool is_on) {
  tools::set_begin_parallel_for_callback(is_on ? see_kernel : nullptr);
  tools::set_begin_parallel_reduce_callback(is_on ? see_kernel : nullptr);
  tools::set_begin_parallel_scan_callback(is_on ? see_kernel : nullptr);
  tools::set_allocate_data_callback(is_on ? see_array : nullptr);
}

/// Not the default one, where the back end has several.
Execution own_instance() {
#if POLYCHROME_GPU
  return Kokkos::Experimental::partition_space(Execution(), 1, 1)[0];
#else
  return {};
#endif
}

TEST(ProfilingAcrossRanks, EveryKernelHasOurLabelAndRunsOnTheMatrixsInstance) {
  const systems::Entries whole = systems::grid(24);
  const Rig rig(whole);
  const Execution exec = own_instance();
  const Matrix<double> matrix = rig.matrix().on(exec);
  const auto values = rig.own_values(whole);
  const auto b = rig.own(systems::random_vector(whole.rows, 1));
  seen() = {};
  seen().instance = tools::device_id(exec);
  for (const Method method : all_methods) {
    for (const Preconditioning preconditioner : built_in) {
      const auto x = rig.own(systems::Vector(whole.rows));
      watch(true);
      Solver solver(matrix, {method, preconditioner});
      solver.update_values(values);
      solver.solve(b, x);
      watch(false);
    }
  }
  EXPECT_GT(seen().kernels, 100U);
  EXPECT_THAT(seen().stray_labels, testing::IsEmpty());
  EXPECT_THAT(seen().on_other_instances, testing::IsEmpty());
}

}  // namespace
}  // namespace polychrome::test

// Whole runs of the benchmark, against the residuals of the reference implementation.
#include <algorithm>

#include "benchmark.hpp"
#include "machine.hpp"
#include "process_grid.hpp"
#include "rating.hpp"
#include "support/fixtures.hpp"

namespace hpcg {
namespace {

using polychrome::test::world;

struct Golden {
  int ranks;
  Triple box;
  double first_residual;
  /// After iterations 1, 2, 5, 10 and 20.
  double scaled_residuals[5];
};

// As printed by the reference implementation of HPCG 3.1.
constexpr Golden golden_runs[] = {
    {1, {16, 16, 16}, 368.706, {0.175288, 0.083595, 0.000417347, 1.63531e-07, 2.01269e-15}},
    {1, {32, 32, 32}, 722.003, {0.183273, 0.0969546, 0.033451, 9.42444e-05, 1.031e-08}},
    {1, {48, 32, 24}, 765.188, {0.185666, 0.0990732, 0.0257143, 0.000613392, 5.38405e-08}},
    {2, {16, 16, 16}, 472.144, {0.186457, 0.0969335, 0.00754721, 3.86172e-06, 3.86491e-12}},
    {3, {16, 24, 16}, 628.376, {0.193002, 0.105216, 0.0137168, 6.71524e-05, 3.39057e-10}},
    {4, {16, 16, 16}, 592.763, {0.194597, 0.105289, 0.0205085, 4.28125e-05, 6.86909e-10}},
    {8, {16, 16, 16}, 722.003, {0.196671, 0.105818, 0.0418015, 0.000438051, 7.71982e-08}}};

Record run(const Parameters& parameters) {
  Output silent;
  return run_benchmark(world(), parameters, make_grid(parameters, world().size()),
                       memory_budget(world(), parameters.profile), silent);
}

Parameters with_box(const Triple& box) {
  Parameters parameters;
  parameters.box = box;
  return parameters;
}

TEST(HpcgAcrossRanks, IsValidAndHasTheReferenceResiduals) {
  int runs = 0;
  for (const Golden& golden : golden_runs) {
    if (golden.ranks != world().size()) continue;
    ++runs;
    const Record record = run(with_box(golden.box));
    EXPECT_TRUE(Rating(record).valid);
    EXPECT_NEAR(record.first_residual / golden.first_residual, 1, 1e-5);
    const double* expected = golden.scaled_residuals;
    for (const int iteration : {1, 2, 5, 10, 20}) {
      EXPECT_NEAR(record.reference_residuals.at(iteration - 1) / *expected++, 1, 1e-4)
          << to_text(golden.box) << ", iteration " << iteration;
    }
  }
  if (runs == 0) GTEST_SKIP() << "No reference residuals for this many ranks";
}

TEST(HpcgAcrossRanks, IsValidAndConvergesAlikeInTheFastProfile) {
  if (world().size() > 3) GTEST_SKIP() << "Two neighbours are enough, and quicker";
  Parameters parameters = with_box({32, 24, 24});
  const Record official = run(parameters);
  parameters.profile = Profile::fast;
  parameters.compressible = true;
  const Record fast = run(parameters);
  EXPECT_TRUE(Rating(fast).valid);
  EXPECT_EQ(fast.reference_residuals, official.reference_residuals);
  EXPECT_NEAR(fast.iterations_per_set, official.iterations_per_set, 1);
}

TEST(HpcgAcrossRanks, RepeatsBitForBitWithGraphColoursAndUnevenLayers) {
  Parameters parameters = with_box({16, 16, 16});
  parameters.colour_from_graph = true;
  parameters.ranks = {1, 1, world().size()};
  parameters.first_upper_layer = world().size() / 2;
  parameters.lower_thickness = 24;
  parameters.upper_thickness = 16;
  const Record first = run(parameters);
  const Record second = run(parameters);
  EXPECT_TRUE(Rating(first).valid);
  EXPECT_EQ(first.reference_residuals, second.reference_residuals);
  EXPECT_EQ(first.set_residuals, second.set_residuals);
}

/// The most bytes that a run's arrays take, over its estimate of them.
double peak_over_estimate() {
  Parameters parameters = with_box({48, 40, 32});
  parameters.profile = world().size() == 1 ? Profile::fast : Profile::official;
  MemoryBudget budget = memory_budget(world(), parameters.profile);
  budget.runtime_bytes = 0;
  return polychrome::test::allocations_during([&] { run(parameters); }).peak_bytes /
         estimate_memory(make_grid(parameters, world().size()), budget);
}

TEST(HpcgAcrossRanks, StaysWithinItsMemoryEstimate) {
  if (world().size() > 2) GTEST_SKIP() << "One neighbour is enough, and quicker";
#if POLYCHROME_GPU
  // First with a cache of arrays that is as small beside this run as the usual one is beside a
  // full-size run, and then with none, where the estimate must be close too.
  polychrome::ArrayCache& cache = polychrome::device_array_cache();
  const std::size_t capacity = cache.capacity();
  cache.set_capacity(std::size_t{4} << 20);
  EXPECT_LE(peak_over_estimate(), 1);
  cache.set_capacity(0);
#endif
  const double share = peak_over_estimate();
  EXPECT_LE(share, 1);
  EXPECT_GE(share, 0.8);
#if POLYCHROME_GPU
  cache.set_capacity(capacity);
#endif
}

}  // namespace
}  // namespace hpcg

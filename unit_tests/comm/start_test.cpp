// What the library makes of the MPI and the launcher that it runs under, and of its caller's
// thread.
#include <future>
#include <map>

#include <polychrome/comm/gpu_aware.hpp>
#include <polychrome/comm/start.hpp>

#include "support/fixtures.hpp"

namespace polychrome::test {
namespace {

TEST(GpuAwareMpi, CraysSwitchCountsOnlyUnderCraysMpich) {
  constexpr const char* cray = "MPI VERSION    : CRAY MPICH version 8.1.28.2 (ANL base 3.4a2)";
  EXPECT_TRUE(is_gpu_aware({cray, false, nullptr, "1"}));
  EXPECT_FALSE(is_gpu_aware({cray, true, nullptr, "0"}));
  EXPECT_FALSE(is_gpu_aware({cray, true, nullptr, nullptr}));
  for (const char* other : {"Open MPI v4.1.4", "MPICH Version: 4.0.2"}) {
    EXPECT_FALSE(is_gpu_aware({other, false, nullptr, "1"}));
    EXPECT_TRUE(is_gpu_aware({other, true, nullptr, "0"}));
    EXPECT_TRUE(is_gpu_aware({other, false, "1", nullptr}));
    EXPECT_FALSE(is_gpu_aware({other, true, "0", "1"}));
  }
}

TEST(Launcher, TheInnermostGivesTheRankOnTheNode) {
  const auto rank_under = [](const std::map<std::string, const char*>& variables) {
    return launchers_node_rank(
        [&](const char* name) { return variables.count(name) > 0 ? variables.at(name) : nullptr; });
  };
  EXPECT_EQ(rank_under({}), std::nullopt);
  EXPECT_EQ(rank_under({{"SLURM_LOCALID", "3"}}), 3);
  EXPECT_EQ(rank_under({{"SLURM_LOCALID", "0"}, {"OMPI_COMM_WORLD_LOCAL_RANK", "2"}}), 2);
  EXPECT_EQ(rank_under({{"SLURM_LOCALID", "1"}, {"MPI_LOCALRANKID", ""}}), 1);
}

void on_a_worker(const std::function<void()>& work) {
  std::async(std::launch::async, work).get();
}

TEST(WorkerAcrossRanks, MayCommunicate) {
  on_a_worker([] { EXPECT_EQ(world().reduce<GlobalIndex>(Reduction::sum, 1), world().size()); });
}

TEST(WorkerAcrossRanks, SolvesOrLearnsThatKokkosForbidsIt) {
  const serial::Matrix grid = serial::grid(12, 10);
  const Spread spread(grid);
  const serial::Vector exact(grid.size(), 1);
  serial::Vector row_sums(grid.size());
  for (std::size_t row = 0; row < grid.size(); ++row) {
    for (const auto& entry : grid[row]) row_sums[row] += entry.second;
  }
  const auto b = on_device(spread.own(row_sums));
  const auto x = on_device(serial::Vector(length(b)));
  const auto values = spread.matrix.own().values;
  Options options;
  options.tolerance = 1e-12;
  Solver solver(spread.matrix, options);
  const std::function<void()> calls[] = {
      [&] { const Solver another(spread.matrix); },
      [&] { const Product<double> product(spread.matrix); }, [&] { spread.matrix.is_hermitian(); },
      [&] { solver.update_values(values); }, [&] { solver.solve(b, x); }};
  for (const auto& call : calls) {
#if defined(KOKKOS_ENABLE_OPENMP) && KOKKOS_VERSION < 40000
    EXPECT_TRUE(refuses<Error>([&] { on_a_worker(call); }, "the thread that started it"))
        << &call - calls;
    call();
#else
    on_a_worker(call);
#endif
  }
  EXPECT_TRUE(are_close(on_host(x), spread.own(exact), 1e-9));
}

}  // namespace
}  // namespace polychrome::test

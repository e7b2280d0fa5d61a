// Which of a node's four GPUs a process takes.
#include <polychrome/backend/gpu_choice.hpp>

#include "support/fixtures.hpp"

namespace polychrome::test {
namespace {

/// Kokkos's number and the ordinal.
std::pair<int, int> taken(const GpuSituation& situation) {
  const GpuChoice choice = decide_gpu(situation);
  return {choice.kokkos_id.value_or(-1), choice.ordinal};
}

TEST(GpuChoice, RanksTakeTheVisibleOnesInTurn) {
  for (int rank = 0; rank < 8; ++rank) {
    EXPECT_EQ(taken({4, 0, CurrentGpu::unchosen, rank}), std::pair(rank % 4, rank % 4));
    EXPECT_EQ(taken({4, 0, CurrentGpu::unchosen, rank, "3,1"}),
              std::pair(rank % 2, rank % 2 == 0 ? 3 : 1));
  }
}

TEST(GpuChoice, TheProgramsOwnComesFirst) {
  EXPECT_EQ(taken({4, 2, CurrentGpu::chosen, 1}), std::pair(2, 2));
  EXPECT_EQ(taken({4, 0, CurrentGpu::chosen, 3, nullptr, "1"}), std::pair(0, 0));
  EXPECT_EQ(taken({4, 2, CurrentGpu::chosen, 0, "3,2"}), std::pair(1, 2));
  EXPECT_EQ(taken({4, 0, CurrentGpu::preferred, 3}), std::pair(0, 0));
}

TEST(GpuChoice, KokkosVariablesComeNext) {
  for (const CurrentGpu standing : {CurrentGpu::unchosen, CurrentGpu::preferred}) {
    EXPECT_EQ(taken({4, 0, standing, 1, nullptr, "3"}), std::pair(3, 3));
    EXPECT_EQ(taken({4, 0, standing, 0, "3, 2", "1"}), std::pair(1, 2));
    EXPECT_EQ(taken({4, 0, standing, 0, "2,3"}), std::pair(0, 2));
    EXPECT_EQ(taken({4, 0, standing, 1, "2,3", nullptr, "random"}), std::pair(-1, 2));
  }
}

TEST(GpuChoice, WhatWouldAbortKokkosIsAnError) {
  const auto fails = [](const GpuSituation& situation, const char* part) {
    return refuses<Error>([&] { decide_gpu(situation); }, part);
  };
  EXPECT_TRUE(fails({4, 1, CurrentGpu::chosen, 0, "2,3"}, "chose GPU 1"));
  for (const char* list : {"", "4", "-1", "0,x", "0,,1"})
    EXPECT_TRUE(fails({4, 0, CurrentGpu::unchosen, 0, list}, "KOKKOS_VISIBLE_DEVICES")) << list;
  for (const char* id : {"", "2", "-1", "1x"})
    EXPECT_TRUE(fails({4, 0, CurrentGpu::unchosen, 0, "2,3", id}, "KOKKOS_DEVICE_ID")) << id;
  EXPECT_TRUE(fails({4, 0, CurrentGpu::unchosen, 0, nullptr, nullptr, "node"}, "mpi_rank"));
}

}  // namespace
}  // namespace polychrome::test

#include <algorithm>
#include <random>

#include <polychrome/core/handoff.hpp>
#include <polychrome/core/parallel.hpp>
#include <polychrome/core/sort.hpp>

#include "support/fixtures.hpp"

namespace polychrome::test {
namespace {

struct IsMultiple {
  Index of;
  Index from;
  KOKKOS_INLINE_FUNCTION bool operator()(Index i) const { return i >= from && i % of == 0; }
};

struct Billions {
  KOKKOS_INLINE_FUNCTION Offset operator()(Index i) const { return Offset{i} * 1'000'000'000; }
};

TEST(Sort, OrdersByKeyAndThenByIndex) {
  std::mt19937_64 random(1);
  for (const int size : {0, 1, 31, 33, 20'000}) {
    for (const GlobalIndex range : {GlobalIndex{1}, GlobalIndex{300}, GlobalIndex{1} << 62}) {
      std::vector<GlobalIndex> keys(size);
      for (GlobalIndex& key : keys) key = static_cast<GlobalIndex>(random() % range);
      std::vector<int> expected = serial::natural_order(size);
      std::sort(expected.begin(), expected.end(),
                [&](int a, int b) { return std::pair(keys[a], a) < std::pair(keys[b], b); });
      EXPECT_EQ(on_host(sorted_order<GlobalIndex>(Execution(), on_device(keys))), expected);
    }
  }
}

TEST(Sort, FindsWhereEachKeyBegins) {
  const auto keys = on_device<Index>({7, 2, 7, 2, 0, 7});
  const auto order = sorted_order<Index>(Execution(), keys);
  EXPECT_EQ(on_host(run_starts<Index>(Execution(), keys, order)), (std::vector{0, 1, 3}));
}

TEST(Loops, FindAndSelect) {
  const Execution exec;
  EXPECT_EQ(find_first(exec, "test", 100'000, IsMultiple{7, 50'000}), 50'001);
  EXPECT_EQ(find_first(exec, "test", 100, IsMultiple{7, 99}), no_index);
  EXPECT_EQ(find_first(exec, "test", 0, IsMultiple{1, 0}), no_index);
  EXPECT_EQ(on_host(indices_where(exec, "test", 22, IsMultiple{7, 1})), (std::vector{7, 14, 21}));
}

TEST(Loops, OffsetsPassTwoToTheThirtyFirst) {
  EXPECT_EQ(on_host(offsets_of<Offset>(Execution(), "test", 4, Billions{})),
            (std::vector<Offset>{0, 0, 1'000'000'000, 3'000'000'000, 6'000'000'000}));
}

TEST(Handoff, ArithmeticNeverLooksPending) {
  double slot = 0;
  mark_pending(&slot);
  ASSERT_TRUE(is_pending(poll(&slot)));
  const volatile double one = 1;
  publish(&slot, slot * one);
  EXPECT_FALSE(is_pending(poll(&slot)));
}

}  // namespace
}  // namespace polychrome::test

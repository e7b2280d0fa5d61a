#include <algorithm>
#include <random>

#include <polychrome/backend/sync_free_flag.hpp>
#include <polychrome/parallel/loops.hpp>
#include <polychrome/parallel/sort.hpp>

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

TEST(ArrayCache, ReusesOnlyIdleArraysAndWaitsForThemOnce) {
  using View = Kokkos::View<double*, Kokkos::HostSpace>;
  static int waits = 0;
  waits = 0;
  int made = 0;
  ArrayCache cache(1 << 20, [](ArrayCache::Stream) { ++waits; });
  const auto get = [&](std::size_t count) {
    return cache.get<View>(count, [&](std::size_t size) {
      ++made;
      return View("cached", size);
    });
  };
  View first = get(1000);
  View piece = part(get(1000), 10, 1);
  EXPECT_GE(first.extent(0), 1000U);
  EXPECT_LE(first.extent(0), 1150U);
  const View third = get(1000);
  EXPECT_EQ(made, 3);

  first = piece = {};
  first = get(999);
  piece = get(1000);
  EXPECT_NE(first.data(), piece.data());
  EXPECT_EQ(std::pair(made, waits), std::pair(3, 1));

  // A large array is not kept, and old ones make way for new.
  EXPECT_EQ(get(100'000).use_count(), 1);
  std::vector<View> many;
  many.reserve(20);
  while (many.size() < 20) many.push_back(get(10'000));
  EXPECT_EQ(third.use_count(), 1);
  EXPECT_EQ(many.back().use_count(), 2);

  const auto fail = [](std::size_t) -> View { throw std::bad_alloc(); };
  EXPECT_THROW(cache.get<View>(5, fail), std::bad_alloc);
  EXPECT_EQ(many.back().use_count(), 1);
}

TEST(ArrayCache, WaitsOnlyForTheStreamThatHadAnArray) {
  using View = Kokkos::View<double*, Kokkos::HostSpace>;
  using Streams = std::vector<ArrayCache::Stream>;
  static Streams awaited;
  awaited.clear();
  ArrayCache cache(1 << 20, [](ArrayCache::Stream stream) { awaited.push_back(stream); });
  const auto get = [&](ArrayCache::Stream stream, ArrayCache::Access access = {}) {
    const ArrayCache::StreamScope scope(stream);
    return cache.get<View>(1000, [](std::size_t size) { return View("cached", size); }, access);
  };
  int first = 0;
  int second = 0;
  const double* const of_first = get(&first).data();
  EXPECT_NE(get(&second).data(), of_first);
  const View of_any = get(nullptr);
  EXPECT_NE(of_any.data(), of_first);
  EXPECT_EQ(get(&first, ArrayCache::Access::stream_ordered).data(), of_first);
  EXPECT_EQ(awaited, Streams());

  View held = get(&first);
  EXPECT_EQ(held.data(), of_first);
  EXPECT_EQ(awaited, Streams{&first});

  cache.share_arrays_of(&first);
  held = {};
  EXPECT_NE(get(&first).data(), of_first);
  EXPECT_EQ(get(nullptr, ArrayCache::Access::stream_ordered).data(), of_first);
  EXPECT_EQ(awaited, (Streams{&first, nullptr}));

  cache.set_capacity(0);
  EXPECT_EQ(of_any.use_count(), 1);
  EXPECT_EQ(get(&first).use_count(), 1);
}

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

TEST(SyncFreeFlag, ArithmeticNeverLooksPending) {
  double slot = 0;
  mark_pending(&slot);
  ASSERT_TRUE(is_pending(poll(&slot)));
  const volatile double one = 1;
  publish(&slot, slot * one);
  EXPECT_FALSE(is_pending(poll(&slot)));
}

}  // namespace
}  // namespace polychrome::test

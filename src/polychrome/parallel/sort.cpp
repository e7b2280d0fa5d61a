#include <algorithm>
#include <utility>

#include <polychrome/backend/scratch.hpp>
#include <polychrome/backend/subgroup.hpp>
#include <polychrome/parallel/loops.hpp>
#include <polychrome/parallel/sort.hpp>

namespace polychrome {
namespace {

constexpr int digit_bits = 8;
constexpr Index digit_values = 1 << digit_bits;

/// One digit of a radix sort. A warp walks each chunk of the keys twice: to count the digits, and,
/// once the counts have become places, to move the keys there.
template <class Key>
struct DigitPass {
  using Policy = Kokkos::TeamPolicy<Execution>;

  const Key* keys;
  IndexMap order;
  Index count;
  Index chunk_size;
  int shift;
  /// For each digit and chunk.
  Index* tallies;
  /// Null while counting. The last pass has no need to move the keys.
  Index* sorted_order = nullptr;
  Key* sorted_keys = nullptr;

  KOKKOS_INLINE_FUNCTION void operator()(const Policy::member_type& team) const {
    const Subgroup warp(tuning::warp_size);
    const Index chunk = team.league_rank();
    const Index chunks = team.league_size();
    auto* const next = static_cast<Index*>(team.team_shmem().get_shmem(int{scratch_bytes}));
    for (Index digit = warp.member(); digit < digit_values; digit += warp.size()) {
      next[digit] = sorted_order != nullptr ? tallies[digit * chunks + chunk] : 0;
    }
    const Offset begin = Offset{chunk} * chunk_size;
    const Offset end = begin + chunk_size < count ? begin + chunk_size : count;
    for (Offset first = begin; first < end; first += warp.size()) {
      const bool has_key = first + warp.member() < end;
      const auto i = static_cast<Index>(has_key ? first + warp.member() : first);
      const Key key = keys[i];
      const auto digit = static_cast<Index>(key >> shift) & (digit_values - 1);
      std::uint64_t alike = warp.votes(has_key);
      for (int bit = 0; tuning::on_gpu && bit < digit_bits; ++bit) {
        const bool is_set = (digit >> bit & 1) != 0;
        alike &= warp.votes(is_set) ^ (is_set ? 0 : ~std::uint64_t{0});
      }
      warp.meet();
      const Index place = next[digit] + warp.count_before(alike);
      warp.meet();
      if (!has_key) continue;
      if (alike >> warp.member() == 1) next[digit] = place + 1;
      if (sorted_order != nullptr) sorted_order[place] = order(i);
      if (sorted_keys != nullptr) sorted_keys[place] = key;
    }
    warp.meet();
    if (sorted_order != nullptr) return;
    for (Index digit = warp.member(); digit < digit_values; digit += warp.size()) {
      tallies[digit * chunks + chunk] = next[digit];
    }
  }

  void run(const Execution& exec, const char* label) const {
    const Policy policy = Policy(exec, divide_up(count, chunk_size), tuning::warp_size)
                              .set_scratch_size(0, Kokkos::PerTeam(scratch_bytes));
    Kokkos::parallel_for(label, policy, *this);
  }

  static constexpr int scratch_bytes = digit_values * sizeof(Index);
};

}  // namespace

template <class Key>
Array<Index> sorted_order(const Execution& exec, const ConstArray<Key>& keys,
                          std::optional<Key> largest) {
  const Index count = length(keys);
  if (count == 0) return {};
  if (!largest) {
    largest = max_of(
        exec, "polychrome::sort::largest_key", count, Key{0},
        KOKKOS_LAMBDA(Index i) { return keys(i); });
  }
  int passes = 1;
  for (Key rest = *largest >> digit_bits; rest > 0; rest >>= digit_bits) ++passes;

  // Small chunks keep a short sort from waiting on a few warps.
  const Index chunk_size = std::clamp(count / 4096, digit_values, tuning::radix_chunk);
  const Scratch<Index> tallies(exec, Offset{divide_up(count, chunk_size)} * digit_values);
  const auto order = allocate<Index>("polychrome::sort::order", count);
  const Scratch<Index> other_order(exec, passes > 1 ? count : 0);
  Array<Index> orders[2] = {order, order};
  orders[passes % 2] = other_order.view();
  const Scratch<Key> moved_keys[2] = {{exec, passes > 1 ? count : 0},
                                      {exec, passes > 2 ? count : 0}};
  for (int digit = 0; digit < passes; ++digit) {
    const int to = digit % 2;
    DigitPass<Key> pass{digit == 0 ? keys.data() : moved_keys[1 - to].data(),
                        digit == 0 ? IndexMap() : IndexMap(orders[1 - to]),
                        count,
                        chunk_size,
                        digit * digit_bits,
                        tallies.data()};
    pass.run(exec, "polychrome::sort::count_digits");
    exclusive_scan<Index>(exec, "polychrome::sort::places", length(tallies.view()), tallies.view(),
                          StoreSums<Index>{tallies.data()});
    pass.sorted_order = orders[to].data();
    if (digit < passes - 1) pass.sorted_keys = moved_keys[to].data();
    pass.run(exec, "polychrome::sort::move_keys");
  }
  return order;
}

template <class Key>
Array<Index> run_starts(const Execution& exec, const ConstArray<Key>& keys,
                        const ConstArray<Index>& order) {
  return indices_where(
      exec, "polychrome::sort::run_starts", length(order),
      KOKKOS_LAMBDA(Index i) { return i == 0 || keys(order(i)) != keys(order(i - 1)); });
}

#define POLYCHROME_INSTANTIATE(Key)                                                 \
  template Array<Index> sorted_order<Key>(const Execution&, const ConstArray<Key>&, \
                                          std::optional<Key>);                      \
  template Array<Index> run_starts<Key>(const Execution&, const ConstArray<Key>&,   \
                                        const ConstArray<Index>&);
POLYCHROME_INSTANTIATE(Index)
POLYCHROME_INSTANTIATE(GlobalIndex)

}  // namespace polychrome

#include <polychrome/linalg/checksum.hpp>
#include <polychrome/parallel/loops.hpp>

namespace polychrome {
namespace {

/// Adds up a hash of each word and its place. The hash is one to one, so a change to one word
/// always shows, and it has a single multiplication, so that a CPU keeps up with its memory.
template <class Word>
struct AddHashes {
  const Word* words;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Offset place, std::uint64_t& sum) const {
    std::uint64_t bits = words[place] + static_cast<std::uint64_t>(place) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 32) * 0xbf58476d1ce4e5b9U;
    sum += bits ^ bits >> 29;
  }
};

template <class Word>
std::uint64_t sum_of_hashes(const Execution& exec, const void* data, std::size_t bytes) {
  std::uint64_t sum = 0;
  Kokkos::parallel_reduce("polychrome::checksum",
                          RangeOf<Offset>(exec, 0, static_cast<Offset>(bytes / sizeof(Word))),
                          AddHashes<Word>{static_cast<const Word*>(data)}, sum);
  return sum;
}

}  // namespace

std::uint64_t checksum_of(const Execution& exec, const void* data, std::size_t bytes) {
  const bool is_wide =
      (reinterpret_cast<std::uintptr_t>(data) | bytes) % sizeof(std::uint64_t) == 0;
  return is_wide ? sum_of_hashes<std::uint64_t>(exec, data, bytes)
                 : sum_of_hashes<std::uint32_t>(exec, data, bytes);
}

}  // namespace polychrome

#include <iterator>
#include <map>
#include <mutex>

#include <polychrome/backend/interop.hpp>
#include <polychrome/core/error.hpp>
#include <polychrome/core/pinned_scalar.hpp>
#include <polychrome/primitives/flaws.hpp>

namespace polychrome::primitives {
namespace {

/// The word of each stream whose primitives have yet to report.
struct Pending {
  std::mutex guard;
  std::map<const void*, PinnedScalar> words;
};

Pending& pending() {
  // Never destroyed, since Kokkos may be finalised later than this would be.
  static Pending* const all = [] {
    Kokkos::push_finalize_hook([] { pending().words.clear(); });
    return new Pending;
  }();
  return *all;
}

}  // namespace

Offset* flaw_word(const Execution& exec) {
  const std::lock_guard lock(pending().guard);
  const auto [entry, is_new] = pending().words.try_emplace(native_stream(exec));
  Offset* const word = entry->second.slot();
  if (is_new) *word = 0;
  return word;
}

void throw_flaw(Offset word) {
  constexpr const char* primitives[] = {"Compressing rows",
                                        "Expanding rows",
                                        "Converting COO",
                                        "Sorting CSR or CSC",
                                        "Sorting COO",
                                        "Transposing",
                                        "A scatter",
                                        "A gather",
                                        "Converting to dense",
                                        "Converting CSR to BSR",
                                        "Converting BSR to CSR",
                                        "A BSR product",
                                        "Padding a BSR diagonal"};
  static_assert(std::size(primitives) == static_cast<std::size_t>(Primitive::bsr_pad_diagonal));
  // What comes before the position, and after it.
  constexpr const char* texts[][2] = {
      {"entry ", " has an index out of range. Check the sizes and the base."},
      {"offset ", " is wrong. Offsets must rise from the base to the base plus the entries."},
      {"entry ", " has a lower row index than the one before it, but they must ascend."},
      {"block row ", " has a column index out of range. Check the sizes and the base."},
      {"block row ", " has another number of blocks than its offsets say. Count them again."}};
  const auto& [before, after] = texts[word >> 8 & 0xff];
  throw Error(message(primitives[(word & 0xff) - 1], " met bad data: ", before, word >> 16, after));
}

void check_queued(const Execution& exec) {
  if (!tuning::on_gpu) return;
  std::unique_lock lock(pending().guard);
  const auto entry = pending().words.extract(native_stream(exec));
  lock.unlock();
  if (entry.empty()) return;
  if (const Offset word = entry.mapped().await(exec)) throw_flaw(word);
}

void wait(const Execution& exec) {
  exec.fence();
  check_queued(exec);
}

}  // namespace polychrome::primitives

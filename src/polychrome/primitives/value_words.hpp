// Values as words of 32 or 64 bits, so that a kernel that only moves them serves every scalar.
#pragma once

#include <polychrome/primitives/arrays.hpp>

namespace polychrome::primitives {

/// `Void` is const for an input.
template <class Void>
struct ValueWords {
  IndexSpan<Void> words;
  /// The words of one value: none where there are no values.
  int parts = 0;

  KOKKOS_FORCEINLINE_FUNCTION Offset get(Offset k, int part) const {
    return words[k * parts + part];
  }

  KOKKOS_FORCEINLINE_FUNCTION void set(Offset k, int part, Offset word) const {
    words.set(k * parts + part, word);
  }

  template <class Other>
  KOKKOS_FORCEINLINE_FUNCTION void copy(Offset k, const ValueWords<Other>& source,
                                        Offset from) const {
    for (int part = 0; part < parts; ++part) set(k, part, source.get(from, part));
  }

  std::size_t bytes() const { return words.size() * (words.is_wide() ? 8 : 4); }
  ValueWords<const void> as_input() const { return {words, parts}; }

  /// As many values of the same type, in other memory.
  ValueWords<void> at(void* data) const {
    return {words.is_wide() ? Indices(static_cast<std::int64_t*>(data), words.size())
                            : Indices(static_cast<std::int32_t*>(data), words.size()),
            parts};
  }
};

template <class Scalar>
auto words_of(const Array<Scalar>& values) {
  using Void = std::conditional_t<std::is_const_v<Scalar>, const void, void>;
  using Bits = std::conditional_t<alignof(Scalar) >= 8, std::int64_t, std::int32_t>;
  using Word = std::conditional_t<std::is_const_v<Scalar>, const Bits, Bits>;
  constexpr int parts = 8 * sizeof(Scalar) / (8 * sizeof(Word));
  const auto size = static_cast<Offset>(values.extent(0)) * parts;
  return ValueWords<Void>{{reinterpret_cast<Word*>(values.data()), size}, parts};
}

}  // namespace polychrome::primitives

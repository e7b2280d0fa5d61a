// The values of a matrix, in ordinary memory or in the compressible kind.
#pragma once

#include <polychrome/backend/compressible.hpp>
#include <polychrome/core/array.hpp>

namespace polychrome {

/// If the array is compressible, it is `memory` that keeps it alive. Otherwise that is null.
template <class T>
Array<T> allocate_values(const char* label, Offset count, bool is_compressible,
                         std::shared_ptr<void>& memory) {
  memory = is_compressible ? allocate_compressible(count * sizeof(T)) : nullptr;
  return memory ? Array<T>(static_cast<T*>(memory.get()), count) : allocate<T>(label, count);
}

}  // namespace polychrome

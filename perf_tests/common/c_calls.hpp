// The C interface's statuses as exceptions, and its handles as owners.
#pragma once

#include <memory>
#include <type_traits>

#include <polychrome/common.h>
#include <polychrome/core/error.hpp>

namespace polychrome::bench {

template <class Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

inline void check(polychrome_status status) {
  if (status != POLYCHROME_SUCCESS) throw CollectiveError(polychrome_last_error());
}

/// On the default stream of Kokkos.
inline Owned<polychrome_context> world_context() {
  polychrome_context made = nullptr;
  check(polychrome_context_create_world(nullptr, &made));
  return {made, polychrome_context_destroy};
}

}  // namespace polychrome::bench

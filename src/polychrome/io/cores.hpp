// The cores that this process may use.
#pragma once

#include <polychrome/io/sharing.hpp>

namespace polychrome::io {

/// At least 1.
int thread_count(const Sharing& sharing);

/// Lets a new thread leave the core to which OpenMP may have bound its parent.
void unbind_this_thread();

}  // namespace polychrome::io

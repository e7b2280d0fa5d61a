// How the work on a file or a host matrix is shared among threads. No result depends on it.
#pragma once

#include <cstddef>

namespace polychrome::io {

struct Sharing {
  /// 0 is one for each core that the process may use, but no more than OMP_NUM_THREADS.
  int threads = 0;
  /// About what a thread takes on at a time. Work of one block starts no thread.
  std::size_t block_bytes = std::size_t{1} << 20;
};

}  // namespace polychrome::io

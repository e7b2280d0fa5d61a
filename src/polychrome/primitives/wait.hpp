// How a primitive that does not wait reports bad offsets and indices.
//
// Its kernels note what they find as they work. On a CPU they have ended when the call returns, so
// the call itself throws an Error. On a GPU, the library's next call that waits for the same stream
// throws it, once. The outputs of the faulty call are then of no use.
#pragma once

#include <polychrome/core/array.hpp>

namespace polychrome::primitives {

/// Waits for the work queued on `exec`, and throws if a primitive among it met bad contents.
void wait(const Execution& exec);

/// The same, but returns at once unless a primitive on that stream has yet to report.
void check_queued(const Execution& exec);

}  // namespace polychrome::primitives

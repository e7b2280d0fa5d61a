// Queues a fixed sequence of small kernels as one GPU graph, which shortens the gaps between them.
#pragma once

#include <functional>
#include <memory>

#include <polychrome/core/array.hpp>

namespace polychrome {

class GraphCapture {
 public:
  /// Does what `queue_kernels` does. Once that has been called twice running for the same input and
  /// output, its launches are captured, and launched as a graph. So they must depend on nothing
  /// else, and it must not allocate, wait or communicate. A CPU just calls it.
  void run(const Execution& exec, const void* input, const void* output,
           const std::function<void()>& queue_kernels);

 private:
  class Graph;

  const void* input_ = nullptr;
  const void* output_ = nullptr;
  std::shared_ptr<const Graph> graph_;
};

}  // namespace polychrome

#include <polychrome/core/gpu_runtime.hpp>
#include <polychrome/core/replay.hpp>

namespace polychrome {

#if POLYCHROME_GPU

class Replay::Graph {
 public:
  /// The default stream cannot be recorded, and a profiling tool waits after each kernel.
  static bool can_record(const Execution& exec) {
    if (stream_of(exec) == nullptr || Kokkos::Tools::profileLibraryLoaded()) return false;
    auto status = POLYCHROME_GPU_API(StreamCaptureStatusNone);
    POLYCHROME_GPU_CALL(StreamIsCapturing, stream_of(exec), &status);
    return status == POLYCHROME_GPU_API(StreamCaptureStatusNone);
  }

  Graph(const Execution& exec, const std::function<void()>& queue_kernels) {
    // Relaxed, because Kokkos asks for zero bytes of scratch memory when it launches teams.
    POLYCHROME_GPU_CALL(StreamBeginCapture, stream_of(exec),
                        POLYCHROME_GPU_API(StreamCaptureModeRelaxed));
    std::exception_ptr failure;
    try {
      queue_kernels();
    } catch (...) {
      failure = std::current_exception();
    }
    POLYCHROME_GPU_API(Graph_t) recording{};
    POLYCHROME_GPU_CALL(StreamEndCapture, stream_of(exec), &recording);
    const std::shared_ptr<void> owner(recording, [recording](void*) {
      static_cast<void>(POLYCHROME_GPU_API(GraphDestroy)(recording));
    });
    if (failure) std::rethrow_exception(failure);
    POLYCHROME_GPU_CALL(GraphInstantiate, &graph_, recording, nullptr, nullptr, 0);
  }
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph() { static_cast<void>(POLYCHROME_GPU_API(GraphExecDestroy)(graph_)); }

  void launch(const Execution& exec) const {
    POLYCHROME_GPU_CALL(GraphLaunch, graph_, stream_of(exec));
  }

 private:
  POLYCHROME_GPU_API(GraphExec_t) graph_ {};
};

#endif

void Replay::run([[maybe_unused]] const Execution& exec, const void* input, const void* output,
                 const std::function<void()>& queue_kernels) {
  if (input != input_ || output != output_) {
    input_ = input;
    output_ = output;
    graph_.reset();
    queue_kernels();
    return;
  }
#if POLYCHROME_GPU
  if (Graph::can_record(exec)) {
    if (!graph_) graph_ = std::make_shared<const Graph>(exec, queue_kernels);
    graph_->launch(exec);
    return;
  }
#endif
  queue_kernels();
}

}  // namespace polychrome

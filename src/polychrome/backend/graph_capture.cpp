#include <mutex>
#include <utility>

#include <polychrome/backend/gpu_runtime.hpp>
#include <polychrome/backend/graph_capture.hpp>

namespace polychrome {

#if POLYCHROME_GPU

namespace {

using GpuStream = POLYCHROME_GPU_API(Stream_t);

/// While this lives, the work of an instance goes to a non-blocking stream of the library's own.
///
/// The legacy stream cannot be captured, and the capture of a blocking stream, such as Kokkos's
/// default, makes every thread's use of the legacy stream fail. The graph can run on either.
class Diversion {
 public:
  explicit Diversion(const Execution& exec)
      : lock_(guard()),
        // Kokkos has no public way to do this, and the kernels' owners hold the instance.
        instances_stream_(&exec.impl_internal_space_instance()->m_stream),
        own_stream_(std::exchange(*instances_stream_, capture_stream())) {}
  Diversion(const Diversion&) = delete;
  Diversion& operator=(const Diversion&) = delete;
  ~Diversion() { *instances_stream_ = own_stream_; }

 private:
  static std::mutex& guard() {
    static std::mutex mutex;
    return mutex;
  }

  static GpuStream capture_stream() {
    static auto* const stream = [] {
      GpuStream made{};
      POLYCHROME_GPU_CALL(StreamCreateWithFlags, &made, POLYCHROME_GPU_API(StreamNonBlocking));
      Kokkos::push_finalize_hook(
          [made] { static_cast<void>(POLYCHROME_GPU_API(StreamDestroy)(made)); });
      return made;
    }();
    return stream;
  }

  std::lock_guard<std::mutex> lock_;
  GpuStream* instances_stream_;
  GpuStream own_stream_;
};

}  // namespace

class GraphCapture::Graph {
 public:
  /// A profiling tool waits after each kernel, and captures do not nest.
  static bool can_record(const Execution& exec) {
    if (Kokkos::Tools::profileLibraryLoaded()) return false;
    auto status = POLYCHROME_GPU_API(StreamCaptureStatusNone);
    POLYCHROME_GPU_CALL(StreamIsCapturing, active_stream(exec), &status);
    return status == POLYCHROME_GPU_API(StreamCaptureStatusNone);
  }

  Graph(const Execution& exec, const std::function<void()>& queue_kernels) {
    const Diversion diversion(exec);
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
    const auto status = POLYCHROME_GPU_API(StreamEndCapture)(stream_of(exec), &recording);
    const std::shared_ptr<void> owner(recording, [recording](void*) {
      if (recording != nullptr) static_cast<void>(POLYCHROME_GPU_API(GraphDestroy)(recording));
    });
    if (failure) std::rethrow_exception(failure);
    check_gpu_status(status, "StreamEndCapture");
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

void GraphCapture::run([[maybe_unused]] const Execution& exec, const void* input,
                       const void* output, const std::function<void()>& queue_kernels) {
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

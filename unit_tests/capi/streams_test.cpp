// The C interface among the caller's own threads, streams and GPUs.
#include <atomic>
#include <chrono>
#include <future>
#include <thread>

#include <polychrome/backend/device.hpp>
#include <polychrome/backend/gpu_runtime.hpp>

#include "capi/c_fixture.hpp"

namespace polychrome::test {
namespace {

class CStreams : public CInterface {
 protected:
  /// Sets up afresh and solves twice, with enough iterations to be recorded as a graph.
  void expect_solves(const char* preconditioner) {
    ASSERT_OK(polychrome_options_set(options, "preconditioner", preconditioner));
    ASSERT_OK(polychrome_options_set(options, "tolerance", "1e-12"));
    matrix = matrix_of(a);
    ASSERT_OK(polychrome_solver_create(matrix, options, &solver));
    for (int round = 0; round < 2; ++round) {
      std::vector<double> x(b.size());
      ASSERT_OK(polychrome_solver_solve(solver, host(own(b)), host(x), &result));
      for (const double value : x) ASSERT_NEAR(value, 1, 1e-6);
    }
    ASSERT_OK(polychrome_solver_destroy(solver));
    ASSERT_OK(polychrome_matrix_destroy(matrix));
  }

  template <class T>
  polychrome_array on_device(const std::vector<T>& values) {
    polychrome_array array{};
    EXPECT_OK(polychrome_array_allocate(context, type_of<T>(), static_cast<int64_t>(values.size()),
                                        &array));
    EXPECT_OK(polychrome_array_copy(context, host(values), array));
    return array;
  }

  const Dense a = second_difference(600);
  const Numbers b = times(a, Numbers(a.size(), 1));
};

TEST_F(CStreams, BadDataIsAStatusOfTheNextCallThatWaitsAtTheLatest) {
  const std::vector<double> ones(3, 1);
  const polychrome_array indices = on_device<int32_t>({1, 2, 3});
  const polychrome_coo coo{3, 3, 0, indices, indices, on_device(ones)};
  const polychrome_sparse csr{POLYCHROME_CSR,
                              3,
                              3,
                              0,
                              on_device(std::vector<int32_t>(4)),
                              on_device(std::vector<int32_t>(3)),
                              on_device(ones)};
  const auto mine = own_rows(second_difference(3));
  matrix = matrix_of(second_difference(3));
  ASSERT_OK(polychrome_solver_create(matrix, nullptr, &solver));
  std::vector<double> x(3);
  const double one = 1;
  const std::function<polychrome_status()> calls[] = {
      [&] { return polychrome_context_synchronize(context); },
      [&] { return polychrome_array_copy(context, csr.values, host(x)); },
      [&] { return polychrome_array_free(context, {}); },
      [&] {
        return polychrome_matrix_create_csr(context, 3, 3, 0, host(mine.offsets),
                                            host(mine.columns), host(mine.values), &matrix);
      },
      [&] { return polychrome_matrix_update_values(matrix, host(mine.values)); },
      [&] { return polychrome_matrix_multiply(matrix, &one, host(ones), &one, host(x)); },
      [&] { return polychrome_solver_create(matrix, nullptr, &solver); },
      [&] { return polychrome_solver_solve(solver, host(ones), host(x), &result); },
      [&] { return polychrome_context_destroy(context); }};
  for (const auto& call : calls) {
    ASSERT_OK(polychrome_context_synchronize(context));
    const polychrome_status status = polychrome_coo_to_sparse(context, &coo, &csr);
    EXPECT_TRUE(
        gives(POLYCHROME_BAD_DATA, status == POLYCHROME_SUCCESS ? call() : status, "entry 2"))
        << &call - calls;
  }
}

TEST_F(CStreams, AWorkerSolvesOrLearnsThatKokkosForbidsIt) {
  matrix = matrix_of(a);
  ASSERT_OK(polychrome_solver_create(matrix, nullptr, &solver));
  std::thread([&] {
    EXPECT_OK(polychrome_context_get_rank(context, &rank, &ranks));
#if defined(KOKKOS_ENABLE_OPENMP) && KOKKOS_VERSION < 40000
    std::vector<double> x(b.size());
    EXPECT_TRUE(gives(POLYCHROME_BAD_STATE,
                      polychrome_solver_solve(solver, host(own(b)), host(x), &result),
                      "the thread that started it"));
#else
    expect_solves("jacobi");
#endif
    EXPECT_OK(polychrome_context_destroy(context));
  }).join();
}

#if POLYCHROME_GPU

using GpuStream = POLYCHROME_GPU_API(Stream_t);

/// Outlives the handles that use it.
class OwnStream {
 public:
  explicit OwnStream(unsigned flags) {
    POLYCHROME_GPU_CALL(StreamCreateWithFlags, &stream_, flags);
  }
  OwnStream(const OwnStream&) = delete;
  OwnStream& operator=(const OwnStream&) = delete;
  ~OwnStream() {
    EXPECT_OK(polychrome_finalize());
    static_cast<void>(POLYCHROME_GPU_API(StreamDestroy)(stream_));
  }

  GpuStream get() const { return stream_; }

 private:
  GpuStream stream_{};
};

TEST_F(CStreams, SolvesOnEveryKindOfStream) {
  const OwnStream blocking(POLYCHROME_GPU_API(StreamDefault));
  const OwnStream non_blocking(POLYCHROME_GPU_API(StreamNonBlocking));
  std::vector<GpuStream> streams{blocking.get(), non_blocking.get(),
                                 POLYCHROME_GPU_API(StreamPerThread)};
#ifdef KOKKOS_ENABLE_CUDA
  streams.push_back(cudaStreamLegacy);
#endif
  for (auto* const stream : streams) {
    SCOPED_TRACE(stream);
    ASSERT_OK(polychrome_context_create_self(stream, &context));
    for (const char* preconditioner : {"jacobi", "ic0", "amg"}) expect_solves(preconditioner);
  }
}

TEST_F(CStreams, AnotherThreadKeepsTheLegacyStream) {
  void* const word = const_cast<void*>(on_device<int32_t>({0}).data);
  std::atomic is_done = false;
  auto failures = std::async(std::launch::async, [&] {
    use_library_gpu();
    int count = 0;
    while (!is_done) {
      count += POLYCHROME_GPU_API(MemsetAsync)(word, 0, 4, nullptr) != POLYCHROME_GPU_API(Success);
      count += POLYCHROME_GPU_API(StreamSynchronize)(nullptr) != POLYCHROME_GPU_API(Success);
    }
    return count;
  });
  for (int round = 0; round < 10; ++round) expect_solves("jacobi");
  is_done = true;
  EXPECT_EQ(failures.get(), 0);
}

TEST_F(CStreams, SetsUpAndSolvesWhileAnotherStreamIsBusy) {
  const OwnStream own_stream(POLYCHROME_GPU_API(StreamNonBlocking));
  const OwnStream other(POLYCHROME_GPU_API(StreamNonBlocking));
  ASSERT_OK(polychrome_context_create_self(own_stream.get(), &context));
  const auto solve_all = [&] {
    for (const char* preconditioner : {"jacobi", "ic0", "amg"}) expect_solves(preconditioner);
  };
  // The driver may wait for the device as it loads kernels and hands out memory.
  device_array_cache().clear();
  solve_all();

  // The other stream is held until the solves end, or else long enough to show that they cannot.
  struct Hold {
    std::promise<void> release;
    bool has_expired = false;
  } hold;
  const auto keep_busy = [](GpuStream, POLYCHROME_GPU_API(Error_t), void* data) {
    auto* const self = static_cast<Hold*>(data);
    self->has_expired = self->release.get_future().wait_for(std::chrono::seconds(20)) ==
                        std::future_status::timeout;
  };
  POLYCHROME_GPU_CALL(StreamAddCallback, other.get(), keep_busy, &hold, 0);
  solve_all();
  hold.release.set_value();
  POLYCHROME_GPU_CALL(StreamSynchronize, other.get());
  EXPECT_FALSE(hold.has_expired);
}

TEST_F(CStreams, KeepsTheCallersGpuAndRefusesAStreamOnAnother) {
  int gpus = 0;
  POLYCHROME_GPU_CALL(GetDeviceCount, &gpus);
  const int callers = (library_gpu() + 1) % gpus;
  POLYCHROME_GPU_CALL(SetDevice, callers);
  expect_solves("amg");
  EXPECT_EQ(current_gpu(), callers);
  const OwnStream stream(POLYCHROME_GPU_API(StreamNonBlocking));
  EXPECT_TRUE(gives(gpus > 1 ? POLYCHROME_UNSUPPORTED : POLYCHROME_SUCCESS,
                    polychrome_context_create_self(stream.get(), &context)));
  EXPECT_EQ(current_gpu(), callers);
  use_library_gpu();
}

#endif

}  // namespace
}  // namespace polychrome::test

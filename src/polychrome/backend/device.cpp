#include <algorithm>
#include <cstdlib>
#include <thread>

#include <polychrome/backend/device.hpp>
#include <polychrome/backend/gpu_runtime.hpp>

namespace polychrome {

void load_kernels_at_start() {
  setenv("CUDA_MODULE_LOADING", "EAGER", /*overwrite=*/0);
}

#if POLYCHROME_GPU

namespace {

GpuProperties properties_of(int device) {
  GpuProperties properties{};
  POLYCHROME_GPU_CALL(GetDeviceProperties, &properties, device);
  return properties;
}

#ifdef KOKKOS_ENABLE_CUDA
std::string built_architecture() {
  return message("sm_", KOKKOS_IMPL_ARCH_NVIDIA_GPU);
}
std::string architecture_of(const GpuProperties& gpu) {
  return message("sm_", gpu.major, gpu.minor);
}
// The driver compiles a build's PTX for a later architecture.
bool runs_this_build(const GpuProperties& gpu) {
  return gpu.major * 10 + gpu.minor >= KOKKOS_IMPL_ARCH_NVIDIA_GPU;
}
#else
std::string built_architecture() {
  return KOKKOS_ARCH_AMD_GPU;
}
std::string architecture_of(const GpuProperties& gpu) {
  return gpu.gcnArchName;
}
bool runs_this_build(const GpuProperties& gpu) {
  return architecture_of(gpu).find(built_architecture()) != std::string::npos;
}
#endif

}  // namespace

int current_gpu() noexcept {
  int gpu = 0;
  return POLYCHROME_GPU_API(GetDevice)(&gpu) == POLYCHROME_GPU_API(Success) ? gpu : 0;
}

int library_gpu() {
  // Not Kokkos::device_id(), which indexes KOKKOS_VISIBLE_DEVICES.
  static const int gpu = gpu_of(Execution());
  return gpu;
}

void use_library_gpu() {
  if (current_gpu() != library_gpu()) POLYCHROME_GPU_CALL(SetDevice, library_gpu());
}

POLYCHROME_GPU_API(Stream_t) active_stream(const Execution& exec) {
  if (gpu_of(exec) != library_gpu()) {
    throw Error(message("The stream is on GPU ", gpu_of(exec), ", but Kokkos was started on GPU ",
                        library_gpu(), ". A process works on one GPU: start a rank for each."));
  }
  use_library_gpu();
  return stream_of(exec);
}

GpuScope::GpuScope() noexcept {
  if (!Kokkos::is_initialized()) return;
  callers_gpu_ = current_gpu();
  // A failure shows in the first call that needs the GPU.
  if (callers_gpu_ != library_gpu())
    static_cast<void>(POLYCHROME_GPU_API(SetDevice)(library_gpu()));
}

GpuScope::~GpuScope() {
  if (!callers_gpu_ || *callers_gpu_ == current_gpu()) return;
  static_cast<void>(POLYCHROME_GPU_API(SetDevice)(*callers_gpu_));
}

std::optional<int> choose_gpu(int node_rank, CurrentGpu standing) {
  const auto built_for = message("This program was built for ", Execution::name(), " on ",
                                 built_architecture(), " GPUs, but found ");
  int count = 0;
  const auto status = POLYCHROME_GPU_API(GetDeviceCount)(&count);
  if (status != POLYCHROME_GPU_API(Success) || count == 0) {
    throw Error(message(built_for, "no GPU (", POLYCHROME_GPU_API(GetErrorString)(status), ")."));
  }
  const GpuChoice choice =
      decide_gpu({count, current_gpu(), standing, node_rank, std::getenv("KOKKOS_VISIBLE_DEVICES"),
                  std::getenv("KOKKOS_DEVICE_ID"), std::getenv("KOKKOS_MAP_DEVICE_ID_BY")});
  const GpuProperties gpu = properties_of(choice.ordinal);
  if (!runs_this_build(gpu)) {
    throw Error(message(built_for, gpu.name, " (", architecture_of(gpu), ")."));
  }
  return choice.kokkos_id;
}

int host_thread_count() {
  return 1;
}

std::string describe_device() {
  return message(Execution::name(), " on ", properties_of(library_gpu()).name);
}

int memory_identity() {
  // Device numbers depend on what each rank may see; PCI addresses do not.
  const GpuProperties gpu = properties_of(library_gpu());
  return (gpu.pciDomainID % 0x10000) * 0x2000 + gpu.pciBusID * 0x20 + gpu.pciDeviceID;
}

#else

int current_gpu() noexcept {
  return 0;
}

GpuScope::GpuScope() noexcept = default;
GpuScope::~GpuScope() = default;

std::optional<int> choose_gpu(int /*node_rank*/, CurrentGpu /*standing*/) {
  return std::nullopt;
}

int host_thread_count() {
  return Execution().concurrency();
}

std::string describe_device() {
  const int threads = host_thread_count();
  return message(Execution::name(), " on ", threads, threads == 1 ? " thread" : " threads");
}

int memory_identity() {
  return 0;
}

#endif

std::optional<int> choose_thread_count([[maybe_unused]] int ranks_on_node) {
#ifdef KOKKOS_ENABLE_OPENMP
  if (std::getenv("OMP_NUM_THREADS") == nullptr && std::getenv("KOKKOS_NUM_THREADS") == nullptr) {
    const int share = static_cast<int>(std::thread::hardware_concurrency()) / ranks_on_node;
    return std::clamp(share, 1, omp_get_num_procs());
  }
#endif
  return std::nullopt;
}

}  // namespace polychrome

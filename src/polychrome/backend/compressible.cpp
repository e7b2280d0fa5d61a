#include <Kokkos_Macros.hpp>

#include <polychrome/backend/compressible.hpp>
#include <polychrome/backend/device.hpp>

#ifdef KOKKOS_ENABLE_CUDA
#include <cuda.h>
#include <cuda_runtime_api.h>
#endif

namespace polychrome {

#if defined(KOKKOS_ENABLE_CUDA) && CUDART_VERSION >= 12050

namespace {

/// Only the driver maps such memory. The runtime finds its functions, so programs need not link it.
template <class Function, class... Arguments>
bool call_driver(const char* name, Arguments... arguments) {
  constexpr unsigned version_of_signatures = 12000;
  void* function = nullptr;
  return cudaGetDriverEntryPointByVersion(name, &function, version_of_signatures,
                                          cudaEnableDefault) == cudaSuccess &&
         function != nullptr && reinterpret_cast<Function*>(function)(arguments...) == CUDA_SUCCESS;
}

#define POLYCHROME_DRIVER(name, ...) call_driver<decltype(name)>(#name, __VA_ARGS__)

/// Undoes as many of the steps as were taken.
struct Mapping {
  Mapping() = default;
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() {
    if (is_mapped) {
      const GpuScope scope;
      cudaDeviceSynchronize();
      POLYCHROME_DRIVER(cuMemUnmap, address, bytes);
    }
    if (address != 0) POLYCHROME_DRIVER(cuMemAddressFree, address, bytes);
    if (is_created) POLYCHROME_DRIVER(cuMemRelease, handle);
  }

  std::size_t bytes = 0;
  CUmemGenericAllocationHandle handle = 0;
  CUdeviceptr address = 0;
  bool is_created = false;
  bool is_mapped = false;
};

}  // namespace

std::shared_ptr<void> allocate_compressible(std::size_t bytes) {
  const GpuScope scope;
  CUmemAllocationProp wanted{};
  wanted.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  wanted.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  wanted.allocFlags.compressionType = CU_MEM_ALLOCATION_COMP_GENERIC;
  std::size_t page = 0;
  if (bytes == 0 || cudaGetDevice(&wanted.location.id) != cudaSuccess ||
      !POLYCHROME_DRIVER(cuMemGetAllocationGranularity, &page, &wanted,
                         CU_MEM_ALLOC_GRANULARITY_MINIMUM)) {
    return {};
  }
  const auto mapping = std::make_shared<Mapping>();
  auto& [size, handle, address, is_created, is_mapped] = *mapping;
  size = (bytes + page - 1) / page * page;
  is_created = POLYCHROME_DRIVER(cuMemCreate, &handle, size, &wanted, 0);
  // The driver may hand out ordinary memory instead.
  CUmemAllocationProp given{};
  is_mapped = is_created &&
              POLYCHROME_DRIVER(cuMemGetAllocationPropertiesFromHandle, &given, handle) &&
              given.allocFlags.compressionType == CU_MEM_ALLOCATION_COMP_GENERIC &&
              POLYCHROME_DRIVER(cuMemAddressReserve, &address, size, 0, 0, 0) &&
              POLYCHROME_DRIVER(cuMemMap, address, size, 0, handle, 0);
  const CUmemAccessDesc access{wanted.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  if (!is_mapped || !POLYCHROME_DRIVER(cuMemSetAccess, address, size, &access, 1)) return {};
  return {mapping, reinterpret_cast<void*>(address)};
}

#else

std::shared_ptr<void> allocate_compressible(std::size_t /*bytes*/) {
  return {};
}

#endif

}  // namespace polychrome

// Device memory that the hardware compresses on its way to the cache, which speeds regular data.
#pragma once

#include <cstddef>
#include <memory>

namespace polychrome {

/// Uninitialised bytes on the current device, or null if it has no such memory to give. Letting go
/// of them waits for the device.
std::shared_ptr<void> allocate_compressible(std::size_t bytes);

}  // namespace polychrome

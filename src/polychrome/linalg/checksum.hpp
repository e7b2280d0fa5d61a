// A checksum of an array on the device, to notice that its owner has written to it.
#pragma once

#include <cstdint>

#include <polychrome/core/array.hpp>

namespace polychrome {

/// Reads each byte once, and waits for the result. `bytes` is a multiple of 4, as is the address.
std::uint64_t checksum_of(const Execution& exec, const void* data, std::size_t bytes);

}  // namespace polychrome

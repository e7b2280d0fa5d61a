// The library through its C interface.
#pragma once

#include <memory>

#include "interface.hpp"

namespace polychrome::bench {

/// `inputs` must outlive it.
std::unique_ptr<Interface> open_c_interface(const Inputs& inputs);

}  // namespace polychrome::bench

// The files that each command reads and writes.
#pragma once

#include "../named_files.hpp"
#include "command_line.hpp"

namespace polychrome::cli {

apps::NamedFiles files_of(const Request& request);

inline void check_outputs(const Request& request) {
  files_of(request).check();
}

}  // namespace polychrome::cli

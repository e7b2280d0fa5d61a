// `polychrome solve --json`.
#pragma once

#include <string>

#include "solve_record.hpp"

namespace polychrome::cli {

/// A number that is not finite becomes null.
std::string solve_json(const SolveRecord& record);

/// As the JSON has it: bytes that are not UTF-8, which a file's name may hold, become U+FFFD.
std::string valid_utf8(const std::string& text);

}  // namespace polychrome::cli

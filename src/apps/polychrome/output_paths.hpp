// The check of a command's outputs, before its long work.
#pragma once

#include "command_line.hpp"

namespace polychrome::cli {

/// Throws if an output cannot be written, or would replace an input or another output.
void check_outputs(const SolveRequest& request);
void check_outputs(const InfoRequest& request);

/// Throws if the name stands for no format, or cannot be written.
void check_matrix_output(const std::string& file);

}  // namespace polychrome::cli

// The three forms of a run's results.
#pragma once

#include <string>

#include "record.hpp"

namespace hpcg {

/// The HPCG-Benchmark file, with the reference implementation's keys.
std::string benchmark_report(const Record& record);

/// The closing summary for the terminal.
std::string summary(const Record& record);

std::string json_report(const Record& record);

}  // namespace hpcg

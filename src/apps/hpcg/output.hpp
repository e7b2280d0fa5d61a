// Where a run's words go: the terminal, the log file, the report file and the JSON file.
#pragma once

#include <fstream>
#include <string>

#include "record.hpp"

namespace hpcg {

class Output {
 public:
  /// Writes nothing: for every rank but the first.
  Output() = default;
  /// Opens the log, and throws now if a file could not be written when the run ends.
  explicit Output(std::string json_file);

  void progress(const std::string& line) const;
  void log(const std::string& line);

  /// Prints the summary and writes the files. Throws, after trying each, if one failed.
  void finish(const Record& record);

 private:
  std::string json_file_;
  std::string log_file_;
  std::ofstream log_;
};

}  // namespace hpcg

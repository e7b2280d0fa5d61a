#include "output.hpp"

#include <fmt/chrono.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <iostream>

#include <polychrome/core/error.hpp>
#include <polychrome/io/file.hpp>

#include "report.hpp"

namespace hpcg {
namespace {

using polychrome::Error;
using polychrome::io::OutputFile;
using polychrome::io::write_text;

/// Creates a file named after the time. If another run has this second's name, it takes the next.
std::string create_stamped_file(const char* pattern) {
  for (std::time_t time = std::time(nullptr);; ++time) {
    std::string name = fmt::format(fmt::runtime(pattern), fmt::localtime(time));
    if (std::FILE* file = std::fopen(name.c_str(), "wx")) {
      std::fclose(file);
      return name;
    }
    if (errno != EEXIST)
      throw Error(fmt::format("Cannot write '{}': {}.", name, std::strerror(errno)));
  }
}

}  // namespace

Output::Output(std::string json_file) : json_file_(std::move(json_file)) {
  if (!json_file_.empty()) {
    const OutputFile trial(json_file_);
  }
  log_.open(create_stamped_file("hpcg{:%Y%m%dT%H%M%S}.txt"));
}

void Output::progress(const std::string& line) const {
  if (log_.is_open()) std::cout << line << '\n' << std::flush;
}

void Output::log(const std::string& line) {
  if (log_.is_open()) log_ << line << '\n';
}

void Output::finish(const Record& record) {
  if (!log_.is_open()) return;
  std::string failures;
  const auto attempt = [&](const auto& write) {
    try {
      write();
    } catch (const Error& error) {
      failures += fmt::format("{}{}", failures.empty() ? "" : " ", error.what());
    }
  };
  attempt([&] {
    const std::string name = create_stamped_file("HPCG-Benchmark_3.1_{:%Y-%m-%d_%H-%M-%S}.txt");
    write_text(name, benchmark_report(record));
    progress("Wrote " + name);
  });
  std::cout << summary(record) << std::flush;
  if (!json_file_.empty()) attempt([&] { write_text(json_file_, json_report(record)); });
  if (!failures.empty()) throw Error(failures);
}

}  // namespace hpcg

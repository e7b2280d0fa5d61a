#include "output.hpp"

#include <fmt/chrono.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <filesystem>
#include <iostream>

#include <polychrome/core/error.hpp>

#include "report.hpp"

namespace hpcg {
namespace {

using polychrome::Error;

std::string cannot_write(const std::string& name) {
  return fmt::format("Cannot write '{}': {}.", name, std::strerror(errno));
}

/// Creates a file named after the time. If another run has this second's name, it takes the next.
std::string create_stamped_file(const char* pattern) {
  for (std::time_t time = std::time(nullptr);; ++time) {
    std::string name = fmt::format(fmt::runtime(pattern), fmt::localtime(time));
    if (std::FILE* file = std::fopen(name.c_str(), "wx")) {
      std::fclose(file);
      return name;
    }
    if (errno != EEXIST) throw Error(cannot_write(name));
  }
}

/// Leaves an existing file as it is, and no new one behind.
void check_writable(const std::string& name) {
  const bool existed = std::filesystem::exists(std::filesystem::symlink_status(name));
  if (!std::ofstream(name, std::ios::app)) throw Error(cannot_write(name));
  if (!existed) std::filesystem::remove(name);
}

void write_file(const std::string& name, const std::string& text) {
  if (!(std::ofstream(name) << text << std::flush)) throw Error(cannot_write(name));
}

}  // namespace

Output::Output(std::string json_file) : json_file_(std::move(json_file)) {
  if (!json_file_.empty()) check_writable(json_file_);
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
    write_file(name, benchmark_report(record));
    progress("Wrote " + name);
  });
  if (!json_file_.empty()) attempt([&] { write_file(json_file_, json_report(record)); });
  std::cout << summary(record) << std::flush;
  if (!failures.empty()) throw Error(failures);
}

}  // namespace hpcg

#include "output.hpp"

#include <fmt/chrono.h>

#include <cerrno>
#include <cstdio>
#include <ctime>
#include <iostream>

#include <polychrome/core/error.hpp>
#include <polychrome/io/output_file.hpp>

#include "../named_files.hpp"
#include "report.hpp"

namespace hpcg {
namespace {

using polychrome::Error;
using polychrome::io::refuse_output;
using polychrome::io::write_text;

/// Creates a file named after the time. If another run or the JSON has this second's name, it takes
/// the next.
std::string create_stamped_file(const char* pattern, const std::string& json_file) {
  for (std::time_t time = std::time(nullptr);; ++time) {
    std::tm local{};
    localtime_r(&time, &local);
    std::string name = fmt::format(fmt::runtime(pattern), local);
    if (polychrome::io::same_file(name, json_file)) continue;
    if (std::FILE* file = std::fopen(name.c_str(), "wx")) {
      std::fclose(file);
      return name;
    }
    if (errno != EEXIST) refuse_output(name, errno);
  }
}

}  // namespace

Output::Output(std::string json_file) : json_file_(std::move(json_file)) {
  if (!json_file_.empty()) {
    // Even a run that does not read hpcg.dat must leave it for the next.
    polychrome::apps::NamedFiles{{{"the input", dat_file}},
                                 {{"--json", json_file_, polychrome::apps::Content::text}}}
        .check();
  }
  log_file_ = create_stamped_file("hpcg{:%Y%m%dT%H%M%S}.txt", json_file_);
  log_.open(log_file_);
  if (!log_) refuse_output(log_file_, errno);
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
    const std::string name =
        create_stamped_file("HPCG-Benchmark_3.1_{:%Y-%m-%d_%H-%M-%S}.txt", json_file_);
    write_text(name, benchmark_report(record));
    progress("Wrote " + name);
  });
  std::cout << summary(record) << std::flush;
  if (!json_file_.empty()) attempt([&] { write_text(json_file_, json_report(record)); });
  attempt([&] {
    log_.close();
    if (!log_) throw Error(fmt::format("Cannot write all of '{}'.", log_file_));
  });
  if (!failures.empty()) throw Error(failures);
}

}  // namespace hpcg

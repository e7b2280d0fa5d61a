// The main function of every program: no failure ends with a status of success.
#pragma once

#include <cerrno>
#include <cstdio>
#include <iostream>
#include <sstream>

#include <polychrome/io/output_file.hpp>

#include "exit_status.hpp"
#include "signals.hpp"

namespace polychrome::apps {

/// Stands behind std::cout, and keeps the cause of a failed write until the program ends. So a
/// full log does not cost a long run its results.
class CheckedConsole : private std::stringbuf {
 public:
  CheckedConsole() : previous_(std::cout.rdbuf(this)) {}
  CheckedConsole(const CheckedConsole&) = delete;
  CheckedConsole& operator=(const CheckedConsole&) = delete;
  ~CheckedConsole() override {
    std::cout.flush();
    std::cout.rdbuf(previous_);
  }

  void check() {
    sync();
    if (error_number_ != 0) io::refuse_output(io::standard_output, error_number_);
  }

 private:
  int sync() override {
    const std::string text = str();
    str({});
    if (std::fputs(text.c_str(), stdout) == EOF || std::fflush(stdout) == EOF)
      error_number_ = errno;
    return 0;
  }

  std::streambuf* previous_;
  int error_number_ = 0;
};

/// Returns the status of `work()`, unless it throws or what it printed was lost.
template <class Work>
ExitStatus run_program(const char* program, const Work& work) try {
  remove_drafts_on_signals();
  CheckedConsole console;
  const ExitStatus status = work();
  console.check();
  return status;
} catch (const std::exception& error) {
  std::cerr << program << ": " << error.what() << '\n';
  return bad_input;
}

}  // namespace polychrome::apps

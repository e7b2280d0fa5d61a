// What a program does when it is told to stop.
#pragma once

#include <csignal>
#include <initializer_list>

#include <polychrome/io/draft.hpp>

namespace polychrome::apps {

/// The process still dies of the signal, as its shell or its scheduler expects.
inline void remove_drafts_on_signals() {
  struct sigaction cleanup = {};
  sigfillset(&cleanup.sa_mask);
  cleanup.sa_handler = [](int number) {
    io::remove_drafts();
    std::signal(number, SIG_DFL);
    std::raise(number);
  };
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ}) {
    struct sigaction inherited = {};
    sigaction(number, nullptr, &inherited);
    // What nohup ignores must stay ignored.
    if (inherited.sa_handler == SIG_DFL) sigaction(number, &cleanup, nullptr);
  }
}

}  // namespace polychrome::apps

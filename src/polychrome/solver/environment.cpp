#include <cstdlib>

#include <polychrome/core/error.hpp>
#include <polychrome/solver/environment.hpp>

namespace polychrome {

void set_options_from_environment(Options& options) {
  const char* const value = std::getenv(options_variable);
  const std::string_view text = value != nullptr ? value : "";
  if (text.find_first_not_of(" \t\r\n") == std::string_view::npos) return;
  try {
    if (text.find_first_of("={") == std::string_view::npos || text.ends_with(".json")) {
      read_options(options, text);
    } else {
      set_options(options, text);
    }
  } catch (const Error& error) {
    throw Error(message(options_variable, ": ", error.what()));
  }
}

}  // namespace polychrome

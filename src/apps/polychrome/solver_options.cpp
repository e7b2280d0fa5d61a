#include "solver_options.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <set>

#include <polychrome/core/error.hpp>
#include <polychrome/io/file.hpp>

namespace polychrome::cli {
namespace {

using Json = nlohmann::ordered_json;

Json parse(const std::string& text) {
  std::set<std::string> names;
  const auto refuse_repeats = [&](int depth, Json::parse_event_t event, const Json& name) {
    if (event == Json::parse_event_t::key && depth == 1 && !names.insert(name).second)
      throw Error(message(name.dump(), " is given twice."));
    return true;
  };
  return Json::parse(text, refuse_repeats, /*allow_exceptions=*/true, /*ignore_comments=*/true);
}

void apply_recipe(const Json& recipe, Options& options) {
  if (!recipe.is_object()) throw Error(R"(expected an object, such as {"solver": "gmres"}.)");
  for (const auto& [name, value] : recipe.items()) {
    if (value.is_string()) {
      set_option(options, name, value.get<std::string>());
    } else {
      // JSON has one kind of number, so 30.0 is a count too.
      set_option(options, name,
                 value.is_number_float() ? fmt::to_string(value.get<double>()) : value.dump());
    }
  }
}

void apply_file(const std::string& file, Options& options) {
  constexpr std::size_t longest = 1 << 16;
  std::string text(longest + 1, '\0');
  text.resize(io::InputFile(file).read(text.data(), text.size()));
  try {
    if (text.size() > longest) throw Error("a file of options is at most 64 KiB long.");
    apply_recipe(parse(text), options);
  } catch (const Json::exception& error) {
    // What follows the JSON library's own tag for the error.
    const std::string cause = error.what();
    throw Error(message(file, ": ", cause.substr(cause.find(' ') + 1), ". It must be UTF-8 JSON."));
  } catch (const Error& error) {
    throw Error(message(file, ": ", error.what()));
  }
}

}  // namespace

Options read_options(const SolveRequest& request) {
  Options options;
  if (request.options_file) apply_file(*request.options_file, options);
  for (const auto& [name, value] : request.options) set_option(options, name, value);
  check_options(options);
  const Preconditioning named = options.preconditioner;
  if (request.coordinates && named != Preconditioning::automatic && named != Preconditioning::amg)
    throw Error(message("--coordinates is for the preconditioner amg, not ", name_of(named), "."));
  return options;
}

}  // namespace polychrome::cli

#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>
#include <sstream>

#include <polychrome/core/error.hpp>
#include <polychrome/io/file.hpp>
#include <polychrome/io/option_text.hpp>

namespace polychrome::io {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t longest_text = 1 << 16;
constexpr int deepest_object = 16;

void check_length(std::string_view text) {
  if (text.size() > longest_text) throw Error("Options are at most 64 KiB long.");
}

Json parse(std::string_view text) {
  // The parser would keep the last of two equal names in an object.
  std::vector<std::set<std::string>> names;
  const auto check = [&](int depth, Json::parse_event_t event, const Json& name) {
    if (depth > deepest_object) throw Error("The options nest too deeply.");
    if (event == Json::parse_event_t::object_start) names.emplace_back();
    if (event == Json::parse_event_t::object_end) names.pop_back();
    if (event == Json::parse_event_t::key && !names.back().insert(name).second) {
      throw Error(message(name.dump(), " is given twice."));
    }
    return true;
  };
  try {
    return Json::parse(text, check, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    // What follows the JSON library's own tag for the error.
    const std::string cause = error.what();
    throw Error(message(cause.substr(cause.find(' ') + 1), ". It must be UTF-8 JSON."));
  }
}

void flatten(const Json& object, const std::string& prefix, OptionPairs& pairs) {
  for (const auto& [key, value] : object.items()) {
    const std::string name = prefix + key;
    if (value.is_object()) {
      flatten(value, name + '.', pairs);
    } else if (std::ranges::count(pairs, name, &OptionPairs::value_type::first) > 0) {
      throw Error(message('"', name, "\" is given twice."));
    } else {
      pairs.emplace_back(name, value.is_string() ? value.get<std::string>() : value.dump());
    }
  }
}

}  // namespace

OptionPairs parse_json_options(std::string_view text) {
  check_length(text);
  const Json object = parse(text);
  if (!object.is_object()) throw Error(R"(expected an object, such as {"solver": "gmres"}.)");
  OptionPairs pairs;
  flatten(object, "", pairs);
  return pairs;
}

OptionPairs parse_options(std::string_view text) {
  check_length(text);
  const std::size_t start = text.find_first_not_of(" \t\r\n");
  if (start != std::string_view::npos && text[start] == '{') return parse_json_options(text);
  std::string spaced;
  for (const char letter : text) {
    if (letter == '=') {
      spaced += " = ";
    } else {
      spaced += letter == ',' || letter == ';' ? ' ' : letter;
    }
  }
  OptionPairs pairs;
  std::istringstream words(spaced);
  for (std::string name, sign, value; words >> name;) {
    if (!(words >> sign >> value) || sign != "=") {
      throw Error(message("Options are name=value pairs, but \"", name, "\" has no value."));
    }
    pairs.emplace_back(name, value);
  }
  return pairs;
}

std::string read_option_file(const std::filesystem::path& path) {
  std::string text(longest_text + 1, '\0');
  text.resize(InputFile(path).read(text.data(), text.size()));
  if (text.size() > longest_text) {
    throw Error(message(path.string(), ": a file of options is at most 64 KiB long."));
  }
  return text;
}

}  // namespace polychrome::io

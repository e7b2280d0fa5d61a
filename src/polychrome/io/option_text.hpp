// Options as people write them: in pairs, or in JSON. Names and values stay text here.
#pragma once

#include <array>
#include <charconv>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace polychrome::io {

using OptionPairs = std::vector<std::pair<std::string, std::string>>;

/// An object inside the object gives dotted names. Comments are allowed, and repeated names are
/// not.
OptionPairs parse_json_options(std::string_view text);

/// The same if the text starts with a brace. Otherwise `name=value` pairs between spaces, commas or
/// semicolons.
OptionPairs parse_options(std::string_view text);

/// The shortest text that reads back exactly.
template <class Number>
std::string text_of(Number value) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

/// Throws if the file is longer than any options are.
std::string read_option_file(const std::filesystem::path& path);

}  // namespace polychrome::io

// Decimal integers as users type them.
#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace hpcg {

/// Nothing unless all of `text` is one decimal int.
inline std::optional<int> whole_number(std::string_view text) {
  if (!text.empty() && text.front() == '+') text.remove_prefix(1);
  int value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

inline bool starts_like_number(std::string_view text) {
  const std::size_t digit = text.find_first_of("0123456789");
  return digit == 0 || (digit == 1 && (text.front() == '+' || text.front() == '-'));
}

}  // namespace hpcg

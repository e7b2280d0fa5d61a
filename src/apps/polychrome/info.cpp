#include "info.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace polychrome::cli {
namespace {

using Json = nlohmann::ordered_json;

Json facts(const io::MatrixProfile& profile) {
  // In the order of MatrixSymmetry.
  const char* const symmetries[] = {"symmetric", "hermitian", "skew", "pattern only", "none"};
  return {{"rows", profile.rows},
          {"columns", profile.columns},
          {"values", profile.is_complex ? "complex" : "real"},
          {"entries", profile.entries},
          {"stored_zeros", profile.stored_zeros},
          {"shortest_row", profile.shortest_row},
          {"longest_row", profile.longest_row},
          {"bandwidth", profile.bandwidth},
          {"symmetry", symmetries[static_cast<int>(profile.symmetry)]},
          {"zero_diagonals", profile.zero_diagonals},
          {"dominant_rows", profile.dominant_rows}};
}

}  // namespace

std::string info_text(const io::MatrixProfile& profile) {
  const Json all = facts(profile);
  std::string text;
  for (const auto& [key, value] : all.items()) {
    std::string label = key;
    std::replace(label.begin(), label.end(), '_', ' ');
    text += fmt::format("{:<16}{}\n", label,
                        value.is_string() ? value.get<std::string>() : value.dump());
  }
  return text;
}

std::string info_json(const io::MatrixProfile& profile) {
  return facts(profile).dump(2) + "\n";
}

}  // namespace polychrome::cli

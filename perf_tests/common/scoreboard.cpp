#include "scoreboard.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace polychrome::bench {
namespace {

std::string show(const Entry& entry) {
  std::string text = entry.name;
  for (const Figure& figure : entry.figures) {
    text += fmt::format("{}{}{}", &figure == entry.figures.data() ? " " : "/",
                        entry.was_cut_short ? ">" : "", show_seconds(figure.seconds));
  }
  return entry.remark.empty() ? text : fmt::format("{} ({})", text, entry.remark);
}

const Entry* best_peer(const std::vector<Entry>& entries, std::size_t figure) {
  const Entry* best = nullptr;
  for (const Entry& entry : entries) {
    if (entry.is_ours || entry.figures.empty()) continue;
    if (best == nullptr || entry.figures[figure].seconds < best->figures[figure].seconds) {
      best = &entry;
    }
  }
  return best;
}

}  // namespace

std::string show_seconds(double seconds) {
  if (seconds < 0.9995e-3) return fmt::format("{:.3g}us", seconds * 1e6);
  if (seconds < 0.9995) return fmt::format("{:.3g}ms", seconds * 1e3);
  return fmt::format("{:.3g}s", seconds);
}

std::string Scoreboard::add(const std::string& comparison, const std::string& matrix,
                            const std::vector<Entry>& entries) {
  std::string times;
  std::string ratios;
  for (const Entry& entry : entries) {
    times += " | " + show(entry);
    const std::string title = fmt::format("{} {}", comparison, entry.name);
    if (entry.figures.empty() || entry.was_cut_short) {
      unfinished_[title] += " " + matrix;
      if (entry.is_ours) ratios += " -";
      continue;
    }
    for (std::size_t k = 0; entry.is_ours && k < entry.figures.size(); ++k) {
      const Entry* peer = best_peer(entries, k);
      if (peer == nullptr) break;
      const Ratio ratio{peer->figures[k].seconds / entry.figures[k].seconds, peer->was_cut_short,
                        matrix};
      ratios_[title + ", " + entry.figures[k].measure].push_back(ratio);
      ratios += fmt::format("{}{}{:.2f}x", k == 0 ? " " : "/", ratio.is_lower_bound ? ">" : "",
                            ratio.value);
    }
  }
  return fmt::format("{} {:<19}{}{}\n", comparison, matrix, ratios, times);
}

std::string Scoreboard::summary() const {
  std::string text;
  for (const auto& [title, ratios] : ratios_) {
    double logarithms = 0;
    int bounds = 0;
    for (const Ratio& ratio : ratios) {
      logarithms += std::log(ratio.value);
      bounds += ratio.is_lower_bound ? 1 : 0;
    }
    const Ratio& least =
        *std::min_element(ratios.begin(), ratios.end(),
                          [](const Ratio& a, const Ratio& b) { return a.value < b.value; });
    text +=
        fmt::format("{}: geometric mean {:.2f}x of {} cases{}, minimum {}{:.2f}x on {}\n", title,
                    std::exp(logarithms / static_cast<double>(ratios.size())), ratios.size(),
                    bounds > 0 ? fmt::format(" ({} are lower bounds)", bounds) : "",
                    least.is_lower_bound ? ">" : "", least.value, least.matrix);
  }
  for (const auto& [title, matrices] : unfinished_) {
    text += fmt::format("{} did not finish:{}\n", title, matrices);
  }
  return text;
}

}  // namespace polychrome::bench

#include "charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace polychrome::cli {
namespace {

template <class Integer>
Integer divide_up(Integer dividend, Integer divisor) {
  return dividend / divisor + (dividend % divisor != 0 ? 1 : 0);
}

/// The smallest of 1, 2, 5, 10, 20 and so on that cuts `span` into at most `parts`.
Offset round_step(Offset span, Offset parts) {
  for (Offset power = 1;; power *= 10) {
    for (const Offset digit : {1, 2, 5}) {
      if (digit * power * parts >= span) return digit * power;
    }
  }
}

/// Maps iterations and powers of ten to a place in the convergence chart.
class Axes {
 public:
  static constexpr double left = 52;
  static constexpr double right = 540;
  static constexpr double top = 14;
  static constexpr double bottom = 344;

  explicit Axes(const SolveRecord& record)
      : iterations_(std::max(
            {record.result.iterations, static_cast<int>(record.result.history.size()), 1})) {
    for (const double residual : record.result.history) include(residual);
    include(record.result.relative_residual);
    include(record.tolerance);
  }

  double x(double iteration) const { return left + (right - left) * iteration / iterations_; }
  /// Zero lies on the lower edge.
  double y(double residual) const {
    return y_of_power(std::max<double>(std::log10(residual), lowest_));
  }

  std::string grid() const {
    std::string svg;
    const auto decades = static_cast<int>(round_step(highest_ - lowest_, 10));
    for (int power = highest_; power >= lowest_; --power) {
      if (power % decades != 0) continue;
      svg += fmt::format(R"(<path class="grid" d="M{0} {2:.1f}H{1}"/>)"
                         R"(<text x="{0}" y="{2:.1f}" dx="-8" dy="4" text-anchor="end">{3}</text>)",
                         left, right, y_of_power(power),
                         power == 0 ? "1" : fmt::format("1e{}", power));
    }
    for (Offset tick = 0; tick <= iterations_; tick += round_step(iterations_, 6)) {
      svg += fmt::format(R"(<text x="{:.1f}" y="{}" text-anchor="middle">{}</text>)",
                         x(static_cast<double>(tick)), bottom + 20, tick);
    }
    return svg + fmt::format(R"(<text x="{}" y="{}" text-anchor="middle">iteration</text>)",
                             (left + right) / 2, bottom + 40);
  }

 private:
  void include(double residual) {
    if (!std::isfinite(residual) || residual <= 0) return;
    lowest_ = std::min(lowest_, static_cast<int>(std::ceil(std::log10(residual))) - 1);
    highest_ = std::max(highest_, static_cast<int>(std::ceil(std::log10(residual))));
  }
  double y_of_power(double power) const {
    return top + (bottom - top) * (highest_ - power) / (highest_ - lowest_);
  }

  int iterations_;
  int lowest_ = -1;
  int highest_ = 0;
};

/// A long history is drawn by the least and the greatest value of each stretch, so peaks survive.
std::string curve_points(const std::vector<double>& history, const Axes& axes) {
  constexpr std::ptrdiff_t most_stretches = 400;
  const auto begin = history.begin();
  const auto end =
      std::find_if(begin, history.end(), [](double residual) { return !std::isfinite(residual); });
  const std::ptrdiff_t stretch = divide_up(end - begin, most_stretches);
  std::string points;
  for (auto first = begin; first < end;) {
    const auto last = first + std::min(stretch, end - first);
    const auto [least, greatest] = std::minmax_element(first, last);
    for (const auto point : {std::min(least, greatest), std::max(least, greatest)}) {
      points += fmt::format("{:.1f},{:.1f} ", axes.x(static_cast<double>(point - begin + 1)),
                            axes.y(*point));
    }
    first = last;
  }
  return points;
}

}  // namespace

Index pattern_cell_size(Index rows) {
  constexpr Index most_cells = 128;
  return std::max(divide_up(rows, most_cells), 1);
}

std::string pattern_svg(const System& system) {
  const Index cell_size = pattern_cell_size(system.rows());
  const Index cells = std::max(divide_up(system.rows(), cell_size), 1);
  std::vector<Offset> counts(cells * cells);
  for (Index row = 0; row < system.rows(); ++row) {
    Offset* const line = &counts[row / cell_size * cells];
    for (Offset entry = system.offsets[row]; entry < system.offsets[row + 1]; ++entry)
      ++line[system.columns[entry] / cell_size];
  }

  constexpr int shades = 6;
  const auto most = static_cast<double>(*std::max_element(counts.begin(), counts.end()));
  std::array<std::string, shades> paths;
  for (Index cell = 0; cell < cells * cells; ++cell) {
    if (counts[cell] == 0) continue;
    const double strength = most > 1 ? std::log(counts[cell]) / std::log(most) : 1;
    paths[std::lround(strength * (shades - 1))] +=
        fmt::format("M{} {}h1", cell % cells, cell / cells);
  }
  std::string svg = fmt::format(
      R"(<svg class="pattern" viewBox="0 -.5 {0} {0}" role="img" aria-label="Pattern">)", cells);
  for (int shade = 0; shade < shades; ++shade) {
    svg += fmt::format(R"(<path opacity="{:.2f}" d="{}"/>)", 0.3 + 0.7 * shade / (shades - 1),
                       paths[shade]);
  }
  return svg + "</svg>";
}

std::string convergence_svg(const SolveRecord& record) {
  const Result& result = record.result;
  const Axes axes(record);
  std::string svg =
      R"(<svg viewBox="0 0 560 390" role="img" aria-label="Convergence">)" + axes.grid();
  svg += fmt::format(R"(<path class="goal" d="M{0} {2:.1f}H{1}"/>)"
                     R"(<text x="{0}" y="{2:.1f}" dx="6" dy="-6">tolerance</text>)",
                     Axes::left, Axes::right, axes.y(record.tolerance));
  svg +=
      fmt::format(R"(<polyline class="curve" points="{}"/>)", curve_points(result.history, axes));
  if (std::isfinite(result.relative_residual)) {
    svg += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="5"/>)", axes.x(result.iterations),
                       axes.y(result.relative_residual));
  }
  return svg + "</svg>";
}

}  // namespace polychrome::cli

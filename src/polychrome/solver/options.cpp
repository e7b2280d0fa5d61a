#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <functional>
#include <limits>
#include <type_traits>

#include <polychrome/core/error.hpp>
#include <polychrome/solver/options.hpp>

namespace polychrome {
namespace {

using Words = std::vector<std::string>;

/// An option, and how its text and its member of Options turn into each other.
struct Rule {
  OptionInfo info;
  /// Changes nothing and returns false if the text is not allowed.
  std::function<bool(Options&, std::string_view)> read;
  std::function<std::string(const Options&)> write;
};

/// "a, b or c".
std::string alternatives(const Words& words) {
  std::string text = words.front();
  for (std::size_t i = 1; i < words.size(); ++i) {
    text += (i + 1 < words.size() ? ", " : " or ") + words[i];
  }
  return text;
}

/// The shortest text that reads back exactly.
template <class Number>
std::string text_of(Number value) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

struct Interval {
  double low;
  double high;
  bool has_ends = true;

  template <class Number>
  std::optional<Number> read(std::string_view text) const {
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    const bool is_inside = has_ends ? value >= low && value <= high : value > low && value < high;
    if (error != std::errc() || end != text.data() + text.size() || !is_inside) return std::nullopt;
    if (std::is_integral_v<Number> && value != std::floor(value)) return std::nullopt;
    return static_cast<Number>(value);
  }

  template <class Number>
  std::string describe() const {
    return (has_ends ? "" : "above ") + text_of(static_cast<Number>(low)) +
           (has_ends ? " to " : " and below ") + text_of(static_cast<Number>(high));
  }
};

/// `words` are in the order of the enumerators.
template <class Enum>
Rule choice(const char* name, Enum Options::* member, const Words& words, const char* help) {
  return {{name, alternatives(words), help},
          [=](Options& options, std::string_view text) {
            const auto found = std::find(words.begin(), words.end(), text);
            if (found != words.end()) options.*member = static_cast<Enum>(found - words.begin());
            return found != words.end();
          },
          [=](const Options& options) {
            const auto index = static_cast<std::size_t>(options.*member);
            return index < words.size() ? words[index] : text_of(static_cast<int>(index));
          }};
}

template <class Number>
Rule number(const char* name, Number Options::* member, Interval range, const char* help) {
  return {{name, range.describe<Number>(), help},
          [=](Options& options, std::string_view text) {
            const auto value = range.read<Number>(text);
            if (value) options.*member = *value;
            return value.has_value();
          },
          [=](const Options& options) { return text_of(options.*member); }};
}

Rule number_or_auto(const char* name, std::optional<double> Options::* member, Interval range,
                    const char* help) {
  return {{name, "auto, or " + range.describe<double>(), help},
          [=](Options& options, std::string_view text) {
            const auto value = range.read<double>(text);
            if (!value && text != "auto") return false;
            options.*member = value;
            return true;
          },
          [=](const Options& options) {
            return options.*member ? text_of(*(options.*member)) : "auto";
          }};
}

const std::vector<Rule>& rules() {
  static const std::vector<Rule> table{
      choice("solver", &Options::solver, {"auto", "cg", "gmres", "bicgstab"}, "The Krylov method"),
      choice("preconditioner", &Options::preconditioner,
             {"auto", "none", "jacobi", "chebyshev", "symgs", "ssor", "ilu0", "ic0", "ilut",
              "direct", "amg", "multigrid", "user"},
             "The preconditioner"),
      number_or_auto("tolerance", &Options::tolerance, {0, 1},
                     "The true residual to reach, relative to b: by default 1e-8, or 1e-5 in "
                     "single precision"),
      number("max_iterations", &Options::max_iterations, {0, std::numeric_limits<int>::max()},
             "The most iterations in a solve, over all the methods that it tries"),
      choice("ordering", &Options::ordering, {"auto", "colour", "natural"},
             "The order in which symgs, ssor, ilu0, ic0 and multigrid sweep the rows"),
      number("restart", &Options::restart, {1, 1000}, "The iterations after which gmres restarts"),
      number("relaxation", &Options::relaxation, {0, 2, false}, "The factor omega of ssor"),
      number("chebyshev_degree", &Options::chebyshev_degree, {1, 100},
             "The degree of the chebyshev polynomial"),
      number("drop_tolerance", &Options::drop_tolerance, {0, 1},
             "The share of its pivot below which ilut drops an entry"),
      number("fill", &Options::fill, {1, 1000},
             "The most entries in the factors of ilut, as a multiple of those in the matrix"),
      number("max_factor_entries", &Options::max_factor_entries, {0, 500'000'000},
             "The most entries in the factors of ilut or direct on one rank"),
      number("strength_threshold", &Options::strength_threshold, {0, 1},
             "The share of its row's largest entry from which amg takes an entry as strong"),
      number("block_size", &Options::block_size, {0, 8},
             "The unknowns at each node, for amg: 0 finds them from the pattern"),
      number("smoother_degree", &Options::smoother_degree, {1, 10},
             "The smoothing steps of amg before each coarse correction, and after it"),
      choice("preconditioner_precision", &Options::preconditioner_precision,
             {"auto", "full", "single"}, "The precision in which the preconditioner is stored"),
      choice("column_storage", &Options::column_storage, {"auto", "listed", "narrow"},
             "Whether a swept matrix stores its column indices in fewer bytes"),
      choice("carry_sums", &Options::carry_sums, {"false", "true"},
             "Whether multigrid reuses the sums of its first smoothing"),
      choice("compressible_memory", &Options::compressible_memory, {"false", "true"},
             "Whether a swept matrix goes in memory that the GPU compresses")};
  return table;
}

const Rule& rule_for(std::string_view name) {
  Words names;
  for (const Rule& rule : rules()) {
    if (rule.info.name == name) return rule;
    names.push_back(rule.info.name);
  }
  throw Error(message("There is no option \"", name, "\". Use ", alternatives(names), "."));
}

}  // namespace

const std::vector<OptionInfo>& option_table() {
  static const std::vector<OptionInfo> table = [] {
    std::vector<OptionInfo> infos;
    for (const Rule& rule : rules()) infos.push_back(rule.info);
    return infos;
  }();
  return table;
}

void set_option(Options& options, std::string_view name, std::string_view value) {
  const Rule& rule = rule_for(name);
  if (rule.read(options, value)) return;
  throw Error(
      message("The option ", name, " must be ", rule.info.allowed, ", not \"", value, "\"."));
}

std::string get_option(const Options& options, std::string_view name) {
  return rule_for(name).write(options);
}

void check_options(const Options& options) {
  Options copy;
  for (const Rule& rule : rules()) set_option(copy, rule.info.name, rule.write(options));
}

std::string name_of(Method method) {
  return get_option({method}, "solver");
}

std::string name_of(Preconditioning preconditioning) {
  return get_option({Method::automatic, preconditioning}, "preconditioner");
}

}  // namespace polychrome

#include <algorithm>
#include <charconv>
#include <cmath>
#include <functional>
#include <limits>
#include <type_traits>

#include <polychrome/core/error.hpp>
#include <polychrome/io/option_text.hpp>
#include <polychrome/solver/methods.hpp>

namespace polychrome {
namespace {

using io::text_of;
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

template <class Info>
Words names_in(const std::vector<Info>& methods) {
  Words names{"auto"};
  for (const Info& method : methods) names.emplace_back(method.name);
  return names;
}

const std::vector<Rule>& rules() {
  static const std::vector<Rule> table{
      choice("solver", &Options::solver, names_in(krylov_methods()), "The Krylov method"),
      choice("preconditioner", &Options::preconditioner, names_in(preconditioners()),
             "The preconditioner"),
      number_or_auto("tolerance", &Options::tolerance, {0, 1},
                     "The true residual to reach, relative to b: by default 1e-8, or 1e-5 in "
                     "single precision"),
      number("absolute_tolerance", &Options::absolute_tolerance, {0, 1e300},
             "The 2-norm of the true residual at which a solve ends, whatever the tolerance"),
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
             "The unknowns at each node or cell, for amg, cpr and the block methods: 0 finds them "
             "from the pattern"),
      number("smoother_degree", &Options::smoother_degree, {1, 10},
             "The steps of amg's smoother, or of a named one, on each side of a coarse correction"),
      number("coarse_rows", &Options::coarse_rows, {1, std::numeric_limits<int>::max()},
             "The rows at which amg stops coarsening"),
      choice("schur_form", &Options::schur_form, {"auto", "triangular", "diagonal"},
             "The blocks that schur inverts: by default the diagonal ones under minres"),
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

/// The part that a dotted name begins with, and the rest of the name.
std::pair<Part, std::string_view> split_name(std::string_view name) {
  constexpr std::ptrdiff_t deepest = 4;
  if (std::ranges::count(name, '.') > deepest) {
    throw Error(message("Options nest at most ", deepest, " deep, unlike \"", name, "\"."));
  }
  const std::string_view head = name.substr(0, name.find('.'));
  Words names;
  for (const PartInfo& part : parts()) {
    if (part.name == head) return {part.id, name.substr(head.size() + 1)};
    names.emplace_back(part.name);
  }
  throw Error(
      message("There is no part \"", head, "\" of a method. Use ", alternatives(names), "."));
}

bool is_dotted(std::string_view name) {
  return name.find('.') != std::string_view::npos;
}

std::string_view last_word(std::string_view name) {
  return name.substr(name.rfind('.') + 1);
}

/// Throws unless each word before the last names a part.
void check_parts(std::string_view name) {
  while (is_dotted(name)) name = split_name(name).second;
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
  check_parts(name);
  const Rule& rule = rule_for(last_word(name));
  Options of_part;
  if (!rule.read(is_dotted(name) ? of_part : options, value)) {
    throw Error(
        message("The option ", name, " must be ", rule.info.allowed, ", not \"", value, "\"."));
  }
  if (!is_dotted(name)) return;
  if (of_part.preconditioner != Preconditioning::automatic &&
      info_of(of_part.preconditioner).has(Trait::needs_caller)) {
    throw Error(message("The option ", name, " cannot be ", value,
                        ", which only the outermost solver can be given."));
  }
  options.nested[std::string(name)] = rule.write(of_part);
}

std::string get_option(const Options& options, std::string_view name) {
  if (!is_dotted(name)) return rule_for(name).write(options);
  const auto [part, rest] = split_name(name);
  return get_option(options_of(part, options), rest);
}

std::vector<std::pair<std::string, std::string>> list_options(const Options& options) {
  std::vector<std::pair<std::string, std::string>> all;
  for (const Rule& rule : rules()) all.emplace_back(rule.info.name, rule.write(options));
  all.insert(all.end(), options.nested.begin(), options.nested.end());
  return all;
}

void set_options(Options& options, std::string_view text) {
  Options changed = options;
  for (const auto& [name, value] : io::parse_options(text)) set_option(changed, name, value);
  options = std::move(changed);
}

void read_options(Options& options, const std::filesystem::path& path) {
  const std::string text = io::read_option_file(path);
  try {
    Options changed = options;
    for (const auto& [name, value] : io::parse_json_options(text)) set_option(changed, name, value);
    options = std::move(changed);
  } catch (const Error& error) {
    throw Error(message(path.string(), ": ", error.what()));
  }
}

void check_options(const Options& options) {
  Options copy;
  for (const auto& [name, value] : list_options(options)) set_option(copy, name, value);
  for (const auto& [name, value] : options.nested) {
    if (!is_dotted(name)) throw Error(message("The nested option ", name, " names no part."));
  }
}

std::string name_of(Method method) {
  return get_option({method}, "solver");
}

std::string name_of(Preconditioning preconditioning) {
  return get_option({Method::automatic, preconditioning}, "preconditioner");
}

}  // namespace polychrome

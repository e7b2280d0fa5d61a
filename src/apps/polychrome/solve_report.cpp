#include "solve_report.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "charts.hpp"
#include "solve_json.hpp"

namespace polychrome::cli {
namespace {

constexpr const char* style = R"(
:root { color-scheme: light dark; --page: #f4f5f8; --card: #fff; --ink: #1b2130; --soft: #5d667a;
  --line: #e0e3ea; --accent: #3456d1; --good: #13795b; --bad: #c03434 }
@media (prefers-color-scheme: dark) { :root { --page: #12151c; --card: #1b202b; --ink: #e8ebf2;
  --soft: #9aa3b6; --line: #303747; --accent: #86a2ff; --good: #4ccfa2; --bad: #ff8585 } }
body { margin: 0 auto; padding: 32px 20px; max-width: 1040px; background: var(--page);
  color: var(--ink); font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
.converged { --verdict: var(--good) } .failed { --verdict: var(--bad) }
h1 { margin: 0; font-size: 28px } h2 { margin: 0 0 12px; font-size: 16px }
header p { margin: 4px 0 20px; color: var(--soft) } header b { color: var(--verdict) }
.row { display: flex; flex-wrap: wrap; column-gap: 16px }
section { flex: 1 1 300px; min-width: 0; margin-bottom: 16px; padding: 16px 20px;
  background: var(--card); border: 1px solid var(--line); border-radius: 10px }
.wide { flex: 1.5 1 450px } .figure { flex: 1 1 150px } .figure b { display: block; font-size: 20px }
small { color: var(--soft); font-size: 13px } svg { display: block; width: 100%; margin-bottom: 8px }
.pattern { outline: 1px solid var(--line); stroke: var(--accent); shape-rendering: crispEdges }
text { fill: var(--soft); font-size: 12px } circle { fill: var(--verdict) }
.grid { stroke: var(--line) } .goal { stroke: var(--soft); stroke-dasharray: 5 4 }
.curve { fill: none; stroke: var(--accent); stroke-width: 2; stroke-linejoin: round }
table { width: 100%; border-collapse: collapse; font-size: 14px }
th, td { padding: 5px 12px 5px 0; text-align: left; vertical-align: baseline }
tr + tr { border-top: 1px solid var(--line) }
th { color: var(--soft); font-weight: 400; white-space: nowrap }
.number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }
.share { width: 100% } .share div { height: 10px; border-radius: 3px; background: var(--accent) }
)";

std::string escaped(const std::string& text) {
  std::string html;
  for (const char character : valid_utf8(text)) {
    const bool is_markup = std::string_view("<>&\"'").find(character) != std::string_view::npos;
    html += is_markup ? fmt::format("&#{};", int{character}) : std::string(1, character);
  }
  return html;
}

std::string section(const char* title, const std::string& html, const char* kind = "") {
  return fmt::format("<section class=\"{}\"><h2>{}</h2>\n{}</section>\n", kind, title, html);
}

std::string side_by_side(const std::string& html) {
  return "<div class=\"row\">\n" + html + "</div>\n";
}

std::string table(const std::string& rows) {
  return "<table>\n" + rows + "</table>";
}

std::string fact(const std::string& name, const std::string& text) {
  return fmt::format("<tr><th>{}</th><td>{}</td></tr>\n", escaped(name), escaped(text));
}

std::string headline_figures(const SolveRecord& record) {
  const Result& result = record.result;
  const auto figure = [](const char* name, const std::string& text) {
    return fmt::format("<section class=\"figure\"><small>{}</small><b>{}</b></section>\n", name,
                       escaped(text));
  };
  return side_by_side(
      figure("Method", method_text(result.solver, result.preconditioner)) +
      figure("Iterations", fmt::to_string(result.iterations)) +
      figure("True relative residual", fmt::format("{:.2e}", result.relative_residual)) +
      figure("Estimated error", estimate_text(result.error_estimate)) +
      figure("Total time", duration_text(record.seconds.total)));
}

std::string drawings(const SolveRecord& record, const System& system) {
  const std::string pattern_note = fmt::format(
      "<small>A cell is {0} &times; {0}. The stronger its colour, the more entries it "
      "holds.</small>",
      pattern_cell_size(record.rows));
  const char* const curve_note =
      "<small>The line is the method's own estimate of the relative residual. The dot is the true "
      "one.</small>";
  return side_by_side(section("Pattern", pattern_svg(system) + pattern_note) +
                      section("Convergence", convergence_svg(record) + curve_note, "wide"));
}

std::string abandoned_methods(const Result& result) {
  if (result.abandoned.empty()) return {};
  std::string rows;
  for (const Attempt& attempt : result.abandoned) {
    rows += fact(method_text(attempt.solver, attempt.preconditioner),
                 fmt::format("{} ({}, {})", attempt.failure,
                             counted(attempt.iterations, "iteration", "iterations"),
                             duration_text(attempt.seconds)));
  }
  return section("Tried first, and given up", table(rows));
}

std::string hierarchy(const Result& result) {
  if (result.levels.empty()) return {};
  std::string rows;
  int number = 0;
  for (const LevelSummary& level : result.levels) {
    rows += fmt::format("<tr><th>Level {}</th>", number++);
    for (const std::string& cell :
         {counted(level.rows, "row", "rows"), counted(level.entries, "entry", "entries"),
          counted(level.ranks, "rank", "ranks"), duration_text(level.setup_seconds) + " to set up"})
      rows += fmt::format(R"(<td class="number">{}</td>)", cell);
    rows += "</tr>\n";
  }
  const std::string note = fmt::format(
      "<small>The operator complexity, which is all the entries over those of level 0, is "
      "{:.2f}.</small>",
      operator_complexity(result.levels));
  return section("The multigrid hierarchy", table(rows) + note);
}

std::string times(const SolveRecord& record) {
  std::string rows;
  const auto add = [&](const char* label, double seconds, const std::string& bar) {
    rows += fmt::format(R"(<tr><th>{}</th><td class="share">{}</td><td class="number">{}</td>)"
                        R"(<td class="number">{:.0f}%</td></tr>)"
                        "\n",
                        label, bar, duration_text(seconds), 100 * seconds / record.seconds.total);
  };
  for (const Phase& phase : phases_of(record)) {
    if (phase.seconds <= 0) continue;
    add(phase.label, phase.seconds,
        fmt::format(R"(<div style="width:{:.1f}%"></div>)",
                    100 * phase.seconds / record.seconds.total));
  }
  add("Total", record.seconds.total, "");
  return section("Where the time went", table(rows), "wide");
}

std::string facts(const SolveRecord& record) {
  std::string rows =
      fact("Matrix", record.matrix_file) + fact("Size", size_text(record.rows, record.entries)) +
      fact("b", record.rhs_source) +
      fact("Values", fmt::format("{}, {} precision", record.field(), record.precision())) +
      fact("Tolerance", fmt::format("{:g}", record.tolerance)) +
      fact("Ranks", fmt::to_string(record.ranks)) + fact("Device", record.device);
  rows += fact("Scaled residual", fmt::format("{:.2e}", record.result.scaled_residual));
  for (std::size_t j = 0; record.columns.size() > 1 && j < record.columns.size(); ++j)
    rows += fact(fmt::format("Column {}", j + 1), column_text(record.columns[j]));
  if (record.true_error) rows += fact("True error", fmt::format("{:.1e}", *record.true_error));
  for (const auto& [name, value] : list_options(record.options)) {
    if (record.options.nested.contains(name) || value != get_option({}, name)) {
      rows += fact("--" + name, value);
    }
  }
  return section("The run", table(rows));
}

}  // namespace

std::string solve_report(const SolveRecord& record, const System& system) {
  const Result& result = record.result;
  return fmt::format(
      R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0}: Polychrome</title>
<style>{1}</style>
</head>
<body class="{2}">
<header><h1>{0}</h1><p><b>{3}.</b> {4}</p></header>
{5}</body>
</html>
)",
      escaped(std::filesystem::path(record.matrix_file).filename().string()), style,
      result.succeeded() ? "converged" : "failed",
      result.converged()   ? "Converged"
      : result.succeeded() ? "Solved"
                           : "Not converged",
      escaped(explain(result)),
      headline_figures(record) + abandoned_methods(result) + drawings(record, system) +
          hierarchy(result) + side_by_side(times(record) + facts(record)));
}

}  // namespace polychrome::cli

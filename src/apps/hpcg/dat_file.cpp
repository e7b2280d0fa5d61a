// hpcg.dat: two lines of free text, the sizes, the run time, and optionally the grid of ranks.
#include <algorithm>
#include <optional>
#include <sstream>

#include <polychrome/core/error.hpp>

#include "parameters.hpp"
#include "whole_number.hpp"

namespace hpcg {
namespace {

using polychrome::Error;
using polychrome::message;

struct Line {
  int number;
  std::vector<std::string> words;
};

/// The lines after the two of free text, less the blank ones. LF, CRLF and CR each end a line.
std::vector<Line> data_lines(std::string_view text) {
  std::vector<Line> lines;
  for (int number = 1; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    std::istringstream stream(std::string(text.substr(0, end)));
    text.remove_prefix(std::min(end + (text.substr(end, 2) == "\r\n" ? 2 : 1), text.size()));
    Line line{number, {}};
    for (std::string word; stream >> word;) line.words.push_back(word);
    if (number > 2 && !line.words.empty()) lines.push_back(line);
  }
  return lines;
}

/// Text may follow the numbers, even with no space. "1,800", "1.5" and "1e3" are not numbers with
/// text after them: reading their first digits would start a run that nobody meant.
std::string_view without_comment(std::string_view word) {
  const std::size_t end = std::min(word.find_first_not_of("+-0123456789"), word.size());
  return starts_like_number(word.substr(std::min(end + 1, word.size()))) ? word
                                                                         : word.substr(0, end);
}

std::vector<GlobalIndex> numbers_on(const Line& line, std::size_t count, const char* meaning) {
  std::vector<GlobalIndex> numbers;
  for (std::size_t i = 0; i < count; ++i) {
    const auto refuse = [&](const std::string& found) {
      return Error(message("hpcg.dat, line ", line.number, ": expected ", meaning, ", but found ",
                           found, "."));
    };
    if (i == line.words.size()) throw refuse(message("only ", i));
    const std::string& word = line.words[i];
    const auto number = whole_number(i + 1 == count ? without_comment(word) : word);
    constexpr std::size_t longest_quote = 40;
    if (!number) throw refuse(message("'", word.substr(0, longest_quote), "'"));
    numbers.push_back(*number);
  }
  return numbers;
}

}  // namespace

void apply_dat_file(std::string_view text, Parameters& parameters) {
  if (text.find('\0') != std::string_view::npos) {
    throw Error("hpcg.dat is not plain text. If it is UTF-16, save it as UTF-8 or ASCII.");
  }
  const std::vector<Line> lines = data_lines(text);
  if (lines.empty()) {
    throw Error("hpcg.dat has no sizes. It needs two lines of free text, then nx ny nz.");
  }
  const auto box = numbers_on(lines[0], 3, "nx ny nz, three whole numbers with spaces between");
  parameters.box = {box[0], box[1], box[2]};

  if (parameters.run_seconds == 0) {
    const GlobalIndex seconds =
        lines.size() > 1 ? numbers_on(lines[1], 1, "the run time, in whole seconds")[0] : -1;
    parameters.run_seconds = seconds < 0 ? official_seconds : seconds;
  }

  if (lines.size() > 2 && starts_like_number(lines[2].words.front())) {
    const auto ranks = numbers_on(lines[2], 3, "npx npy npz, three whole numbers");
    const bool given = *std::min_element(ranks.begin(), ranks.end()) > 0;
    if (given) parameters.ranks = {ranks[0], ranks[1], ranks[2]};
  }
}

}  // namespace hpcg

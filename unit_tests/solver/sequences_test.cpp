// One solver goes through random sequences of updates, failures and fallbacks, and must agree with
// a fresh solver at each step.
#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include <polychrome/precond/amg/suitability.hpp>

#include "verdicts.hpp"

namespace polychrome::test {
namespace {

using namespace systems;
using P = Preconditioning;

constexpr int width = 6;

/// Values on one pattern, each of which calls for another method, or fails in another way.
enum Kind { diffusion, breeze, gale, reaction, hollow, waves, scaled, floating, singular };

Entries matrix_of(Kind kind, int length) {
  Entries plain = strip({length, width});
  switch (kind) {
    case diffusion:
      break;
    case breeze:
      return strip({length, width, 1, 1, 0.1});
    case gale:
      return strip({length, width, 1, 1, 20, 1});
    case reaction:
      return strip({length, width, 1, 1, 0, 1});
    case hollow:
      // Pairs of unknowns hold each other, and none has a diagonal.
      return changed(plain, [](int row, int column, Complex value) {
        return row == column ? 0 : row / 2 == column / 2 ? 3.5 : value;
      });
    case waves:
      return strip({length, width, 1, 1, 0, -1.45});
    case scaled:
      return changed(
          plain, [](int row, int, Complex value) { return row % 5 == 0 ? 1e12 * value : value; });
    case floating:
      return strip({length, width, 1, 1, 0, 0, false});
    case singular:
      return changed(plain, [](int row, int, Complex value) { return row == 8 ? 0 : value; });
  }
  return plain;
}

/// What a step came to: an answer, or the text of an error.
struct Ending {
  std::optional<Answer> answer;
  std::string error;
};

template <class Work>
Ending ending_of(const Work& work) try {
  return {work(), {}};
} catch (const CollectiveError& error) {
  return {std::nullopt, error.what()};
}

/// A walk in random order that takes each ordered pair of `count` things in turn, a thing and
/// itself included: an Euler tour, by Hierholzer's method.
std::vector<std::size_t> every_pair(std::size_t count, std::mt19937& random) {
  std::vector<std::vector<std::size_t>> unused(count);
  for (auto& targets : unused) {
    for (std::size_t target = 0; target < count; ++target) targets.push_back(target);
    std::shuffle(targets.begin(), targets.end(), random);
  }
  std::vector<std::size_t> tour;
  for (std::vector<std::size_t> path{random() % count}; !path.empty();) {
    auto& targets = unused[path.back()];
    if (targets.empty()) {
      tour.push_back(path.back());
      path.pop_back();
    } else {
      path.push_back(targets.back());
      targets.pop_back();
    }
  }
  return tour;
}

class Walk {
 public:
  Walk(int length, const std::vector<Kind>& kinds, const Options& options, unsigned seed)
      : rig_(matrix_of(diffusion, length)), x_(random_vector(length * width, seed)), random_(seed) {
    Complex sum = 0;
    for (const Complex& value : x_) sum += value;
    for (Complex& value : x_) value -= sum / static_cast<double>(x_.size());
    for (const Kind kind : kinds) {
      const Entries matrix = matrix_of(kind, length);
      Vector b = product_of(matrix, x_);
      if (kind == singular) b[8] = 1;
      const Ending fresh = ending_of([&] { return Rig(matrix).solve(options, b); });
      steps_.push_back({kind, rig_.own_values(matrix), std::move(b), fresh});
    }
    Solver solver(rig_.matrix(), options);
    for (const std::size_t index : every_pair(kinds.size(), random_)) take(solver, steps_[index]);
  }

  /// The preconditioners that ended a solve, and the pairs that did so one after the other.
  std::set<std::string> methods;
  std::set<std::pair<std::string, std::string>> changes;

 private:
  struct Step {
    Kind kind;
    Array<double> values;
    Vector b;
    Ending fresh;
  };

  void take(Solver<double>& solver, const Step& step) {
    trail_ += message(step.kind, " ");
    SCOPED_TRACE(message(x_.size(), " rows, kinds ", trail_));
    const Ending ending = ending_of([&] {
      // An update that no solve follows, and that a named preconditioner may refuse.
      if (random_() % 6 == 0) {
        const Array<double>& values = steps_[random_() % steps_.size()].values;
        ending_of([&] { return solver.update_values(values), Answer(); });
      }
      solver.update_values(step.values);
      if (random_() % 6 == 0) misuse(solver, step);
      return rig_.solve(solver, step.b);
    });
    ASSERT_EQ(ending.error, step.fresh.error);
    if (!ending.answer) return;
    const Answer& answer = *ending.answer;
    const Answer& fresh = *step.fresh.answer;
    if (fresh.succeeded() || answer.succeeded()) {
      EXPECT_TRUE(finds(answer, x_, 1e-4));
      EXPECT_TRUE(finds(fresh, answer.x, 1e-4));
    }
    EXPECT_EQ(answer.reason == StopReason::singular, fresh.reason == StopReason::singular);
    methods.insert(answer.preconditioner);
    changes.emplace(last_method_, answer.preconditioner);
    last_method_ = answer.preconditioner;
  }

  /// Calls that are refused, and must leave no trace.
  void misuse(Solver<double>& solver, const Step& step) {
    const auto nans = on_device(std::vector<double>(length(step.values), std::nan("")));
    EXPECT_TRUE(refuses([&] { solver.update_values(nans); }, "NaN"));
    EXPECT_TRUE(refuses([&] { rig_.solve(solver, Vector(x_.size(), std::nan(""))); }, "NaN"));
  }

  Rig<double> rig_;
  Vector x_;
  std::mt19937 random_;
  std::vector<Step> steps_;
  std::string trail_;
  std::string last_method_;
};

const std::vector<Kind> all_kinds{diffusion, breeze, gale,     reaction, hollow,
                                  waves,     scaled, floating, singular};

void expect_every_change(const Walk& walk, const std::set<std::string>& methods) {
  for (const std::string& from : methods) {
    for (const std::string& to : methods) {
      EXPECT_EQ(walk.changes.count({from, to}), 1U) << from << " to " << to;
    }
  }
}

TEST(SequencesAcrossRanks, TheDefaultOnBothSidesOfTheSizeAtWhichAmgBegins) {
  const auto length = static_cast<int>(divide_up<GlobalIndex>(amg::least_suited_rows, width));
  const std::vector<Kind> kinds{diffusion, breeze, gale, reaction, hollow};
  const Walk below(length - 1, kinds, {}, 1);
  EXPECT_EQ(below.methods.count("amg"), 0U);
  expect_every_change(below, {"ic0", "ilu0", "ilut"});
  expect_every_change(Walk(length, kinds, {}, 2), {"amg", "ic0", "ilu0", "ilut"});
}

TEST(SequencesAcrossRanks, AmgToAndFromTheLastResorts) {
  const auto length = static_cast<int>(divide_up<GlobalIndex>(amg::least_suited_rows, width));
  Options options;
  options.drop_tolerance = 0.9;
  options.restart = 2;
  expect_every_change(Walk(length, {diffusion, waves}, options, 3), {"amg", "direct"});
}

TEST(SequencesAcrossRanks, TheDefaultOnBothSidesOfEachLimitOnFactors) {
  constexpr int length = 30;
  const Entries matrix = matrix_of(diffusion, length);
  const auto size = static_cast<int>(matrix.entries()) + matrix.rows;
  unsigned seed = 10;
  for (const int most_entries : {size / 4, 2 * size - 1, 2 * size, 20 * size - 1, 20 * size}) {
    Options options;
    options.max_factor_entries = most_entries;
    options.restart = matrix.rows;
    EXPECT_GE(Walk(length, all_kinds, options, ++seed).methods.size(), 3U);
  }
  Options weak;
  weak.drop_tolerance = 0.9;
  expect_every_change(Walk(length, all_kinds, weak, ++seed), {"ic0", "ilu0", "ilut", "direct"});
}

TEST(SequencesAcrossRanks, EachNamedPreconditionerOnBothSidesOfTheSizeThatAmgInverts) {
  unsigned seed = 20;
  for (const int length : {21, 22}) {
    for (const P preconditioner : built_in) {
      SCOPED_TRACE(name_of(preconditioner));
      Options options{Method::automatic, preconditioner};
      options.restart = length * width;
      const Walk walk(length, {diffusion, gale, hollow, scaled, floating}, options, ++seed);
      EXPECT_EQ(walk.methods, std::set{name_of(preconditioner)});
    }
  }
}

TEST(SequencesAcrossRanks, EachNamedMethod) {
  unsigned seed = 50;
  for (const Method method : all_methods) {
    SCOPED_TRACE(name_of(method));
    EXPECT_GE(Walk(20, all_kinds, {method}, ++seed).methods.size(), 3U);
  }
}

}  // namespace
}  // namespace polychrome::test

// The course that a solve takes through its plan, with stages whose outcomes are scripted.
#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include <polychrome/comm/communicator.hpp>
#include <polychrome/solver/failures.hpp>
#include <polychrome/solver/fallback.hpp>

namespace polychrome {
namespace {

struct Ending {
  StopReason reason;
  double gain = 1;
};

/// An unsymmetric system of 100 rows. Each run takes 100 iterations if it may.
class Script final : public StageRunner {
 public:
  SystemTraits examine() override {
    SystemTraits traits{true, has_diagonal, true, false, true};
    traits.dominant_share = 1;
    traits.is_strictly_dominant = true;
    return traits;
  }
  void update_operator() override {}
  void update_preconditioner(Update /*update*/) override {}
  std::optional<double> probe(const Stopping& /*stopping*/) override { return 1; }
  void refine() override {}
  Magnitudes magnitudes() const override { return {rounding, rounding, 1}; }
  bool has_weak_links(double /*share*/) const override { return false; }
  bool finds_b_out_of_range() override { return false; }
  bool may_be_hermitian() const override { return false; }

  void set_up(const Stage& stage) override {
    if (stage.preconditioner == lacks_memory) throw OutOfMemory("No memory.");
    if (stage.preconditioner == refused) throw CollectiveError("Refused.");
    if (are_factors_too_large && info_of(stage.preconditioner).has(Trait::runs_on_host)) {
      throw FactorsTooLarge("Too large.");
    }
    name_ = name_of(stage.method) + "+" + name_of(stage.preconditioner);
  }

  std::vector<LevelSummary> levels() const override { return {}; }
  int columns_in_step() const override { return 1; }
  void select(int /*column*/) override {}

  std::vector<Outcome> run(const std::vector<int>& /*columns*/,
                           const std::vector<Stopping>& stoppings) override {
    const Stopping& stopping = stoppings.front();
    const Ending ending = endings.at(runs.size());
    runs.push_back(message(name_, " ", stopping.max_iterations));
    Outcome outcome{{}, ending.gain};
    outcome.result.reason = ending.reason;
    outcome.result.iterations = std::min(100, stopping.max_iterations);
    outcome.result.rhs_norm = 1;
    outcome.result.relative_residual = outcome.result.scaled_residual = 1e-5;
    return {outcome};
  }

  Fallback start() {
    Options options;
    options.tolerance = 1e-8;
    return {*this, options, 100, /*is_single_precision=*/false};
  }

  std::vector<Ending> endings;
  Preconditioning refused = Preconditioning::user;
  Preconditioning lacks_memory = Preconditioning::user;
  bool has_diagonal = true;
  bool are_factors_too_large = false;
  double rounding = 1e-15;
  /// Each one's method, and the iterations that it was allowed.
  std::vector<std::string> runs;

 private:
  std::string name_;
};

using Runs = std::vector<std::string>;

TEST(Fallback, ResumesTheFastestOfTheSlowWithAllThatIsLeft) {
  Script script;
  script.refused = Preconditioning::direct;
  script.endings = {{StopReason::too_slow, 50},
                    {StopReason::iteration_limit, 2},
                    {StopReason::too_slow, 3},
                    {StopReason::converged},
                    {StopReason::converged}};
  Fallback fallback = script.start();
  EXPECT_EQ(fallback.solve({0}).front().abandoned.size(), 4U);
  EXPECT_TRUE(fallback.solve({0}).front().abandoned.empty());
  EXPECT_EQ(script.runs, (Runs{"bicgstab+ilu0 400", "gmres+ilut 400", "gmres+ilut 400",
                               "bicgstab+ilu0 9700", "bicgstab+ilu0 10000"}));
}

TEST(Fallback, BelievesARoundingLimitFromTheSecondUnstableMethod) {
  Script script;
  script.rounding = 1e-2;
  script.endings = {{StopReason::breakdown}, {StopReason::too_slow}};
  EXPECT_EQ(script.start().solve({0}).front().reason, StopReason::stagnated);
  EXPECT_EQ(script.runs, (Runs{"bicgstab+ilu0 400", "gmres+ilu0 400"}));
}

TEST(Fallback, ReportsWhatSetUpGaveUpButNotPastALackOfMemory) {
  Script script;
  script.refused = Preconditioning::ilu0;
  Fallback fallback = script.start();
  Runs told;
  for (const Attempt& tried : fallback.abandoned()) told.push_back(tried.failure);
  EXPECT_EQ(told, Runs{"Refused."});
  EXPECT_EQ(fallback.stage().preconditioner, Preconditioning::ilut);
  script.lacks_memory = Preconditioning::ilu0;
  EXPECT_THROW(script.start(), OutOfMemory);
}

TEST(Fallback, EndsWithAVerdictAndARemedyWhenNoFactorsFit) {
  Script script;
  script.has_diagonal = false;
  script.are_factors_too_large = true;
  script.endings = {{StopReason::too_slow}};
  const Result result = script.start().solve({0}).front();
  EXPECT_EQ(script.runs, Runs{"gmres+none 10000"});
  EXPECT_EQ(result.abandoned.size(), 2U);
  EXPECT_NE(explain(result).find("max_factor_entries"), std::string::npos);
}

TEST(Fallback, TriesTheFastestStageEverMoreSeldomWhileItFails) {
  Script script;
  Fallback fallback = script.start();
  std::vector<int> retries;
  for (int step = 0; step < 40; ++step) {
    const bool is_retry = fallback.stage().preconditioner == Preconditioning::ilu0;
    if (is_retry) retries.push_back(step);
    if (is_retry) script.endings.push_back({StopReason::too_slow});
    if (step == 0) script.endings.push_back({StopReason::too_slow});
    script.endings.push_back({StopReason::converged});
    EXPECT_EQ(fallback.solve({0}).front().preconditioner, "direct");
    fallback.take_new_values();
  }
  EXPECT_EQ(retries, (std::vector{0, 1, 3, 7, 15, 31}));
}

}  // namespace
}  // namespace polychrome

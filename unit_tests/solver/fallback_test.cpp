// The course that a solve takes through its plan, with stages whose outcomes are scripted.
#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include <polychrome/comm/communicator.hpp>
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
  SystemTraits examine() const override { return {true, true, true, false, true}; }
  void update_operator() override {}
  void update_preconditioner() override {}
  double rounding_error() const override { return rounding; }

  void set_up(const Stage& stage) override {
    if (stage.preconditioner == lacks_memory) throw OutOfMemory("No memory.");
    if (stage.preconditioner == refused) throw CollectiveError("Refused.");
    name_ = name_of(stage.method) + "+" + name_of(stage.preconditioner);
  }

  Outcome run(const Stopping& stopping) override {
    const Ending ending = endings.at(runs.size());
    runs.push_back(message(name_, " ", stopping.max_iterations));
    Outcome outcome{{}, ending.gain};
    outcome.result.reason = ending.reason;
    outcome.result.iterations = std::min(100, stopping.max_iterations);
    outcome.result.rhs_norm = 1;
    outcome.result.relative_residual = 1e-5;
    return outcome;
  }

  Fallback start() {
    Options options;
    options.tolerance = 1e-8;
    return {*this, options, 100, 1e-16};
  }

  std::vector<Ending> endings;
  Preconditioning refused = Preconditioning::none;
  Preconditioning lacks_memory = Preconditioning::none;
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
  EXPECT_EQ(fallback.solve().abandoned.size(), 4U);
  EXPECT_TRUE(fallback.solve().abandoned.empty());
  EXPECT_EQ(script.runs, (Runs{"bicgstab+ilu0 400", "gmres+ilut 400", "gmres+ilut 400",
                               "bicgstab+ilu0 9700", "bicgstab+ilu0 10000"}));
}

TEST(Fallback, BelievesARoundingLimitFromTheSecondUnstableMethod) {
  Script script;
  script.rounding = 1e-2;
  script.endings = {{StopReason::breakdown}, {StopReason::too_slow}};
  EXPECT_EQ(script.start().solve().reason, StopReason::stagnated);
  EXPECT_EQ(script.runs, (Runs{"bicgstab+ilu0 400", "gmres+ilu0 400"}));
}

TEST(Fallback, ReportsWhatSetUpGaveUpButNotPastALackOfMemory) {
  Script script;
  script.refused = Preconditioning::ilu0;
  Fallback fallback = script.start();
  Runs told;
  fallback.on_fallback([&](const Attempt& tried) { told.push_back(tried.failure); });
  EXPECT_EQ(told, Runs{"Refused."});
  EXPECT_EQ(fallback.stage().preconditioner, Preconditioning::ilut);
  script.lacks_memory = Preconditioning::ilu0;
  EXPECT_THROW(script.start(), OutOfMemory);
}

}  // namespace
}  // namespace polychrome

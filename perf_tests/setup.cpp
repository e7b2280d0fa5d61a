// The steps that come before a solve.
#include <polychrome/graph/colouring.hpp>

#include "harness.hpp"

namespace polychrome::perf {
namespace {

using benchmark::State;

/// These steps are rated by the size of the finest matrix, which each must read or write once.
void measure_step(State& state, const std::function<void(const Problem&)>& step) {
  const Problem& p = problem();
  const auto& own = p.natural().own();
  measure(state, static_cast<double>(bytes_of(own.offsets, own.columns, own.values)),
          [&] { step(p); });
}

bool add_step(const char* name, const std::function<void(const Problem&)>& step) noexcept {
  return add(name, [step](State& state) { measure_step(state, step); });
}

[[maybe_unused]] const bool added_setups[] = {
    add_step("setup/generate",
             [](const Problem&) { stencil_hierarchy(Execution(), world(), grid(), level_count); }),
    add_step("setup/multigrid",
             [](const Problem& p) {
               make_multigrid(p.levels, gallery::SweepOrder::grid_colours, plain_sweeps);
             }),
    add_step("setup/colour_graph",
             [](const Problem& p) { colour_graph(Execution(), p.natural().own().graph()); }),
    add_step("setup/level_sets",
             [](const Problem& p) { level_sets(Execution(), p.natural().own().graph()); })};

}  // namespace
}  // namespace polychrome::perf

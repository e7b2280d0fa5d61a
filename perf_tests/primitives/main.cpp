// polychrome_primitives: each sparse primitive and its peers on the same arrays, in one run.
#include <polychrome/backend/device.hpp>
#include <polychrome/parallel/stream.hpp>

#include "common/program.hpp"
#include "dense_cases.hpp"

namespace polychrome::bench {
namespace {

constexpr const char* legend =
    "Ratios come first: the best peer's time over each of ours. ilu0 has two, analysis and factor "
    "/ factor,\nand so have lower and upper, analysis / solve. The rate is the last time's, on the "
    "bytes that must move.\n";

void play_all(const Communicator& comm, Checker& checker, const Settings& settings) {
  for (const Source& source : settings.sources) {
    checker.results().try_input(source.name, [&] {
      const MatrixCases cases = [&] {
        const System system = load_system(Execution(), comm, source);
        return MatrixCases(checker, settings, label_of(source, system),
                           sparse_of(system, settings.is_float));
      }();
      cases.play();
    });
  }
  const auto at_each_density = [&](Index rows, Index columns, const auto& play) {
    for (const double density : settings.densities) {
      checker.results().try_input(message(rows, 'x', columns), [&] {
        play(checker, settings, {rows, columns, density, settings.is_float});
      });
    }
  };
  if (settings.runs("dense-to-sparse") || settings.runs("sparse-to-dense")) {
    for (const auto& [rows, columns] : settings.shapes) at_each_density(rows, columns, play_dense);
  }
  if (settings.runs("scatter") || settings.runs("gather")) {
    for (const double size : settings.sizes) {
      at_each_density(1, static_cast<Index>(size), play_vectors);
    }
  }
}

/// Libraries load their kernels at the first use.
void warm_up(const Communicator& comm, Checker& checker, Settings settings) {
  if (!settings.sources.empty()) settings.sources = {{"powerlaw", 1000}, {"poisson7", 1000}};
  settings.shapes = {{100, 100}};
  settings.sizes = {1000};
  settings.densities = {0.1};
  play_all(comm, checker, settings);
}

/// In bytes a second, the better of reading alone and of the triad.
double stream_rate(const Checker& checker) {
  const StreamKernels stream(Execution(), static_cast<std::size_t>(StreamKernels::ample_bytes(1)));
  return stream.bytes() / std::min(checker.seconds_per_call([&] { stream.read(); }),
                                   checker.seconds_per_call([&] { stream.triad(); }));
}

/// Whether all of ours gave right answers.
bool run(const Communicator& comm, const Settings& settings) {
  Checker checker(comm, settings);
  const double rate = stream_rate(checker);
  std::cout << describe_device() << ", " << (settings.is_float ? "float" : "double") << ", stream "
            << std::round(rate * 1e-9) << " GB/s\n"
            << legend;
  warm_up(comm, checker, settings);
  checker.start(rate);
  play_all(comm, checker, settings);
  return checker.results().finish();
}

}  // namespace
}  // namespace polychrome::bench

int main(int argc, char** argv) {
  using namespace polychrome::bench;
  return run_benchmark("polychrome_primitives", Ranks::one, argc, argv, parse_settings, run);
}

// Reading and writing matrix files, on one core and on all, through the page cache.
#include <benchmark/benchmark.h>

#include <cmath>
#include <random>

#include <polychrome/core/error.hpp>
#include <polychrome/io/cores.hpp>
#include <polychrome/io/matrix_file.hpp>

namespace polychrome::io {
namespace {

/// A million rows of seven entries, each with all 17 digits.
HostMatrix sample() {
  constexpr Index rows = 1'000'000;
  HostCoo<double> entries;
  for (Index row = 0; row < rows; ++row) {
    for (const Index step : {-10'000, -100, -1, 0, 1, 100, 10'000}) {
      entries.add(row, (row + step + rows) % rows, std::sin(row + 0.37 * step));
    }
  }
  return to_csr(rows, rows, std::move(entries));
}

enum class Access { read, write };

void access_file(benchmark::State& state, Access access, const char* extension) {
  const auto path = std::filesystem::temp_directory_path() /
                    message("polychrome-", std::random_device()(), extension);
  const HostMatrix matrix = sample();
  write_matrix(matrix, path);
  const Sharing sharing{static_cast<int>(state.range())};
  while (state.KeepRunning()) {
    if (access == Access::read) {
      read_matrix(path, sharing);
    } else {
      write_matrix(matrix, path, sharing);
    }
  }
  state.counters["bytes_per_second"] = {static_cast<double>(std::filesystem::file_size(path)),
                                        benchmark::Counter::kIsIterationInvariantRate};
  std::filesystem::remove(path);
}

void on_one_core_and_all(benchmark::internal::Benchmark* runs) {
  runs->ArgName("threads")->Arg(1)->Arg(thread_count({}))->UseRealTime();
}

BENCHMARK_CAPTURE(access_file, read_mtx, Access::read, ".mtx")->Apply(on_one_core_and_all);
BENCHMARK_CAPTURE(access_file, read_pcsr, Access::read, ".pcsr")->Apply(on_one_core_and_all);
BENCHMARK_CAPTURE(access_file, write_mtx, Access::write, ".mtx")->Apply(on_one_core_and_all);
BENCHMARK_CAPTURE(access_file, write_pcsr, Access::write, ".pcsr")->Apply(on_one_core_and_all);

}  // namespace
}  // namespace polychrome::io

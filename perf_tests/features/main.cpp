// polychrome_features: each feature's time and memory, through C++ and C, as the input grows.
#include <iostream>
#include <mutex>

#include <polychrome/backend/device.hpp>
#include <polychrome/core/stopwatch.hpp>

#include "common/program.hpp"
#include "common/sampling.hpp"
#include "features.hpp"
#include "held_inputs.hpp"
#include "in_c.hpp"
#include "in_cpp.hpp"
#include "settings.hpp"
#include "timings.hpp"

namespace polychrome::bench {
namespace {

constexpr const char* legend =
    "Times are those of C++ / C. Memory is the most in the library's arrays at once, as a multiple "
    "of the CSR matrix.\n";

/// The most bytes that Kokkos had handed out during `work`, beyond those before it.
double peak_bytes_of(const std::function<void()>& work) {
  namespace tools = Kokkos::Tools::Experimental;
  static std::map<const void*, std::uint64_t> sizes;
  // A CPU's threads may allocate side by side.
  static std::mutex guard;
  static std::uint64_t held;
  static std::uint64_t peak;
#if POLYCHROME_GPU
  device_array_cache().clear();
#endif
  sizes.clear();
  held = peak = 0;
  tools::set_allocate_data_callback([](auto, const char*, const void* data, std::uint64_t bytes) {
    const std::lock_guard lock(guard);
    held += sizes[data] = bytes;
    peak = std::max(peak, held);
  });
  tools::set_deallocate_data_callback([](auto, const char*, const void* data, std::uint64_t) {
    const std::lock_guard lock(guard);
    held -= std::exchange(sizes[data], 0);
  });
  const std::shared_ptr<void> stop(nullptr, [](void*) {
    tools::set_allocate_data_callback(nullptr);
    tools::set_deallocate_data_callback(nullptr);
  });
  work();
  return static_cast<double>(peak);
}

class Survey {
 public:
  explicit Survey(const Settings& settings) : settings_(settings) {}

  void run(const Communicator& comm) {
    std::cout << describe_device() << '\n' << legend;
    for (const Source& source : settings_.sources) {
      const System system = load_system(Execution(), comm, source);
      const std::string name = std::filesystem::path(source.name).filename().string();
      for (const std::string& type : settings_.types) {
        const std::string title = message(type, ' ', name);
        if (type == "float") play<float>(system, title);
        if (type == "double") play<double>(system, title);
        if (type == "complex-float") play<Kokkos::complex<float>>(system, title);
        if (type == "complex-double") play<Kokkos::complex<double>>(system, title);
      }
    }
    std::cout << '\n' << timings_.summary();
  }

 private:
  template <class Scalar>
  void play(const System& system, const std::string& title) {
    HeldInputs arrays(system);
    const Inputs inputs = arrays.make<Scalar>();
    InCpp<Scalar> in_cpp(inputs);
    const auto in_c = open_c_interface(inputs);
    const auto forget_solution = [&] {
      Kokkos::deep_copy(view_of<Scalar>(inputs.x), Scalar{0});
      std::fill_n(view_of<Scalar>(inputs.host_x).data(), inputs.x.length, Scalar{0});
    };
    const auto wait = [] { Kokkos::fence(); };
    const auto rows = static_cast<double>(inputs.csr.rows);
    const auto entries = static_cast<double>(inputs.csr.values.length);
    const double csr_bytes = (sizeof(Scalar) + sizeof(Index)) * entries + sizeof(Index) * rows;
    for (const Feature& feature : feature_list()) {
      if (!settings_.runs(feature.name) || settings_.skips(feature.name) || !feature.suits(inputs))
        continue;
      Measurement measurement{message(feature.name, ' ', title), rows, entries};
      measure(feature, {in_cpp, &in_cpp, forget_solution, wait},
              {*in_c, nullptr, forget_solution, wait}, measurement);
      measurement.memory /= csr_bytes;
      std::cout << timings_.add(measurement) << std::flush;
    }
  }

  void measure(const Feature& feature, const Run& in_cpp, const Run& in_c,
               Measurement& measurement) {
    Pace& pace = paces_[measurement.title];
    if (Entry entry; pace.rules_out(measurement.entries, settings_.max_seconds, entry)) {
      measurement.remark = entry.remark;
      return;
    }
    try {
      // This run also loads the kernels. If it is slow, it is the only one.
      const Stopwatch watch;
      measurement.memory = peak_bytes_of([&] {
        const Run first = once(feature, in_cpp);
        measurement.in_cpp = first.figures;
        measurement.remark = first.remark;
      });
      pace.record(watch.seconds(), measurement.entries);
      if (watch.seconds() > settings_.max_seconds) return;
      measurement.in_cpp = medians(feature, in_cpp, pace, measurement.entries);
      if (!settings_.skips("c"))
        measurement.in_c = medians(feature, in_c, pace, measurement.entries);
    } catch (const std::exception& error) {
      measurement.remark = error.what();
      in_cpp.library.clear();
      in_c.library.clear();
    }
  }

  static Run once(const Feature& feature, Run run) {
    feature.run(run);
    run.library.clear();
    return run;
  }

  /// Of each step.
  std::vector<Figure> medians(const Feature& feature, const Run& blank, Pace& pace,
                              double entries) const {
    std::vector<Run> runs;
    const double whole = median_of(settings_.max_seconds / 10, [&] {
      const Stopwatch watch;
      runs.push_back(once(feature, blank));
      return watch.seconds();
    });
    pace.record(whole, entries);
    std::vector<Figure> figures = runs.front().figures;
    for (std::size_t step = 0; step < figures.size(); ++step) {
      std::vector<double> seconds;
      seconds.reserve(runs.size());
      for (const Run& run : runs) seconds.push_back(run.figures[step].seconds);
      figures[step].seconds = median(seconds);
    }
    return figures;
  }

  const Settings& settings_;
  Timings timings_;
  std::map<std::string, Pace> paces_;
};

}  // namespace
}  // namespace polychrome::bench

int main(int argc, char** argv) {
  using namespace polychrome::bench;
  return run_benchmark("polychrome_features", Ranks::one, argc, argv, parse_settings,
                       [](const auto& comm, const Settings& settings) {
                         Survey(settings).run(comm);
                         return true;
                       });
}

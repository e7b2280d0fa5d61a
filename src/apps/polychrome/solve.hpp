// `polychrome solve`: the steps that the ranks take together.
#pragma once

#include <unistd.h>

#include <future>
#include <iostream>

#include <polychrome/solver/shared_options.hpp>
#include <polychrome/solver/solver.hpp>

#include "output_paths.hpp"
#include "placed_hints.hpp"
#include "ranks.hpp"
#include "solve_outputs.hpp"
#include "solver_options.hpp"

namespace polychrome::cli {

inline ConsoleKind console_kind(const Ranks& ranks, const SolveRequest& request) {
  if (request.quiet || !ranks.is_first()) return ConsoleKind::silent;
  // A launcher gives its ranks a terminal even when its own output goes to a file.
  return ranks.is_alone() && isatty(STDOUT_FILENO) != 0 ? ConsoleKind::terminal : ConsoleKind::log;
}

/// A GPU takes long to start, so the first rank reads the files meanwhile.
inline System start_and_read(const Ranks& ranks, const SolveRequest& request,
                             double& read_seconds) {
  std::future<System> reading;
  if (ranks.is_first()) {
    reading = std::async(std::launch::async, [&] {
      const Stopwatch stopwatch;
      System system = read_system(request);
      read_seconds = stopwatch.seconds();
      return system;
    });
  }
  ranks.start_kokkos();
  System system;
  ranks.on_first([&] { system = reading.get(); });
  system.is_complex = ranks.comm().broadcast(system.is_complex);
  system.hint = ranks.comm().broadcast(system.hint);
  system.dimensions = ranks.comm().broadcast(system.dimensions);
  system.rhs_count = ranks.comm().broadcast(system.rhs_count);
  return system;
}

/// Leaves the answer in the first rank's system, and the result in the record.
template <class Value>
void solve_in(const Communicator& comm, System& system, SolveRecord& record, Console& console) {
  const Stopwatch placing;
  PlacedSystem<Value> placed(comm, system);
  record.seconds.distribute = placing.seconds();

  auto solver = make_solver<Value>(placed.matrix(), record.options, system);
  const auto name_method = [&] {
    console.name_method(solver.method_name(), solver.preconditioner_name());
  };
  solver.on_fallback([&](const Attempt& attempt) { console.report_fallback(attempt); });
  name_method();
  solver.on_progress([&](int iteration, double residual) {
    if (iteration == 1) name_method();
    console.show_progress(iteration, residual);
  });
  record.take_results(solver.solve(placed.b(), placed.x()));
  placed.collect_answer();
}

/// Collective. Only the first rank reads, prints and writes.
inline apps::ExitStatus solve(const Ranks& ranks, const SolveRequest& request,
                              const Stopwatch& since_start) {
  const Communicator& comm = ranks.comm();
  SolveRecord record;
  ranks.on_first([&] {
    record.options = options_for(request);
    check_outputs(request);
  });
  record.options = broadcast_options(comm, record.options);

  System system = start_and_read(ranks, request, record.seconds.read);
  record.seconds.start = since_start.seconds() - record.seconds.read;
  record.matrix_file = request.matrix;
  record.rhs_source = system.rhs_source;
  record.rows = system.rows();
  record.entries = system.offsets.back();
  record.is_complex = system.is_complex;
  record.single_precision = request.single_precision;
  record.ranks = comm.size();
  record.device = describe_device();
  record.tolerance = record.options.tolerance.value_or(default_tolerance(request.single_precision));
  Console console(console_kind(ranks, request));
  console.describe(record);

  const auto in_single = system.is_complex ? solve_in<std::complex<float>> : solve_in<float>;
  const auto in_double = system.is_complex ? solve_in<io::Complex> : solve_in<double>;
  try {
    (request.single_precision ? in_single : in_double)(comm, system, record, console);
  } catch (const FactorsTooLarge& error) {
    // The input is sound. It is the named method that gives up.
    ranks.on_first([&] {
      std::cerr << "polychrome: " << error.what()
                << " Raise --max-factor-entries, or leave the preconditioner to the solver.\n";
    });
    return apps::fell_short;
  }
  ranks.on_first([&] { finish_solve(request, system, record, console, since_start); });
  return comm.broadcast(record.result.succeeded()) ? apps::done : apps::fell_short;
}

}  // namespace polychrome::cli

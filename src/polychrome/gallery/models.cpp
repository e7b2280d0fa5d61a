#include <limits>

#include <polychrome/gallery/model_flows.hpp>
#include <polychrome/gallery/model_networks.hpp>
#include <polychrome/gallery/models.hpp>
#include <polychrome/parallel/loops.hpp>

namespace polychrome::gallery {
namespace {

struct Share {
  GlobalIndex first;
  Index rows;
};

Share even_share(const Communicator& comm, GlobalIndex rows) {
  const auto start = [&](int rank) {
    return rows / comm.size() * rank + rows % comm.size() * rank / comm.size();
  };
  return {start(comm.rank()), static_cast<Index>(start(comm.rank() + 1) - start(comm.rank()))};
}

using Rows = Csr<double, GlobalIndex>;

/// A thread for each row.
template <class Equation>
Rows discretise(const Execution& exec, const Communicator& comm, const Equation& equation) {
  const Share share = even_share(comm, equation.rows());
  const auto lengths = tabulate<Index>(
      exec, "polychrome::model::lengths", share.rows, KOKKOS_LAMBDA(Index row) {
        Index count = 0;
        equation.visit(share.first + row, [&](GlobalIndex, double) { ++count; });
        return count;
      });
  const auto offsets = offsets_of<Offset>(
      exec, "polychrome::model::offsets", share.rows,
      KOKKOS_LAMBDA(Index row) { return lengths(row); });
  const Offset entries = read_element(exec, offsets, share.rows);
  const auto columns = allocate<GlobalIndex>("polychrome::model::columns", entries);
  const auto values = allocate<double>("polychrome::model::values", entries);
  for_each(
      exec, "polychrome::model::fill", share.rows, KOKKOS_LAMBDA(Index row) {
        const Offset begin = offsets(row);
        GlobalIndex* const row_columns = columns.data() + begin;
        double* const row_values = values.data() + begin;
        Index count = 0;
        equation.visit(share.first + row, [&](GlobalIndex column, double value) {
          Index k = count++;
          for (; k > 0 && row_columns[k - 1] > column; --k) {
            row_columns[k] = row_columns[k - 1];
            row_values[k] = row_values[k - 1];
          }
          row_columns[k] = column;
          row_values[k] = value;
        });
      });
  return {offsets, columns, values};
}

/// Rows cut into bins of equal ranges of columns. A long row's columns are spread evenly, so every
/// bin is short, and one thread sorts it.
struct Bins {
  static constexpr GlobalIndex mean_size = 16;

  /// By row.
  ConstArray<Index> firsts;
  /// By bin.
  ConstArray<Index> rows;
  ConstArray<Offset> offsets;
  Array<GlobalIndex> columns;
};

/// Calls take(bin, column) for each link and each diagonal, from as many threads as there are bins.
template <class Network, class Take>
void deal_links(const Execution& exec, const Share& share, const Network& network, const Bins& bins,
                const Take& take) {
  for_each(
      exec, "polychrome::model::deal_links", length(bins.rows), KOKKOS_LAMBDA(Index thread) {
        const Index own_row = bins.rows(thread);
        const Index first = bins.firsts(own_row);
        const Index count = bins.firsts(own_row + 1) - first;
        const GlobalIndex row = share.first + own_row;
        const Ends ends = network.degrees.ends_of(row);
        const GlobalIndex width = network.rows / count + 1;
        for (GlobalIndex link = thread - first; link <= ends.count; link += count) {
          const GlobalIndex column = link < ends.count ? network.target(row, ends, link) : row;
          take(first + static_cast<Index>(column / width), column);
        }
      });
}

template <class Network>
Bins bin_links(const Execution& exec, const Share& share, const Network& network) {
  const auto firsts = offsets_of<Index>(
      exec, "polychrome::model::first_bins", share.rows, KOKKOS_LAMBDA(Index row) {
        return static_cast<Index>(
            network.degrees.ends_of(share.first + row).count / Bins::mean_size + 1);
      });
  const Index count = read_element(exec, firsts, share.rows);
  const auto rows = tabulate<Index>(
      exec, "polychrome::model::bin_rows", count,
      KOKKOS_LAMBDA(Index bin) { return count_below(firsts, bin + 1) - 1; });
  Bins bins{firsts, rows, {}, {}};
  const auto sizes = allocate_filled<Index>(exec, "polychrome::model::bin_sizes", count, 0);
  deal_links(
      exec, share, network, bins,
      KOKKOS_LAMBDA(Index bin, GlobalIndex) { Kokkos::atomic_add(&sizes(bin), 1); });
  const auto offsets = offsets_of<Offset>(
      exec, "polychrome::model::bin_offsets", count,
      KOKKOS_LAMBDA(Index bin) { return sizes(bin); });
  const auto columns =
      allocate<GlobalIndex>("polychrome::model::links", read_element(exec, offsets, count));
  deal_links(
      exec, share, network, bins, KOKKOS_LAMBDA(Index bin, GlobalIndex column) {
        columns(offsets(bin) + Kokkos::atomic_fetch_add(&sizes(bin), -1) - 1) = column;
      });
  bins.offsets = offsets;
  bins.columns = columns;
  return bins;
}

/// Moves the distinct columns to the front, ascending, and counts them.
KOKKOS_INLINE_FUNCTION Index sort_distinct(GlobalIndex* columns, Offset count) {
  Index kept = 0;
  for (Offset next = 0; next < count; ++next) {
    const GlobalIndex column = columns[next];
    Index place = kept;
    while (place > 0 && columns[place - 1] > column) --place;
    if (place > 0 && columns[place - 1] == column) continue;
    for (Index k = kept++; k > place; --k) columns[k] = columns[k - 1];
    columns[place] = column;
  }
  return kept;
}

template <class Network>
Rows connect(const Execution& exec, const Communicator& comm, const Network& network) {
  const Share share = even_share(comm, network.rows);
  const Bins bins = bin_links(exec, share, network);
  const Index count = length(bins.rows);
  const auto kept = tabulate<Index>(
      exec, "polychrome::model::sort_bins", count, KOKKOS_LAMBDA(Index bin) {
        return sort_distinct(bins.columns.data() + bins.offsets(bin),
                             bins.offsets(bin + 1) - bins.offsets(bin));
      });
  const auto starts = offsets_of<Offset>(
      exec, "polychrome::model::bin_starts", count, KOKKOS_LAMBDA(Index bin) { return kept(bin); });
  const Offset entries = read_element(exec, starts, count);
  const auto columns = allocate<GlobalIndex>("polychrome::model::columns", entries);
  const auto values = allocate<double>("polychrome::model::values", entries);
  const auto sums = allocate_filled(exec, "polychrome::model::row_sums", share.rows, 0.0);
  const auto diagonals = allocate<Offset>("polychrome::model::diagonals", share.rows);
  for_each(
      exec, "polychrome::model::weigh_links", count, KOKKOS_LAMBDA(Index bin) {
        const Index row = bins.rows(bin);
        double sum = 0;
        for (Index k = 0; k < kept(bin); ++k) {
          const Offset entry = starts(bin) + k;
          const GlobalIndex column = bins.columns(bins.offsets(bin) + k);
          columns(entry) = column;
          if (column == share.first + row) {
            diagonals(row) = entry;
          } else {
            const double weight = network.weight(share.first + row, column);
            values(entry) = -weight;
            sum += weight;
          }
        }
        Kokkos::atomic_add(&sums(row), sum);
      });
  for_each(
      exec, "polychrome::model::set_diagonal", share.rows,
      KOKKOS_LAMBDA(Index row) { values(diagonals(row)) = Network::diagonal(sums(row)); });
  return {gather(exec, "polychrome::model::offsets", starts, bins.firsts), columns, values};
}

Rows own_rows(const Execution& exec, const Communicator& comm, Model model, GlobalIndex rows,
              std::uint64_t seed) {
  const auto size = static_cast<double>(rows);
  switch (model) {
    case Model::poisson27:
      return discretise(exec, comm, Poisson27{Lattice::of_about(size, 3)});
    case Model::rotated:
      return discretise(exec, comm, RotatedDiffusion{Lattice::of_about(size, 2)});
    case Model::pipe:
      return discretise(exec, comm, Pipe{rows, seed});
    case Model::grounded:
      return discretise(exec, comm, GroundedSheet{Lattice::of_about(size, 2), seed});
    case Model::elasticity:
      return discretise(exec, comm, Elasticity{Lattice::of_about(size / 3, 3), seed});
    case Model::mesh:
    case Model::shuffled:
      return discretise(exec, comm, PointCloud(size, model == Model::shuffled, seed));
    case Model::powerlaw:
      return connect(exec, comm, ScaleFreeGraph(rows, seed));
    case Model::web:
      return connect(exec, comm, Web(rows, seed));
    case Model::eddies:
      return discretise(exec, comm, Eddies(size));
    case Model::stokes:
      return discretise(exec, comm, Stokes(size));
    case Model::two_phase:
      return discretise(exec, comm, TwoPhase(size, seed));
    default:
      return discretise(exec, comm, Diffusion(model, size, seed));
  }
}

}  // namespace

Rows model_rows(const Communicator& comm, std::string_view name, GlobalIndex rows,
                std::uint64_t seed, const Execution& exec) {
  Rows own;
  comm.all_or_none([&] {
    // The margin is for the rounding of sides, and for the bins of long rows.
    const GlobalIndex most = GlobalIndex{std::numeric_limits<Index>::max() / 4} * comm.size();
    if (rows < 1 || rows > most) {
      throw Error(message("a model on ", comm.size(), " rank(s) has from 1 to ", most,
                          " rows, not ", rows));
    }
    own = own_rows(exec, comm, find_model(name).model, rows, scramble(seed));
  });
  return own;
}

Matrix<double> model_matrix(const Communicator& comm, std::string_view name, GlobalIndex rows,
                            std::uint64_t seed, const Execution& exec) {
  const Rows own = model_rows(comm, name, rows, seed, exec);
  return {comm, own.offsets, own.columns, own.values, exec};
}

}  // namespace polychrome::gallery

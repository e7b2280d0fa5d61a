// The cases that start from a sparse matrix: its factors, its blocks, and its entries' order.
#pragma once

#include <polychrome/gallery/model_random.hpp>
#include <polychrome/parallel/sort.hpp>

#include "checker.hpp"
#include "equations.hpp"

namespace polychrome::bench {

static inline Sparse sparse_of(const System& system, bool is_float) {
  const Csr<double>& csr = system.csr;
  return {csr.rows(), narrowed<Offset>(system.exec, csr.offsets),
          narrowed<Index>(system.exec, csr.columns),
          tabulate_values(length(csr.columns), is_float, csr.values)};
}

static inline Array<Index> random_order(Index count) {
  const gallery::Shuffle shuffle(count, 1);
  return tabulate<Index>(
      Execution(), "bench::random_order", count,
      KOKKOS_LAMBDA(Index i) { return static_cast<Index>(shuffle.forward(i)); });
}

/// The same matrix, with the entries of each row in a random order.
static inline Sparse shuffled_rows(const Sparse& matrix) {
  const auto anyhow = random_order(matrix.entries());
  const auto order =
      permuted(anyhow, sorted_order<Index>(Execution(), permuted(row_indices_of(matrix), anyhow)));
  return {matrix.columns, matrix.offsets, permuted(matrix.indices, order),
          permuted(matrix.values, order)};
}

static inline Sparse transpose_of(const Sparse& matrix) {
  const auto order = sorted_order<Index>(Execution(), matrix.indices);
  return {matrix.rows(), offsets_from(permuted(matrix.indices, order), matrix.columns),
          permuted(row_indices_of(matrix), order), permuted(matrix.values, order)};
}

/// The same matrix, with empty rows and columns added to make whole blocks.
static inline Sparse padded(const Sparse& matrix, Index size) {
  const Index rows = matrix.rows();
  const Index padded_rows = divide_up(rows, size) * size;
  const auto offsets = tabulate<Index>(
      Execution(), "bench::padded", padded_rows + 1,
      KOKKOS_LAMBDA(Index row) { return matrix.offsets(row < rows ? row : rows); });
  return {padded_rows, offsets, matrix.indices, matrix.values};
}

/// The pattern of the blocks of a square matrix, with no values.
static inline Sparse block_pattern_of(const Sparse& matrix, Index size) {
  const Execution exec;
  const Index block_rows = matrix.rows() / size;
  const auto rows = row_indices_of(matrix);
  const auto keys = tabulate<GlobalIndex>(
      exec, "bench::block_keys", matrix.entries(), KOKKOS_LAMBDA(Index k) {
        return GlobalIndex{rows(k) / size} * block_rows + matrix.indices(k) / size;
      });
  const auto order = sorted_order<GlobalIndex>(exec, keys);
  const auto firsts = permuted(order, run_starts<GlobalIndex>(exec, keys, order));
  const auto blocks_of = [&](const Array<Index>& indices) { return permuted(indices, firsts); };
  const auto first_rows = blocks_of(rows);
  const auto columns = blocks_of(matrix.indices);
  for_each(
      exec, "bench::block_places", length(firsts), KOKKOS_LAMBDA(Index block) {
        first_rows(block) /= size;
        columns(block) /= size;
      });
  return {block_rows, offsets_from(first_rows, block_rows), columns, {}};
}

/// One matrix as BSR, and as the CSR of every element of its blocks.
struct Blocked {
  Sparse bsr;
  Sparse filled;
};

static inline Blocked blocked(const Sparse& matrix, const Sparse& pattern, Index size,
                              bool is_row_major) {
  require_countable(1.0 * pattern.entries() * size * size);
  const Index area = size * size;
  const Index elements = pattern.entries() * area;
  const auto offsets = tabulate<Index>(
      Execution(), "bench::filled_offsets", matrix.rows() + 1, KOKKOS_LAMBDA(Index row) {
        const Index first = pattern.offsets(row / size);
        const Index blocks = row % size == 0 ? 0 : pattern.offsets(row / size + 1) - first;
        return first * area + row % size * blocks * size;
      });
  const Values values(elements, matrix.values.is_float());
  const Sparse filled{matrix.columns, offsets, allocate<Index>("bench::filled_indices", elements),
                      values.blank()};
  const auto block_rows = row_indices_of(pattern);
  for_each(
      Execution(), "bench::fill_blocks", elements, KOKKOS_LAMBDA(Index element) {
        const Index block = element / area;
        const Index down = is_row_major ? element % area / size : element % size;
        const Index across = is_row_major ? element % size : element % area / size;
        const Index row = block_rows(block) * size + down;
        const Index column = pattern.indices(block) * size + across;
        const Index entry = find_entry(matrix, row, column);
        const double value = entry == no_index ? 0 : matrix.values(entry);
        const Index place = offsets(row) + (block - pattern.offsets(row / size)) * size + across;
        values.set(element, value);
        filled.indices(place) = column;
        filled.values.set(place, value);
      });
  return {{pattern.columns, pattern.offsets, pattern.indices, values}, filled};
}

class MatrixCases {
 public:
  MatrixCases(Checker& checker, const Settings& settings, std::string label, Sparse matrix)
      : checker_(checker),
        settings_(settings),
        label_(std::move(label)),
        matrix_(std::move(matrix)) {}

  void play() const {
    if (runs_any({"ilu0", "lower", "upper"})) play_factors();
    if (runs_any({"csr-to-bsr", "unsorted-to-bsr", "bsr-to-csr", "bsr-spmv"})) {
      for (const int size : settings_.block_sizes) play_blocks(size);
    }
    if (settings_.runs("compress-rows")) play_compression();
    if (settings_.runs("coo-to-csr")) play_triplets();
    if (settings_.runs("sort-rows")) play_sort();
    if (settings_.runs("transpose")) {
      play_conversion(
          {"transpose", label_, task_for(Operation::transpose, matrix_), matrix_.bytes(), {}, {}},
          &Task::other, transpose_of(matrix_));
    }
  }

 private:
  bool runs_any(const std::vector<std::string>& names) const {
    return std::any_of(names.begin(), names.end(),
                       [&](const std::string& name) { return settings_.runs(name); });
  }

  Task task_for(Operation operation, const Sparse& sparse) const {
    return {operation, settings_.is_float, sparse.arrays()};
  }

  /// Completes a case whose answer is all of one matrix, and plays it.
  void play_conversion(Case game, Compressed Task::* output, const Sparse& expected) const {
    const Sparse actual = expected.blank();
    game.task.*output = actual.arrays();
    game.bytes += expected.bytes();
    game.reset = [&] { actual.spoil(); };
    game.check = [&] { require_same(actual, expected); };
    checker_.play(game);
  }

  void play_factors() const {
    if (!stores_diagonal(matrix_)) {
      std::cout << label_ << " has no ILU0: a diagonal entry is not stored\n";
      return;
    }
    Sparse work = matrix_;
    work.values = matrix_.values.blank();
    Sparse factors = matrix_;
    factors.values = {};
    const Case factoring{"ilu0",
                         label_,
                         task_for(Operation::ilu0, work),
                         matrix_.bytes() + matrix_.values.bytes(),
                         [&] { work.values.copy(matrix_.values); },
                         [&] {
                           require_factors(work, matrix_.values);
                           if (factors.values.size() > 0) return;
                           factors.values = work.values.blank();
                           factors.values.copy(work.values);
                         }};
    if (settings_.runs("ilu0")) {
      checker_.play(factoring);
    } else {
      checker_.answer(factoring);
    }
    if (factors.values.size() == 0) {
      std::cout << label_ << " has no solves: no library gave right factors\n";
      return;
    }
    if (settings_.runs("lower")) play_solve("lower", factors, Part::unit_lower);
    if (settings_.runs("upper")) play_solve("upper", factors, Part::upper);
  }

  void play_solve(const char* name, const Sparse& factors, Part part) const {
    const bool is_lower = part == Part::unit_lower;
    const Values b = random_values(factors.rows(), settings_.is_float);
    const Values x = b.blank();
    Task task = task_for(is_lower ? Operation::solve_lower : Operation::solve_upper, factors);
    task.x = b.data();
    task.y = x.data();
    const Index below = count_lower(factors);
    const double entries = is_lower ? below : factors.entries() - below;
    const double bytes = entries * (settings_.is_float ? 8 : 12) + 4.0 * b.size() + 2 * b.bytes();
    checker_.play({name, label_, task, bytes, [&] { x.spoil(); },
                   [&] { require_product(factors, part, x, b); }});
  }

  void play_blocks(Index size) const {
    const Sparse csr = padded(matrix_, size);
    const Sparse pattern = block_pattern_of(csr, size);
    for (const std::string& order : settings_.orders) {
      const Blocked forms = blocked(csr, pattern, size, order == "row");
      const Sparse& bsr = forms.bsr;
      const auto case_of = [&](const char* name, Operation operation, const Sparse& sparse,
                               double bytes) {
        Task task = task_for(operation, sparse);
        task.other = bsr.arrays();
        task.block_size = size;
        task.is_row_major = order == "row";
        return Case{name, message(label_, '/', size, '/', order), task, bytes, {}, {}};
      };
      if (settings_.runs("csr-to-bsr")) {
        play_conversion(case_of("csr-to-bsr", Operation::csr_to_bsr, csr, csr.bytes()),
                        &Task::other, bsr);
      }
      if (settings_.runs("unsorted-to-bsr")) {
        const Sparse unsorted = shuffled_rows(csr);
        Case game = case_of("unsorted-to-bsr", Operation::csr_to_bsr, unsorted, csr.bytes());
        game.task.has_sorted_rows = false;
        play_conversion(game, &Task::other, bsr);
      }
      if (settings_.runs("bsr-to-csr")) {
        play_conversion(case_of("bsr-to-csr", Operation::bsr_to_csr, csr, bsr.bytes()),
                        &Task::sparse, forms.filled);
      }
      if (settings_.runs("bsr-spmv")) {
        const Values x = random_values(csr.rows(), settings_.is_float);
        const Values y = x.blank();
        Case game = case_of("bsr-spmv", Operation::bsr_multiply, csr, bsr.bytes() + 2 * x.bytes());
        game.task.x = x.data();
        game.task.y = y.data();
        game.reset = [&] { y.spoil(); };
        game.check = [&] { require_product(csr, Part::whole, x, y); };
        checker_.play(game);
      }
    }
  }

  void play_compression() const {
    const auto rows = row_indices_of(matrix_);
    Sparse work = matrix_;
    work.offsets = allocate<Index>("bench::offsets", length(matrix_.offsets));
    Task task = task_for(Operation::compress_rows, work);
    task.row_indices = rows.data();
    checker_.play({"compress-rows", label_, task, static_cast<double>(bytes_of(rows, work.offsets)),
                   [&] { Kokkos::deep_copy(Execution(), work.offsets, no_index); },
                   [&] { require_same(work, matrix_); }});
  }

  void play_triplets() const {
    const auto order = random_order(matrix_.entries());
    const auto rows = permuted(row_indices_of(matrix_), order);
    const Sparse triplets{matrix_.columns, matrix_.offsets, permuted(matrix_.indices, order),
                          permuted(matrix_.values, order)};
    Task task = task_for(Operation::coo_to_csr, matrix_);
    task.row_indices = rows.data();
    task.other = triplets.arrays();
    task.other.offsets = nullptr;
    play_conversion(
        {"coo-to-csr", label_, task, 8.0 * length(rows) + triplets.values.bytes(), {}, {}},
        &Task::sparse, matrix_);
  }

  void play_sort() const {
    const Sparse unsorted = shuffled_rows(matrix_);
    Sparse work = matrix_.blank();
    work.offsets = matrix_.offsets;
    checker_.play({"sort-rows", label_, task_for(Operation::sort_rows, work),
                   2 * work.bytes() - 4.0 * work.rows(),
                   [&] {
                     Kokkos::deep_copy(Execution(), work.indices, unsorted.indices);
                     work.values.copy(unsorted.values);
                   },
                   [&] { require_same(work, matrix_); }});
  }

  Checker& checker_;
  const Settings& settings_;
  std::string label_;
  Sparse matrix_;
};

}  // namespace polychrome::bench

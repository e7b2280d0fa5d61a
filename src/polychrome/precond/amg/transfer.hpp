// Passes vectors between a level and the next coarser one.
#pragma once

#include <utility>

#include <polychrome/backend/intrinsics.hpp>
#include <polychrome/comm/halo_return.hpp>
#include <polychrome/parallel/column_loop.hpp>
#include <polychrome/precond/amg/prolongation.hpp>
#include <polychrome/precond/multigrid/cycle.hpp>

namespace polychrome::amg {

/// A subgroup for each of `rows` rows of the adjoint.
template <class Scalar>
struct RestrictRows {
  const Offset* offsets;
  const Index* columns;
  const Single<Scalar>* values;
  IndexMap position;
  ConstBlock<Scalar> fine;
  Block<Scalar> coarse;
  Index rows;
  int subgroup_size;

  template <class Columns>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index thread, const Columns& all) const {
    // Several columns are loads enough.
    constexpr int batch = Columns::width == 1 ? 4 : 1;
    const Subgroup subgroup = Subgroup::in_step(subgroup_size);
    const Index row = row_of(thread, rows, subgroup_size);
    const Offset end = row != no_index ? offsets[row + 1] : 0;
    Scalar sums[batch][Columns::width] = {};
    Offset k = row != no_index ? offsets[row] + subgroup.member() : 0;
    const auto add_term = [&](int i) {
      const auto value = scalar_cast<Scalar>(load_once(values + k + i * subgroup.size()));
      const Index place = position(load_once(columns + k + i * subgroup.size()));
      all.for_each([&](int j) { sums[i][j] += value * fine.columns[j][place]; });
    };
    for (; k + (batch - 1) * subgroup.size() < end; k += batch * subgroup.size()) {
      POLYCHROME_UNROLL
      for (int i = 0; i < batch; ++i) add_term(i);
    }
    POLYCHROME_UNROLL
    for (int i = 0; i < batch - 1; ++i) {
      if (k + i * subgroup.size() < end) add_term(i);
    }
    all.for_each([&](int j) {
      for (int i = 1; i < batch; ++i) sums[0][j] += sums[i][j];
      const Scalar sum = subgroup.sum(sums[0][j]);
      if (row != no_index && subgroup.leads()) coarse.columns[j][row] = sum;
    });
  }
};

template <class Scalar>
struct ProlongRow {
  const Index* columns;
  const Single<Scalar>* values;
  int width;
  IndexMap position;
  Block<Scalar> coarse;
  Block<Scalar> fine;

  template <class Columns>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index row, const Columns& all) const {
    const Index place = position(row);
    Scalar sums[Columns::width] = {};
    all.for_each([&](int j) { sums[j] = fine.columns[j][place]; });
    for (Index k = row * width; k < (row + 1) * width; k += EvenRun<Index>::size) {
      const auto column = load_run(columns + k);
      const auto value = load_run(values + k);
      if (column.items[0] == no_index) return;
      POLYCHROME_UNROLL
      for (int i = 0; i < EvenRun<Index>::size; ++i) {
        all.for_each([&](int j) {
          sums[j] += scalar_cast<Scalar>(value.items[i]) * coarse.columns[j][column.items[i]];
        });
      }
    }
    all.for_each([&](int j) { fine.columns[j][place] = sums[j]; });
  }
};

template <class Scalar>
class AlgebraicTransfer final : public LevelTransfer<Scalar> {
 public:
  /// Fine row i is element positions(i) of its vectors, or i if there are none. Does not
  /// communicate.
  AlgebraicTransfer(const LevelGraph& fine, const ConstArray<Index>& positions,
                    TransferPair<Single<Scalar>> pair)
      : exec_(fine.exec),
        fine_rows_(fine.rows()),
        positions_(positions),
        pair_(std::move(pair)),
        to_owners_(fine.comm(), pair_.left.halo, pair_.left.arrivals),
        from_owners_(exec_, fine.comm(), pair_.right.halo, {}) {}

  const TransferPair<Single<Scalar>>& pair() const { return pair_; }
  /// The elements that a coarse vector needs for prolong_and_add().
  Index coarse_extent() const {
    return pair_.right.coarse.own_rows() + length(pair_.right.halo.slot_rows);
  }

  /// Collective. Queues coarse = R fine.
  void restrict_to(const ConstBlock<Scalar>& fine, const Block<Scalar>& coarse) const {
    const Index own = pair_.left.coarse.own_rows();
    const Index slots = pair_.left.adjoint.rows() - own;
    for (int j = 0; j < fine.count; ++j) {
      restrict_rows(own, slots, fine[j], Array<Scalar>(to_owners_.slots(), slots));
      to_owners_.start(exec_);
      if (j == 0) restrict_rows(0, own, fine, coarse);
      to_owners_.finish(exec_, coarse.columns[j]);
    }
  }

  void restrict_residual(const Smoother<Scalar>& smoother, const ConstBlock<Scalar>& r,
                         const Iterate<Scalar>& iterate,
                         const Block<Scalar>& coarse_r) const override {
    smoother.find_residual(r, iterate);
    restrict_to(iterate.work.as_const(), coarse_r);
  }

  SparseChange<Scalar> prolong_and_add(const Block<Scalar>& coarse,
                                       const Block<Scalar>& fine) const override {
    const auto& rows = pair_.right.rows;
    for (int j = 0; j < coarse.count; ++j)
      from_owners_.extend(exec_, part(coarse[j], 0, coarse_extent()));
    for_each_column_thread<resident>(
        exec_, "polychrome::amg::prolong", fine_rows_, fine.count,
        ProlongRow<Scalar>{rows.columns.data(), rows.values.data(), rows.width,
                           IndexMap(positions_), coarse, fine});
    return {};
  }

 private:
  static constexpr int resident = sizeof(Scalar) > sizeof(double) ? 8 : 12;

  void restrict_rows(Index first, Index count, const ConstBlock<Scalar>& fine,
                     const Block<Scalar>& coarse) const {
    const auto& rows = pair_.left.adjoint;
    const int subgroup_size = subgroup_size_for(rows.graph());
    for_each_column_thread<resident>(
        exec_, "polychrome::amg::restrict", threads_for(count, subgroup_size), fine.count,
        RestrictRows<Scalar>{rows.offsets.data() + first, rows.columns.data(), rows.values.data(),
                             IndexMap(positions_), fine, coarse, count, subgroup_size});
  }

  Execution exec_;
  Index fine_rows_;
  ConstArray<Index> positions_;
  TransferPair<Single<Scalar>> pair_;
  HaloReturn<Scalar> to_owners_;
  HaloExchange<Scalar> from_owners_;
};

}  // namespace polychrome::amg

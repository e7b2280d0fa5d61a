#include <functional>

#include <polychrome/backend/call_scope.hpp>
#include <polychrome/backend/intrinsics.hpp>
#include <polychrome/comm/halo_return.hpp>
#include <polychrome/linalg/assembler.hpp>
#include <polychrome/linalg/assembly_plan.hpp>
#include <polychrome/sparse/entry_loops.hpp>

namespace polychrome {
namespace {

/// Collective.
template <class Scalar>
void check_arrays(const SumPlan& plan, const ConstArray<Scalar>& values,
                  const ConstArray<Scalar>& sums) {
  plan.partition.comm().all_or_none([&] {
    if (values.extent(0) != plan.targets.extent(0)) {
      throw Error(message("There are ", values.extent(0), " values for ", plan.targets.extent(0),
                          " contributions."));
    }
    if (length(sums) != plan.partition.own_rows()) {
      throw Error(message("The assembled array has ", sums.extent(0),
                          " elements, but this rank's has ", plan.partition.own_rows(), "."));
    }
    const std::less<const Scalar*> precedes;
    if (precedes(values.data(), sums.data() + length(sums)) &&
        precedes(sums.data(), values.data() + length(values))) {
      throw Error("The contributions and the assembled array overlap in memory.");
    }
  });
}

template <class Scalar>
void add_terms(const SumPlan& plan, const Scalar* values, Scalar* own, Scalar* slots) {
  const Index rows = plan.partition.own_rows();
  const Index* const contributions = plan.terms.columns.data();
  constexpr Offset ahead = 256;
  const Offset last_ahead = plan.terms.entries() - ahead;
  sum_rows<Scalar>(
      plan.exec, "polychrome::assembly::add_terms", plan.terms,
      KOKKOS_LAMBDA(Index /*sum*/, Offset k) {
        // A row takes one cache line from each of its elements, which no stream leads to.
        prefetch(values + contributions[k < last_ahead ? k + ahead : k]);
        return values[contributions[k]];
      },
      KOKKOS_LAMBDA(Index sum, const Scalar& total) {
        (sum < rows ? own[sum] : slots[sum - rows]) = total;
      });
}

template <class Scalar>
void hand_back(const SumPlan& plan, const Scalar* own, const Scalar* slots, Scalar* values) {
  const Index rows = plan.partition.own_rows();
  const Index* const targets = plan.targets.data();
  for_each(
      plan.exec, "polychrome::assembly::gather", length(plan.targets), KOKKOS_LAMBDA(Index k) {
        const Index sum = targets[k];
        values[k] = sum == no_index ? Scalar{0} : sum < rows ? own[sum] : slots[sum - rows];
      });
}

}  // namespace

template <class Scalar>
struct VectorAssembler<Scalar>::Parts {
  explicit Parts(SumPlan made) : plan(std::move(made)) {
    const Communicator& comm = plan.partition.comm();
    comm.all_or_none([&] {
      to_owners = {comm, plan.halo,
                   arrivals_by_row(plan.exec, plan.halo, plan.partition.own_rows())};
      from_owners = {plan.exec, comm, plan.halo, {}};
    });
  }

  SumPlan plan;
  HaloReturn<Scalar> to_owners;
  HaloExchange<Scalar> from_owners;
};

template <class Scalar>
VectorAssembler<Scalar>::VectorAssembler(const Communicator& comm, Index rows,
                                         const IndexArray& indices, const Execution& exec,
                                         int base) {
  const CallScope scope(exec);
  parts_ = std::make_shared<Parts>(SumPlan(exec, comm, rows, indices, base));
}

template <class Scalar>
Index VectorAssembler<Scalar>::rows() const {
  return parts_->plan.partition.own_rows();
}

template <class Scalar>
Index VectorAssembler<Scalar>::contributions() const {
  return length(parts_->plan.targets);
}

template <class Scalar>
void VectorAssembler<Scalar>::assemble(const ConstArray<Scalar>& values,
                                       const Array<Scalar>& sums) const {
  const SumPlan& plan = parts_->plan;
  const CallScope scope(plan.exec);
  check_arrays<Scalar>(plan, values, sums);
  add_terms(plan, values.data(), sums.data(), parts_->to_owners.slots());
  parts_->to_owners.start(plan.exec);
  parts_->to_owners.finish(plan.exec, sums.data());
}

template <class Scalar>
void VectorAssembler<Scalar>::gather(const ConstArray<Scalar>& x,
                                     const Array<Scalar>& values) const {
  const SumPlan& plan = parts_->plan;
  const HaloExchange<Scalar>& halo = parts_->from_owners;
  const CallScope scope(plan.exec);
  check_arrays<Scalar>(plan, values, x);
  halo.start(plan.exec, x);
  hand_back(plan, x.data(), halo.has_neighbours() ? halo.finish(plan.exec).data() : nullptr,
            values.data());
}

template <class Scalar>
MatrixAssembler<Scalar>::MatrixAssembler(const Communicator& comm, Index rows,
                                         const IndexArray& row_indices,
                                         const IndexArray& column_indices, const Execution& exec,
                                         int base) {
  const CallScope scope(exec);
  const EntryNumbers found = number_entries(exec, comm, rows, row_indices, column_indices, base);
  pattern_ = found.pattern;
  of_entries_.emplace(comm, static_cast<Index>(pattern_->entries()), found.numbers, exec);
}

template <class Scalar>
Matrix<Scalar> MatrixAssembler<Scalar>::matrix(const ConstArray<Scalar>& sums) const {
  pattern_->partition.comm().all_or_none([&] { pattern_->check_values(ValueReader(sums)); });
  return {pattern_, sums};
}

#define POLYCHROME_INSTANTIATE(Scalar)    \
  template class VectorAssembler<Scalar>; \
  template class MatrixAssembler<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome

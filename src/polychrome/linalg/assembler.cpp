#include <functional>

#include <polychrome/backend/call_scope.hpp>
#include <polychrome/comm/halo_return.hpp>
#include <polychrome/linalg/assembler.hpp>
#include <polychrome/linalg/assembly_plan.hpp>

namespace polychrome {
namespace {

/// Collective.
template <class Scalar>
void check_arrays(const SumPlan& plan, const ConstArray<Scalar>& values,
                  const ConstArray<Scalar>& sums) {
  plan.partition.comm().all_or_none([&] {
    if (values.extent(0) != static_cast<std::size_t>(plan.contributions)) {
      throw Error(message("There are ", values.extent(0), " values for ", plan.contributions,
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
void hand_back(const SumPlan& plan, const Index* targets, const Scalar* own, const Scalar* slots,
               Scalar* values) {
  const Index rows = plan.partition.own_rows();
  for_each(
      plan.exec, "polychrome::assembly::gather", plan.contributions, KOKKOS_LAMBDA(Index k) {
        const Index sum = targets[k];
        values[k] = sum == no_index ? Scalar{0} : sum < rows ? own[sum] : slots[sum - rows];
      });
}

}  // namespace

/// A plan, with the messages that carry its slots to their owners.
template <class Scalar>
struct Summation {
  /// Collective.
  explicit Summation(SumPlan made) : plan(std::move(made)) {
    const Communicator& comm = plan.partition.comm();
    comm.all_or_none([&] {
      to_owners = {comm, plan.halo,
                   arrivals_by_row(plan.exec, plan.halo, plan.partition.own_rows())};
    });
  }

  void assemble(const ConstArray<Scalar>& values, const Array<Scalar>& sums) const {
    const CallScope scope(plan.exec);
    check_arrays<Scalar>(plan, values, sums);
    add_terms(plan.exec, plan.terms, values.data(), length(sums), sums.data(), to_owners.slots());
    to_owners.start(plan.exec);
    to_owners.finish(plan.exec, sums.data());
  }

  SumPlan plan;
  HaloReturn<Scalar> to_owners;
};

template <class Scalar>
struct VectorAssembler<Scalar>::Parts {
  explicit Parts(const VectorPlan& made) : summation(made.sums), targets(made.targets) {
    const Communicator& comm = made.sums.partition.comm();
    comm.all_or_none([&] { from_owners = {made.sums.exec, comm, made.sums.halo, {}}; });
  }

  Summation<Scalar> summation;
  Array<Index> targets;
  HaloExchange<Scalar> from_owners;
};

template <class Scalar>
VectorAssembler<Scalar>::VectorAssembler(const Communicator& comm, Index rows,
                                         const IndexArray& indices, const Execution& exec,
                                         int base) {
  const CallScope scope(exec);
  parts_ = std::make_shared<Parts>(plan_vector(exec, comm, rows, indices, base));
}

template <class Scalar>
Index VectorAssembler<Scalar>::rows() const {
  return parts_->summation.plan.partition.own_rows();
}

template <class Scalar>
Index VectorAssembler<Scalar>::contributions() const {
  return parts_->summation.plan.contributions;
}

template <class Scalar>
void VectorAssembler<Scalar>::assemble(const ConstArray<Scalar>& values,
                                       const Array<Scalar>& sums) const {
  parts_->summation.assemble(values, sums);
}

template <class Scalar>
void VectorAssembler<Scalar>::gather(const ConstArray<Scalar>& x,
                                     const Array<Scalar>& values) const {
  const SumPlan& plan = parts_->summation.plan;
  const HaloExchange<Scalar>& halo = parts_->from_owners;
  const CallScope scope(plan.exec);
  check_arrays<Scalar>(plan, values, x);
  halo.start(plan.exec, x);
  hand_back(plan, parts_->targets.data(), x.data(),
            halo.has_neighbours() ? halo.finish(plan.exec).data() : nullptr, values.data());
}

template <class Scalar>
struct MatrixAssembler<Scalar>::Parts {
  explicit Parts(const MatrixPlan& made) : summation(made.sums), pattern(made.pattern) {}

  Summation<Scalar> summation;
  std::shared_ptr<const Pattern> pattern;
};

template <class Scalar>
MatrixAssembler<Scalar>::MatrixAssembler(const Communicator& comm, Index rows,
                                         const IndexArray& row_indices,
                                         const IndexArray& column_indices, const Execution& exec,
                                         int base) {
  const CallScope scope(exec);
  parts_ =
      std::make_shared<Parts>(plan_matrix(exec, comm, rows, row_indices, column_indices, base));
}

template <class Scalar>
Index MatrixAssembler<Scalar>::entries() const {
  return parts_->summation.plan.partition.own_rows();
}

template <class Scalar>
Index MatrixAssembler<Scalar>::contributions() const {
  return parts_->summation.plan.contributions;
}

template <class Scalar>
void MatrixAssembler<Scalar>::assemble(const ConstArray<Scalar>& values,
                                       const Array<Scalar>& sums) const {
  parts_->summation.assemble(values, sums);
}

template <class Scalar>
Matrix<Scalar> MatrixAssembler<Scalar>::matrix(const ConstArray<Scalar>& sums) const {
  const std::shared_ptr<const Pattern>& pattern = parts_->pattern;
  pattern->partition.comm().all_or_none([&] { pattern->check_values(ValueReader(sums)); });
  return {pattern, sums};
}

#define POLYCHROME_INSTANTIATE(Scalar)    \
  template class VectorAssembler<Scalar>; \
  template class MatrixAssembler<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome

// The preconditioners ilut and direct, which are made and applied on the host in double precision.
#pragma once

#include <algorithm>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include <polychrome/factor/factors.hpp>
#include <polychrome/linalg/host_copy.hpp>
#include <polychrome/solver/callbacks.hpp>
#include <polychrome/solver/failures.hpp>
#include <polychrome/solver/plan.hpp>

namespace polychrome {

/// What the host must hold of this rank's rows, in entries, before any fill.
template <class Scalar>
double host_size(const Matrix<Scalar>& matrix) {
  return static_cast<double>(matrix.entries() + matrix.rows());
}

/// Whether this rank's rows leave room for some fill.
template <class Scalar>
bool fits_host_factors(const Matrix<Scalar>& matrix, const Options& options) {
  return 2 * host_size(matrix) <= options.max_factor_entries;
}

/// Whether a whole matrix of this host_size() leaves room for ample fill, on one rank.
inline bool fits_one_rank(double size, double most_entries) {
  constexpr double room_for_fill = 20;
  return room_for_fill * size <= most_entries;
}

/// The most entries in factors that are made for accuracy alone. They take a few seconds at most.
inline double most_cheap_entries(const Options& options) {
  return std::min(options.max_factor_entries, 20'000'000);
}

/// Rank 0 factors a small system whole. Otherwise each rank factors its own diagonal block.
template <class Scalar>
class HostFactors final : public LinearOperator<Scalar> {
 public:
  /// Collective. Each of `held_rows`, which must outlive this, stands for a null vector. Doubling
  /// its diagonal removes that, and leaves a solution of every consistent system as it is.
  HostFactors(const Matrix<Scalar>& matrix, const VectorSpace<Scalar>& vectors,
              const Options& options, const Stage& stage, const std::vector<Index>& held_rows)
      : LinearOperator<Scalar>(vectors),
        options_(stage.applied_to(options)),
        stage_(stage),
        held_rows_(held_rows),
        order_(vectors),
        is_gathered_(fits_one_rank(this->comm().reduce(Reduction::sum, host_size(matrix)),
                                   options.max_factor_entries)) {
    all_or_none([&] {
      if (!fits_host_factors(matrix, options)) {
        throw factor::TooLarge(
            message("The matrix is too large for ", name_of(stage.preconditioner),
                    " within max_factor_entries = ", options.max_factor_entries, "."));
      }
      lay_out(matrix.partition());
    });
    update_values(matrix);
  }

  void apply(const ConstArray<Scalar>& r, const Array<Scalar>& z) const override {
    order_.apply([this](const auto& input, const auto& output) { solve(input, output); }, r, z);
  }

  /// The matching and the pivots depend on the values, so nothing is kept.
  void update_values(const Matrix<Scalar>& matrix) override {
    factors_.reset();
    io::HostCoo<Value> entries;
    this->comm().all_or_none([&] {
      entries = host_entries(matrix, is_gathered_ ? HostRows::whole : HostRows::diagonal_block);
      hold_rows(entries, static_cast<Index>(is_gathered_ ? this->first_row() : 0));
    });
    if (is_gathered_) entries = gather_on_first(this->comm(), std::move(entries));
    all_or_none([&] {
      if (is_gathered_ && this->comm().rank() > 0) return;
      const auto size = static_cast<Index>(vector_.size());
      factorise(io::to_csr(size, size, std::move(entries)),
                matrix.partition().first_row() + matrix.base());
    });
  }

 private:
  using Value = HostValue<Scalar>;

  /// As the communicator's, but the error keeps its kind.
  template <class Work>
  void all_or_none(const Work& work) const {
    enum Kind { other, too_large, singular };
    GlobalIndex kind = other;
    try {
      this->comm().all_or_none([&] {
        try {
          work();
        } catch (const factor::TooLarge&) {
          kind = too_large;
          throw;
        } catch (const factor::SingularMatrix& error) {
          if (!is_gathered_ && this->comm().size() > 1) {
            throw Error(
                message("In the diagonal block of rank ", this->comm().rank(), ": ", error.what()));
          }
          kind = singular;
          throw;
        }
      });
    } catch (const CollectiveError& error) {
      kind = this->comm().reduce(Reduction::max, kind);
      if (kind == singular) throw SingularMatrix(error.what());
      if (kind == too_large) throw FactorsTooLarge(error.what());
      throw;
    }
  }

  void lay_out(const RowPartition& partition) {
    staging_.resize(partition.own_rows());
    const bool holds_all = is_gathered_ && this->comm().rank() == 0;
    vector_.resize(holds_all ? partition.global_rows() : partition.own_rows());
    if (is_gathered_ && !holds_all) {
      with_root_.push_back({0, vector_.data(), vector_.size() * sizeof(Value)});
    }
    const auto& starts = partition.starts();
    for (int rank = 1; holds_all && rank < this->comm().size(); ++rank) {
      with_others_.push_back(
          {rank, vector_.data() + starts[rank], (starts[rank + 1] - starts[rank]) * sizeof(Value)});
    }
  }

  void hold_rows(io::HostCoo<Value>& entries, Index first) const {
    if (held_rows_.empty()) return;
    std::vector<Value> diagonal(staging_.size());
    for (std::size_t k = 0; k < entries.values.size(); ++k) {
      if (entries.rows[k] == entries.columns[k])
        diagonal[entries.rows[k] - first] += entries.values[k];
    }
    for (const Index row : held_rows_) {
      entries.add(first + row, first + row, diagonal[row] == Value{0} ? Value{1} : diagonal[row]);
    }
  }

  void factorise(const io::HostCsr<Value>& block, GlobalIndex first_row) {
    const double most_entries = options_.max_factor_entries;
    if (stage_.preconditioner == Preconditioning::ilut) {
      factor::Dropping dropping{options_.drop_tolerance, options_.fill};
      const auto entries = static_cast<double>(std::max<Offset>(block.entries(), 1));
      dropping.fill = std::min(dropping.fill, most_entries / entries);
      factors_ = factor::factor_incompletely(block, dropping);
      return;
    }
    factors_ = factor::factor_completely(
        block, stage_.must_be_cheap ? most_cheap_entries(options_) : most_entries, first_row);
  }

  void solve(const ConstArray<Scalar>& r, const Array<Scalar>& z) const {
    const HostSpan<Scalar> staged(staging_.data(), staging_.size());
    Kokkos::deep_copy(this->exec(), staged, r);
    this->exec().fence();
    std::transform(staging_.begin(), staging_.end(), vector_.begin(), to_host_value<Scalar>);
    this->comm().start_transfers(with_others_, with_root_);
    this->comm().finish_transfers();
    if (factors_) factors_->solve(vector_);
    this->comm().start_transfers(with_root_, with_others_);
    this->comm().finish_transfers();
    for (std::size_t row = 0; row < staging_.size(); ++row) {
      staging_[row] = from_parts<Scalar>(std::real(vector_[row]), std::imag(vector_[row]));
    }
    Kokkos::deep_copy(this->exec(), z, staged);
    this->exec().fence();
  }

  Options options_;
  Stage stage_;
  const std::vector<Index>& held_rows_;
  CallersOrder<Scalar> order_;
  bool is_gathered_;
  std::unique_ptr<factor::Factors<Value>> factors_;
  mutable std::vector<Scalar> staging_;
  /// This rank's rows, followed on rank 0 by those that it gathers.
  mutable std::vector<Value> vector_;
  std::vector<Transfer> with_root_;
  std::vector<Transfer> with_others_;
};

}  // namespace polychrome

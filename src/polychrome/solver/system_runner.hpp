// Runs stages on the caller's system: with its rows weighed, and its null space projected out.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include <polychrome/backend/scratch.hpp>
#include <polychrome/solver/null_space.hpp>
#include <polychrome/solver/split_rhs.hpp>
#include <polychrome/solver/stage_runner.hpp>
#include <polychrome/solver/system.hpp>

namespace polychrome {

class Fallback;
template <class Scalar>
class StageParts;

/// Every call but the getters is collective.
template <class Scalar>
class SystemRunner final : public StageRunner {
 public:
  using Vectors = typename NullSpace<Scalar>::Vectors;

  /// `options` are checked.
  SystemRunner(System<Scalar> system, const Options& options);
  ~SystemRunner() override;

  const Communicator& comm() const { return system_.partition.comm(); }
  const Execution& exec() const { return system_.exec; }
  const Options& options() const { return options_; }
  bool has_separate_matrix() const { return system_.hints.matrix.has_value(); }
  GlobalIndex global_rows() const { return system_.partition.global_rows(); }

  /// Lets `fallback`, which was made for this, work on each column of b and x.
  std::vector<Result> solve(const std::vector<ConstArray<Scalar>>& b,
                            const std::vector<Array<Scalar>>& x, Fallback& fallback);
  /// If it throws, the old values stay.
  void take_values(const ConstArray<Scalar>& values);
  void take_preconditioner_values(const ConstArray<Scalar>& values);
  /// The same but for how a solve stops.
  void take_options(const Options& options) { options_ = options; }
  /// The stage is set up.
  void precondition(const ConstArray<Scalar>& r, const Array<Scalar>& z);
  void write_system(const ConstArray<Scalar>& b, const std::filesystem::path& matrix_path,
                    const std::filesystem::path& rhs_path) const;
  void declare_null_space(const Vectors& right, const Vectors& left);

  SystemTraits examine() override;
  void set_up(const Stage& stage) override;
  void update_operator() override;
  void update_preconditioner(Update update) override;
  std::vector<LevelSummary> levels() const override;
  int columns_in_step() const override;
  std::vector<Outcome> run(const std::vector<int>& columns,
                           const std::vector<Stopping>& given) override;
  void select(int column) override { column_ = &columns_[column]; }
  std::optional<double> probe(const Stopping& stopping) override;
  void refine() override;
  Magnitudes magnitudes() const override;
  bool has_weak_links(double share) const override;
  bool finds_b_out_of_range() override;
  bool may_be_hermitian() const override;

 private:
  /// Neither vector keeps the caller's memory alive.
  struct Column {
    ConstArray<Scalar> b;
    /// The best iterate so far.
    Array<Scalar> x;
    /// The absolute tolerance, relative to b.
    double least_tolerance = 0;
    bool is_b_projected = false;
    std::optional<SplitRhs<Scalar>> split = std::nullopt;
  };

  VectorOps<Scalar> ops() const { return {system_.exec, comm()}; }
  double tolerance() const;
  Scratch<Scalar> borrow_vector() const;

  std::uint64_t checksum_of_values() const;
  void check_arguments() const;
  void check_declared_null_vectors();
  void weigh_rows();

  void project_b();
  ConstArray<Scalar> b_in_range() const;
  bool keeps_iterate(Result& result) const;
  void project_x(Result& result, Stopping stopping);

  System<Scalar> system_;
  Options options_;
  std::unique_ptr<StageParts<Scalar>> parts_;
  /// One that solves for left null vectors does not seek its own.
  bool is_auxiliary_ = false;

  // Of the present values.
  std::uint64_t checksum_ = 0;
  std::optional<RowSurvey<Scalar>> survey_;
  mutable std::optional<bool> is_hermitian_;
  NullSpace<Scalar> null_space_;
  bool are_rows_weighed_ = false;
  bool are_null_vectors_checked_ = false;

  // Of the present solve.
  std::vector<Column> columns_;
  Column* column_ = nullptr;
};

}  // namespace polychrome

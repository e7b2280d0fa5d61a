// The matrices and solvers behind the handles, for each scalar type.
#include <polychrome/capi/typed_objects.hpp>
#include <polychrome/linalg/coo_input.hpp>
#include <polychrome/linalg/product.hpp>
#include <polychrome/solver/solver.hpp>

namespace polychrome::capi {
namespace {

/// The caller's operator or preconditioner, on vectors in device memory.
class CallbackMap {
 public:
  /// Collective.
  CallbackMap(const MatrixUser& user, const Callback& callback, const char* role)
      : context_(user.context),
        callback_(callback),
        role_(role),
        rows_(user.info.rows),
        staged_bytes_(POLYCHROME_GPU && callback.memory == POLYCHROME_HOST
                          ? rows_ * size_of(user.info.type)
                          : 0) {
    together(context_->comm(), [&] {
      for (auto* buffer : {&host_x_, &host_y_}) {
        *buffer = allocate<char, PinnedSpace>("polychrome::capi::callback_vector",
                                              static_cast<Offset>(staged_bytes_));
      }
    });
  }

  template <class Scalar>
  void operator()(const Array<const Scalar>& x, const Array<Scalar>& y) const {
    apply(x.data(), y.data());
  }

 private:
  void apply(const void* x, void* y) const {
    const Execution& exec = context_->queue().exec;
    // A rank that left alone would leave the others waiting, so each call ends in an agreement.
    together(context_->comm(), [&] {
      if (staged_bytes_ == 0) return call(x, y);
      copy_bytes(exec, x, host_x_.data(), staged_bytes_, Route::direct);
      exec.fence();
      call(host_x_.data(), host_y_.data());
      copy_bytes(exec, host_y_.data(), y, staged_bytes_, Route::direct);
    });
  }

  void call(const void* x, void* y) const {
    const int code = callback_.apply(callback_.user_data, rows_, x, y, context_->queue().stream);
    if (code != 0) {
      throw Refusal(POLYCHROME_CALLBACK_FAILED, "The ", role_, " callback returned ", code, ".");
    }
  }

  SharedContext context_;
  Callback callback_;
  const char* role_;
  std::int64_t rows_;
  std::size_t staged_bytes_;
  PinnedArray<char> host_x_;
  PinnedArray<char> host_y_;
};

/// Collective. Empty if there is no array.
template <class T>
ConstArray<T> kept_copy(const Context& context, const std::optional<polychrome_array>& array) {
  ConstArray<T> copy;
  together(context.comm(), [&] {
    if (array) copy = copy_of<T>(context.queue().exec, *array);
  });
  return copy;
}

/// Collective. Copies them, since a solver may read them again at any later solve.
template <class Scalar>
std::vector<ConstArray<Scalar>> vectors_of(const Context& context, const Modes& modes) {
  std::vector<ConstArray<Scalar>> vectors;
  together(context.comm(), [&] {
    polychrome_array vector = modes.values;
    if (modes.count > 0) vector.length /= modes.count;
    for (int i = 0; i < modes.count; ++i) {
      vectors.push_back(copy_of<Scalar>(context.queue().exec, vector));
      vector.data = static_cast<const char*>(vector.data) + size_of(vector);
    }
  });
  return vectors;
}

/// Collective.
template <class Scalar>
NearNullspace<Scalar> nullspace_of(const Context& context, const Modes& modes) {
  constexpr int most = NearNullspace<Scalar>::most_vectors;
  together(context.comm(), [&] {
    if (modes.count <= most) return;
    throw Refusal(POLYCHROME_BAD_VALUE, "vector_count is ", modes.count, ", but at most ", +most,
                  " are allowed.");
  });
  return {vectors_of<Scalar>(context, modes)};
}

/// Collective.
template <class Scalar>
NearNullspace<Scalar> nullspace_of(const Context& context, const Body& body) {
  return rigid_body_modes<Scalar>(context.comm(),
                                  values_to_keep<Real<Scalar>>(context, body.coordinates),
                                  body.dimensions, context.queue().exec);
}

template <class Scalar>
class TypedSolver : public AnySolver {
 public:
  TypedSolver(const MatrixUser& matrix, Solver<Scalar> solver) : solver_(std::move(solver)) {
    context = matrix.context;
    info = matrix.info;
    has_entries = matrix.has_entries;
  }

  void reserve(const polychrome_array& b, const polychrome_array& x) override {
    vectors_.reserve(b, x);
  }

  std::vector<Result> solve(int columns, const polychrome_array& b,
                            const polychrome_array& x) override {
    using Table = Kokkos::View<Scalar**, Kokkos::LayoutLeft, MemorySpace>;
    std::vector<Result> outcome;
    vectors_.run(context->queue().exec, b, x, true,
                 [&](const Array<Scalar>& in, const Array<Scalar>& out) {
                   outcome = solver_.solve(Table(in.data(), info.rows, columns),
                                           Table(out.data(), info.rows, columns));
                 });
    context->synchronize();
    return outcome;
  }

  void update_values(const polychrome_array& values) override {
    solver_.update_values(values_to_keep<Scalar>(*context, values));
  }

  void update_operator_values(const polychrome_array& values) override {
    solver_.update_values(values_to_keep<Scalar>(*context, values), Update::keep_preconditioner);
  }

  void update_preconditioner_values(const polychrome_array& values) override {
    solver_.update_preconditioner_values(values_to_keep<Scalar>(*context, values));
  }

  void set_option(const char* name, const char* value) override { solver_.set_option(name, value); }

  void precondition(const polychrome_array& r, const polychrome_array& z) override {
    vectors_.run(
        context->queue().exec, r, z, false,
        [&](const Array<Scalar>& in, const Array<Scalar>& out) { solver_.precondition(in, out); });
  }

  void write_system(const polychrome_array& b, const char* matrix_path,
                    const char* rhs_path) override {
    const ConstArray<Scalar> rhs = values_to_keep<Scalar>(*context, b);
    blame(POLYCHROME_BAD_FILE, [&] { solver_.write_system(rhs, matrix_path, rhs_path); });
  }

  std::string method_tree() const override { return solver_.method_tree(); }

  void set_null_space(const Modes& right, const Modes& left) override {
    const auto vectors = vectors_of<Scalar>(*context, right);
    solver_.set_null_space(vectors, vectors_of<Scalar>(*context, left));
  }

  void on_progress(ProgressObserver observer) override { solver_.on_progress(std::move(observer)); }

  void on_fallback(std::function<void(const Attempt&)> observer) override {
    solver_.on_fallback(std::move(observer));
  }

  std::pair<std::string, std::string> method_names() const override {
    return {solver_.method_name(), solver_.preconditioner_name()};
  }

 private:
  Solver<Scalar> solver_;
  StagedVectors<Scalar> vectors_;
};

/// Either stored entries or the caller's operator. Only the first can multiply and be updated.
template <class Scalar>
class TypedMatrix : public AnyMatrix {
 public:
  TypedMatrix(const SharedContext& owner, polychrome_type type, const Matrix<Scalar>& matrix)
      : matrix_(matrix) {
    describe(owner, type, matrix.partition(), matrix.column_partition(), matrix.entries());
  }

  TypedMatrix(const SharedContext& owner, polychrome_type type, const RowPartition& partition,
              const Callback& callback) {
    describe(owner, type, partition, partition, 0);
    has_entries = false;
    apply_ = CallbackMap(*this, callback, "operator");
  }

  void reserve(const polychrome_array& x, const polychrome_array& y) override {
    vectors_.reserve(x, y);
  }

  void update_values(const polychrome_array& values) override {
    auto updated = matrix_->with_values(values_to_keep<Scalar>(*context, values));
    if (product_) product_->update_values(updated);
    matrix_ = std::move(updated);
  }

  void multiply(const void* alpha, const polychrome_array& x, const void* beta,
                const polychrome_array& y) override {
    if (!product_) product_.emplace(*matrix_);
    const auto y_factor = read_scalar<Scalar>(beta);
    vectors_.run(context->queue().exec, x, y, y_factor != Scalar(0),
                 [&](const Array<Scalar>& in, const Array<Scalar>& out) {
                   product_->apply(in, out, read_scalar<Scalar>(alpha), y_factor);
                 });
  }

  std::shared_ptr<AnySolver> make_solver(const SolverPlan& plan) const override {
    return std::make_shared<TypedSolver<Scalar>>(*this, solver_for(plan));
  }

 private:
  void describe(const SharedContext& owner, polychrome_type type, const RowPartition& rows,
                const RowPartition& columns, Offset entries) {
    context = owner;
    info = {type,
            rows.own_rows(),
            columns.own_rows(),
            entries,
            rows.first_row(),
            rows.global_rows(),
            columns.global_rows()};
  }

  static std::optional<Matrix<Scalar>> entries_of(const std::shared_ptr<const AnyMatrix>& matrix) {
    if (!matrix) return std::nullopt;
    return static_cast<const TypedMatrix&>(*matrix).matrix_;
  }

  Solver<Scalar> solver_for(const SolverPlan& plan) const {
    if (plan.levels) {
      std::vector<CoarseLevel<Scalar>> levels;
      levels.reserve(plan.levels->size());
      for (const Level& level : *plan.levels) {
        levels.push_back({*entries_of(level.prolongation), entries_of(level.restriction),
                          entries_of(level.matrix)});
      }
      return {*matrix_, plan.options, levels};
    }
    if (plan.modes) return {*matrix_, plan.options, nullspace_of<Scalar>(*context, *plan.modes)};
    if (plan.body) return {*matrix_, plan.options, nullspace_of<Scalar>(*context, *plan.body)};
    if (plan.fields) {
      return {*matrix_, plan.options,
              SaddlePoint<Scalar>{kept_copy<int>(*context, plan.fields->of_rows),
                                  entries_of(plan.fields->schur_complement)}};
    }
    if (plan.edges) {
      const auto& [dimensions, coordinates] = plan.edges->nodes;
      return {*matrix_, plan.options,
              EdgeElements<Scalar>{*entries_of(plan.edges->gradient),
                                   kept_copy<Real<Scalar>>(*context, coordinates), dimensions}};
    }
    LinearMap<Scalar> preconditioner;
    if (plan.preconditioner) {
      preconditioner = CallbackMap(*this, *plan.preconditioner, "preconditioner");
    }
    const auto separate = entries_of(plan.preconditioner_matrix);
    if (!matrix_) {
      const MatrixFree<Scalar> free{context->comm(), static_cast<Index>(info.rows), apply_,
                                    context->queue().exec};
      if (separate) return {free, *separate, plan.options};
      return Solver<Scalar>(free, plan.options, preconditioner);
    }
    if (separate) return {*matrix_, *separate, plan.options};
    if (preconditioner) return {*matrix_, plan.options, preconditioner};
    return Solver<Scalar>(*matrix_, plan.options);
  }

  std::optional<Matrix<Scalar>> matrix_;
  LinearMap<Scalar> apply_;
  /// Laid out by the first product.
  std::optional<Product<Scalar>> product_;
  StagedVectors<Scalar> vectors_;
};

template <class Scalar>
Matrix<Scalar> from_csr(const Context& context, const MatrixArrays& arrays) {
  const Execution& exec = context.queue().exec;
  IndexArray offsets;
  IndexArray columns;
  together(context.comm(), [&] {
    offsets = indices_to_keep(exec, arrays.row_array);
    columns = indices_to_keep(exec, arrays.column_indices);
  });
  const MatrixForm form{arrays.base, static_cast<Index>(arrays.columns)};
  return {context.comm(), offsets, columns, values_to_keep<Scalar>(context, arrays.values),
          exec,           form};
}

IndexArray copy_of_indices(const Execution& exec, const polychrome_array& indices) {
  if (indices.type == POLYCHROME_INT32) return copy_of<std::int32_t>(exec, indices);
  return copy_of<std::int64_t>(exec, indices);
}

template <class Scalar>
Matrix<Scalar> from_coo(const Context& context, const MatrixArrays& arrays) {
  const Execution& exec = context.queue().exec;
  IndexArray rows;
  IndexArray columns;
  ConstArray<Scalar> values;
  together(context.comm(), [&] {
    rows = indices_to_keep(exec, arrays.row_array);
    columns = copy_of_indices(exec, arrays.column_indices);
    values = copy_of<Scalar>(exec, arrays.values);
  });
  return matrix_from_coo<Scalar>(context.comm(), static_cast<Index>(arrays.rows), rows, columns,
                                 values, exec, {arrays.base, static_cast<Index>(arrays.columns)});
}

}  // namespace

template <class Scalar>
std::shared_ptr<AnyMatrix> to_object(const SharedContext& context, const Matrix<Scalar>& matrix) {
  return std::make_shared<TypedMatrix<Scalar>>(context, type_of<Scalar>, matrix);
}

#define POLYCHROME_INSTANTIATE(Scalar) \
  template std::shared_ptr<AnyMatrix> to_object(const SharedContext&, const Matrix<Scalar>&);
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

std::shared_ptr<AnyMatrix> make_matrix(const SharedContext& context, const MatrixArrays& arrays) {
  return for_scalar<std::shared_ptr<AnyMatrix>>(arrays.values.type, [&](auto zero) {
    using Scalar = decltype(zero);
    const auto make = arrays.format == Format::csr ? from_csr<Scalar> : from_coo<Scalar>;
    return to_object(context, make(*context, arrays));
  });
}

std::shared_ptr<AnyMatrix> make_operator(const SharedContext& context, std::int64_t rows,
                                         polychrome_type type, const Callback& callback) {
  const RowPartition partition(context->comm(), static_cast<Index>(rows));
  return for_scalar<std::shared_ptr<AnyMatrix>>(type, [&](auto zero) {
    return std::make_shared<TypedMatrix<decltype(zero)>>(context, type, partition, callback);
  });
}

}  // namespace polychrome::capi

// What the C interface computes, against dense algebra.
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <random>

#include <polychrome/backend/gpu_runtime.hpp>

#include "c_fixture.hpp"
#include "support/fixtures.hpp"

namespace polychrome::test {
namespace {

constexpr int dense_rows = 23;

Numbers random_numbers(int n, bool has_imaginary_part, unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> uniform(-1, 1);
  Numbers numbers(n);
  for (Number& number : numbers)
    number = {uniform(random), has_imaginary_part ? uniform(random) : 0};
  return numbers;
}

/// Unsymmetric, and diagonally dominant.
Dense random_dense(int rows, int columns, bool has_imaginary_part) {
  Dense a(rows);
  for (int i = 0; i < rows; ++i) {
    a[i] = random_numbers(columns, has_imaginary_part, 100 + i);
    for (Number& value : a[i]) value *= std::abs(value.real()) > 0.75 ? 1 : 0;
    if (i < columns) a[i][i] = 20;
  }
  return a;
}

template <class Value>
testing::AssertionResult agree(const std::vector<Value>& actual, const std::vector<Value>& expected,
                               double tolerance) {
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (std::abs(actual[i] - expected[i]) <= tolerance) continue;
    return testing::AssertionFailure() << i << ": " << actual[i] << ", not " << expected[i];
  }
  return testing::AssertionSuccess();
}

struct Placement {
  polychrome_memory memory;
  /// Complex numbers that are aligned as C allows, and not as Kokkos needs.
  bool is_shifted;
};

/// A copy of some values, where the placement says.
class Placed {
 public:
  template <class T>
  Placed(const std::vector<T>& values, Placement placement)
      : array(host(values)),
        shift_(placement.is_shifted ? alignof(T) : 0),
        bytes_(shift_ + values.size() * sizeof(T)) {
    std::copy_n(reinterpret_cast<const char*>(values.data()), bytes_.size() - shift_,
                bytes_.data() + shift_);
    device_ = on_device(bytes_);
    array.memory = placement.memory;
    array.data = (array.memory == POLYCHROME_HOST ? bytes_.data() : device_.data()) + shift_;
  }

  template <class T>
  std::vector<T> read() const {
    const auto bytes = array.memory == POLYCHROME_HOST ? bytes_ : on_host(device_);
    std::vector<T> values(array.length);
    std::copy_n(bytes.data() + shift_, bytes.size() - shift_,
                reinterpret_cast<char*>(values.data()));
    return values;
  }

  polychrome_array array;

 private:
  std::size_t shift_;
  std::vector<char> bytes_;
  Array<char> device_;
};

template <class Value>
class CTypesAcrossRanks : public CInterface {
 protected:
  static constexpr bool has_imaginary_part = !std::is_floating_point_v<Value>;
  static constexpr double tolerance = alignof(Value) == 4 ? 1e-3 : 1e-6;

  template <class Integer>
  void check(bool is_coo, int base, Placement placement) {
    SCOPED_TRACE(message(sizeof(Integer), "-byte ", is_coo ? "COO" : "CSR", " from ", base,
                         " in memory ", placement.memory, placement.is_shifted ? ", shifted" : ""));
    const Dense a = random_dense(dense_rows, dense_rows, has_imaginary_part);
    auto mine = own_rows<Value, Integer>(a, base);
    if (is_coo) {
      std::reverse(mine.rows.begin(), mine.rows.end());
      std::reverse(mine.columns.begin(), mine.columns.end());
      std::reverse(mine.values.begin(), mine.values.end());
    }
    const Placed rows(is_coo ? mine.rows : mine.offsets, placement);
    const Placed columns(mine.columns, placement);
    const Placed values(mine.values, placement);
    const auto create = is_coo ? polychrome_matrix_create_coo : polychrome_matrix_create_csr;
    ASSERT_OK(create(context, count(dense_rows), count(dense_rows), base, rows.array, columns.array,
                     values.array, &matrix));
    ASSERT_OK(polychrome_solver_create(matrix, nullptr, &solver));
    check_product_and_solve(a, 1, placement);

    for (Value& value : mine.values) value *= 2;
    const Placed doubled(mine.values, placement);
    ASSERT_OK(polychrome_matrix_update_values(matrix, doubled.array));
    ASSERT_OK(polychrome_solver_update_values(solver, doubled.array));
    check_product_and_solve(a, 2, placement);
    ASSERT_OK(polychrome_solver_destroy(solver));
    ASSERT_OK(polychrome_matrix_destroy(matrix));
  }

  /// The matrix is `factor` times a.
  void check_product_and_solve(const Dense& a, double factor, Placement placement) {
    const Numbers x = random_numbers(dense_rows, has_imaginary_part, 1);
    Numbers b = times(a, x);
    for (Number& value : b) value *= factor;

    const auto alpha = narrowed<Value>({0.5, 0.25});
    const auto beta = narrowed<Value>({-2, 1});
    Numbers y = random_numbers(dense_rows, has_imaginary_part, 2);
    const Placed product(own<Value>(y), placement);
    ASSERT_OK(polychrome_matrix_multiply(matrix, &alpha, Placed(own<Value>(x), placement).array,
                                         &beta, product.array));
    ASSERT_OK(polychrome_context_synchronize(context));
    for (int i = 0; i < dense_rows; ++i) y[i] = Number(alpha) * b[i] + Number(beta) * y[i];
    EXPECT_TRUE(agree(product.read<Value>(), own<Value>(y), tolerance));

    const Placed answer(own<Value>(Numbers(dense_rows)), placement);
    ASSERT_OK(polychrome_solver_solve(solver, Placed(own<Value>(b), placement).array, answer.array,
                                      &result));
    EXPECT_EQ(result.reason, POLYCHROME_CONVERGED);
    EXPECT_TRUE(agree(answer.read<Value>(), own<Value>(x), tolerance));
  }
};

using Values = testing::Types<float, double, std::complex<float>, std::complex<double>>;
TYPED_TEST_SUITE(CTypesAcrossRanks, Values);

TYPED_TEST(CTypesAcrossRanks, MultipliesSolvesAndUpdatesHoweverTheMatrixIsGiven) {
  for (const bool is_coo : {false, true}) {
    this->template check<int32_t>(is_coo, 0, {POLYCHROME_HOST, false});
    this->template check<int64_t>(is_coo, 1, {POLYCHROME_HOST, true});
    this->template check<int32_t>(is_coo, 1, {POLYCHROME_DEVICE, true});
    this->template check<int64_t>(is_coo, 0, {POLYCHROME_DEVICE, false});
  }
}

class CAnswersAcrossRanks : public CInterface {
 protected:
  /// Solves for a known answer from a guess of zero.
  void expect_solves(const Dense& a) {
    const Numbers answer = random_numbers(static_cast<int>(a.size()), false, 3);
    const auto x = own(Numbers(a.size()));
    ASSERT_OK(polychrome_solver_solve(solver, host(own(times(a, answer))), host(x), &result));
    EXPECT_EQ(result.reason, POLYCHROME_CONVERGED);
    EXPECT_TRUE(agree(x, own(answer), 1e-5));
  }
};

TEST_F(CAnswersAcrossRanks, OverwritesNaNWithAProductOfAnyShape) {
  const Dense a = random_dense(7, dense_rows, false);
  const Numbers x = random_numbers(dense_rows, false, 4);
  const auto y = own(Numbers(7, std::nan("")));
  const double one = 1;
  const double zero = 0;
  matrix = matrix_of(a);
  ASSERT_OK(polychrome_matrix_multiply(matrix, &one, host(own(x)), &zero, host(y)));
  EXPECT_TRUE(agree(y, own(times(a, x)), 1e-13));

  polychrome_matrix_info info{};
  ASSERT_OK(polychrome_matrix_get_info(matrix, &info));
  EXPECT_EQ(std::vector<int64_t>({info.rows, info.columns, info.first_row, info.global_rows,
                                  info.global_columns, info.entries}),
            std::vector<int64_t>({count(7), count(dense_rows), start(7, rank), 7, dense_rows,
                                  host(own_rows(a).values).length}));
}

TEST_F(CAnswersAcrossRanks, SolvesNothingFromNullArrays) {
  const auto no_indices = polychrome_host_array(POLYCHROME_INT32, 0, nullptr);
  const auto none = polychrome_device_array(POLYCHROME_DOUBLE, 0, nullptr);
  for (const auto create : {polychrome_matrix_create_csr, polychrome_matrix_create_coo}) {
    ASSERT_OK(create(context, 0, 0, 1, no_indices, no_indices, none, &matrix));
    ASSERT_OK(polychrome_solver_create(matrix, nullptr, &solver));
    ASSERT_OK(polychrome_solver_solve(solver, none, none, &result));
    EXPECT_EQ(result.reason, POLYCHROME_CONVERGED);
  }
}

TEST_F(CAnswersAcrossRanks, ReportsAnUnfinishedSolveInItsResult) {
  const Dense a = second_difference(dense_rows);
  ASSERT_OK(polychrome_options_set(options, "solver", "cg"));
  ASSERT_OK(polychrome_options_set(options, "preconditioner", "none"));
  ASSERT_OK(polychrome_options_set_number(options, "max_iterations", 3));
  ASSERT_OK(polychrome_solver_create(matrix_of(a), options, &solver));
  std::vector<double> heard;
  ASSERT_OK(polychrome_solver_on_progress(
      solver,
      [](void* list, int, double residual) {
        static_cast<std::vector<double>*>(list)->push_back(residual);
      },
      &heard));

  const auto x = own(Numbers(dense_rows));
  ASSERT_OK(polychrome_solver_solve(solver, host(own(Numbers(dense_rows, 1))), host(x), &result));
  EXPECT_EQ(result.reason, POLYCHROME_ITERATION_LIMIT);
  EXPECT_EQ(result.iterations, 3);
  EXPECT_STREQ(result.solver, "cg");
  EXPECT_STREQ(result.preconditioner, "none");
  EXPECT_EQ(std::vector<double>(result.history, result.history + result.history_length), heard);
  EXPECT_EQ(heard.size(), 3U);
  EXPECT_NEAR(result.rhs_norm, std::sqrt(dense_rows), 1e-13);

  std::vector<double> whole(dense_rows);
  std::copy(x.begin(), x.end(), whole.begin() + start(dense_rows, rank));
  world().reduce(Reduction::sum, whole.data(), dense_rows);
  double squares = 0;
  for (const Number& value : times(a, {whole.begin(), whole.end()}))
    squares += std::norm(1.0 - value);
  EXPECT_NEAR(result.relative_residual, std::sqrt(squares / dense_rows), 1e-12);
}

TEST_F(CAnswersAcrossRanks, ListsTheMethodsThatItGaveUp) {
  // Symmetric with a positive diagonal, so it looks fit for CG, but it is indefinite.
  Dense a = second_difference(dense_rows);
  for (int i = 0; i < dense_rows; ++i) a[i][i] = 1.1;
  ASSERT_OK(polychrome_solver_create(matrix_of(a), nullptr, &solver));
  const char* method = nullptr;
  const char* preconditioner = nullptr;
  ASSERT_OK(polychrome_solver_get_method(solver, &method, &preconditioner));
  EXPECT_STREQ(method, "cg");
  std::vector<std::string> heard;
  ASSERT_OK(polychrome_solver_on_fallback(
      solver,
      [](void* list, const polychrome_attempt* attempt) {
        static_cast<std::vector<std::string>*>(list)->emplace_back(attempt->failure);
      },
      &heard));
  expect_solves(a);
  ASSERT_GT(result.abandoned_count, 0);
  ASSERT_FALSE(heard.empty());
  EXPECT_STREQ(result.abandoned[0].solver, "cg");
  EXPECT_EQ(result.abandoned[result.abandoned_count - 1].failure, heard.back());
}

/// A callback that multiplies by a matrix, through the C interface again.
struct Multiplier {
  polychrome_matrix matrix;
  polychrome_memory memory;
  int calls_before_failure = 1000;

  static int apply(void* data, int64_t rows, const void* x, void* y, void* /*stream*/) {
    auto& self = *static_cast<Multiplier*>(data);
    const double one = 1;
    const double zero = 0;
    const int status =
        polychrome_matrix_multiply(self.matrix, &one, {POLYCHROME_DOUBLE, self.memory, rows, x},
                                   &zero, {POLYCHROME_DOUBLE, self.memory, rows, y});
    return self.calls_before_failure-- == 0 ? 42 : status;
  }
};

TEST_F(CAnswersAcrossRanks, UsesCallbacksAndOutlivesTheirFailureOnOneRank) {
  const Dense a = second_difference(dense_rows);
  Dense scaling(dense_rows, Numbers(dense_rows));
  for (int i = 0; i < dense_rows; ++i) scaling[i][i] = 1.0 + 0.1 * i;
  for (const polychrome_memory memory : {POLYCHROME_HOST, POLYCHROME_DEVICE}) {
    Multiplier product{matrix_of(a), memory};
    Multiplier preconditioner{matrix_of(scaling), memory};
    ASSERT_OK(polychrome_matrix_create_operator(context, count(dense_rows), POLYCHROME_DOUBLE,
                                                memory, Multiplier::apply, &product, &matrix));
    for (const polychrome_matrix source : {matrix, product.matrix}) {
      ASSERT_OK(polychrome_solver_create_preconditioned(source, nullptr, memory, Multiplier::apply,
                                                        &preconditioner, &solver));
      Multiplier& failing = source == matrix ? product : preconditioner;
      if (rank == ranks - 1) failing.calls_before_failure = 3;
      const auto guess = own(Numbers(dense_rows, 7));
      const auto x = own(Numbers(dense_rows, 7));
      result.iterations = -1;
      EXPECT_TRUE(gives(POLYCHROME_CALLBACK_FAILED,
                        polychrome_solver_solve(solver, host(guess), host(x), &result),
                        source == matrix ? "operator callback returned 42"
                                         : "preconditioner callback returned 42"));
      EXPECT_EQ(x, guess);
      EXPECT_EQ(result.iterations, -1);
      expect_solves(a);
      EXPECT_STREQ(result.preconditioner, "user");
    }
  }
}

TEST_F(CAnswersAcrossRanks, RunsMultigridOverTheCallersLevels) {
  const Dense a = second_difference(63);
  std::vector<polychrome_level> levels;
  for (int coarse = 31; coarse >= 3; coarse /= 2) {
    Dense linear(2 * coarse + 1, Numbers(coarse));
    for (int j = 0; j < coarse; ++j) {
      linear[2 * j][j] = linear[2 * j + 2][j] = 0.5;
      linear[2 * j + 1][j] = 1;
    }
    levels.push_back({matrix_of(linear), nullptr, nullptr});
  }
  ASSERT_OK(polychrome_options_set(options, "tolerance", "1e-10"));
  ASSERT_OK(polychrome_solver_create_multigrid(
      matrix_of(a), options, static_cast<int>(levels.size()), levels.data(), &solver));
  for (const auto& level : levels) ASSERT_OK(polychrome_matrix_destroy(level.prolongation));
  expect_solves(a);
  EXPECT_STREQ(result.preconditioner, "multigrid");
  EXPECT_LT(result.iterations, 16);
}

TEST_F(CAnswersAcrossRanks, SummarisesTheHierarchyOfAmgAlone) {
  constexpr int rows = 400;
  const Dense a = second_difference(rows);
  matrix = matrix_of(a);
  ASSERT_OK(polychrome_options_set(options, "tolerance", "1e-12"));
  ASSERT_OK(polychrome_options_set(options, "preconditioner", "amg"));
  ASSERT_OK(polychrome_solver_create(matrix, options, &solver));
  expect_solves(a);
  ASSERT_GE(result.level_count, 2);
  EXPECT_EQ(result.levels[0].rows, rows);
  EXPECT_EQ(result.levels[0].entries, 3 * rows - 2);
  EXPECT_EQ(result.levels[0].ranks, ranks > 2 ? ranks - 1 : ranks);
  double entries = 0;
  double seconds = 0;
  for (int i = 0; i < result.level_count; ++i) {
    EXPECT_LE(result.levels[i].rows, rows >> i);
    entries += static_cast<double>(result.levels[i].entries);
    seconds += result.levels[i].setup_seconds;
  }
  EXPECT_DOUBLE_EQ(result.operator_complexity, entries / (3 * rows - 2));
  EXPECT_GT(seconds, 0);
  EXPECT_LE(seconds, result.seconds.setup);

  ASSERT_OK(polychrome_options_set(options, "preconditioner", "ic0"));
  ASSERT_OK(polychrome_solver_create(matrix, options, &solver));
  expect_solves(a);
  EXPECT_EQ(result.level_count, 0);
  EXPECT_EQ(result.operator_complexity, 1);
}

/// A strip of nodes in a plane, two wide, with bars between neighbours and springs at one end.
struct Truss {
  static constexpr int rows = 480;

  Truss() : stiffness(rows, Numbers(rows)) {
    for (int node = 0; node < rows / 2; ++node) {
      const int along = node / 2;
      coordinates.insert(coordinates.end(), {Number(along), Number(10 * (node % 2))});
      for (int other = std::max(0, 2 * along - 2); other < node; ++other) add_bar(node, other);
    }
    for (int i = 0; i < 4; ++i) stiffness[i][i] += 1;
  }

  void add_bar(int from, int to) {
    const Number x = coordinates[2 * to] - coordinates[2 * from];
    const Number y = coordinates[2 * to + 1] - coordinates[2 * from + 1];
    const std::pair<int, Number> stretch[] = {
        {2 * from, -x}, {2 * from + 1, -y}, {2 * to, x}, {2 * to + 1, y}};
    for (const auto& [i, left] : stretch) {
      for (const auto& [j, right] : stretch) stiffness[i][j] += left * right / (x * x + y * y);
    }
  }

  /// Two translations and the rotation about the origin.
  Dense modes() const {
    Dense all(3, Numbers(rows));
    for (int i = 0; i < rows; ++i) {
      all[i % 2][i] = 1;
      all[2][i] = i % 2 == 0 ? -coordinates[i + 1] : coordinates[i - 1];
    }
    return all;
  }

  Dense stiffness;
  Numbers coordinates;
};

TEST_F(CAnswersAcrossRanks, SolvesATrussSoonerWithItsRigidBodyModes) {
  const Truss truss;
  matrix = matrix_of(truss.stiffness);
  ASSERT_OK(polychrome_options_set(options, "tolerance", "1e-12"));
  ASSERT_OK(polychrome_options_set(options, "preconditioner", "amg"));
  ASSERT_OK(polychrome_options_set(options, "block_size", "2"));
  ASSERT_OK(polychrome_solver_create(matrix, options, &solver));
  expect_solves(truss.stiffness);
  const int without_modes = result.iterations;

  std::vector<double> modes;
  for (const Numbers& mode : truss.modes()) {
    for (const double value : own(mode)) modes.push_back(value);
  }
  for (const polychrome_memory memory : {POLYCHROME_HOST, POLYCHROME_DEVICE}) {
    ASSERT_OK(polychrome_solver_create_near_nullspace(
        matrix, options, 3, Placed(modes, {memory, false}).array, &solver));
    expect_solves(truss.stiffness);
    const int with_modes = result.iterations;
    EXPECT_LT(with_modes, 0.75 * without_modes);
    ASSERT_OK(polychrome_solver_create_rigid_body(
        matrix, options, 2, Placed(own(truss.coordinates), {memory, false}).array, &solver));
    expect_solves(truss.stiffness);
    EXPECT_NEAR(result.iterations, with_modes, 0.1 * with_modes + 1);
  }
}

TYPED_TEST(CTypesAcrossRanks, TakesVectorsOfItsTypeAndRealCoordinates) {
  using Part = decltype(std::real(TypeParam{}));
  Dense a = Truss().stiffness;
  for (int i = 0; i < Truss::rows; ++i) a[i][i] += 4;
  const Numbers x = random_numbers(Truss::rows, this->has_imaginary_part, 5);
  const auto b = this->template own<TypeParam>(times(a, x));
  const auto expect_answer = [&] {
    const std::vector<TypeParam> found(b.size());
    ASSERT_OK(polychrome_solver_solve(this->solver, host(b), host(found), &this->result));
    EXPECT_STREQ(this->result.preconditioner, "amg");
    EXPECT_TRUE(agree(found, this->template own<TypeParam>(x), this->tolerance));
  };
  this->matrix = this->template matrix_of<TypeParam>(a);
  const Placement shifted{POLYCHROME_DEVICE, true};
  const std::vector<TypeParam> ones(b.size(), 1);
  ASSERT_OK(polychrome_solver_create_near_nullspace(this->matrix, nullptr, 1,
                                                    Placed(ones, shifted).array, &this->solver));
  expect_answer();
  const Placed nodes(this->template own<Part>(Truss().coordinates), shifted);
  ASSERT_OK(
      polychrome_solver_create_rigid_body(this->matrix, nullptr, 2, nodes.array, &this->solver));
  expect_answer();
}

TEST_F(CAnswersAcrossRanks, GivesTheLeastSquaresXForADeclaredNullSpace) {
  // The null vector is (1, -2, 1), on both sides.
  const Dense a{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}};
  matrix = matrix_of(a);
  ASSERT_OK(polychrome_solver_create(matrix, nullptr, &solver));
  const auto b = own({6.0 + 1, 15.0 - 2, 24.0 + 1});
  const std::vector<double> found(b.size());
  ASSERT_OK(polychrome_solver_solve(solver, host(b), host(found), &result));
  EXPECT_EQ(result.reason, POLYCHROME_SINGULAR);
  const auto null_vector = own({1, -2, 1});
  const polychrome_array vector = host(null_vector);
  for (const polychrome_array* left : {&vector, static_cast<const polychrome_array*>(nullptr)}) {
    const std::vector<double> least(b.size());
    ASSERT_OK(polychrome_solver_set_null_space(solver, 1, vector, left));
    ASSERT_OK(polychrome_solver_solve(solver, host(b), host(least), &result));
    EXPECT_EQ(result.reason, POLYCHROME_INCONSISTENT);
    EXPECT_EQ(result.succeeded, 0);
    EXPECT_NEAR(result.out_of_range, std::sqrt(6.0 / 843), 1e-10);
    EXPECT_TRUE(agree(least, own({1, 1, 1}), 1e-7));
  }
  EXPECT_TRUE(gives(POLYCHROME_SIZE_MISMATCH,
                    polychrome_solver_set_null_space(solver, 2, vector, nullptr), "vectors"));
}

TEST_F(CAnswersAcrossRanks, ReadsAFile) {
  const std::string path =
      world().broadcast_text(message(testing::TempDir(), "capi", getpid(), ".mtx"));
  const auto write = [&](const char* text) {
    if (rank == 0) std::ofstream(path) << "%%MatrixMarket matrix coordinate " << text;
  };
  write("real general\n3 2 4\n1 1 1\n3 1 2\n3 2 3\n2 2 4\n");
  ASSERT_OK(polychrome_matrix_read(context, path.c_str(), POLYCHROME_COMPLEX_FLOAT, &matrix));
  polychrome_matrix_info info{};
  ASSERT_OK(polychrome_matrix_get_info(matrix, &info));
  using Value = std::complex<float>;
  const Value one = 1;
  const Value zero = 0;
  const std::vector<Value> x(info.columns, {0, 1});
  const std::vector<Value> y(info.rows);
  ASSERT_OK(polychrome_matrix_multiply(matrix, &one, host(x), &zero, host(y)));
  const float row_sums[] = {1, 4, 5};
  EXPECT_EQ(info.global_rows, 3);
  for (int i = 0; i < info.rows; ++i) EXPECT_EQ(y[i], Value(0, row_sums[info.first_row + i]));

  write("complex general\n1 1 1\n1 1 1 2\n");
  EXPECT_OK(polychrome_matrix_read(context, path.c_str(), POLYCHROME_COMPLEX_DOUBLE, &matrix));
  EXPECT_TRUE(gives(POLYCHROME_TYPE_MISMATCH,
                    polychrome_matrix_read(context, path.c_str(), POLYCHROME_DOUBLE, &matrix)));
  write("real general\n2 2 2\n1 1 1\n");
  EXPECT_TRUE(gives(POLYCHROME_BAD_FILE,
                    polychrome_matrix_read(context, path.c_str(), POLYCHROME_DOUBLE, &matrix),
                    path));
  if (rank == 0) std::filesystem::remove(path);
}

TEST_F(CAnswersAcrossRanks, FollowsAHundredUpdatesInFlatMemory) {
  Dense a = second_difference(dense_rows);
  ASSERT_OK(polychrome_options_set(options, "tolerance", "1e-10"));
  ASSERT_OK(polychrome_solver_create(matrix_of(a), options, &solver));
  const auto run = [&](int steps) {
    for (int step = 0; step < steps; ++step) {
      for (int i = 0; i < dense_rows; ++i) a[i][i] += 0.1;
      ASSERT_OK(polychrome_solver_update_values(solver, host(own_rows(a).values)));
      expect_solves(a);
    }
  };
  run(5);
  const double early_peak = allocations_during([&] { run(5); }).peak_bytes;
  const std::size_t heap = mallinfo2().uordblks;
  EXPECT_LE(allocations_during([&] { run(90); }).peak_bytes, early_peak);
  // MPI's own pools may grow.
  if (ranks == 1 && !POLYCHROME_GPU) {
    EXPECT_LE(mallinfo2().uordblks, heap + 8192);
  }
  EXPECT_EQ(allocations_during([&] { expect_solves(a); }).count, 0U);
}

TEST_F(CAnswersAcrossRanks, BorrowsDeviceValuesAndCopiesHostOnes) {
  const auto mine = own_rows<double, int64_t>(Dense(80, Numbers(80, 1)));
  const auto peak_for = [&](polychrome_memory memory) {
    const Placed offsets(mine.offsets, {POLYCHROME_DEVICE, false});
    const Placed columns(mine.columns, {POLYCHROME_DEVICE, false});
    const Placed values(mine.values, {memory, false});
    const auto create = [&] {
      EXPECT_OK(polychrome_matrix_create_csr(context, count(80), count(80), 0, offsets.array,
                                             columns.array, values.array, &matrix));
      EXPECT_OK(polychrome_matrix_destroy(matrix));
    };
    return allocations_during(create).peak_bytes;
  };
#if POLYCHROME_GPU
  // The cache would round the sizes up.
  const std::size_t capacity = device_array_cache().capacity();
  device_array_cache().set_capacity(0);
#endif
  // The first call also grows the work space that Kokkos keeps.
  peak_for(POLYCHROME_DEVICE);
  // Kokkos counts the header of an empty array, which a GPU gives 1 KiB even with no cache.
  EXPECT_NEAR(peak_for(POLYCHROME_HOST) - peak_for(POLYCHROME_DEVICE),
              static_cast<double>(mine.values.size() * sizeof(double)),
              POLYCHROME_GPU && mine.values.empty() ? 1024 + 256 : 256);
#if POLYCHROME_GPU
  device_array_cache().set_capacity(capacity);
#endif
}

#if POLYCHROME_GPU
TEST_F(CAnswersAcrossRanks, WorksOnTheCallersStream) {
  POLYCHROME_GPU_API(Stream_t) stream{};
  POLYCHROME_GPU_CALL(StreamCreate, &stream);
  ASSERT_OK(polychrome_context_create_world(stream, &context));
  const Dense a = second_difference(dense_rows);
  struct Spy {
    Multiplier product;
    void* stream;
  } spy{{matrix_of(a), POLYCHROME_DEVICE}, nullptr};
  const auto apply = [](void* data, int64_t rows, const void* x, void* y, void* given) {
    static_cast<Spy*>(data)->stream = given;
    return Multiplier::apply(&static_cast<Spy*>(data)->product, rows, x, y, given);
  };
  ASSERT_OK(polychrome_matrix_create_operator(context, count(dense_rows), POLYCHROME_DOUBLE,
                                              POLYCHROME_DEVICE, apply, &spy, &matrix));
  ASSERT_OK(polychrome_solver_create(matrix, nullptr, &solver));
  expect_solves(a);
  EXPECT_EQ(spy.stream, stream);
  ASSERT_OK(polychrome_finalize());
  POLYCHROME_GPU_CALL(StreamDestroy, stream);
}
#endif

#if POLYCHROME_ENABLE_MPI
TEST_F(CAnswersAcrossRanks, KeepsToTheCallersCommunicator) {
  MPI_Comm half = MPI_COMM_NULL;
  const int colour = rank % 2;
  MPI_Comm_split(MPI_COMM_WORLD, colour, 0, &half);
  const int expected_ranks = (ranks + 1 - colour) / 2;
  if (colour == 0) {
    ASSERT_OK(polychrome_context_create_fortran(MPI_Comm_c2f(half), nullptr, &context));
  } else {
    ASSERT_OK(polychrome_context_create_mpi(half, nullptr, &context));
  }
  MPI_Comm_free(&half);
  ASSERT_OK(polychrome_context_get_rank(context, &rank, &ranks));
  EXPECT_EQ(ranks, expected_ranks);
  const Dense a = second_difference(dense_rows + colour);
  ASSERT_OK(polychrome_solver_create(matrix_of(a), nullptr, &solver));
  expect_solves(a);
}
#endif

}  // namespace
}  // namespace polychrome::test

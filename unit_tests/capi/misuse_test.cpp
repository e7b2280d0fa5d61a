// Each entry point with each kind of bad argument. In collective calls only the last rank errs.
#include <algorithm>
#include <cmath>
#include <functional>
#include <thread>

#include "c_fixture.hpp"

namespace polychrome::test {
namespace {

constexpr int unknowns = 12;

int identity(void* /*data*/, int64_t rows, const void* x, void* y, void* /*stream*/) {
  std::copy_n(static_cast<const double*>(x), rows, static_cast<double*>(y));
  return 0;
}

struct Fault {
  polychrome_status status;
  std::function<void(polychrome_array&)> spoil;
};

/// The ways to spoil any array.
std::vector<Fault> array_faults() {
  return {
      {POLYCHROME_NULL_POINTER, [](auto& a) { a.data = nullptr; }},
      {POLYCHROME_INVALID_POINTER, [](auto& a) { a.data = static_cast<const char*>(a.data) + 1; }},
      {POLYCHROME_NEGATIVE_SIZE, [](auto& a) { a.length = -1; }},
      {POLYCHROME_SIZE_MISMATCH, [](auto& a) { --a.length; }},
      {POLYCHROME_SIZE_TOO_LARGE, [](auto& a) { a.length = INT64_MAX; }},
      {POLYCHROME_BAD_ENUM, [](auto& a) { a.type = static_cast<polychrome_type>(-3); }},
      {POLYCHROME_BAD_ENUM, [](auto& a) { a.memory = static_cast<polychrome_memory>(0); }},
      {POLYCHROME_TYPE_MISMATCH, [](auto& a) { a.type = POLYCHROME_INT8; }},
      {POLYCHROME_TYPE_MISMATCH, [](auto& a) { a.type = POLYCHROME_HALF; }},
      {POLYCHROME_TYPE_MISMATCH, [](auto& a) { a.type = POLYCHROME_BFLOAT16; }},
      {POLYCHROME_TYPE_MISMATCH, [](auto& a) {
         a.type = a.type == POLYCHROME_DOUBLE ? POLYCHROME_INT64 : POLYCHROME_FLOAT;
       }}};
}

class CMisuseAcrossRanks : public CInterface {
 protected:
  void SetUp() override {
    CInterface::SetUp();
    matrix = matrix_of(a);
    ASSERT_OK(polychrome_solver_create(matrix, nullptr, &solver));
    b = own(times(a, Numbers(unknowns, 1)));
    x = own(Numbers(unknowns, 5));
    result.iterations = -1;
  }

  /// No failed call wrote anything, and the solver is as it was.
  void TearDown() override {
    EXPECT_EQ(new_matrix, nullptr);
    EXPECT_EQ(new_solver, nullptr);
    EXPECT_EQ(x, own(Numbers(unknowns, 5)));
    EXPECT_EQ(result.iterations, -1);
    EXPECT_OK(polychrome_solver_solve(solver, host(b), host(x), &result));
    for (const double value : x) EXPECT_NEAR(value, 1, 1e-5);
    CInterface::TearDown();
  }

  bool errs() const { return rank == ranks - 1; }

  template <class T>
  T spoilt(T good, std::common_type_t<T> bad) const {
    return errs() ? bad : good;
  }

  void expect_checks(const polychrome_array& good,
                     const std::function<polychrome_status(polychrome_array)>& call) {
    for (const auto& [status, spoil] : array_faults()) {
      polychrome_array array = good;
      if (errs()) spoil(array);
      EXPECT_TRUE(gives(status, call(array), ranks > 1 ? "On rank" : ""));
    }
  }

  const Dense a = second_difference(unknowns);
  const double one = 1;
  std::vector<double> b;
  std::vector<double> x;
  polychrome_matrix new_matrix = nullptr;
  polychrome_solver new_solver = nullptr;
};

#define EXPECT_GIVES(status, ...) EXPECT_TRUE(gives(POLYCHROME_##status, __VA_ARGS__))

TEST_F(CMisuseAcrossRanks, NearNullspacesAndCoordinates) {
  const auto from_vectors = [&](int vector_count, const polychrome_array& vectors) {
    return polychrome_solver_create_near_nullspace(matrix, options, vector_count, vectors,
                                                   &new_solver);
  };
  const auto from_nodes = [&](int dimensions, const polychrome_array& coordinates) {
    return polychrome_solver_create_rigid_body(matrix, options, dimensions, coordinates,
                                               &new_solver);
  };
  const auto repeated = [&](int times_over) {
    return std::vector<double>(times_over * x.size(), 1);
  };
  expect_checks(host(x), [&](polychrome_array array) { return from_vectors(1, array); });
  EXPECT_GIVES(NEGATIVE_SIZE, from_vectors(spoilt(1, -1), host(x)), "vector_count");
  EXPECT_GIVES(BAD_VALUE, from_vectors(spoilt(1, 0), host(x)), "needs a vector");
  EXPECT_GIVES(BAD_VALUE, from_vectors(17, host(repeated(17))), "at most 16");
  EXPECT_GIVES(BAD_VALUE, from_nodes(spoilt(3, 4), host(x)), "not 2 or 3");
  EXPECT_GIVES(NULL_POINTER, polychrome_solver_create_near_nullspace(matrix, options, 1, host(x),
                                                                     spoilt(&new_solver, nullptr)));
  std::vector<double> with_nan = x;
  if (errs()) with_nan.back() = std::nan("");
  EXPECT_GIVES(BAD_DATA, from_vectors(1, host(with_nan)), "NaN");
  if (ranks > 1) {
    EXPECT_GIVES(SIZE_MISMATCH, from_vectors(spoilt(1, 2), host(repeated(spoilt(1, 2)))),
                 "vector_count");
    EXPECT_GIVES(SIZE_MISMATCH, errs() ? from_vectors(1, host(x)) : from_nodes(3, host(x)),
                 "kind of solver");
  }
  expect_checks(host(x), [&](polychrome_array array) { return from_nodes(3, array); });
  EXPECT_GIVES(BAD_DATA, from_nodes(3, host(with_nan)), "NaN");

  ASSERT_OK(polychrome_options_set(options, "preconditioner", "jacobi"));
  EXPECT_GIVES(BAD_DATA, from_nodes(3, host(x)), "jacobi");
  matrix = matrix_of(second_difference(unknowns + 1));
  EXPECT_GIVES(SIZE_MISMATCH, from_nodes(3, host(own(Numbers(unknowns + 1)))), "whole nodes");
  ASSERT_OK(polychrome_matrix_create_operator(context, count(unknowns), POLYCHROME_DOUBLE,
                                              POLYCHROME_HOST, identity, nullptr, &matrix));
  EXPECT_GIVES(UNSUPPORTED, from_vectors(1, host(x)));
  EXPECT_GIVES(UNSUPPORTED, from_nodes(3, host(x)));
}

TEST_F(CMisuseAcrossRanks, NullDestroyedAndForeignHandles) {
  polychrome_options gone = nullptr;
  ASSERT_OK(polychrome_options_create(&gone));
  ASSERT_OK(polychrome_options_destroy(gone));
  int number = 0;
  const char* text = nullptr;
  polychrome_matrix_info info{};
  const polychrome_array v = host(x);
  for (void* const handle : std::vector<void*>{nullptr, gone, &number}) {
    const auto c = static_cast<polychrome_context>(handle);
    const auto m = static_cast<polychrome_matrix>(handle);
    const auto o = static_cast<polychrome_options>(handle);
    const auto s = static_cast<polychrome_solver>(handle);
    const std::vector<polychrome_status> uses{
        polychrome_context_get_rank(c, &number, &number),
        polychrome_context_get_device(c, &text),
        polychrome_context_synchronize(c),
        polychrome_matrix_create_csr(c, 0, 0, 0, v, v, v, &new_matrix),
        polychrome_matrix_create_coo(c, 0, 0, 0, v, v, v, &new_matrix),
        polychrome_matrix_create_operator(c, 1, v.type, v.memory, identity, nullptr, &new_matrix),
        polychrome_matrix_read(c, "a.mtx", v.type, &new_matrix),
        polychrome_matrix_get_info(m, &info),
        polychrome_matrix_update_values(m, v),
        polychrome_matrix_multiply(m, &one, host(b), &one, v),
        polychrome_options_set(o, "restart", "3"),
        polychrome_options_set_number(o, "restart", 3),
        polychrome_options_get(o, "restart", &text),
        polychrome_solver_create(m, nullptr, &new_solver),
        polychrome_solver_create_preconditioned(m, nullptr, v.memory, identity, nullptr,
                                                &new_solver),
        polychrome_solver_create_multigrid(m, nullptr, 0, nullptr, &new_solver),
        polychrome_solver_create_near_nullspace(m, nullptr, 1, v, &new_solver),
        polychrome_solver_create_rigid_body(m, nullptr, 3, v, &new_solver),
        polychrome_solver_solve(s, host(b), v, &result),
        polychrome_solver_update_values(s, v),
        polychrome_solver_set_null_space(s, 1, v, nullptr),
        polychrome_solver_get_method(s, &text, &text),
        polychrome_solver_on_progress(s, nullptr, nullptr),
        polychrome_solver_on_fallback(s, nullptr, nullptr)};
    EXPECT_EQ(uses, std::vector(uses.size(),
                                handle ? POLYCHROME_INVALID_HANDLE : POLYCHROME_NULL_HANDLE));
    const std::vector<polychrome_status> ends{
        polychrome_context_destroy(c), polychrome_matrix_destroy(m), polychrome_options_destroy(o),
        polychrome_solver_destroy(s)};
    EXPECT_EQ(ends, std::vector(4, handle ? POLYCHROME_INVALID_HANDLE : POLYCHROME_SUCCESS));
  }
  EXPECT_EQ(text, nullptr);
  EXPECT_GIVES(INVALID_HANDLE,
               polychrome_solver_destroy(reinterpret_cast<polychrome_solver>(matrix)),
               "wrong kind: matrix");
  EXPECT_GIVES(INVALID_HANDLE,
               polychrome_solver_create(matrix, spoilt(options, gone), &new_solver));
}

TEST_F(CMisuseAcrossRanks, NullOutputs) {
  int number = -1;
  const char* text = nullptr;
  polychrome_context made = nullptr;
  const std::vector<polychrome_status> statuses{
      polychrome_context_create_self(nullptr, nullptr),
      polychrome_context_create_world(nullptr, spoilt(&made, nullptr)),
      polychrome_context_get_rank(context, &number, nullptr),
      polychrome_context_get_rank(context, nullptr, &number),
      polychrome_context_get_device(context, nullptr),
      polychrome_matrix_read(context, "a.mtx", POLYCHROME_DOUBLE, spoilt(&new_matrix, nullptr)),
      polychrome_matrix_get_info(matrix, nullptr),
      polychrome_options_create(nullptr),
      polychrome_options_get(options, "restart", nullptr),
      polychrome_option_count(nullptr),
      polychrome_option_describe(0, &text, &text, nullptr),
      polychrome_solver_create(matrix, options, spoilt(&new_solver, nullptr)),
      polychrome_solver_solve(solver, host(b), host(x), spoilt(&result, nullptr)),
      polychrome_solver_get_method(solver, &text, nullptr)};
  EXPECT_EQ(statuses, std::vector(statuses.size(), POLYCHROME_NULL_POINTER));
  EXPECT_TRUE(number == -1 && text == nullptr && made == nullptr);
#if POLYCHROME_ENABLE_MPI
  EXPECT_GIVES(NULL_HANDLE, polychrome_context_create_mpi(MPI_COMM_NULL, nullptr, &made));
  EXPECT_GIVES(NULL_HANDLE,
               polychrome_context_create_fortran(MPI_Comm_c2f(MPI_COMM_NULL), nullptr, &made));
#else
  EXPECT_GIVES(UNSUPPORTED, polychrome_context_create_fortran(0, nullptr, &made));
#endif
}

TEST_F(CMisuseAcrossRanks, MatricesFromArrays) {
  for (const bool is_coo : {false, true}) {
    auto mine = own_rows(a);
    const auto rows = host(is_coo ? mine.rows : mine.offsets);
    const auto columns = host(mine.columns);
    const auto values = host(mine.values);
    const auto entry_point = is_coo ? polychrome_matrix_create_coo : polychrome_matrix_create_csr;
    const int64_t m = count(unknowns);
    const auto from = [&](auto... arrays) {
      return entry_point(context, m, m, 0, arrays..., &new_matrix);
    };
    const auto shaped = [&](auto... shape) {
      return entry_point(context, shape..., rows, columns, values, &new_matrix);
    };
    expect_checks(rows, [&](auto array) { return from(array, columns, values); });
    expect_checks(columns, [&](auto array) { return from(rows, array, values); });
    expect_checks(values, [&](auto array) { return from(rows, columns, array); });
    EXPECT_GIVES(NEGATIVE_SIZE, shaped(spoilt(m, -1), m, 0), "rows");
    EXPECT_GIVES(NEGATIVE_SIZE, shaped(m, spoilt(m, -1), 0), "columns");
    EXPECT_GIVES(SIZE_TOO_LARGE, shaped(spoilt(m, int64_t{1} << 32), m, 0));
    EXPECT_GIVES(BAD_VALUE, shaped(m, m, spoilt(0, 2)), "base");
    if (ranks > 1) {
      auto floats = values;
      floats.type = POLYCHROME_FLOAT;
      EXPECT_GIVES(TYPE_MISMATCH, from(rows, columns, spoilt(values, floats)), "rank 0");
    }
    if (errs()) mine.values.back() = std::nan("");
    EXPECT_GIVES(BAD_DATA, from(rows, columns, values), "Row 11");
    if (errs()) mine.columns.front() = unknowns;
    EXPECT_GIVES(BAD_DATA, from(rows, columns, values));
  }
}

TEST_F(CMisuseAcrossRanks, MoreEntriesThanMemory) {
  const auto mine = own_rows(a);
  auto columns = host(mine.columns);
  auto values = host(mine.values);
  // Nothing is read before there is room for it.
  if (errs()) columns.length = values.length = int64_t{1} << 55;
  EXPECT_GIVES(OUT_OF_MEMORY,
               polychrome_matrix_create_csr(context, count(unknowns), count(unknowns), 0,
                                            host(mine.offsets), columns, values, &new_matrix));
}

TEST_F(CMisuseAcrossRanks, OperatorsAndFiles) {
  const auto create = [&](int rows, int type, int memory, polychrome_apply_callback apply) {
    return polychrome_matrix_create_operator(context, rows, static_cast<polychrome_type>(type),
                                             static_cast<polychrome_memory>(memory), apply, nullptr,
                                             &new_matrix);
  };
  EXPECT_GIVES(NEGATIVE_SIZE, create(spoilt(1, -1), 2, 1, identity));
  EXPECT_GIVES(BAD_ENUM, create(1, spoilt(2, 99), 1, identity));
  EXPECT_GIVES(TYPE_MISMATCH, create(1, spoilt(2, POLYCHROME_INT32), 1, identity));
  EXPECT_GIVES(TYPE_MISMATCH, create(1, spoilt(2, POLYCHROME_HALF), 1, identity));
  EXPECT_GIVES(BAD_ENUM, create(1, 2, spoilt(1, 3), identity));
  EXPECT_GIVES(NULL_POINTER, create(1, 2, 1, spoilt(identity, nullptr)));
  EXPECT_GIVES(NULL_POINTER, polychrome_matrix_read(context, spoilt("a", nullptr), POLYCHROME_FLOAT,
                                                    &new_matrix));
  EXPECT_GIVES(BAD_FILE,
               polychrome_matrix_read(context, "absent.mtx", POLYCHROME_FLOAT, &new_matrix),
               "absent.mtx");

  ASSERT_OK(polychrome_matrix_create_operator(context, count(unknowns), POLYCHROME_DOUBLE,
                                              POLYCHROME_HOST, identity, nullptr, &matrix));
  polychrome_solver free = nullptr;
  ASSERT_OK(polychrome_solver_create(matrix, nullptr, &free));
  EXPECT_GIVES(UNSUPPORTED, polychrome_matrix_multiply(matrix, &one, host(b), &one, host(x)));
  EXPECT_GIVES(UNSUPPORTED, polychrome_matrix_update_values(matrix, host(b)));
  EXPECT_GIVES(UNSUPPORTED, polychrome_solver_update_values(free, host(b)));
}

TEST_F(CMisuseAcrossRanks, ProductsSolvesAndUpdates) {
  const auto multiply = [&](auto in, auto out) {
    return polychrome_matrix_multiply(matrix, &one, in, &one, out);
  };
  const auto solve = [&](auto in, auto out) {
    return polychrome_solver_solve(solver, in, out, &result);
  };
  const auto check_vectors = [&](const auto& call) {
    expect_checks(host(b), [&](auto array) { return call(array, host(x)); });
    expect_checks(host(x), [&](auto array) { return call(host(b), array); });
    EXPECT_GIVES(INVALID_POINTER, call(spoilt(host(b), host(x)), host(x)), "overlap");
    EXPECT_GIVES(TYPE_MISMATCH, call(host(own<float>(Numbers(unknowns))), host(x)), "float");
  };
  check_vectors(multiply);
  check_vectors(solve);
  EXPECT_GIVES(NULL_POINTER,
               polychrome_matrix_multiply(matrix, spoilt(&one, nullptr), host(b), &one, host(x)));
  EXPECT_GIVES(NULL_POINTER,
               polychrome_matrix_multiply(matrix, &one, host(b), spoilt(&one, nullptr), host(x)));

  auto values = own_rows(a).values;
  expect_checks(host(values),
                [&](auto array) { return polychrome_matrix_update_values(matrix, array); });
  expect_checks(host(values),
                [&](auto array) { return polychrome_solver_update_values(solver, array); });
  if (errs()) values.back() = HUGE_VAL;
  EXPECT_GIVES(BAD_DATA, polychrome_matrix_update_values(matrix, host(values)), "Row 11");
  EXPECT_GIVES(BAD_DATA, polychrome_solver_update_values(solver, host(values)), "Row 11");
}

TEST_F(CMisuseAcrossRanks, SolverCreation) {
  const polychrome_matrix tall = matrix_of(Dense(unknowns, Numbers(4, 1)));
  EXPECT_GIVES(SIZE_MISMATCH, polychrome_solver_create(tall, nullptr, &new_solver), "square");
  const auto with = [&](polychrome_memory memory, polychrome_apply_callback apply) {
    return polychrome_solver_create_preconditioned(matrix, nullptr, memory, apply, nullptr,
                                                   &new_solver);
  };
  EXPECT_GIVES(NULL_POINTER, with(POLYCHROME_HOST, spoilt(identity, nullptr)));
  EXPECT_GIVES(BAD_ENUM, with(spoilt(POLYCHROME_HOST, polychrome_memory{}), identity));

  const auto over = [&](int level_count, const polychrome_level* levels) {
    return polychrome_solver_create_multigrid(matrix, nullptr, level_count, levels, &new_solver);
  };
  const polychrome_level good[2] = {{tall, nullptr, nullptr}, {tall, nullptr, nullptr}};
  const polychrome_level empty{};
  const polychrome_level single{matrix_of<float>(a), nullptr, nullptr};
  EXPECT_GIVES(NEGATIVE_SIZE, over(spoilt(1, -1), good));
  EXPECT_GIVES(BAD_VALUE, over(spoilt(1, 0), good));
  EXPECT_GIVES(NULL_POINTER, over(1, spoilt(good, nullptr)));
  EXPECT_GIVES(NULL_HANDLE, over(1, spoilt(good, &empty)), "levels[0].prolongation");
  EXPECT_GIVES(TYPE_MISMATCH, over(1, spoilt(good, &single)));
  EXPECT_GIVES(BAD_DATA, over(2, good));
  if (ranks > 1) {
    EXPECT_GIVES(SIZE_MISMATCH, over(spoilt(1, 2), good), "levels");
  }
  ASSERT_OK(polychrome_context_create_world(nullptr, &context));
  const polychrome_level foreign{matrix_of(a), nullptr, nullptr};
  EXPECT_GIVES(INVALID_HANDLE, over(1, &foreign), "another context");

  ASSERT_OK(polychrome_options_set(options, "preconditioner", "jacobi"));
  Dense hollow = a;
  hollow[unknowns - 1][unknowns - 1] = 0;
  EXPECT_GIVES(BAD_DATA, polychrome_solver_create(matrix_of(hollow), options, &new_solver), "11");
}

TEST_F(CMisuseAcrossRanks, Options) {
  EXPECT_GIVES(UNKNOWN_OPTION, polychrome_options_set(options, "tol", "1"), "tolerance");
  EXPECT_GIVES(BAD_VALUE, polychrome_options_set(options, "restart", "0"), "1 to 1000");
  EXPECT_GIVES(BAD_VALUE, polychrome_options_set_number(options, "restart", 2.5));
  EXPECT_GIVES(BAD_VALUE, polychrome_options_set_number(options, "tolerance", std::nan("")));
  EXPECT_GIVES(NULL_POINTER, polychrome_options_set(options, nullptr, "1"));
  EXPECT_GIVES(NULL_POINTER, polychrome_options_set(options, "restart", nullptr));
  const char* value = nullptr;
  EXPECT_GIVES(UNKNOWN_OPTION, polychrome_options_get(options, "", &value));
  ASSERT_OK(polychrome_options_set_number(options, "max_iterations", 1e6));
  ASSERT_OK(polychrome_options_get(options, "max_iterations", &value));
  EXPECT_STREQ(value, "1000000");

  int option_count = 0;
  const char* name = nullptr;
  ASSERT_OK(polychrome_option_count(&option_count));
  for (const int index : {-1, option_count}) {
    EXPECT_GIVES(BAD_VALUE, polychrome_option_describe(index, &name, &value, &value));
  }
  ASSERT_OK(polychrome_option_describe(option_count - 1, &name, &value, &value));
  EXPECT_OK(polychrome_options_get(options, name, &value));
}

TEST_F(CMisuseAcrossRanks, ACallbackThatUsesItsOwnSolver) {
  struct Meddler {
    polychrome_solver solver;
    std::vector<polychrome_status> statuses;
  } meddler{solver, {}};
  const auto meddle = [](void* data, int, double) {
    auto& self = *static_cast<Meddler*>(data);
    self.statuses = {polychrome_solver_destroy(self.solver), polychrome_finalize(),
                     polychrome_solver_on_progress(self.solver, nullptr, nullptr)};
  };
  ASSERT_OK(polychrome_solver_on_progress(solver, meddle, &meddler));
  polychrome_result outcome{};
  EXPECT_OK(polychrome_solver_solve(solver, host(b), host(own(Numbers(unknowns))), &outcome));
  EXPECT_EQ(meddler.statuses, std::vector(3, POLYCHROME_BAD_STATE));
  ASSERT_OK(polychrome_solver_on_progress(solver, nullptr, nullptr));
}

TEST(CErrors, BelongToTheirThread) {
  EXPECT_GIVES(NULL_POINTER, polychrome_option_count(nullptr), "count");
  std::thread([] {
    EXPECT_STREQ(polychrome_last_error(), "");
    EXPECT_GIVES(NULL_POINTER, polychrome_options_create(nullptr), "options");
  }).join();
  EXPECT_STREQ(polychrome_last_error(), "count is null.");
  EXPECT_STREQ(polychrome_status_name(static_cast<polychrome_status>(-1)), "an unknown status");
}

}  // namespace
}  // namespace polychrome::test

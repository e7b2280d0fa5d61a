// Assembly, and the calls between solves, through the C interface.
#include <unistd.h>

#include <filesystem>

#include "c_fixture.hpp"

namespace polychrome::test {
namespace {

using CEmbeddingAcrossRanks = CInterface;

TEST_F(CEmbeddingAcrossRanks, SolvesForSeveralColumns) {
  constexpr int n = 9;
  Dense a(n, Numbers(n));
  for (int i = 0; i < n; ++i) a[i][i] = 4;
  matrix = matrix_of(a);
  ASSERT_OK(polychrome_solver_create(matrix, nullptr, &solver));
  std::vector<double> b;
  for (const double value : {8, 0, -4}) b.insert(b.end(), count(n), value);
  std::vector<double> x(b.size(), 5);
  polychrome_result results[3];
  ASSERT_OK(polychrome_solver_solve_columns(solver, 3, host(b), host(x), results));
  for (std::size_t i = 0; i < b.size(); ++i) EXPECT_NEAR(x[i], b[i] / 4, 1e-12);
  EXPECT_EQ(results[0].iterations, 1);
  EXPECT_EQ(results[1].iterations, 0);
  EXPECT_NEAR(results[2].rhs_norm, 12, 1e-12);
  EXPECT_STREQ(results[0].description, results[2].description);
  EXPECT_TRUE(gives(POLYCHROME_SIZE_MISMATCH,
                    polychrome_solver_solve_columns(solver, 2, host(b), host(x), results)));
}

// Two unknowns that are tied to add up to 3, and the edges of one triangle.
TEST_F(CEmbeddingAcrossRanks, TakesFieldsAndEdgeElements) {
  const auto expect_answer = [&](const Numbers& b, const Numbers& exact) {
    std::vector<double> x(count(3));
    ASSERT_OK(polychrome_solver_solve(solver, host(own(b)), host(x), &result));
    const std::vector<double> expected = own(exact);
    for (std::size_t i = 0; i < x.size(); ++i) EXPECT_NEAR(x[i], expected[i], 1e-7);
  };
  matrix = matrix_of({{2, 0, 1}, {0, 2, 1}, {1, 1, 0}});
  std::vector<int32_t> fields;
  for (const double field : own(Numbers{0, 0, 1})) fields.push_back(static_cast<int32_t>(field));
  const polychrome_array of_rows = host(fields);
  ASSERT_OK(polychrome_solver_create_saddle_point(matrix, nullptr, &of_rows, nullptr, &solver));
  expect_answer({1, 3, 3}, {1, 2, -1});
  EXPECT_STREQ(result.preconditioner, "schur");
  EXPECT_TRUE(
      gives(POLYCHROME_BAD_VALUE, polychrome_solver_create_edge_elements(
                                      matrix, nullptr, matrix, 4, host(own(Numbers(3))), &solver)));

  matrix = matrix_of({{2, 1, 1}, {1, 2, 1}, {1, 1, 2}});
  std::vector<double> corners;
  for (const double node : own(Numbers{0, 1, 2}))
    corners.insert(corners.end(), {node, node * node});
  ASSERT_OK(polychrome_solver_create_edge_elements(
      matrix, nullptr, matrix_of({{-1, 1, 0}, {0, -1, 1}, {1, 0, -1}}), 2, host(corners), &solver));
  expect_answer({7, 8, 9}, {1, 2, 3});
  EXPECT_STREQ(result.preconditioner, "ams");
}

// Linear elements on a rod with held ends, dealt out to the ranks in turn. Its answer is a
// parabola.
TEST_F(CEmbeddingAcrossRanks, AssemblesARodAndGathersItsAnswer) {
  constexpr int n = 12;
  std::vector<int32_t> nodes;
  std::vector<int32_t> rows;
  std::vector<int64_t> columns;
  std::vector<double> stiffness;
  for (int element = rank; element <= n; element += ranks) {
    const int ends[] = {element == 0 ? -1 : element, element == n ? -1 : element + 1};
    for (int i = 0; i < 2; ++i) {
      nodes.push_back(ends[i]);
      for (int j = 0; j < 2; ++j) {
        rows.push_back(ends[i]);
        columns.push_back(ends[j]);
        stiffness.push_back(i == j ? 1 : -1);
      }
    }
  }
  polychrome_assembler of_a = nullptr;
  polychrome_assembler of_b = nullptr;
  ASSERT_OK(polychrome_assembler_create_matrix(context, count(n), POLYCHROME_DOUBLE, 1, host(rows),
                                               host(columns), &of_a));
  ASSERT_OK(polychrome_assembler_create_vector(context, count(n), POLYCHROME_DOUBLE, 1, host(nodes),
                                               &of_b));
  int64_t entries = 0;
  ASSERT_OK(polychrome_assembler_get_size(of_a, &entries));
  std::vector<double> sums(entries);
  std::vector<double> loads(nodes.size(), 1);
  std::vector<double> b(count(n));
  std::vector<double> x(count(n));
  ASSERT_OK(polychrome_assembler_assemble(of_a, host(stiffness), host(sums)));
  ASSERT_OK(polychrome_assembler_assemble(of_b, host(loads), host(b)));
  ASSERT_OK(polychrome_matrix_create_assembled(of_a, host(sums), &matrix));
  ASSERT_OK(polychrome_solver_create(matrix, nullptr, &solver));
  ASSERT_OK(polychrome_solver_solve(solver, host(b), host(x), &result));
  ASSERT_OK(polychrome_assembler_gather(of_b, host(x), host(loads)));
  for (std::size_t k = 0; k < nodes.size(); ++k) {
    EXPECT_NEAR(loads[k], nodes[k] < 0 ? 0 : nodes[k] * (n + 1 - nodes[k]), 1e-6);
  }

  EXPECT_TRUE(gives(POLYCHROME_UNSUPPORTED,
                    polychrome_assembler_gather(of_a, host(sums), host(stiffness)),
                    "for a matrix"));
  EXPECT_TRUE(gives(POLYCHROME_UNSUPPORTED,
                    polychrome_matrix_create_assembled(of_b, host(b), &matrix), "for a vector"));
  EXPECT_TRUE(gives(POLYCHROME_SIZE_MISMATCH,
                    polychrome_assembler_assemble(of_b, host(stiffness), host(b)), "values"));
  EXPECT_OK(polychrome_assembler_destroy(of_a));
  EXPECT_TRUE(gives(POLYCHROME_INVALID_HANDLE, polychrome_assembler_get_size(of_a, &entries)));
}

TEST_F(CEmbeddingAcrossRanks, TakesAnInexactNewtonStep) {
  constexpr int n = 20;
  const Dense a = second_difference(n);
  Dense twice = a;
  for (Numbers& row : twice) {
    for (Number& value : row) value *= 2;
  }
  const Numbers exact(n, 3);
  const auto b = own(times(a, exact));
  const auto expect_preconditioned = [&](double expected) {
    std::vector<double> z(b.size());
    ASSERT_OK(polychrome_solver_precondition(solver, host(b), host(z)));
    for (const double value : z) EXPECT_NEAR(value, expected, 1e-11);
  };
  ASSERT_OK(polychrome_options_parse(options, "preconditioner=direct, solver=gmres"));
  matrix = matrix_of(a);
  ASSERT_OK(polychrome_solver_create(matrix, options, &solver));
  ASSERT_OK(polychrome_solver_update_operator_values(solver, host(own_rows(twice).values)));
  expect_preconditioned(3);
  EXPECT_TRUE(gives(POLYCHROME_UNSUPPORTED,
                    polychrome_solver_update_preconditioner_values(solver, host(b))));

  ASSERT_OK(polychrome_solver_create_with_preconditioner_matrix(matrix, matrix_of(twice), options,
                                                                &solver));
  expect_preconditioned(1.5);
  ASSERT_OK(polychrome_solver_update_preconditioner_values(solver, host(own_rows(a).values)));
  expect_preconditioned(3);

  std::vector<double> x(b.size());
  ASSERT_OK(polychrome_solver_set_option_number(solver, "absolute_tolerance", 100));
  ASSERT_OK(polychrome_solver_solve(solver, host(b), host(x), &result));
  EXPECT_EQ(result.iterations, 0);
  ASSERT_OK(polychrome_solver_set_option(solver, "absolute_tolerance", "1e-9"));
  ASSERT_OK(polychrome_solver_solve(solver, host(b), host(x), &result));
  for (const double value : x) EXPECT_NEAR(value, 3, 1e-9);
  const char* tree = nullptr;
  ASSERT_OK(polychrome_solver_get_method_tree(solver, &tree));
  EXPECT_NE(std::string(tree).find("absolute_tolerance=1e-09"), std::string::npos) << tree;

  EXPECT_TRUE(gives(POLYCHROME_UNKNOWN_OPTION, polychrome_solver_set_option(solver, "tol", "1")));
  EXPECT_TRUE(gives(POLYCHROME_BAD_VALUE, polychrome_solver_set_option(solver, "restart", "9"),
                    "new solver"));
  EXPECT_TRUE(
      gives(POLYCHROME_BAD_VALUE, polychrome_options_parse(options, "restart"), "no value"));
  EXPECT_TRUE(
      gives(POLYCHROME_BAD_FILE, polychrome_options_read(options, "absent.json"), "absent.json"));
  EXPECT_TRUE(gives(POLYCHROME_SIZE_MISMATCH,
                    polychrome_solver_create_with_preconditioner_matrix(
                        matrix, matrix_of(second_difference(9)), options, &solver)));
}

TEST_F(CEmbeddingAcrossRanks, WritesASystemThatReadsBack) {
  const auto stem = std::filesystem::temp_directory_path() / std::to_string(getpid());
  const std::string files[] = {stem.string() + "A.mtx", stem.string() + "b.mtx"};
  const auto b = own(Numbers(9, 1));
  ASSERT_OK(polychrome_solver_create(matrix_of(second_difference(9)), nullptr, &solver));
  ASSERT_OK(polychrome_solver_write_system(solver, host(b), files[0].c_str(), files[1].c_str()));
  for (const std::string& file : files) {
    polychrome_matrix_info info{};
    ASSERT_OK(polychrome_matrix_read(context, file.c_str(), POLYCHROME_DOUBLE, &matrix));
    ASSERT_OK(polychrome_matrix_get_info(matrix, &info));
    EXPECT_EQ(info.global_rows, 9);
    EXPECT_EQ(info.global_columns, file == files[0] ? 9 : 1);
    std::filesystem::remove(file);
  }
  EXPECT_TRUE(gives(POLYCHROME_BAD_FILE,
                    polychrome_solver_write_system(solver, host(b), "A.txt", "b.txt"), "A.txt"));
}

}  // namespace
}  // namespace polychrome::test

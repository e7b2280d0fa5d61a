// A context over all ranks, and a small dense system to hand to the C interface.
#pragma once

#include <gtest/gtest.h>

#include <complex>
#include <string>
#include <type_traits>
#include <vector>

#include <polychrome/polychrome.h>

namespace polychrome::test {

template <class T>
constexpr polychrome_type type_of() {
  if (std::is_same_v<T, float>) return POLYCHROME_FLOAT;
  if (std::is_same_v<T, double>) return POLYCHROME_DOUBLE;
  if (std::is_same_v<T, std::complex<float>>) return POLYCHROME_COMPLEX_FLOAT;
  if (std::is_same_v<T, std::complex<double>>) return POLYCHROME_COMPLEX_DOUBLE;
  return sizeof(T) == 4 ? POLYCHROME_INT32 : POLYCHROME_INT64;
}

template <class T>
polychrome_array host(const std::vector<T>& values) {
  return polychrome_host_array(type_of<T>(), static_cast<int64_t>(values.size()), values.data());
}

/// Whether the call gave this status, and an error text with `part` in it.
inline testing::AssertionResult gives(polychrome_status expected, polychrome_status status,
                                      const std::string& part = "") {
  const std::string text = polychrome_last_error();
  if (status == expected && text.find(part) != std::string::npos)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << polychrome_status_name(status) << ": " << text;
}

#define ASSERT_OK(call) ASSERT_TRUE(gives(POLYCHROME_SUCCESS, call))
#define EXPECT_OK(call) EXPECT_TRUE(gives(POLYCHROME_SUCCESS, call))

using Number = std::complex<double>;
using Numbers = std::vector<Number>;
using Dense = std::vector<Numbers>;

inline Numbers times(const Dense& a, const Numbers& x) {
  Numbers y(a.size());
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (std::size_t j = 0; j < x.size(); ++j) y[i] += a[i][j] * x[j];
  }
  return y;
}

inline Dense second_difference(int n) {
  Dense a(n, Numbers(n));
  for (int i = 0; i < n; ++i) {
    a[i][i] = 2;
    if (i > 0) a[i][i - 1] = a[i - 1][i] = -1;
  }
  return a;
}

template <class T>
T narrowed(const Number& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    return static_cast<T>(value.real());
  } else {
    return T(value);
  }
}

/// Some rows of a dense matrix, as both CSR and COO.
template <class Value, class Integer = int32_t>
struct Sparse {
  Sparse(const Dense& a, int first, int last, int base) : offsets{base} {
    for (int i = first; i < last; ++i) {
      for (int j = static_cast<int>(a[i].size()) - 1; j >= 0; --j) {
        if (a[i][j] == 0.0) continue;
        rows.push_back(i + base);
        columns.push_back(j + base);
        values.push_back(narrowed<Value>(a[i][j]));
      }
      offsets.push_back(static_cast<Integer>(values.size()) + base);
    }
  }

  std::vector<Integer> offsets;
  std::vector<Integer> rows;
  std::vector<Integer> columns;
  std::vector<Value> values;
};

class CInterface : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_OK(polychrome_context_create_world(nullptr, &context));
    ASSERT_OK(polychrome_context_get_rank(context, &rank, &ranks));
    ASSERT_OK(polychrome_options_create(&options));
  }

  // The tests' program started MPI and Kokkos, so this only frees what the handles hold.
  void TearDown() override {
    EXPECT_OK(polychrome_options_destroy(options));
    EXPECT_OK(polychrome_finalize());
  }

  /// Of more than two ranks, the second owns nothing.
  int start(std::size_t n, int of_rank) const {
    return static_cast<int>(n) * (ranks > 2 && of_rank == 2 ? 1 : of_rank) / ranks;
  }
  int count(std::size_t n) const { return start(n, rank + 1) - start(n, rank); }

  template <class Value = double>
  std::vector<Value> own(const Numbers& whole) const {
    std::vector<Value> values(count(whole.size()));
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = narrowed<Value>(whole[start(whole.size(), rank) + i]);
    }
    return values;
  }

  template <class Value = double, class Integer = int32_t>
  Sparse<Value, Integer> own_rows(const Dense& a, int base = 0) const {
    return {a, start(a.size(), rank), start(a.size(), rank + 1), base};
  }

  template <class Value = double>
  polychrome_matrix matrix_of(const Dense& a) const {
    const auto mine = own_rows<Value>(a);
    polychrome_matrix made = nullptr;
    EXPECT_OK(polychrome_matrix_create_csr(context, count(a.size()), count(a[0].size()), 0,
                                           host(mine.offsets), host(mine.columns),
                                           host(mine.values), &made));
    return made;
  }

  polychrome_context context = nullptr;
  polychrome_options options = nullptr;
  polychrome_matrix matrix = nullptr;
  polychrome_solver solver = nullptr;
  polychrome_result result{};
  int rank = 0;
  int ranks = 1;
};

}  // namespace polychrome::test

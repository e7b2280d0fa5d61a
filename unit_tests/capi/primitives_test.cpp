// The C entry points of the primitives: their answers on one small matrix, and their refusals.
#include <algorithm>
#include <cstring>
#include <functional>
#include <map>
#include <numeric>
#include <sstream>

#include "c_fixture.hpp"

namespace polychrome::test {
namespace {

using Bytes = std::vector<unsigned char>;

constexpr int n = 5;
constexpr int block_size = 2;
constexpr int block_rows = 3;
constexpr double poison = -77;

std::size_t size_of(polychrome_type type) {
  constexpr std::size_t sizes[] = {0, 4, 8, 8, 16, 4, 8, 1, 2, 2};
  return sizes[type];
}

template <class Work>
void for_type(polychrome_type type, const Work& work) {
  if (type == POLYCHROME_FLOAT) work(float{});
  if (type == POLYCHROME_DOUBLE) work(double{});
  if (type == POLYCHROME_COMPLEX_FLOAT) work(std::complex<float>{});
  if (type == POLYCHROME_COMPLEX_DOUBLE) work(std::complex<double>{});
  if (type == POLYCHROME_INT32) work(int32_t{});
  if (type == POLYCHROME_INT64) work(int64_t{});
}

Bytes encoded(polychrome_type type, const Numbers& numbers) {
  Bytes bytes(numbers.size() * size_of(type));
  for_type(type, [&](auto element) {
    for (std::size_t k = 0; k < numbers.size(); ++k) {
      element = narrowed<decltype(element)>(numbers[k]);
      std::memcpy(&bytes[k * sizeof element], &element, sizeof element);
    }
  });
  return bytes;
}

Dense transposed(const Dense& a) {
  Dense t(a.empty() ? 0 : a[0].size(), Numbers(a.size()));
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (std::size_t j = 0; j < t.size(); ++j) t[j][i] = a[i][j];
  }
  return t;
}

/// A matrix's entries row by row, or its blocks, on the host.
struct Entries {
  Numbers offsets;
  Numbers rows;
  Numbers columns;
  Numbers values;
};

/// The blocks of `size` rows that hold a nonzero, each by rows. Those of size 1 are the entries.
Entries entries_of(const Dense& a, int base, bool is_reversed = false, int size = 1) {
  const int rows = static_cast<int>(a.size());
  const int columns = a.empty() ? 0 : static_cast<int>(a[0].size());
  const int across = (columns + size - 1) / size;
  Entries found{Numbers(1, base), {}, {}, {}};
  for (int i = 0; i * size < rows; ++i) {
    for (int step = 0; step < across; ++step) {
      const int j = is_reversed ? across - 1 - step : step;
      Numbers block;
      for (int k = 0; k < size * size; ++k) {
        const int row = i * size + k / size;
        const int column = j * size + k % size;
        block.push_back(row < rows && column < columns ? a[row][column] : 0);
      }
      if (block == Numbers(block.size())) continue;
      found.rows.emplace_back(i + base);
      found.columns.emplace_back(j + base);
      found.values.insert(found.values.end(), block.begin(), block.end());
    }
    found.offsets.emplace_back(found.rows.size() + base);
  }
  return found;
}

struct Types {
  polychrome_type value;
  polychrome_type offset;
  polychrome_type index;
  int base;
};

class CPrimitives : public CInterface, public testing::WithParamInterface<Types> {
 protected:
  polychrome_array device_bytes(polychrome_type type, const Bytes& bytes) {
    const auto length = static_cast<int64_t>(bytes.size() / size_of(type));
    polychrome_array array{};
    EXPECT_OK(polychrome_array_allocate(context, type, length, &array));
    EXPECT_OK(
        polychrome_array_copy(context, polychrome_host_array(type, length, bytes.data()), array));
    arrays.push_back(array);
    return array;
  }
  polychrome_array device(polychrome_type type, const Numbers& numbers) {
    return device_bytes(type, encoded(type, numbers));
  }
  polychrome_array poisoned(polychrome_type type, std::size_t length) {
    return device(type, Numbers(length, poison));
  }
  polychrome_array poisoned(const polychrome_array& like) {
    return poisoned(like.type, like.length);
  }

  Bytes bytes_in(const polychrome_array& array) const {
    Bytes bytes(array.length * size_of(array.type));
    EXPECT_OK(polychrome_array_copy(context, array,
                                    polychrome_host_array(array.type, array.length, bytes.data())));
    return bytes;
  }
  Numbers read(const polychrome_array& array) const {
    const Bytes bytes = bytes_in(array);
    Numbers numbers(array.length);
    for_type(array.type, [&](auto element) {
      for (std::size_t k = 0; k < numbers.size(); ++k) {
        std::memcpy(&element, &bytes[k * sizeof element], sizeof element);
        numbers[k] = Number(element);
      }
    });
    return numbers;
  }

  polychrome_sparse sparse(const Dense& m, polychrome_format format, bool is_reversed = false) {
    const Entries e = entries_of(format == POLYCHROME_CSR ? m : transposed(m), base, is_reversed);
    return {format,
            rows_of(m),
            rows_of(transposed(m)),
            base,
            device(types.offset, e.offsets),
            device(types.index, e.columns),
            device(types.value, e.values)};
  }
  /// Column by column, from the last row to the first.
  polychrome_coo coo(const Dense& m) {
    const Entries e = entries_of(transposed(m), base, true);
    return {rows_of(m),
            rows_of(transposed(m)),
            base,
            device(types.offset, e.columns),
            device(types.index, e.rows),
            device(types.value, e.values)};
  }
  polychrome_bsr bsr(const Dense& m) {
    const Entries e = entries_of(m, base, false, block_size);
    return {rows_of(m),
            rows_of(transposed(m)),
            block_size,
            POLYCHROME_ROW_MAJOR,
            base,
            device(types.offset, e.offsets),
            device(types.index, e.columns),
            device(types.value, e.values)};
  }
  /// With a gap of poison after each line.
  polychrome_dense dense(const Dense& m, polychrome_order order) {
    Numbers elements;
    int64_t stride = 1;
    for (const Numbers& line : order == POLYCHROME_ROW_MAJOR ? m : transposed(m)) {
      elements.insert(elements.end(), line.begin(), line.end());
      elements.emplace_back(poison);
      stride = static_cast<int64_t>(line.size()) + 1;
    }
    return {rows_of(m), rows_of(transposed(m)), order, stride, device(types.value, elements)};
  }
  template <class Matrix>
  Matrix room_for(Matrix like) {
    for (auto* array : {&like.offsets, &like.indices, &like.values}) *array = poisoned(*array);
    return like;
  }

  template <class Matrix>
  void expect_same(const Matrix& actual, const Matrix& expected) const {
    EXPECT_EQ(read(actual.offsets), read(expected.offsets));
    EXPECT_EQ(read(actual.indices), read(expected.indices));
    EXPECT_EQ(read(actual.values), read(expected.values));
  }
  void expect_near(const polychrome_array& actual, const Numbers& expected) const {
    const Numbers found = read(actual);
    ASSERT_EQ(found.size(), expected.size());
    for (std::size_t k = 0; k < found.size(); ++k) {
      EXPECT_LT(std::abs(found[k] - expected[k]), 1e-4) << "element " << k;
    }
  }
  /// The old values, in the order that a permutation gives.
  Numbers permuted(const polychrome_array& values, const polychrome_array& permutation) const {
    const Numbers old = read(values);
    Numbers moved;
    for (const Number& k : read(permutation)) moved.push_back(old.at(std::lround(k.real())));
    return moved;
  }

  static int64_t rows_of(const Dense& m) { return static_cast<int64_t>(m.size()); }

  const Types types = GetParam();
  const int base = types.base;
  const Number z{1, types.value >= POLYCHROME_COMPLEX_FLOAT ? 2.0 : 0.0};
  const Dense a{
      {8, z, 0, 0, 2}, {3, 9, 0, 0, 0}, {-z, 0, 7, 4, 0}, {0, -2, 0, 6, 0}, {0, 0, 5, 0, 10}};
  const Dense wide{a[0], a[1], a[3]};
  const Numbers v{1, z, -2, 3, 4};
  const Bytes two = encoded(types.value, {2});
  const Bytes minus_z = encoded(types.value, {-z});
  std::vector<polychrome_array> arrays;
};

TEST_P(CPrimitives, FactorsAndSolves) {
  Dense lu = a;
  for (int i = 0; i < n; ++i) {
    for (int k = 0; k < i; ++k) {
      lu[i][k] /= lu[k][k];
      for (int j = k + 1; j < n; ++j) lu[i][j] -= a[i][j] == 0.0 ? 0 : lu[i][k] * lu[k][j];
    }
  }
  const polychrome_sparse m = sparse(a, POLYCHROME_CSR);
  int64_t bytes = 0;
  ASSERT_OK(polychrome_ilu0_workspace_size(context, &m, &bytes));
  const polychrome_array workspace = device_bytes(POLYCHROME_INT8, Bytes(bytes, 0xAB));
  polychrome_analysis analysis = nullptr;
  ASSERT_OK(polychrome_ilu0_analyse(context, &m, &analysis));
  ASSERT_OK(polychrome_analysis_add(analysis, POLYCHROME_UPPER));
  ASSERT_OK(polychrome_ilu0_factor(analysis, m.values, nullptr, &workspace));
  expect_near(m.values, entries_of(lu, base).values);

  for (const auto triangle : {POLYCHROME_LOWER, POLYCHROME_UPPER}) {
    for (const auto diagonal : {POLYCHROME_STORED_DIAGONAL, POLYCHROME_UNIT_DIAGONAL}) {
      Dense t = lu;
      for (int i = 0; i < n; ++i) {
        for (int j = 0; j < n; ++j) {
          if (i == j && diagonal == POLYCHROME_UNIT_DIAGONAL) t[i][j] = 1;
          if (triangle == POLYCHROME_LOWER ? j > i : j < i) t[i][j] = 0;
          t[i][j] /= -z;
        }
      }
      const polychrome_array b = device(types.value, times(t, v));
      const polychrome_array x = poisoned(b);
      ASSERT_OK(polychrome_triangular_solve(analysis, triangle, diagonal, minus_z.data(), m.values,
                                            b, x));
      expect_near(x, v);
    }
  }
  EXPECT_OK(polychrome_analysis_destroy(analysis));
}

TEST_P(CPrimitives, ZeroPivotsOnTheHostAndTheDevice) {
  const Dense singular{{1, 0, 0}, {0, 1, z}, {0, 1, z}};
  polychrome_sparse m = sparse(singular, POLYCHROME_CSR);
  polychrome_analysis analysis = nullptr;
  const auto expect_pivot = [&](auto query, int row) {
    std::vector<int32_t> narrow(1);
    std::vector<int64_t> broad(1);
    const polychrome_array queued = poisoned(types.index, 1);
    for (const auto& answer : {host(narrow), host(broad), queued}) {
      EXPECT_OK(query(analysis, answer));
      EXPECT_EQ(read(answer), Numbers(1, row));
    }
  };
  ASSERT_OK(polychrome_ilu0_analyse(context, &m, &analysis));
  ASSERT_OK(polychrome_ilu0_factor(analysis, m.values, nullptr, nullptr));
  expect_pivot(polychrome_ilu0_zero_pivot, 2 + base);
  expect_pivot(polychrome_triangular_zero_pivot, -1);
  const polychrome_array x = poisoned(types.value, 3);
  ASSERT_OK(polychrome_triangular_solve(analysis, POLYCHROME_UPPER, POLYCHROME_STORED_DIAGONAL,
                                        two.data(), m.values, x, x));
  expect_pivot(polychrome_triangular_zero_pivot, 2 + base);

  const polychrome_array values = sparse(singular, POLYCHROME_CSR).values;
  const polychrome_boost boost{1e-3, two.data()};
  ASSERT_OK(polychrome_ilu0_factor(analysis, values, &boost, nullptr));
  expect_pivot(polychrome_ilu0_zero_pivot, -1);
  expect_near(values, {1, 1, z, 1, 2});

  m = sparse({{1, 1}, {1, 0}}, POLYCHROME_CSR);
  ASSERT_OK(polychrome_ilu0_analyse(context, &m, &analysis));
  expect_pivot(polychrome_ilu0_zero_pivot, 1 + base);
}

TEST_P(CPrimitives, DenseToSparseAndBack) {
  for (const auto order : {POLYCHROME_ROW_MAJOR, POLYCHROME_COLUMN_MAJOR}) {
    for (const auto format : {POLYCHROME_CSR, POLYCHROME_CSC}) {
      const polychrome_dense full = dense(wide, order);
      const polychrome_sparse expected = sparse(wide, format);
      std::vector<int64_t> count(1);

      polychrome_sparse made = room_for(expected);
      polychrome_nonzeros nonzeros = nullptr;
      const polychrome_sparse offsets_alone{format, 3, n, base, made.offsets, {}, {}};
      ASSERT_OK(
          polychrome_nonzeros_create(context, &full, &offsets_alone, count.data(), &nonzeros));
      EXPECT_EQ(count[0], expected.values.length);
      ASSERT_OK(polychrome_nonzeros_fill(nonzeros, &full, made.indices, made.values));
      ASSERT_OK(polychrome_nonzeros_destroy(nonzeros));
      expect_same(made, expected);

      count = {0};
      for (const auto& answer : {host(count), poisoned(types.index, 1)}) {
        made = room_for(expected);
        ASSERT_OK(polychrome_dense_to_sparse(context, &full, &made, answer));
        EXPECT_EQ(read(answer), Numbers(1, expected.values.length));
        expect_same(made, expected);
      }

      const polychrome_dense back = dense(Dense(3, Numbers(n, poison)), order);
      ASSERT_OK(polychrome_sparse_to_dense(context, &made, &back));
      EXPECT_EQ(read(back.values), read(full.values));
    }
  }
}

TEST_P(CPrimitives, Blocks) {
  const polychrome_sparse csr = sparse(a, POLYCHROME_CSR, true);
  const polychrome_bsr expected = bsr(a);
  polychrome_bsr made = room_for(expected);
  int64_t count = 0;
  ASSERT_OK(polychrome_csr_count_blocks(context, &csr, &made, &count));
  EXPECT_EQ(count, expected.indices.length);
  ASSERT_OK(polychrome_csr_to_bsr(context, &csr, &made));
  expect_same(made, expected);

  made.order = POLYCHROME_COLUMN_MAJOR;
  ASSERT_OK(polychrome_csr_to_bsr(context, &csr, &made));
  Numbers by_columns = read(expected.values);
  for (std::size_t k = 0; k < by_columns.size(); k += 4)
    std::swap(by_columns[k + 1], by_columns[k + 2]);
  EXPECT_EQ(read(made.values), by_columns);
  ASSERT_OK(polychrome_bsr_pad_diagonal(context, &made, minus_z.data()));
  by_columns.back() = -z;
  EXPECT_EQ(read(made.values), by_columns);

  const polychrome_array y = device(types.value, v);
  ASSERT_OK(polychrome_bsr_multiply(context, &made, minus_z.data(), device(types.value, v),
                                    two.data(), y));
  Numbers product = times(a, v);
  for (int i = 0; i < n; ++i) product[i] = -z * product[i] + 2.0 * v[i];
  expect_near(y, product);

  ASSERT_OK(polychrome_bsr_count_entries(context, &made, &count));
  const polychrome_sparse back{POLYCHROME_CSR,
                               n,
                               n,
                               1 - base,
                               poisoned(types.index, n + 1),
                               poisoned(types.offset, count),
                               poisoned(types.value, count)};
  ASSERT_OK(polychrome_bsr_to_csr(context, &made, &back));
  EXPECT_EQ(read(back.offsets).back(), Number(count + back.base));
  const polychrome_dense full = dense(Dense(n, Numbers(n, poison)), POLYCHROME_ROW_MAJOR);
  ASSERT_OK(polychrome_sparse_to_dense(context, &back, &full));
  EXPECT_EQ(read(full.values), read(dense(a, POLYCHROME_ROW_MAJOR).values));
}

TEST_P(CPrimitives, ScatterAndGatherOfEveryType) {
  const polychrome_array indices = device(types.index, {3.0 + base, 0.0 + base});
  for (int number = POLYCHROME_FLOAT; number <= POLYCHROME_BFLOAT16; ++number) {
    const auto type = static_cast<polychrome_type>(number);
    const std::size_t size = size_of(type);
    Bytes packed(2 * size);
    std::iota(packed.begin(), packed.end(), 1);
    Bytes spread(4 * size, 0xEE);
    const polychrome_array whole = device_bytes(type, spread);
    ASSERT_OK(polychrome_scatter(context, base, indices, device_bytes(type, packed), whole));
    std::copy_n(&packed[0], size, &spread[3 * size]);
    std::copy_n(&packed[size], size, &spread[0]);
    EXPECT_EQ(bytes_in(whole), spread);

    const polychrome_array gathered = device_bytes(type, Bytes(2 * size));
    ASSERT_OK(polychrome_gather(context, base, indices, gathered, whole));
    EXPECT_EQ(bytes_in(gathered), packed);
  }
}

TEST_P(CPrimitives, SortsAndTransposes) {
  for (const auto format : {POLYCHROME_CSR, POLYCHROME_CSC}) {
    const polychrome_sparse expected = sparse(wide, format);
    const polychrome_array permutation = poisoned(expected.indices);
    const auto expect_moved = [&](const polychrome_sparse& pattern, const polychrome_array& old) {
      EXPECT_EQ(read(pattern.offsets), read(expected.offsets));
      EXPECT_EQ(read(pattern.indices), read(expected.indices));
      EXPECT_EQ(permuted(old, permutation), read(expected.values));
    };
    polychrome_sparse made = sparse(wide, format, true);
    ASSERT_OK(polychrome_sparse_sort(context, &made));
    expect_same(made, expected);
    made = sparse(wide, format, true);
    ASSERT_OK(polychrome_sparse_sort_pattern(context, &made, &permutation));
    expect_moved(made, made.values);

    const auto other =
        sparse(wide, format == POLYCHROME_CSR ? POLYCHROME_CSC : POLYCHROME_CSR, true);
    made = room_for(expected);
    ASSERT_OK(polychrome_sparse_convert(context, &other, &made));
    expect_same(made, expected);
    made = room_for(expected);
    ASSERT_OK(polychrome_sparse_convert_pattern(context, &other, &made, &permutation));
    expect_moved(made, other.values);

    polychrome_coo triplets = coo(wide);
    made = room_for(expected);
    ASSERT_OK(polychrome_coo_to_sparse(context, &triplets, &made));
    expect_same(made, expected);

    const auto order = format == POLYCHROME_CSR ? POLYCHROME_ROW_MAJOR : POLYCHROME_COLUMN_MAJOR;
    const auto& lines = format == POLYCHROME_CSR ? triplets.row_indices : triplets.column_indices;
    const auto& others = format == POLYCHROME_CSR ? triplets.column_indices : triplets.row_indices;
    ASSERT_OK(polychrome_coo_sort(context, &triplets, order));
    EXPECT_EQ(read(others), read(expected.indices));
    EXPECT_EQ(read(triplets.values), read(expected.values));
    triplets = coo(wide);
    ASSERT_OK(polychrome_coo_sort_pattern(context, &triplets, order, &permutation));
    made = room_for(expected);
    made.indices = others;
    ASSERT_OK(
        polychrome_compress_rows(context, made.offsets.length - 1, base, lines, made.offsets));
    expect_moved(made, triplets.values);
    const polychrome_array expanded = poisoned(lines);
    ASSERT_OK(
        polychrome_expand_rows(context, made.offsets.length - 1, base, made.offsets, expanded));
    EXPECT_EQ(read(expanded), read(lines));
  }
}

// Misuse

/// Good arguments for any entry point. The pointers are null where `absent` names them.
struct Arguments {
  polychrome_context context;
  polychrome_analysis analysis;
  polychrome_nonzeros nonzeros;
  polychrome_sparse csr;
  polychrome_sparse out_csr;
  polychrome_sparse out_csc;
  polychrome_sparse unsorted;
  polychrome_sparse expanded;
  polychrome_coo coo;
  polychrome_bsr bsr;
  polychrome_bsr out_bsr;
  polychrome_dense dense;
  polychrome_dense out_dense;
  polychrome_array x, y, places, lines, answer, permutation, workspace;
  polychrome_boost boost;
  const void* alpha;
  const void* beta;
  int64_t rows;
  int base;
  polychrome_order order = POLYCHROME_ROW_MAJOR;
  polychrome_triangle triangle = POLYCHROME_LOWER;
  polychrome_diagonal diagonal = POLYCHROME_STORED_DIAGONAL;

  int64_t number = -1;
  polychrome_analysis new_analysis = nullptr;
  polychrome_nonzeros new_nonzeros = nullptr;
  const void* absent = nullptr;

  template <class T>
  T* at(T& member) {
    return absent == static_cast<void*>(&member) ? nullptr : &member;
  }
};

struct EntryPoint {
  const char* name;
  /// The arguments that it must check, by their names in misuses().
  const char* uses;
  polychrome_status (*call)(Arguments&);
};

#define ENTRY(name, uses, ...)                                               \
  EntryPoint {                                                               \
    #name, uses, [](Arguments& g) { return polychrome_##name(__VA_ARGS__); } \
  }

// clang-format off
const EntryPoint entry_points[] = {
    ENTRY(ilu0_workspace_size, "context csr number", g.context, g.at(g.csr), g.at(g.number)),
    ENTRY(ilu0_analyse, "context csr new_analysis", g.context, g.at(g.csr), g.at(g.new_analysis)),
    ENTRY(triangular_analyse, "context csr triangle new_analysis",
          g.context, g.at(g.csr), g.triangle, g.at(g.new_analysis)),
    ENTRY(analysis_add, "analysis triangle", g.analysis, g.triangle),
    ENTRY(ilu0_factor, "analysis csr.values boost workspace",
          g.analysis, g.csr.values, &g.boost, &g.workspace),
    ENTRY(ilu0_zero_pivot, "analysis answer", g.analysis, g.answer),
    ENTRY(triangular_solve, "analysis triangle diagonal alpha csr.values x y",
          g.analysis, g.triangle, g.diagonal, g.alpha, g.csr.values, g.x, g.y),
    ENTRY(triangular_zero_pivot, "analysis answer", g.analysis, g.answer),
    ENTRY(nonzeros_create, "context dense out_csr number new_nonzeros",
          g.context, g.at(g.dense), g.at(g.out_csr), g.at(g.number), g.at(g.new_nonzeros)),
    ENTRY(nonzeros_fill, "nonzeros dense out_csr.indices out_csr.values",
          g.nonzeros, g.at(g.dense), g.out_csr.indices, g.out_csr.values),
    ENTRY(dense_to_sparse, "context dense out_csr out_csr.indices out_csr.values answer",
          g.context, g.at(g.dense), g.at(g.out_csr), g.answer),
    ENTRY(sparse_to_dense, "context csr csr.values out_dense",
          g.context, g.at(g.csr), g.at(g.out_dense)),
    ENTRY(csr_count_blocks, "context csr out_bsr number",
          g.context, g.at(g.csr), g.at(g.out_bsr), g.at(g.number)),
    ENTRY(csr_to_bsr, "context csr csr.values bsr bsr.indices bsr.values",
          g.context, g.at(g.csr), g.at(g.bsr)),
    ENTRY(bsr_count_entries, "context bsr bsr.indices number",
          g.context, g.at(g.bsr), g.at(g.number)),
    ENTRY(bsr_to_csr, "context bsr bsr.indices bsr.values expanded",
          g.context, g.at(g.bsr), g.at(g.expanded)),
    ENTRY(bsr_multiply, "context bsr bsr.indices bsr.values alpha beta x y",
          g.context, g.at(g.bsr), g.alpha, g.x, g.beta, g.y),
    ENTRY(bsr_pad_diagonal, "context bsr bsr.indices bsr.values alpha",
          g.context, g.at(g.bsr), g.alpha),
    ENTRY(scatter, "context base places x y.data", g.context, g.base, g.places, g.x, g.y),
    ENTRY(gather, "context base places x.data y", g.context, g.base, g.places, g.y, g.x),
    ENTRY(compress_rows, "context rows base lines out_csr.offsets",
          g.context, g.rows, g.base, g.lines, g.out_csr.offsets),
    ENTRY(expand_rows, "context rows base csr.offsets out_csr.indices",
          g.context, g.rows, g.base, g.csr.offsets, g.out_csr.indices),
    ENTRY(coo_to_sparse, "context coo coo.values out_csr out_csr.indices out_csr.values",
          g.context, g.at(g.coo), g.at(g.out_csr)),
    ENTRY(sparse_sort, "context unsorted unsorted.values", g.context, g.at(g.unsorted)),
    ENTRY(sparse_sort_pattern, "context unsorted permutation",
          g.context, g.at(g.unsorted), &g.permutation),
    ENTRY(coo_sort, "context coo coo.values order", g.context, g.at(g.coo), g.order),
    ENTRY(coo_sort_pattern, "context coo order permutation",
          g.context, g.at(g.coo), g.order, &g.permutation),
    ENTRY(sparse_convert, "context csr csr.values out_csc out_csc.values",
          g.context, g.at(g.csr), g.at(g.out_csc)),
    ENTRY(sparse_convert_pattern, "context csr out_csc permutation",
          g.context, g.at(g.csr), g.at(g.out_csc), &g.permutation)};
// clang-format on

struct Misuse {
  const char* text;
  polychrome_status status;
  std::function<void()> commit;
};
using Misuses = std::vector<Misuse>;

#define MISUSE(status, ...)                                 \
  Misuse {                                                  \
    #__VA_ARGS__, POLYCHROME_##status, [&] { __VA_ARGS__; } \
  }

Misuses operator+(Misuses first, const Misuses& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

template <class Enum>
Misuses of_enum(Enum& value) {
  return {MISUSE(BAD_ENUM, value = Enum{0}), MISUSE(BAD_ENUM, value = Enum{99})};
}

/// Of an array that may have any length.
Misuses of_data(polychrome_array& array) {
  return of_enum(array.type) + of_enum(array.memory) +
         Misuses{MISUSE(NULL_POINTER, array.data = nullptr),
                 MISUSE(INVALID_POINTER, array.data = static_cast<const char*>(array.data) + 1),
                 MISUSE(NEGATIVE_SIZE, array.length = -1),
                 MISUSE(SIZE_TOO_LARGE, array.length = INT64_MAX),
                 MISUSE(TYPE_MISMATCH, array.type = POLYCHROME_HALF)};
}

Misuses of_array(polychrome_array& array) {
  return of_data(array) + Misuses{MISUSE(SIZE_MISMATCH, --array.length)};
}

template <class Handle>
Misuses of_handle(Handle& handle) {
  return {MISUSE(NULL_HANDLE, handle = nullptr),
          MISUSE(INVALID_HANDLE, handle = reinterpret_cast<Handle>(&handle))};
}

/// The ways to spoil each argument of `g`.
std::map<std::string, Misuses> misuses(Arguments& g) {
  const auto of_pointer = [&](auto& member) {
    return Misuses{MISUSE(NULL_POINTER, g.absent = static_cast<void*>(&member))};
  };
  const auto of_shape = [&](auto& m) {
    return of_pointer(m) + Misuses{MISUSE(NEGATIVE_SIZE, m.rows = -1),
                                   MISUSE(NEGATIVE_SIZE, m.columns = -1),
                                   MISUSE(SIZE_TOO_LARGE, m.rows = int64_t{1} << 32)};
  };
  const auto of_base = [](int& base) { return Misuses{MISUSE(BAD_VALUE, base = 2)}; };
  const auto of_sparse = [&](polychrome_sparse& m) {
    return of_shape(m) + of_enum(m.format) + of_base(m.base) + of_array(m.offsets);
  };
  const auto of_bsr = [&](polychrome_bsr& m) {
    return of_shape(m) + of_enum(m.order) + of_base(m.base) + of_data(m.offsets) +
           Misuses{MISUSE(BAD_BLOCK_SIZE, m.block_size = 0),
                   MISUSE(BAD_BLOCK_COUNT, m.offsets.length = block_rows),
                   MISUSE(BAD_BLOCK_COUNT, m.block_size = 3)};
  };
  const auto of_dense = [&](polychrome_dense& m) {
    return of_shape(m) + of_enum(m.order) + of_data(m.values) +
           Misuses{MISUSE(BAD_LEADING_DIMENSION, m.leading_dimension = n - 1),
                   MISUSE(SIZE_MISMATCH, m.values.length -= 2)};
  };
  return {
      {"context", of_handle(g.context)},
      {"analysis", of_handle(g.analysis)},
      {"nonzeros", of_handle(g.nonzeros)},
      {"csr", of_sparse(g.csr) + of_data(g.csr.indices)},
      {"csr.offsets", of_array(g.csr.offsets)},
      {"csr.values", of_array(g.csr.values)},
      {"out_csr", of_sparse(g.out_csr)},
      {"out_csr.offsets", of_array(g.out_csr.offsets)},
      {"out_csr.indices", of_data(g.out_csr.indices)},
      {"out_csr.values", of_array(g.out_csr.values)},
      {"out_csc", of_sparse(g.out_csc) + of_array(g.out_csc.indices) +
                      Misuses{MISUSE(BAD_VALUE, g.out_csc.format = POLYCHROME_CSR),
                              MISUSE(BAD_VALUE, g.out_csc.base = 1 - g.base),
                              MISUSE(SIZE_MISMATCH, ++g.out_csc.rows)}},
      {"out_csc.values", of_array(g.out_csc.values)},
      {"unsorted", of_sparse(g.unsorted) + of_data(g.unsorted.indices)},
      {"unsorted.values", of_array(g.unsorted.values)},
      {"expanded", of_sparse(g.expanded) + of_data(g.expanded.indices) +
                       of_array(g.expanded.values) +
                       Misuses{MISUSE(UNSUPPORTED, g.expanded.format = POLYCHROME_CSC)}},
      {"coo", of_shape(g.coo) + of_base(g.coo.base) + of_array(g.coo.row_indices) +
                  of_array(g.coo.column_indices)},
      {"coo.values", of_array(g.coo.values)},
      {"bsr", of_bsr(g.bsr)},
      {"bsr.indices", of_data(g.bsr.indices)},
      {"bsr.values", of_array(g.bsr.values)},
      {"out_bsr", of_bsr(g.out_bsr)},
      {"dense", of_dense(g.dense)},
      {"out_dense", of_dense(g.out_dense)},
      {"x", of_array(g.x)},
      {"x.data", of_data(g.x)},
      {"y", of_array(g.y) +
                Misuses{MISUSE(INVALID_POINTER,
                               g.y.data = static_cast<const char*>(g.x.data) + size_of(g.x.type))}},
      {"y.data", of_data(g.y)},
      {"places", of_array(g.places)},
      {"lines", of_data(g.lines)},
      {"answer", of_array(g.answer)},
      {"permutation", of_array(g.permutation)},
      {"workspace",
       {MISUSE(SMALL_WORKSPACE, g.workspace.length = 1),
        MISUSE(NULL_POINTER, g.workspace.data = nullptr),
        MISUSE(NEGATIVE_SIZE, g.workspace.length = -1)}},
      {"boost",
       {MISUSE(NULL_POINTER, g.boost.value = nullptr), MISUSE(BAD_VALUE, g.boost.threshold = -1)}},
      {"alpha", {MISUSE(NULL_POINTER, g.alpha = nullptr)}},
      {"beta", {MISUSE(NULL_POINTER, g.beta = nullptr)}},
      {"rows", {MISUSE(NEGATIVE_SIZE, g.rows = -1)}},
      {"base", of_base(g.base)},
      {"order", of_enum(g.order)},
      {"triangle", of_enum(g.triangle)},
      {"diagonal", of_enum(g.diagonal)},
      {"number", of_pointer(g.number)},
      {"new_analysis", of_pointer(g.new_analysis)},
      {"new_nonzeros", of_pointer(g.new_nonzeros)}};
}

class CPrimitiveMisuse : public CPrimitives {
 protected:
  Arguments arguments_for(const Dense& m) {
    Arguments g{};
    g.context = context;
    g.rows = rows_of(m);
    g.base = base;
    g.alpha = g.beta = two.data();
    g.boost = {0, two.data()};
    g.csr = sparse(m, POLYCHROME_CSR);
    g.unsorted = sparse(m, POLYCHROME_CSR, true);
    g.out_csr = room_for(g.csr);
    g.out_csc = room_for(sparse(m, POLYCHROME_CSC));
    g.coo = coo(m);
    g.bsr = bsr(m);
    g.out_bsr = room_for(g.bsr);
    g.bsr.values = g.out_bsr.values;
    g.dense = g.out_dense = dense(m, POLYCHROME_ROW_MAJOR);
    g.out_dense.values = poisoned(g.dense.values);
    g.x = device(types.value, Numbers(m.size(), 1));
    g.y = poisoned(g.x);
    Numbers places(m.size());
    std::iota(places.rbegin(), places.rend(), static_cast<double>(base));
    g.places = device(types.index, places);
    g.lines = device(types.index, entries_of(m, base).rows);
    g.answer = poisoned(types.index, 1);
    g.permutation = poisoned(g.csr.indices);

    int64_t count = 0;
    EXPECT_OK(polychrome_bsr_count_entries(context, &g.bsr, &count));
    g.expanded = g.out_csr;
    g.expanded.indices = poisoned(types.index, count);
    g.expanded.values = poisoned(types.value, count);
    EXPECT_OK(polychrome_ilu0_workspace_size(context, &g.csr, &count));
    g.workspace = device_bytes(POLYCHROME_INT8, Bytes(count));
    EXPECT_OK(polychrome_triangular_analyse(context, &g.csr, g.triangle, &g.analysis));
    EXPECT_OK(polychrome_nonzeros_create(context, &g.dense, &g.csr, &count, &g.nonzeros));
    return g;
  }

  std::vector<Bytes> device_memory() const {
    std::vector<Bytes> all;
    all.reserve(arrays.size());
    for (const polychrome_array& array : arrays) all.push_back(bytes_in(array));
    return all;
  }
};

TEST_P(CPrimitiveMisuse, EachHasItsStatusAndWritesNothing) {
  for (const auto& [name, uses, call] : entry_points) {
    SCOPED_TRACE(name);
    arrays.clear();
    const Arguments good = arguments_for(a);
    const auto before = device_memory();
    Arguments g = good;
    const auto ways = misuses(g);
    std::istringstream names(uses);
    for (std::string argument; names >> argument;) {
      for (const auto& [text, status, commit] : ways.at(argument)) {
        commit();
        EXPECT_TRUE(gives(status, call(g))) << argument << ": " << text;
        EXPECT_TRUE(g.number == -1 && g.new_analysis == nullptr && g.new_nonzeros == nullptr);
        g = good;
      }
    }
    EXPECT_EQ(device_memory(), before);
    EXPECT_OK(call(g));
  }
}

TEST_P(CPrimitiveMisuse, EmptyInputsSucceed) {
  for (const Dense& empty : {Dense(), Dense(3, Numbers(3))}) {
    Arguments g = arguments_for(empty);
    for (const auto& [name, uses, call] : entry_points) EXPECT_OK(call(g)) << name;
  }
}

TEST_P(CPrimitiveMisuse, BadContentsAreNamed) {
  Arguments g = arguments_for(a);
  ASSERT_OK(polychrome_triangular_analyse(context, &g.unsorted, g.triangle, &g.analysis));
  EXPECT_TRUE(gives(POLYCHROME_BAD_DATA,
                    polychrome_ilu0_factor(g.analysis, g.csr.values, nullptr, nullptr), "ascend"));
  g.csr.indices = poisoned(g.csr.indices);
  EXPECT_TRUE(gives(POLYCHROME_BAD_DATA,
                    polychrome_triangular_analyse(context, &g.csr, g.triangle, &g.new_analysis)));
  EXPECT_TRUE(gives(POLYCHROME_BAD_DATA,
                    polychrome_csr_count_blocks(context, &g.csr, &g.out_bsr, &g.number)));
}

TEST_P(CPrimitiveMisuse, HandlesEndInAnyOrder) {
  const Arguments g = arguments_for(a);
  ASSERT_OK(polychrome_context_destroy(context));
  EXPECT_OK(polychrome_ilu0_factor(g.analysis, g.csr.values, nullptr, nullptr));
  EXPECT_OK(polychrome_finalize());
  EXPECT_TRUE(gives(POLYCHROME_BAD_STATE, polychrome_ilu0_zero_pivot(g.analysis, g.answer)));
  for (const auto status : {POLYCHROME_SUCCESS, POLYCHROME_INVALID_HANDLE}) {
    EXPECT_TRUE(gives(status, polychrome_analysis_destroy(g.analysis)));
    EXPECT_TRUE(gives(status, polychrome_nonzeros_destroy(g.nonzeros)));
  }
  EXPECT_OK(polychrome_analysis_destroy(nullptr));
  EXPECT_OK(polychrome_nonzeros_destroy(nullptr));
}

TEST_P(CPrimitiveMisuse, HostArraysServeOnlyOnACpu) {
  const char* text = nullptr;
  ASSERT_OK(polychrome_context_get_device(context, &text));
  const bool is_cuda = std::strncmp(text, "Cuda", 4) == 0;
  const bool is_gpu = is_cuda || std::strncmp(text, "HIP", 3) == 0;
  const polychrome_array index = device(types.index, Numbers(1, base));
  const polychrome_array target = poisoned(types.value, 1);
  polychrome_array value = polychrome_host_array(types.value, 1, two.data());
  EXPECT_TRUE(gives(is_gpu ? POLYCHROME_INVALID_POINTER : POLYCHROME_SUCCESS,
                    polychrome_scatter(context, base, index, value, target)));
  if (is_cuda) {
    // Its page has just passed as the host's, which must not vouch for another claim.
    value.memory = POLYCHROME_DEVICE;
    EXPECT_TRUE(
        gives(POLYCHROME_INVALID_POINTER, polychrome_scatter(context, base, index, value, target)));
  }
  EXPECT_EQ(read(target), Numbers(1, is_gpu ? poison : 2));
}

TEST_P(CPrimitiveMisuse, DeviceArrays) {
  polychrome_array made{};
  const auto allocate = [&](int type, int64_t length) {
    return polychrome_array_allocate(context, static_cast<polychrome_type>(type), length, &made);
  };
  EXPECT_TRUE(gives(POLYCHROME_BAD_ENUM, allocate(0, 1)));
  EXPECT_TRUE(gives(POLYCHROME_NEGATIVE_SIZE, allocate(types.value, -1)));
  EXPECT_TRUE(gives(POLYCHROME_SIZE_TOO_LARGE, allocate(types.value, INT64_MAX)));
  EXPECT_TRUE(gives(POLYCHROME_OUT_OF_MEMORY, allocate(types.value, int64_t{1} << 55)));
  EXPECT_TRUE(
      gives(POLYCHROME_NULL_POINTER, polychrome_array_allocate(context, types.value, 1, nullptr)));
  EXPECT_EQ(made.data, nullptr);

  const polychrome_array from = device(types.value, v);
  const polychrome_array good = poisoned(from);
  for (const auto& [text, status, commit] : of_array(made)) {
    made = good;
    commit();
    EXPECT_TRUE(gives(status, polychrome_array_copy(context, from, made))) << text;
  }
  EXPECT_EQ(read(good), Numbers(n, poison));
  EXPECT_OK(polychrome_array_copy(context, from, good));
  EXPECT_EQ(read(good), v);
  EXPECT_OK(polychrome_array_free(context, good));
  EXPECT_TRUE(gives(POLYCHROME_INVALID_POINTER, polychrome_array_free(context, good)));
}

const Types mixes[] = {{POLYCHROME_DOUBLE, POLYCHROME_INT64, POLYCHROME_INT32, 1},
                       {POLYCHROME_FLOAT, POLYCHROME_INT32, POLYCHROME_INT32, 0},
                       {POLYCHROME_COMPLEX_FLOAT, POLYCHROME_INT32, POLYCHROME_INT64, 1},
                       {POLYCHROME_COMPLEX_DOUBLE, POLYCHROME_INT64, POLYCHROME_INT64, 0}};
INSTANTIATE_TEST_SUITE_P(Mixed, CPrimitives, testing::ValuesIn(mixes));
INSTANTIATE_TEST_SUITE_P(Mixed, CPrimitiveMisuse, testing::Values(mixes[0]));

}  // namespace
}  // namespace polychrome::test

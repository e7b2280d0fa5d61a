// One wrong offset or index at a time, for each primitive that does not wait.
#include "primitives/bad_data.hpp"

#include "primitives/triplets.hpp"

namespace polychrome::test::triplets {
namespace {

using namespace primitives;

/// A pattern on the host, both as CSR and as COO, counted from 0.
struct Arrays {
  explicit Arrays(const Sample& sorted)
      : rows(sorted.rows),
        columns(sorted.columns),
        offsets(offsets_for(sorted.row_of, rows)),
        row_of(sorted.row_of),
        column_of(sorted.column_of) {}

  Offset rows;
  Offset columns;
  Numbers offsets;
  Numbers row_of;
  Numbers column_of;
};

enum Reads { offsets = 1, row_indices = 2, column_indices = 4 };

struct Trial {
  std::string name;
  int reads;
  std::function<void()> queue;
};

/// Calls visit(trial) for each primitive on fresh copies of `given`. BSR takes it as its blocks,
/// and CSR to BSR has the offsets that were counted for `good`.
void for_each_primitive(const Arrays& given, const Arrays& good, const Conventions& use,
                        const std::function<void(const Trial&)>& visit) {
  const Execution exec;
  const Offset rows = given.rows;
  const Offset columns = given.columns;
  const auto entries = static_cast<Offset>(given.row_of.size());
  const auto starts = use.offsets(given.offsets);
  const auto row_of = use.indices(given.row_of);
  const auto column_of = use.indices(given.column_of);
  const CsrPattern csr{rows, columns, starts.span(), column_of.span(), use.base};
  const Guarded<double> values(entries);
  const Guarded<double> new_values(entries);
  const auto new_indices = use.indices(entries);
  const auto row_starts = use.offsets(rows + 1);
  const auto column_starts = use.offsets(columns + 1);
  const Guarded<double> x(columns);
  const Guarded<double> y(rows);
  const Guarded<double> dense(rows * columns);
  const BsrPattern bsr{
      rows, columns, csr.row_offsets, csr.column_indices, {1, Order::row_major, use.base}};

  const BlockFormat format{2, Order::row_major, use.base};
  const auto block_starts = use.offsets(divide_up<Offset>(rows, 2) + 1);
  const Offset blocks = count_blocks(exec,
                                     {rows, columns, use.offsets(good.offsets).span(),
                                      use.indices(good.column_of).span(), use.base},
                                     format, block_starts.span());
  const auto block_columns = use.indices(blocks);
  const Guarded<double> block_values(4 * blocks);

  const auto sorted_rows = use.indices(given.row_of);
  const auto sorted_columns = use.indices(given.column_of);
  const auto sorted_in_rows = use.indices(given.column_of);
  const Trial trials[] = {
      {"Compressing rows", row_indices,
       [&] { compress_rows(exec, rows, row_of.span(), row_starts.span(), use.base); }},
      {"Expanding rows", offsets,
       [&] { expand_rows(exec, rows, starts.span(), new_indices.span(), use.base); }},
      {"Converting COO", row_indices | column_indices,
       [&] {
         coo_to_csr(exec, {rows, columns, row_of.span(), column_of.span(), use.base}, values.view(),
                    row_starts.span(), new_indices.span(), new_values.view());
       }},
      {"Sorting CSR", offsets | column_indices,
       [&] {
         sort_csr(exec, {rows, columns, starts.span(), sorted_in_rows.span(), use.base},
                  values.view());
       }},
      {"Sorting COO", row_indices | column_indices,
       [&] {
         sort_coo_pattern(exec,
                          {rows, columns, sorted_rows.span(), sorted_columns.span(), use.base},
                          Order::column_major);
       }},
      {"Transposing", offsets | column_indices,
       [&] { csr_to_csc_pattern(exec, csr, column_starts.span(), new_indices.span()); }},
      {"A scatter", column_indices,
       [&] { scatter_vector(exec, column_of.span(), values.view(), x.view(), use.base); }},
      {"A gather", row_indices,
       [&] { gather_vector(exec, row_of.span(), values.view(), y.view(), use.base); }},
      {"Converting to dense", offsets | column_indices,
       [&] {
         sparse_to_dense<double>(
             exec, {Format::csr, starts.span(), column_of.span(), values.view(), use.base},
             {{rows, columns, Order::row_major, columns}, dense.view()});
       }},
      {"Converting CSR to BSR", offsets | column_indices,
       [&] {
         csr_to_bsr(exec, csr, values.view(), format, block_starts.span(), block_columns.span(),
                    block_values.view());
       }},
      {"Converting BSR to CSR", offsets | column_indices,
       [&] {
         bsr_to_csr(exec, bsr, values.view(), row_starts.span(), new_indices.span(),
                    new_values.view(), use.base);
       }},
      {"A BSR product", offsets | column_indices,
       [&] { bsr_multiply(exec, bsr, values.view(), x.view(), y.view()); }}};
  for (const Trial& trial : trials) visit(trial);
}

void expect_reports(const Arrays& given, const Arrays& good, const Conventions& use, int spoilt) {
  for_each_primitive(given, good, use, [&](const Trial& trial) {
    if ((trial.reads & spoilt) != 0) {
      EXPECT_TRUE(meets_bad_data(trial.queue, trial.name)) << trial.name;
    } else {
      trial.queue();
      EXPECT_NO_THROW(wait(Execution())) << trial.name;
    }
  });
}

TEST(BadData, OneWrongNumberIsReportedByEveryPrimitiveThatReadsIt) {
  std::mt19937_64 random(1);
  // Short rows, very long ones, and mostly empty ones.
  for (const Sample& sample : {laplacian(9, 7), by_row(random_sample(5, 3000, 20'000, 1)),
                               by_row(random_sample(3000, 7, 20, 2))}) {
    const Arrays good(sample);
    for (unsigned bits = 0; bits < 8; ++bits) {
      SCOPED_TRACE(message(sample.rows, " rows, conventions ", bits));
      const Conventions use(bits);
      expect_reports(good, good, use, 0);

      Arrays given = good;
      given.row_of[random() % sample.entries()] = sample.rows;
      expect_reports(given, good, use, row_indices);

      given = good;
      given.column_of[random() % sample.entries()] = sample.columns;
      expect_reports(given, good, use, column_indices);

      given = good;
      const Offset row = bits % 3 == 0 ? 0 : (bits % 3 == 1 ? sample.rows : sample.rows / 2);
      given.offsets[row] = row == 0 ? 1 : sample.entries() + 1;
      expect_reports(given, good, use, offsets);
    }
  }
}

TEST(BadData, OneBasedTripletsWithBaseZeroNameTheEntry) {
  const auto indices = on_device<Index>({1, 2, 3});
  const auto values = on_device<double>({1, 2, 3});
  const auto starts = allocate<Index>("test::offsets", 4);
  const auto columns = allocate<Index>("test::columns", 3);
  const auto sorted = allocate<double>("test::values", 3);
  EXPECT_TRUE(meets_bad_data(
      [&] {
        coo_to_csr<double>(Execution(), {3, 3, indices, indices, 0}, values, starts, columns,
                           sorted);
      },
      "entry 2 has an index out of range"));
}

TEST(BadData, RowsToCompressMustAscend) {
  const auto rows = on_device<Index>({0, 2, 1, 2});
  const auto starts = allocate<Index>("test::offsets", 4);
  EXPECT_TRUE(meets_bad_data([&] { compress_rows(Execution(), 3, rows, starts); },
                             "entry 2 has a lower row"));
}

TEST(BadData, BlockOffsetsMustBeThoseOfThePattern) {
  const auto starts = on_device<Index>({0, 2});
  const auto columns = on_device<Index>({0, 3});
  const auto values = on_device<double>({1, 2});
  const auto block_starts = on_device<Index>({0, 1});
  const auto block_columns = allocate<Index>("test::columns", 1);
  const auto blocks = allocate<double>("test::blocks", 4);
  EXPECT_TRUE(meets_bad_data(
      [&] {
        csr_to_bsr<double>(Execution(), {1, 4, starts, columns}, values, {2}, block_starts,
                           block_columns, blocks);
      },
      "block row 0 has another number of blocks"));
}

TEST(BadData, ANegativeIndexMasksAnElementOfAVector) {
  const auto indices = on_device<Index>({2, -1});
  const auto values = on_device<double>({5, 6});
  const auto dense = on_device<double>({0, 0});
  scatter_vector(Execution(), indices, values, dense, 1);
  wait(Execution());
  EXPECT_EQ(on_host(dense), (std::vector<double>{0, 5}));
}

TEST(BadData, IsReportedByEachLaterCallThatWaits) {
  const Execution exec;
  const auto outside = on_device<Index>({1});
  const auto starts = on_device<Index>({0, 1});
  const auto columns = on_device<Index>({0});
  const auto counted = on_device<Index>({0, 0});
  const auto one = on_device<double>({1});
  const auto x = on_device<double>({0});
  const CsrPattern csr{1, 1, starts, columns};
  const TriangularAnalysis analysis(exec, csr);
  const Matrix<double> matrix(Communicator(), starts, columns, one);
  Solver solver(matrix);
  const std::function<void()> calls[] = {
      [&] { count_blocks(exec, csr, {1}, counted); },
      [&] { const TriangularAnalysis another(exec, csr); },
      [&] { analysis.zero_pivot(); },
      [&] {
        const NonzeroMap map(exec, DenseMatrix<const double>{{1, 1, Order::row_major, 1}, one},
                             Format::csr, counted);
      },
      [&] { const Matrix<double> another(Communicator(), starts, columns, one); },
      [&] { matrix.with_values(one); },
      [&] { const Solver another(matrix); },
      [&] { solver.update_values(one); },
      [&] { solver.solve(one, x); }};
  for (const auto& call : calls) {
    const auto scatter_and_call = [&] {
      scatter_vector(exec, outside, one, x);
      call();
    };
    EXPECT_TRUE(refuses<Error>(scatter_and_call, "A scatter met bad data")) << &call - calls;
    call();
  }
}

}  // namespace
}  // namespace polychrome::test::triplets

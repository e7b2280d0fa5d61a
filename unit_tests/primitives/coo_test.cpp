#include <polychrome/primitives/coo.hpp>

#include "primitives/bad_data.hpp"
#include "primitives/triplets.hpp"

namespace polychrome::test::triplets {
namespace {

using namespace primitives;

Numbers order_by_both(const Numbers& majors, const Numbers& minors) {
  Numbers keys(majors.size());
  for (std::size_t k = 0; k < keys.size(); ++k) keys[k] = majors[k] << 31 | minors[k];
  return stable_order(keys);
}

/// Values that show where each entry came from.
template <class Scalar>
std::vector<Scalar> numbered(Offset count) {
  std::vector<Scalar> values(count);
  for (Offset k = 0; k < count; ++k) values[k] = from_parts<Scalar>(k, -k);
  return values;
}

template <class Scalar>
void expect_sorted_coo(const Sample& sample, const Conventions& use, Order order) {
  const Numbers expected = order == Order::row_major
                               ? order_by_both(sample.row_of, sample.column_of)
                               : order_by_both(sample.column_of, sample.row_of);
  for (const bool has_values : {true, false}) {
    const auto rows = use.offsets(sample.row_of);
    const auto columns = use.indices(sample.column_of);
    const MutableCooPattern coo{sample.rows, sample.columns, rows.span(), columns.span(), use.base};
    if (has_values) {
      const Guarded<Scalar> values(numbered<Scalar>(sample.entries()));
      sort_coo(Execution(), coo, order, values.view());
      EXPECT_TRUE(values.read() == picked(numbered<Scalar>(sample.entries()), expected));
    } else {
      const GuardedIndices permutation(sample.entries(), use.wide_offsets, 0);
      sort_coo_pattern(Execution(), coo, order, permutation.span());
      EXPECT_EQ(permutation.read(), expected);
    }
    EXPECT_EQ(rows.read(), picked(sample.row_of, expected));
    EXPECT_EQ(columns.read(), picked(sample.column_of, expected));
  }
}

template <class Scalar>
void expect_csr_from_coo(const Sample& sample, const Conventions& use) {
  const Numbers expected = order_by_both(sample.row_of, sample.column_of);
  const auto rows = use.indices(sample.row_of);
  const auto columns = use.indices(sample.column_of);
  const auto values = numbered<Scalar>(sample.entries());
  const auto offsets = use.offsets(sample.rows + 1);
  const auto csr_columns = use.offsets(sample.entries());
  const Guarded<Scalar> csr_values(sample.entries());
  coo_to_csr(Execution(), {sample.rows, sample.columns, rows.span(), columns.span(), use.base},
             on_device(values), offsets.span(), csr_columns.span(), csr_values.view());
  EXPECT_EQ(offsets.read(), offsets_for(sample.row_of, sample.rows));
  EXPECT_EQ(csr_columns.read(), picked(sample.column_of, expected));
  EXPECT_TRUE(csr_values.read() == picked(values, expected));
}

/// `csr` is in the order of its rows.
template <class Scalar>
void expect_sorted_csr(const Sample& csr, const Conventions& use) {
  const Numbers expected = order_by_both(csr.row_of, csr.column_of);
  const auto offsets = use.offsets(offsets_for(csr.row_of, csr.rows));
  const auto columns = use.indices(csr.column_of);
  const Guarded<Scalar> values(numbered<Scalar>(csr.entries()));
  // The second time, all is in order already.
  for (int time = 0; time < 2; ++time) {
    sort_csr(Execution(), {csr.rows, csr.columns, offsets.span(), columns.span(), use.base},
             values.view());
    EXPECT_EQ(columns.read(), picked(csr.column_of, expected));
    EXPECT_TRUE(values.read() == picked(numbered<Scalar>(csr.entries()), expected));
  }
  const auto pattern = use.indices(csr.column_of);
  const GuardedIndices permutation(csr.entries(), use.wide_offsets, 0);
  sort_csr_pattern(Execution(), {csr.rows, csr.columns, offsets.span(), pattern.span(), use.base},
                   permutation.span());
  EXPECT_EQ(pattern.read(), picked(csr.column_of, expected));
  EXPECT_EQ(permutation.read(), expected);
}

template <class Scalar>
void expect_transposed(const Sample& csr, const Conventions& use) {
  const Numbers expected = stable_order(csr.column_of);
  const auto offsets = use.offsets(offsets_for(csr.row_of, csr.rows));
  const auto columns = use.indices(csr.column_of);
  const CsrPattern pattern{csr.rows, csr.columns, offsets.span(), columns.span(), use.base};
  for (const bool has_values : {true, false}) {
    const auto column_offsets = use.indices(csr.columns + 1);
    const auto rows = use.offsets(csr.entries());
    if (has_values) {
      const auto values = numbered<Scalar>(csr.entries());
      const Guarded<Scalar> moved(csr.entries());
      csr_to_csc(Execution(), pattern, on_device(values), column_offsets.span(), rows.span(),
                 moved.view());
      EXPECT_TRUE(moved.read() == picked(values, expected));
    } else {
      const GuardedIndices permutation(csr.entries(), use.wide_indices, 0);
      csr_to_csc_pattern(Execution(), pattern, column_offsets.span(), rows.span(),
                         permutation.span());
      EXPECT_EQ(permutation.read(), expected);
    }
    EXPECT_EQ(column_offsets.read(), offsets_for(csr.column_of, csr.columns));
    EXPECT_EQ(rows.read(), picked(csr.row_of, expected));
  }
}

void expect_compressed_and_expanded(const Sample& csr, const Conventions& use) {
  const auto rows = use.indices(csr.row_of);
  const auto offsets = use.offsets(csr.rows + 1);
  compress_rows(Execution(), csr.rows, rows.span(), offsets.span(), use.base);
  EXPECT_EQ(offsets.read(), offsets_for(csr.row_of, csr.rows));
  const auto expanded = use.indices(csr.entries());
  expand_rows(Execution(), csr.rows, offsets.span(), expanded.span(), use.base);
  EXPECT_EQ(expanded.read(), csr.row_of);
}

template <class Scalar>
void expect_all_reorderings(const Sample& sample, const Conventions& use) {
  SCOPED_TRACE(message(sample.rows, " by ", sample.columns, ", base ", use.base));
  expect_csr_from_coo<Scalar>(sample, use);
  expect_sorted_coo<Scalar>(sample, use, use.wide_indices ? Order::row_major : Order::column_major);
  const Sample csr = by_row(sample);
  expect_sorted_csr<Scalar>(csr, use);
  expect_transposed<Scalar>(csr, use);
  expect_compressed_and_expanded(csr, use);
}

template <class Scalar>
class Reordering : public testing::Test {};
TYPED_TEST_SUITE(Reordering, Scalars, );

TYPED_TEST(Reordering, AgreesWithASerialSort) {
  for (const Sample& sample : small_samples()) {
    for (int bits = 0; bits < 8; ++bits)
      expect_all_reorderings<TypeParam>(sample, Conventions(bits));
  }
}

TEST(Reorderings, HandleHubsAndEveryLengthAroundTheLimits) {
  std::mt19937 random(1);
  Sample sample{3000, 200'000};
  for (int k = 0; k < 100'000; ++k) sample.add(1234, static_cast<Offset>(random() % 200'000));
  for (int k = 0; k < 20'000; ++k) sample.add(static_cast<Offset>(random() % 1000), 77);
  for (int bits = 0; bits < 13; ++bits) {
    for (int more = 0; more < 3; ++more) {
      for (int k = 1; k < (1 << bits) + more; ++k)
        sample.add(2000 + 3 * bits + more, static_cast<Offset>(random() % 5000));
    }
  }
  expect_all_reorderings<double>(sample, Conventions(5));
}

TEST(Reorderings, SortAFewEntriesOfAHugeMatrix) {
  Sample sample = random_sample(2'000'000'000, 2'147'483'646, 600, 1);
  for (int k = 0; k < 600; ++k) sample.add(1'999'999'999 - k % 7, 2'147'483'645 - k % 5);
  for (const Order order : {Order::row_major, Order::column_major})
    expect_sorted_coo<float>(sample, Conventions(4), order);
}

TEST(Reorderings, StayWithinTheirArraysWhateverThoseHold) {
  const Execution exec;
  for (unsigned seed = 0; seed < 8; ++seed) {
    const Conventions use(seed);
    const Offset size = seed < 6 ? 40 : 4;
    const Offset entries = seed < 6 ? 900 : 40'000;
    const auto offsets = use.offsets(nonsense(size + 1, entries, seed));
    const auto rows = use.indices(nonsense(entries, size, seed + 10));
    const auto columns = use.indices(nonsense(entries, size, seed + 20));
    const Guarded<double> values(entries);
    const auto new_offsets = use.offsets(size + 1);
    const auto new_indices = use.indices(entries);
    const Guarded<double> new_values(entries);
    EXPECT_TRUE(meets_bad_data(
        [&] { compress_rows(exec, size, rows.span(), new_offsets.span(), use.base); }));
    EXPECT_TRUE(meets_bad_data(
        [&] { expand_rows(exec, size, offsets.span(), new_indices.span(), use.base); }));
    EXPECT_TRUE(meets_bad_data([&] {
      coo_to_csr(exec, {size, size, rows.span(), columns.span(), use.base}, values.view(),
                 new_offsets.span(), new_indices.span(), new_values.view());
    }));
    EXPECT_TRUE(meets_bad_data([&] {
      csr_to_csc(exec, {size, size, offsets.span(), columns.span(), use.base}, values.view(),
                 new_offsets.span(), new_indices.span(), new_values.view());
    }));
    EXPECT_TRUE(meets_bad_data([&] {
      sort_csr(exec, {size, size, offsets.span(), columns.span(), use.base}, values.view());
    }));
    EXPECT_TRUE(meets_bad_data([&] {
      sort_coo(exec, {size, size, rows.span(), columns.span(), use.base}, Order::row_major,
               values.view());
    }));
    for (const auto* array : {&rows, &columns, &new_offsets, &new_indices}) array->read();
    for (const auto* array : {&values, &new_values}) array->read();
  }
}

TEST(Reorderings, CompressManyRowsWithGaps) {
  constexpr Index rows = 300'001;
  std::vector<Index> row_of;
  std::vector<Index> expected{0};
  for (Index row = 0; row < rows; ++row) {
    row_of.insert(row_of.end(), row / 1000 % 7 == 3 ? 0 : row % 11 % 4, row);
    expected.push_back(static_cast<Index>(row_of.size()));
  }
  const auto offsets = allocate<Index>("test::offsets", rows + 1);
  compress_rows(Execution(), rows, on_device(row_of), offsets);
  EXPECT_TRUE(on_host(offsets) == expected);
}

TEST(Reorderings, RefuseBadArgumentsAndWriteNothing) {
  const Execution exec;
  const auto offsets = on_device<Index>({0, 2, 3});
  const auto rows = on_device<Index>({0, 0, 1});
  const auto columns = on_device<Index>({1, 0, 1});
  const auto values = on_device<double>({1, 2, 3});
  const Indices missing(static_cast<Index*>(nullptr), 3);
  EXPECT_EQ(fault_of([&] { compress_rows(exec, -1, rows, offsets); }), Fault::negative_size);
  EXPECT_EQ(fault_of([&] { compress_rows(exec, 3, rows, offsets); }), Fault::size_mismatch);
  EXPECT_EQ(fault_of([&] { expand_rows(exec, 2, offsets, rows, 2); }), Fault::bad_base);
  EXPECT_EQ(fault_of([&] { expand_rows(exec, 2, offsets, missing); }), Fault::null_pointer);
  EXPECT_EQ(fault_of([&] { sort_csr(exec, {2, 2, offsets, columns}, part(values, 0, 2)); }),
            Fault::size_mismatch);
  EXPECT_EQ(fault_of([&] { sort_csr_pattern(exec, {2, 2, offsets, columns}, missing); }),
            Fault::null_pointer);
  EXPECT_EQ(fault_of([&] { sort_coo(exec, {2, 2, rows, columns}, Order{2}, values); }),
            Fault::bad_value);
  EXPECT_EQ(
      fault_of([&] { csr_to_csc(exec, {2, 2, offsets, columns}, values, offsets, rows, values); }),
      Fault::invalid_pointer);
  EXPECT_EQ(on_host(offsets), (std::vector{0, 2, 3}));
  EXPECT_EQ(on_host(rows), (std::vector{0, 0, 1}));
  EXPECT_EQ(on_host(columns), (std::vector{1, 0, 1}));
}

}  // namespace
}  // namespace polychrome::test::triplets

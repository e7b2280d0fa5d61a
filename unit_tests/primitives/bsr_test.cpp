#include <limits>

#include <polychrome/primitives/bsr.hpp>

#include "primitives/bad_data.hpp"
#include "primitives/triplets.hpp"

namespace polychrome::test::triplets {
namespace {

using namespace primitives;

/// A matrix in dense form, padded to whole blocks, and the BSR arrays read off from that.
template <class Scalar>
struct DenseBlocks {
  DenseBlocks(const Sample& sample, const std::vector<Scalar>& entries, const BlockFormat& format)
      : size(format.size),
        block_rows(divide_up(sample.rows, size)),
        width(divide_up(sample.columns, size) * size),
        dense(block_rows * size * width) {
    std::vector<char> is_stored(block_rows * width / size);
    for (Offset k = 0; k < sample.entries(); ++k) {
      dense[sample.row_of[k] * width + sample.column_of[k]] += entries[k];
      is_stored[sample.row_of[k] / size * (width / size) + sample.column_of[k] / size] = 1;
    }
    for (Offset i = 0; i < block_rows; ++i) {
      for (Offset j = 0; j < width / size; ++j) {
        if (is_stored[i * (width / size) + j] == 0) continue;
        columns.push_back(j);
        for (Offset k = 0; k < size * size; ++k) {
          const bool by_rows = format.order == Order::row_major;
          const Offset row = i * size + (by_rows ? k / size : k % size);
          const Offset column = j * size + (by_rows ? k % size : k / size);
          values.push_back(dense[row * width + column]);
          const bool is_padding = row >= sample.rows || column >= sample.columns;
          poisoned.push_back(is_padding ? not_a_number() : values.back());
          if (!is_padding) elements.add(row, column);
        }
      }
      offsets.push_back(static_cast<Offset>(columns.size()));
    }
    elements.rows = sample.rows;
    elements = by_row(elements);
  }

  static Scalar not_a_number() { return std::numeric_limits<Real<Scalar>>::quiet_NaN(); }

  Offset size;
  Offset block_rows;
  Offset width;
  std::vector<Scalar> dense;
  Numbers offsets{0};
  Numbers columns;
  std::vector<Scalar> values;
  /// The same with NaN for padding.
  std::vector<Scalar> poisoned;
  /// The positions within the blocks, in the order of CSR.
  Sample elements;
};

template <class Scalar>
void expect_products(const BsrPattern& bsr, const DenseBlocks<Scalar>& expected) {
  const auto x = whole_values<Scalar>(bsr.columns, 2);
  const auto old_y = whole_values<Scalar>(bsr.rows, 3);
  const auto alpha = from_parts<Scalar>(2, -1);
  const auto beta = from_parts<Scalar>(-3, 1);
  std::vector<Scalar> plain(bsr.rows);
  std::vector<Scalar> scaled(bsr.rows);
  for (Offset i = 0; i < bsr.rows; ++i) {
    for (Offset j = 0; j < bsr.columns; ++j)
      plain[i] += expected.dense[i * expected.width + j] * x[j];
    scaled[i] = alpha * plain[i] + beta * old_y[i];
  }
  const auto values = on_device(expected.poisoned);
  const Guarded<Scalar> y(old_y);
  bsr_multiply(Execution(), bsr, values, on_device(x), y.view(), alpha, beta);
  EXPECT_TRUE(y.read() == scaled);
  const Guarded<Scalar> unread(std::vector<Scalar>(bsr.rows, expected.not_a_number()));
  bsr_multiply(Execution(), bsr, values, on_device(x), unread.view());
  EXPECT_TRUE(unread.read() == plain);
}

template <class Scalar>
void expect_csr_again(const BsrPattern& bsr, const DenseBlocks<Scalar>& expected,
                      const Conventions& use) {
  const Sample& elements = expected.elements;
  ASSERT_EQ(count_entries(Execution(), bsr), elements.entries());
  const auto offsets = use.offsets(bsr.rows + 1);
  const auto columns = use.indices(elements.entries());
  const Guarded<Scalar> values(elements.entries());
  bsr_to_csr(Execution(), bsr, on_device(expected.poisoned), offsets.span(), columns.span(),
             values.view(), use.base);
  EXPECT_EQ(offsets.read(), offsets_for(elements.row_of, bsr.rows));
  EXPECT_EQ(columns.read(), elements.column_of);
  Numbers places = elements.column_of;
  for (Offset k = 0; k < elements.entries(); ++k) places[k] += elements.row_of[k] * expected.width;
  EXPECT_TRUE(values.read() == picked(expected.dense, places));
}

/// `csr` is in the order of its rows. The conventions of each matrix come from `bits`.
template <class Scalar>
void expect_all_steps(const Sample& csr, Offset size, Order order, std::uint64_t bits) {
  SCOPED_TRACE(message(csr.rows, " by ", csr.columns, " in blocks of ", size, ", bits ", bits));
  const Conventions use(bits);
  const Conventions blocks_use(bits >> 3);
  const BlockFormat format{size, order, blocks_use.base};
  const auto entries = whole_values<Scalar>(csr.entries(), 1);
  const DenseBlocks<Scalar> expected(csr, entries, format);

  const auto csr_offsets = use.offsets(offsets_for(csr.row_of, csr.rows));
  const auto csr_columns = use.indices(csr.column_of);
  const CsrPattern pattern{csr.rows, csr.columns, csr_offsets.span(), csr_columns.span(), use.base};
  const auto offsets = blocks_use.offsets(expected.block_rows + 1);
  const Offset blocks = count_blocks(Execution(), pattern, format, offsets.span());
  ASSERT_EQ(blocks, expected.offsets.back());
  ASSERT_EQ(offsets.read(), expected.offsets);
  const auto columns = blocks_use.indices(blocks);
  const Guarded<Scalar> values(blocks * size * size);
  csr_to_bsr(Execution(), pattern, on_device(entries), format, offsets.span(), columns.span(),
             values.view());
  ASSERT_EQ(columns.read(), expected.columns);
  EXPECT_TRUE(values.read() == expected.values);

  const BsrPattern bsr{csr.rows, csr.columns, offsets.span(), columns.span(), format};
  expect_products(bsr, expected);
  expect_csr_again(bsr, expected, Conventions(bits >> 6));
}

template <class Scalar>
class Bsr : public testing::Test {};
TYPED_TEST_SUITE(Bsr, Scalars, );

TYPED_TEST(Bsr, AgreesWithDenseAlgebra) {
  std::mt19937_64 random(sizeof(TypeParam));
  for (const Sample& sample : small_samples()) {
    const Sample csr = by_row(sample);
    for (const Offset size : {1, 2, 3, 4, 7, 16, 33}) {
      for (const Order order : {Order::row_major, Order::column_major})
        expect_all_steps<TypeParam>(csr, size, order, random());
    }
  }
}

TYPED_TEST(Bsr, PadsTheLastDiagonalBlockOnly) {
  using Scalar = TypeParam;
  const auto value = from_parts<Scalar>(5, -2);
  const auto padded = [&](Offset rows, const Numbers& block_columns, const Conventions& use) {
    const auto offsets = use.offsets(Numbers{0, 1, 3});
    const auto columns = use.indices(block_columns);
    const Guarded<Scalar> values(std::vector<Scalar>(27));
    bsr_pad_diagonal(Execution(),
                     {rows, 9, offsets.span(), columns.span(), {3, Order::column_major, use.base}},
                     values.view(), value);
    return values.read();
  };
  const auto set_at = [&](const Numbers& places) {
    std::vector<Scalar> values(27);
    for (const Offset place : places) values[place] = value;
    return values;
  };
  for (int bits = 0; bits < 8; ++bits) {
    const Conventions use(bits);
    EXPECT_TRUE(padded(4, {1, 0, 1}, use) == set_at({22, 26}));
    EXPECT_TRUE(padded(5, {1, 1, 0}, use) == set_at({17}));
    EXPECT_TRUE(padded(6, {1, 0, 1}, use) == set_at({}));
    EXPECT_TRUE(padded(4, {1, 0, 2}, use) == set_at({}));
  }
}

TEST(Blocks, HandleHubsAndLargeBlocks) {
  std::mt19937 random(1);
  Sample wide{3, 800'001};
  for (int k = 0; k < 100'000; ++k) wide.add(1, static_cast<Offset>(random() % wide.columns));
  for (int k = 0; k < 300; ++k) wide.add(2, wide.columns - 1 - 3 * k);
  expect_all_steps<double>(wide, 2, Order::column_major, 0421);

  Sample arrow = laplacian(30, 30);
  for (Offset k = 0; k < 2 * arrow.columns; ++k) arrow.add(450 + 449 * (k % 2), k / 2);
  for (const Offset size : {1, 2, 5}) {
    for (const Order order : {Order::row_major, Order::column_major})
      expect_all_steps<Kokkos::complex<float>>(by_row(arrow), size, order, 0146);
  }
  expect_all_steps<double>(by_row(random_sample(210, 1500, 9000, 2)), 200, Order::row_major, 0);
  expect_all_steps<Kokkos::complex<double>>(by_row(random_sample(70, 2500, 6000, 4)), 16,
                                            Order::column_major, 0252);
  expect_all_steps<float>(by_row(random_sample(9, 90, 150'000, 3)), 8, Order::row_major, 0777);
}

TEST(Blocks, KeepTheTiniestValues) {
  const float tiny = std::numeric_limits<float>::denorm_min();
  const auto offsets = on_device<Index>({0, 3});
  const auto columns = on_device<Index>({1, 0, 1});
  for (const Offset size : {2, 64, 300}) {
    const Guarded<float> values(size * size);
    csr_to_bsr(Execution(), {1, 2, offsets, columns}, on_device<float>({tiny, -tiny, tiny}), {size},
               on_device<Index>({0, 1}), Guarded<Index>(1).view(), values.view());
    EXPECT_EQ(values.read()[0], -tiny);
    EXPECT_EQ(values.read()[1], 2 * tiny);
  }
}

TEST(Blocks, NameWhatIsWrongInAPattern) {
  const auto count = [](const std::vector<Offset>& offsets, const std::vector<Offset>& columns) {
    const auto device_offsets = on_device(offsets);
    const auto device_columns = on_device(columns);
    count_blocks(Execution(), {3, 3, device_offsets, device_columns}, {2},
                 Guarded<Index>(3).view());
  };
  EXPECT_TRUE(refuses<Error>([&] { count({0, 1, 2, 3}, {0, 3, 1}); }, "[1] is outside 0 to 2"));
  EXPECT_TRUE(refuses<Error>([&] { count({0, 1, 2, 3}, {0, 1, -1}); }, "column_indices[2]"));
  EXPECT_TRUE(refuses<Error>([&] { count({0, 1, 2, 3}, {Offset{1} << 32, 1, 2}); }, "indices[0]"));
  EXPECT_TRUE(refuses<Error>([&] { count({0, 2, 1, 3}, {0, 1, 2}); }, "row_offsets[2]"));
  EXPECT_TRUE(refuses<Error>([&] { count({1, 1, 2, 3}, {0, 1, 2}); }, "row_offsets[0]"));
  EXPECT_TRUE(refuses<Error>([&] { count({0, 1, 2, 2}, {0, 1, 2}); }, "rise from 0 to 3"));
}

TEST(Blocks, StayWithinTheirArraysWhateverThoseHold) {
  const Execution exec;
  for (unsigned seed = 0; seed < 8; ++seed) {
    const Conventions use(seed);
    const Offset rows = 60;
    const Offset columns = 3000;
    const Offset entries = 9000;
    const Offset blocks = seed < 4 ? 50 : 2500;
    const BlockFormat format{3, Order::row_major, use.base};
    const auto offsets = use.offsets(nonsense(rows + 1, entries, seed));
    const auto indices = use.indices(nonsense(entries, columns, seed + 10));
    const CsrPattern csr{rows, columns, offsets.span(), indices.span(), use.base};
    const auto counted = use.offsets(rows / 3 + 1);
    EXPECT_THROW(count_blocks(exec, csr, format, counted.span()), Error);

    const auto block_offsets = use.offsets(nonsense(rows / 3 + 1, blocks, seed + 20));
    const auto filled = use.indices(blocks);
    const Guarded<double> values(blocks * 9);
    EXPECT_TRUE(meets_bad_data([&] {
      csr_to_bsr(exec, csr, Guarded<double>(entries).view(), format, block_offsets.span(),
                 filled.span(), values.view());
    }));

    const auto block_columns = use.indices(nonsense(blocks, columns / 3, seed + 30));
    BsrPattern bsr{rows, columns, block_offsets.span(), block_columns.span(), format};
    const Guarded<double> y(rows);
    EXPECT_TRUE(meets_bad_data([&] {
      bsr_multiply(exec, bsr, values.view(), Guarded<double>(columns).view(), y.view());
    }));
    const auto new_offsets = use.offsets(rows + 1);
    const auto new_indices = use.indices(blocks * 9);
    const Guarded<double> new_values(blocks * 9);
    EXPECT_TRUE(meets_bad_data([&] {
      bsr_to_csr(exec, bsr, values.view(), new_offsets.span(), new_indices.span(),
                 new_values.view());
    }));
    bsr.rows -= 1;
    EXPECT_TRUE(meets_bad_data([&] { bsr_pad_diagonal(exec, bsr, values.view(), 1); }));
    EXPECT_THROW(count_entries(exec, bsr), Error);
    for (const auto* array : {&counted, &filled, &new_offsets, &new_indices}) array->read();
    for (const auto* array : {&values, &y, &new_values}) array->read();
  }
}

TEST(Blocks, RefuseBadArgumentsAndWriteNothing) {
  const Execution exec;
  const auto offsets = on_device<Index>({0, 1, 2});
  const auto columns = on_device<Index>({0, 1});
  const auto values = on_device(std::vector<double>(8, 1));
  const auto x = on_device<double>({1, 2, 3});
  const auto y = on_device<double>({4, 5, 6});
  const auto multiply = [&](Offset rows, const BlockFormat& format) {
    return fault_of([&] { bsr_multiply(exec, {rows, 3, offsets, columns, format}, values, x, y); });
  };
  EXPECT_EQ(multiply(3, {0}), Fault::bad_block_size);
  EXPECT_EQ(multiply(3, {-2}), Fault::negative_size);
  EXPECT_EQ(multiply(2, {2}), Fault::bad_block_count);
  EXPECT_EQ(multiply(5, {2}), Fault::bad_block_count);
  EXPECT_EQ(multiply(4, {2}), Fault::size_mismatch);
  EXPECT_EQ(multiply(3, {2, Order{2}}), Fault::bad_value);
  EXPECT_EQ(multiply(3, {2, Order::row_major, 2}), Fault::bad_base);
  const BsrPattern bsr{3, 3, offsets, columns, {2}};
  EXPECT_EQ(fault_of([&] { bsr_multiply(exec, bsr, values, y, y); }), Fault::invalid_pointer);
  EXPECT_EQ(fault_of([&] { bsr_pad_diagonal(exec, bsr, Array<double>(), 1); }),
            Fault::null_pointer);
  EXPECT_EQ(fault_of([&] { count_blocks(exec, {2, 2, offsets, columns}, {2}, offsets); }),
            Fault::bad_block_count);
  // The blocks hold 5 entries of the matrix.
  const Guarded<Index> row_offsets(4);
  const Guarded<Index> too_few(3);
  EXPECT_EQ(fault_of([&] { bsr_to_csr(exec, bsr, values, row_offsets.view(), too_few.view(), y); }),
            Fault::size_mismatch);
  EXPECT_EQ(on_host(y), (std::vector<double>{4, 5, 6}));
  EXPECT_EQ(on_host(offsets), (std::vector{0, 1, 2}));
}

}  // namespace
}  // namespace polychrome::test::triplets

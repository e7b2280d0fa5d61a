#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <limits>
#include <numeric>
#include <random>

#include <polychrome/io/matrix_file.hpp>
#include <polychrome/primitives/dense.hpp>
#include <polychrome/primitives/faults.hpp>
#include <polychrome/primitives/scatter.hpp>

#include "primitives/bad_data.hpp"

namespace polychrome::primitives {
namespace {

using test::on_device;
using test::on_host;
using Numbers = std::vector<Offset>;

/// What arrays hold where nothing must be written.
constexpr int untouched = -77;
constexpr Offset guard_size = 3;

/// Device indices of either width, followed by a guard.
class DeviceIndices {
 public:
  DeviceIndices(Numbers numbers, bool is_wide) {
    const auto size = static_cast<Offset>(numbers.size());
    numbers.resize(size + guard_size, untouched);
    if (is_wide) {
      wide_ = on_device(numbers);
      span = {wide_.data(), size};
    } else {
      narrow_ = on_device(std::vector<Index>(numbers.begin(), numbers.end()));
      span = {narrow_.data(), size};
    }
  }

  static DeviceIndices blank(Offset size, bool is_wide) {
    return {Numbers(size, untouched), is_wide};
  }

  Numbers read() const {
    const auto narrow = on_host(narrow_);
    Numbers numbers = span.is_wide() ? on_host(wide_) : Numbers(narrow.begin(), narrow.end());
    EXPECT_EQ(Numbers(numbers.end() - guard_size, numbers.end()), Numbers(guard_size, untouched));
    numbers.resize(span.size());
    return numbers;
  }

  Indices span;

 private:
  Array<Index> narrow_;
  Array<Offset> wide_;
};

template <class T>
bool same_bits(const std::vector<T>& a, const std::vector<T>& b) {
  const auto* const bytes = reinterpret_cast<const char*>(a.data());
  return a.size() == b.size() &&
         std::equal(bytes, bytes + a.size() * sizeof(T), reinterpret_cast<const char*>(b.data()));
}

struct Variant {
  Order order = Order::row_major;
  Format format = Format::csr;
  Offset gap = 0;
  int base = 0;
  bool has_wide_offsets = false;
  bool has_wide_indices = false;
};

/// The lowest two bits of `number` choose the order and the format, and the rest is drawn.
Variant variant_of(int number, std::mt19937& random) {
  const auto coin = [&] { return random() % 2 == 0; };
  return {number % 2 == 0 ? Order::row_major : Order::column_major,
          number / 2 % 2 == 0 ? Format::csr : Format::csc,
          coin() ? 0 : static_cast<Offset>(1 + random() % 5),
          coin() ? 0 : 1,
          coin(),
          coin()};
}

/// A dense matrix, and its sparse form as plain loops find it.
template <class Scalar>
struct Problem {
  Problem(Offset rows, Offset columns, const Variant& chosen,
          const std::function<Scalar(Offset, Offset)>& element)
      : variant(chosen), offsets{chosen.base} {
    const bool by_rows = variant.order == Order::row_major;
    const bool is_csr = variant.format == Format::csr;
    const Offset leading = (by_rows ? columns : rows) + variant.gap;
    layout = {rows, columns, variant.order, leading};
    dense.assign((by_rows ? rows : columns) * leading + guard_size, Scalar(untouched));
    restored = dense;
    for (Offset line = 0; line < (is_csr ? rows : columns); ++line) {
      for (Offset position = 0; position < (is_csr ? columns : rows); ++position) {
        const Offset row = is_csr ? line : position;
        const Offset column = is_csr ? position : line;
        const Offset address = by_rows ? row * leading + column : column * leading + row;
        const Scalar value = dense[address] = element(row, column);
        restored[address] = value == Scalar(0) ? Scalar(0) : value;
        if (value == Scalar(0)) continue;
        indices.push_back(position + variant.base);
        values.push_back(value);
      }
      offsets.push_back(entries() + variant.base);
    }
  }

  Offset entries() const { return static_cast<Offset>(values.size()); }

  Variant variant;
  DenseLayout layout;
  std::vector<Scalar> dense;
  /// With no -0.0.
  std::vector<Scalar> restored;
  Numbers offsets;
  Numbers indices;
  std::vector<Scalar> values;
};

/// Blank arrays for a problem's sparse form, with room for `capacity` entries.
template <class Scalar>
struct Output {
  Output(const Problem<Scalar>& solved, Offset capacity)
      : problem(solved),
        offsets(DeviceIndices::blank(static_cast<Offset>(problem.offsets.size()),
                                     problem.variant.has_wide_offsets)),
        indices(DeviceIndices::blank(capacity, problem.variant.has_wide_indices)),
        values(on_device(std::vector<Scalar>(capacity + guard_size, Scalar(untouched)))),
        matrix{problem.variant.format, offsets.span, indices.span, part(values, 0, capacity),
               problem.variant.base} {}

  void expect_right() const {
    Numbers expected_indices = problem.indices;
    expected_indices.resize(indices.span.size(), untouched);
    std::vector<Scalar> expected_values = problem.values;
    expected_values.resize(indices.span.size(), Scalar(untouched));
    expected_values.resize(values.extent(0), Scalar(untouched));
    EXPECT_EQ(offsets.read(), problem.offsets);
    EXPECT_EQ(indices.read(), expected_indices);
    EXPECT_TRUE(same_bits(on_host(values), expected_values));
  }

  const Problem<Scalar>& problem;
  DeviceIndices offsets;
  DeviceIndices indices;
  Array<Scalar> values;
  CompressedMatrix<Scalar> matrix;
};

template <class Scalar>
void check_conversions(const Problem<Scalar>& problem) {
  const Execution exec;
  const Variant& variant = problem.variant;
  SCOPED_TRACE(message(problem.layout.rows, " by ", problem.layout.columns, ", order ",
                       static_cast<int>(variant.order), ", format ",
                       static_cast<int>(variant.format), ", gap ", variant.gap));
  const DenseMatrix<const Scalar> dense{problem.layout, on_device(problem.dense)};

  const Output<Scalar> exact(problem, problem.entries());
  const NonzeroMap map(exec, dense, variant.format, exact.offsets.span, variant.base);
  ASSERT_EQ(map.entries(), problem.entries());
  map.fill(dense, exact.indices.span, exact.matrix.values);
  exact.expect_right();

  const Output<Scalar> roomy(problem, problem.entries() + 2);
  EXPECT_EQ(dense_to_sparse(exec, dense, roomy.matrix), problem.entries());
  roomy.expect_right();

  const Output<Scalar> cramped(problem, problem.entries() / 2);
  const auto count = DeviceIndices::blank(1, variant.has_wide_indices);
  dense_to_sparse(exec, dense, cramped.matrix, count.span);
  EXPECT_EQ(count.read(), Numbers{problem.entries()});
  cramped.expect_right();

  const auto restored = on_device(std::vector<Scalar>(problem.dense.size(), Scalar(untouched)));
  sparse_to_dense<Scalar>(
      exec,
      {variant.format, roomy.offsets.span, roomy.indices.span, roomy.matrix.values, variant.base},
      {problem.layout, restored});
  EXPECT_TRUE(same_bits(on_host(restored), problem.restored));
}

/// Some zeros are negative, and some nonzeros are NaN, subnormal or purely imaginary.
template <class Scalar>
Scalar random_element(double density, std::mt19937& random) {
  using Limits = std::numeric_limits<Real<Scalar>>;
  const auto kind = random() % 8;
  if (static_cast<double>(random()) >= density * 0x1p32)
    return kind == 0 ? from_parts<Scalar>(-0.0, -0.0) : Scalar(0);
  if (kind == 0) return Scalar(Limits::quiet_NaN());
  if (kind == 1) return Scalar(Limits::denorm_min());
  return from_parts<Scalar>(kind == 2 ? 0.0 : static_cast<double>(random() % 999) - 499.5, 2.0);
}

template <class Scalar>
void check_random(const std::vector<std::pair<Offset, Offset>>& shapes, unsigned seed) {
  std::mt19937 random(seed);
  for (const auto& [rows, columns] : shapes) {
    for (int number = 0; number < 4; ++number) {
      const double density = std::array{0.0, 0.002, 0.05, 0.5, 0.5, 1.0}[random() % 6];
      check_conversions(
          Problem<Scalar>(rows, columns, variant_of(number, random),
                          [&](Offset, Offset) { return random_element<Scalar>(density, random); }));
    }
  }
}

void check_every_variant(const serial::Matrix& matrix, Offset columns) {
  std::mt19937 random(1);
  for (int number = 0; number < 4; ++number) {
    check_conversions(Problem<double>(static_cast<Offset>(matrix.size()), columns,
                                      variant_of(number, random), [&](Offset row, Offset column) {
                                        double sum = 0;
                                        for (const auto& [index, value] : matrix[row])
                                          sum += index == column ? value : 0;
                                        return sum;
                                      }));
  }
}

testing::AssertionResult faults(Fault expected, const std::function<void()>& work) {
  try {
    work();
  } catch (const ArgumentError& error) {
    if (error.fault() == expected) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "the error was: " << error.what();
  }
  return testing::AssertionFailure() << "there was no error";
}

/// A GPU changes kernels at a larger size.
constexpr Offset scale = POLYCHROME_GPU ? 48 : 1;

TEST(Dense, ConvertsRandomMatricesOfEachScalar) {
  const std::vector<std::pair<Offset, Offset>> shapes{
      {1, 1}, {3, 5}, {32, 32}, {33, 31}, {7 * scale, 4099}, {1025 * scale, 23}};
  check_random<float>(shapes, 1);
  check_random<double>(shapes, 2);
  check_random<Kokkos::complex<float>>(shapes, 3);
  check_random<Kokkos::complex<double>>(shapes, 4);
}

TEST(Dense, ConvertsEveryShape) {
  check_random<double>({{1, 30000 * scale},
                        {30000 * scale, 1},
                        {2, 16384 * scale},
                        {9001 * scale, 3},
                        {16, 1500 * scale},
                        {1400 * scale, 17},
                        {64, 1024},
                        {1023, 25 * scale}},
                       5);
  std::mt19937 random(6);
  for (unsigned seed = 0; seed < 20; ++seed)
    check_random<float>({{1 + random() % 130, 1 + random() % 130}}, seed);
}

TEST(Dense, ConvertsAMatrixWhoseDensityVaries) {
  // On a GPU it outgrows the cache, so its nonzeros are set aside.
  constexpr Offset side = POLYCHROME_GPU ? 2100 : 150;
  std::mt19937 random(8);
  for (int number = 0; number < 4; ++number) {
    check_conversions(
        Problem<double>(side, side + 7, variant_of(number, random), [&](Offset row, Offset column) {
          const std::array densities{0.0, 0.002, 0.1, 0.05, 0.7};
          return random_element<double>(densities[(row / 70 + column / 50) % 5], random);
        }));
  }
}

TEST(Dense, ConvertsEmptyMatrices) {
  check_random<double>({{0, 0}, {0, 5}, {5, 0}}, 7);
  EXPECT_EQ(dense_to_sparse<double>(Execution(), {}, {}), 0);
  EXPECT_NO_THROW(sparse_to_dense<double>(Execution(), {}, {}));
}

TEST(Dense, ConvertsALaplacian) {
  check_every_variant(serial::grid(13, 11), 13 * 11);
}

TEST(Dense, ConvertsAFile) {
  const std::string path = message(testing::TempDir(), "dense", std::random_device()(), ".mtx");
  std::ofstream(path) << "%%MatrixMarket matrix coordinate real general\n"
                         "3 4 4\n3 1 -2.5\n1 4 7\n1 2 1e-300\n3 3 0\n";
  const auto csr = std::get<io::HostCsr<double>>(io::read_matrix(path));
  std::filesystem::remove(path);
  const auto dense = allocate<double>("test::dense", 12);
  const DenseLayout layout{3, 4, Order::column_major, 3};
  sparse_to_dense<double>(
      Execution(),
      {Format::csr, on_device(csr.offsets), on_device(csr.columns), on_device(csr.values)},
      {layout, dense});
  EXPECT_EQ(on_host(dense), (std::vector<double>{0, 0, -2.5, 1e-300, 0, 0, 0, 0, 0, 7, 0, 0}));
  check_every_variant({{{1, 1e-300}, {3, 7}}, {}, {{0, -2.5}}}, 4);
}

TEST(Dense, FillsTheCountedPlacesOfAChangedMatrix) {
  const DenseLayout layout{2, 2, Order::row_major, 2};
  const auto offsets = DeviceIndices::blank(3, false);
  const auto indices = DeviceIndices::blank(2, false);
  const auto values = allocate<double>("test::values", 2);
  const NonzeroMap map(Execution(),
                       DenseMatrix<const double>{layout, on_device<double>({0, 1, 2, 0})},
                       Format::csr, offsets.span);
  const auto changed = on_device<double>({5, 0, 7, 8});
  map.fill<double>({layout, changed}, indices.span, values);
  EXPECT_EQ(indices.read(), (Numbers{1, 0}));
  EXPECT_EQ(on_host(values), (std::vector<double>{0, 7}));
  EXPECT_TRUE(faults(Fault::size_mismatch, [&] {
    map.fill<double>({{2, 2, Order::column_major, 2}, changed}, indices.span, values);
  }));
  EXPECT_TRUE(faults(Fault::size_mismatch,
                     [&] { map.fill<double>({layout, changed}, offsets.span, values); }));
}

TEST(Dense, ReportsAndLeavesOutEntriesThatLieOutsideTheMatrix) {
  constexpr Offset most = std::numeric_limits<Offset>::max();
  constexpr double gap = untouched;
  const auto indices = on_device<Offset>({3, 1, 0, 4, -most - 1, most, 2});
  const auto values = on_device<double>({1, 2, 3, 4, 5, 6, 7});
  const auto expand = [&](const Numbers& offsets) {
    const auto dense = on_device(std::vector<double>(10, gap));
    const auto starts = on_device(offsets);
    EXPECT_TRUE(test::meets_bad_data([&] {
      sparse_to_dense<double>(Execution(), {Format::csr, starts, indices, values, 1},
                              {{2, 3, Order::row_major, 4}, part(dense, 1, 7)});
    }));
    return on_host(dense);
  };
  EXPECT_EQ(expand({1, 4, 8}), (std::vector<double>{gap, 2, 0, 1, gap, 0, 7, 0, gap, gap}));
  EXPECT_EQ(expand({2, 4, 6}), (std::vector<double>{gap, 2, 0, 0, gap, 0, 0, 0, gap, gap}));
  EXPECT_EQ(expand({most, -5, most}), (std::vector<double>{gap, 0, 0, 0, gap, 2, 7, 1, gap, gap}));
}

TEST(Dense, CountsSizesIn64Bits) {
  constexpr Offset rows = 73270;
  const DenseLayout layout{rows, rows, Order::column_major, rows};
  EXPECT_EQ(span_of(layout), 5368492900);
  const auto offsets = on_device(std::vector<Index>(rows + 1, 0));
  EXPECT_TRUE(test::refuses<ArgumentError>(
      [&] {
        sparse_to_dense<float>(Execution(), {Format::csr, offsets, {}, {}},
                               {layout, allocate<float>("test::dense", rows)});
      },
      "5368492900"));
  EXPECT_TRUE(faults(Fault::size_too_large, [] {
    span_of({rows, rows, Order::row_major, std::numeric_limits<Offset>::max()});
  }));
}

TEST(Dense, RefusesBadArgumentsAndWritesNothing) {
  const Problem<double> problem(2, 3, {}, [](Offset, Offset) { return 1.0; });
  const Output<double> output(problem, 6);
  using Dense = DenseMatrix<const double>;
  using Sparse = CompressedMatrix<double>;
  const auto elements = on_device(problem.dense);
  const auto refused = [&](Fault fault, const std::function<void(Dense&, Sparse&)>& spoil) {
    Dense dense{problem.layout, elements};
    Sparse sparse = output.matrix;
    spoil(dense, sparse);
    return faults(fault, [&] { dense_to_sparse(Execution(), dense, sparse); });
  };
  EXPECT_TRUE(refused(Fault::negative_size, [](Dense& a, Sparse&) { a.layout.rows = -1; }));
  EXPECT_TRUE(refused(Fault::bad_leading_dimension,
                      [](Dense& a, Sparse&) { a.layout.leading_dimension = 2; }));
  EXPECT_TRUE(refused(Fault::null_pointer, [](Dense& a, Sparse&) { a.values = {}; }));
  EXPECT_TRUE(refused(Fault::bad_base, [](Dense&, Sparse& b) { b.base = 2; }));
  EXPECT_TRUE(refused(Fault::size_mismatch, [](Dense&, Sparse& b) { b.format = Format::csc; }));
  EXPECT_TRUE(
      refused(Fault::size_mismatch, [](Dense&, Sparse& b) { b.values = part(b.values, 0, 5); }));
  EXPECT_TRUE(
      refused(Fault::invalid_pointer, [&](Dense&, Sparse& b) { b.values = part(elements, 1, 6); }));
  EXPECT_EQ(output.offsets.read(), Numbers(3, untouched));
  EXPECT_EQ(output.indices.read(), Numbers(6, untouched));
}

/// The elements are random bytes, and start `shift` bytes into their arrays.
void check_moves(std::size_t bytes, Offset entries, Offset shift, int base, bool is_wide) {
  SCOPED_TRACE(message(entries, " elements of ", bytes, " bytes, shifted by ", shift));
  std::mt19937 random(entries);
  const Offset size = 2 * entries;
  const auto random_bytes = [&](Offset elements) {
    std::vector<std::uint8_t> drawn(shift + (elements + guard_size) * bytes);
    for (auto& byte : drawn) byte = static_cast<std::uint8_t>(random());
    return drawn;
  };
  // Two indices lie past each end, and come first.
  Numbers indices(size);
  std::iota(indices.begin(), indices.end(), base);
  std::shuffle(indices.begin(), indices.end(), random);
  indices.insert(indices.begin(), {base - 1, size + base, std::numeric_limits<Index>::min(),
                                   std::numeric_limits<Index>::max()});
  indices.resize(entries);
  const auto values = random_bytes(entries);
  const auto dense = random_bytes(size);
  auto scattered = dense;
  auto gathered = values;
  for (Offset k = 4; k < entries; ++k) {
    const std::size_t place = shift + (indices[k] - base) * bytes;
    std::memcpy(&scattered[place], &values[shift + k * bytes], bytes);
    std::memcpy(&gathered[shift + k * bytes], &dense[place], bytes);
  }

  const DeviceIndices where(indices, is_wide);
  const auto source = on_device(values);
  const auto target = on_device(dense);
  const auto check = [&](const std::function<void()>& move) {
    if (entries == 0) return move();
    EXPECT_TRUE(test::meets_bad_data(move));
  };
  check([&] {
    scatter_vector(Execution(), where.span, {source.data() + shift, entries, bytes},
                   {target.data() + shift, size, bytes}, base);
  });
  EXPECT_EQ(on_host(target), scattered);
  const auto original = on_device(dense);
  check([&] {
    gather_vector(Execution(), where.span, {source.data() + shift, entries, bytes},
                  {original.data() + shift, size, bytes}, base);
  });
  EXPECT_EQ(on_host(source), gathered);
}

TEST(SparseVector, MovesElementsOfEverySizeAsBits) {
  for (const std::size_t bytes : {1, 2, 4, 8, 16}) {
    check_moves(bytes, 0, 0, 0, false);
    check_moves(bytes, 37, 0, 1, false);
    check_moves(bytes, 1500, 1, 0, true);
    check_moves(bytes, 12001, 0, 1, bytes % 4 == 0);
  }
}

TEST(SparseVector, TakesArraysOfAnyOneType) {
  using Complex = Kokkos::complex<double>;
  const auto indices = on_device<Index>({2, 0});
  const auto dense = on_device<Complex>({0, 9, 0});
  scatter_vector(Execution(), indices, on_device<Complex>({{1, 2}, {3, 4}}), dense);
  EXPECT_TRUE(same_bits(on_host(dense), {{3, 4}, 9, {1, 2}}));

  const auto floats = on_device<float>({1, 2});
  EXPECT_TRUE(
      faults(Fault::bad_value, [&] { scatter_vector(Execution(), indices, floats, dense); }));
  EXPECT_TRUE(
      faults(Fault::size_mismatch, [&] { gather_vector(Execution(), indices, dense, dense); }));
  EXPECT_TRUE(
      faults(Fault::invalid_pointer, [&] { gather_vector(Execution(), indices, floats, floats); }));
}

}  // namespace
}  // namespace polychrome::primitives

// Matrices as lists of entries, and device arrays that show any write beyond their ends.
#pragma once

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <random>

#include <polychrome/io/matrix_file.hpp>
#include <polychrome/primitives/faults.hpp>

#include "support/fixtures.hpp"

namespace polychrome::test::triplets {

using Numbers = std::vector<Offset>;
using Scalars = testing::Types<float, double, Kokkos::complex<float>, Kokkos::complex<double>>;

/// Positions in any order, with repeats.
struct Sample {
  Offset rows = 0;
  Offset columns = 0;
  Numbers row_of = {};
  Numbers column_of = {};

  Offset entries() const { return static_cast<Offset>(row_of.size()); }

  void add(Offset row, Offset column) {
    row_of.push_back(row);
    column_of.push_back(column);
  }
};

/// The positions of `keys` by ascending key, equal ones in their given order.
inline Numbers stable_order(const Numbers& keys) {
  Numbers order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [key = keys.data()](Offset a, Offset b) {
    return key[a] != key[b] ? key[a] < key[b] : a < b;
  });
  return order;
}

template <class T>
std::vector<T> picked(const std::vector<T>& elements, const Numbers& order) {
  std::vector<T> result;
  result.reserve(order.size());
  for (const Offset k : order) result.push_back(elements[k]);
  return result;
}

/// In the order of CSR, with the columns of each row as they were.
inline Sample by_row(const Sample& sample) {
  const Numbers order = stable_order(sample.row_of);
  return {sample.rows, sample.columns, picked(sample.row_of, order),
          picked(sample.column_of, order)};
}

inline Numbers offsets_for(const Numbers& indices, Offset count) {
  Numbers offsets(count + 1);
  for (const Offset index : indices) ++offsets[index + 1];
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  return offsets;
}

/// Rows of very different lengths, some of them empty.
inline Sample random_sample(Offset rows, Offset columns, Offset entries, unsigned seed) {
  std::mt19937_64 random(seed);
  const auto below = [&](Offset limit) { return static_cast<Offset>(random() % limit); };
  Sample sample{rows, columns};
  for (Offset k = 0; k < entries; ++k) sample.add(below(below(rows) + 1), below(columns));
  return sample;
}

inline Sample laplacian(int width, int height) {
  Sample sample{width * height, width * height};
  const serial::Matrix grid = serial::grid(width, height);
  for (Offset row = 0; row < sample.rows; ++row) {
    for (const auto& entry : grid[row]) sample.add(row, entry.first);
  }
  return sample;
}

/// Written as Matrix Market, and read back.
inline Sample through_file(const Sample& sample) {
  const auto path =
      std::filesystem::temp_directory_path() / message("polychrome-test-", std::random_device()());
  {
    std::ofstream file(path);
    file << "%%MatrixMarket matrix coordinate pattern general\n"
         << sample.rows << ' ' << sample.columns << ' ' << sample.entries() << '\n';
    for (Offset k = 0; k < sample.entries(); ++k)
      file << sample.row_of[k] + 1 << ' ' << sample.column_of[k] + 1 << '\n';
  }
  const auto csr = std::get<io::HostCsr<double>>(io::read_matrix(path));
  std::filesystem::remove(path);
  Sample result{csr.rows, csr.column_count};
  for (Index row = 0; row < csr.rows; ++row) {
    for (Offset k = csr.offsets[row]; k < csr.offsets[row + 1]; ++k)
      result.add(row, csr.columns[k]);
  }
  return result;
}

inline std::vector<Sample> small_samples() {
  return {{0, 0},
          {1, 0},
          {0, 4},
          {3, 3},
          random_sample(1, 1, 3, 1),
          random_sample(37, 53, 300, 2),
          random_sample(96, 48, 2000, 3),
          random_sample(7, 700, 1500, 4),
          random_sample(150, 3, 100, 5),
          laplacian(9, 7),
          through_file(random_sample(41, 41, 200, 6))};
}

/// Small whole numbers, whose sums and products are exact in any order.
template <class Scalar>
std::vector<Scalar> whole_values(Offset count, unsigned seed) {
  std::minstd_rand random(seed);
  std::vector<Scalar> values(count);
  for (Scalar& value : values) {
    const auto bits = static_cast<int>(random() % 45);
    value = from_parts<Scalar>(bits % 9 - 4, bits / 9 - 2);
  }
  return values;
}

/// A device array between margins, which read() expects to be untouched.
template <class T>
class Guarded {
 public:
  explicit Guarded(std::vector<T> contents) {
    contents.insert(contents.begin(), margin, T(filler));
    contents.insert(contents.end(), margin, T(filler));
    whole_ = on_device(contents);
  }
  explicit Guarded(Offset size) : Guarded(std::vector<T>(size, T(filler))) {}

  /// Null if it is empty.
  Array<T> view() const {
    const Offset size = length(whole_) - 2 * margin;
    return size > 0 ? part(whole_, margin, size) : Array<T>();
  }

  std::vector<T> read() const {
    const std::vector<T> all = on_host(whole_);
    EXPECT_EQ(std::count(all.begin(), all.begin() + margin, T(filler)), margin);
    EXPECT_EQ(std::count(all.end() - margin, all.end(), T(filler)), margin);
    return {all.begin() + margin, all.end() - margin};
  }

  static constexpr int filler = -77;

 private:
  static constexpr Offset margin = 64;
  Array<T> whole_;
};

/// The same for indices of either width. The host sees them counted from 0.
class GuardedIndices {
 public:
  GuardedIndices(Numbers contents, bool is_wide, int base) : is_wide_(is_wide), base_(base) {
    for (Offset& index : contents) index += base;
    if (is_wide) {
      wide_.emplace(contents);
    } else {
      narrow_.emplace(std::vector<Index>(contents.begin(), contents.end()));
    }
  }
  GuardedIndices(Offset size, bool is_wide, int base)
      : GuardedIndices(Numbers(size, Guarded<Index>::filler), is_wide, base) {}

  primitives::Indices span() const {
    return is_wide_ ? primitives::Indices(wide_->view()) : primitives::Indices(narrow_->view());
  }

  Numbers read() const {
    const std::vector<Index> narrow = is_wide_ ? std::vector<Index>() : narrow_->read();
    Numbers result = is_wide_ ? wide_->read() : Numbers(narrow.begin(), narrow.end());
    for (Offset& index : result) index -= base_;
    return result;
  }

 private:
  bool is_wide_;
  int base_;
  std::optional<Guarded<Index>> narrow_;
  std::optional<Guarded<Offset>> wide_;
};

/// The choices of width and base, each from one bit of a number.
struct Conventions {
  explicit Conventions(std::uint64_t bits)
      : wide_offsets((bits & 1) != 0), wide_indices((bits & 2) != 0), base((bits & 4) != 0) {}

  template <class Contents>
  GuardedIndices offsets(const Contents& contents) const {
    return {contents, wide_offsets, base};
  }
  template <class Contents>
  GuardedIndices indices(const Contents& contents) const {
    return {contents, wide_indices, base};
  }

  bool wide_offsets;
  bool wide_indices;
  int base;
};

/// Numbers from a little below 0 to a little above `limit`, and a few far outside.
inline Numbers nonsense(Offset count, Offset limit, unsigned seed) {
  std::mt19937_64 random(seed);
  Numbers numbers(count);
  for (Offset& number : numbers) {
    number = random() % 16 == 0 ? static_cast<Offset>(random()) / 2
                                : static_cast<Offset>(random() % (limit + 6)) - 3;
  }
  return numbers;
}

inline std::optional<primitives::Fault> fault_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const primitives::ArgumentError& error) {
    return error.fault();
  }
  return std::nullopt;
}

}  // namespace polychrome::test::triplets

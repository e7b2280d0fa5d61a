#include <zlib.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <functional>
#include <limits>

#include <polychrome/backend/memory.hpp>
#include <polychrome/core/error.hpp>
#include <polychrome/io/formats.hpp>
#include <polychrome/io/large_vector.hpp>

namespace polychrome::io {
namespace {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "Arrays are stored as they lie in memory");

using Signature = std::array<unsigned char, 8>;
constexpr Signature signature{binary_csr_first_byte, 'P', 'C', 'S', 'R', '\r', '\n', '\n'};
constexpr std::uint32_t format_version = 1;

enum class ScalarKind : std::uint32_t { real = 1, complex = 2 };

struct BinaryHeader {
  Signature signature;
  std::uint32_t version;
  ScalarKind scalar;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t entries;
};

std::uint32_t extend_checksum(std::uint32_t checksum, const void* data, std::size_t bytes) {
  return bytes == 0 ? checksum : crc32_z(checksum, static_cast<const Bytef*>(data), bytes);
}

/// The checksum of two runs of bytes together is this of the first's, XOR the second's.
std::uint32_t shift_checksum(std::uint32_t checksum, std::size_t bytes_after) {
  return crc32_combine(checksum, 0, static_cast<z_off_t>(bytes_after));
}

class CheckedInput {
 public:
  CheckedInput(InputFile& file, const Sharing& sharing) : file_(&file), sharing_(sharing) {}

  [[noreturn]] void fail(const std::string& cause) const {
    throw Error(message(file_->name(), ": ", cause, "."));
  }

  template <class T>
  std::vector<T> read(std::size_t count, const char* meaning) {
    return file_->is_plain() ? read_together<T>(count, meaning) : read_stream<T>(count, meaning);
  }

  void finish() {
    const std::uint32_t computed = checksum_;
    if (read<std::uint32_t>(1, "checksum").front() != computed)
      fail("the file is damaged: its checksum is wrong");
    if (file_->is_plain() ? place_ < file_->stored_bytes() : file_->peek() != EOF)
      fail("the file goes on after its checksum");
  }

 private:
  [[noreturn]] void fail_within(const char* meaning) const {
    fail(message("the file ends within its ", meaning));
  }

  template <class T>
  std::vector<T> read_together(std::size_t count, const char* meaning) {
    if (count > (file_->stored_bytes() - place_) / sizeof(T)) fail_within(meaning);
    std::atomic checksum = shift_checksum(checksum_, count * sizeof(T));
    auto values = filled_vector<T>(sharing_, count, [&](T* data, Offset first, Offset end) {
      const std::size_t bytes = (end - first) * sizeof(T);
      if (file_->read_at(place_ + first * sizeof(T), data + first, bytes) < bytes)
        fail_within(meaning);
      checksum ^=
          shift_checksum(extend_checksum(0, data + first, bytes), (count - end) * sizeof(T));
    });
    checksum_ = checksum;
    place_ += count * sizeof(T);
    return values;
  }

  /// Grows as the data arrives, so that a false count cannot claim memory.
  template <class T>
  std::vector<T> read_stream(std::size_t count, const char* meaning) {
    constexpr std::size_t piece = (1 << 20) / sizeof(T);
    std::vector<T> values;
    values.reserve(std::min(count, file_->stored_bytes() / sizeof(T)));
    prefer_huge_pages(values.data(), values.capacity() * sizeof(T));
    while (values.size() < count) {
      const std::size_t added = std::min(piece, count - values.size());
      values.resize(values.size() + added);
      T* const first = &values[values.size() - added];
      if (file_->read(first, added * sizeof(T)) < added * sizeof(T)) fail_within(meaning);
      checksum_ = extend_checksum(checksum_, first, added * sizeof(T));
    }
    return values;
  }

  InputFile* file_;
  Sharing sharing_;
  /// The bytes read of a plain file.
  std::size_t place_ = 0;
  std::uint32_t checksum_ = 0;
};

template <class Scalar>
void check_pattern(const HostCsr<Scalar>& matrix, const CheckedInput& input,
                   const Sharing& sharing) {
  const auto& offsets = matrix.offsets;
  for_each_run(sharing, matrix.rows, [&](Offset first, Offset end) {
    if (offsets.front() != 0 || offsets.back() != static_cast<Offset>(matrix.columns.size()) ||
        !std::is_sorted(offsets.begin() + first, offsets.begin() + end + 1)) {
      input.fail("the row offsets do not rise from 0 to the number of entries");
    }
  });
  for_each_run_of_rows(sharing, offsets, [&](Index first_row, Index end_row) {
    for (Index row = first_row; row < end_row; ++row) {
      const auto begin = matrix.columns.begin() + offsets[row];
      const auto end = matrix.columns.begin() + offsets[row + 1];
      if (begin == end) continue;
      if (*begin < 0 || end[-1] >= matrix.column_count ||
          std::adjacent_find(begin, end, std::greater_equal<>()) != end) {
        input.fail(message("the columns of row ", row + 1, " do not ascend within the matrix"));
      }
    }
  });
}

template <class Scalar>
HostCsr<Scalar> read_arrays(CheckedInput& input, const BinaryHeader& header,
                            const Sharing& sharing) {
  HostCsr<Scalar> matrix{static_cast<Index>(header.rows), static_cast<Index>(header.columns),
                         input.read<Offset>(header.rows + 1, "row offsets"),
                         input.read<Index>(header.entries, "columns"),
                         input.read<Scalar>(header.entries, "values")};
  input.finish();
  check_pattern(matrix, input, sharing);
  return matrix;
}

template <class Scalar>
void write_arrays(const HostCsr<Scalar>& matrix, OutputFile& file, const Sharing& sharing) {
  std::uint32_t checksum = 0;
  const auto write = [&](const auto* data, Offset count) {
    for_each_block<Run>(sharing, runs_of(items_in_block(sharing, sizeof *data), count),
                        [&](const Run& run, Turn& turn) {
                          const std::size_t bytes = (run.end - run.first) * sizeof *data;
                          const std::uint32_t own = extend_checksum(0, data + run.first, bytes);
                          turn.take([&] {
                            file.write(data + run.first, bytes);
                            checksum = shift_checksum(checksum, bytes) ^ own;
                          });
                        });
  };
  const ScalarKind scalar =
      std::is_same_v<Scalar, Complex> ? ScalarKind::complex : ScalarKind::real;
  const BinaryHeader header{signature,   format_version,      scalar,
                            matrix.rows, matrix.column_count, matrix.entries()};
  write(&header, 1);
  write(matrix.offsets.data(), matrix.offsets.size());
  write(matrix.columns.data(), matrix.columns.size());
  write(matrix.values.data(), matrix.values.size());
  file.write(&checksum, sizeof checksum);
}

}  // namespace

HostMatrix read_binary_csr(InputFile& file, const Sharing& sharing) {
  CheckedInput input(file, sharing);
  const BinaryHeader header = input.read<BinaryHeader>(1, "header").front();
  if (header.signature != signature) input.fail("this is neither Matrix Market nor binary CSR");
  if (header.version != format_version) {
    input.fail(message("it has version ", header.version,
                       " of the format, and this release reads version ", format_version));
  }
  if (std::min({header.rows, header.columns, header.entries}) < 0 ||
      std::max(header.rows, header.columns) >= std::numeric_limits<Index>::max()) {
    input.fail(message("its size, ", header.rows, " by ", header.columns, " with ", header.entries,
                       " entries, is out of range"));
  }
  if (header.scalar == ScalarKind::real) return read_arrays<double>(input, header, sharing);
  if (header.scalar == ScalarKind::complex) return read_arrays<Complex>(input, header, sharing);
  input.fail("its values are of an unknown kind");
}

void write_binary_csr(const HostMatrix& matrix, OutputFile& file, const Sharing& sharing) {
  std::visit([&](const auto& csr) { write_arrays(csr, file, sharing); }, matrix);
}

}  // namespace polychrome::io

#include <zlib.h>

#include <algorithm>
#include <array>
#include <functional>
#include <limits>

#include <polychrome/core/error.hpp>
#include <polychrome/core/memory.hpp>
#include <polychrome/io/formats.hpp>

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

class CheckedInput {
 public:
  explicit CheckedInput(InputFile& file) : file_(&file) {}

  [[noreturn]] void fail(const std::string& cause) const {
    throw Error(message(file_->name(), ": ", cause, "."));
  }

  /// Grows as the data arrives, so that a false count cannot claim memory.
  template <class T>
  std::vector<T> read(std::size_t count, const char* meaning) {
    constexpr std::size_t piece = (1 << 20) / sizeof(T);
    std::vector<T> values;
    values.reserve(std::min(count, file_->stored_bytes() / sizeof(T)));
    prefer_huge_pages(values.data(), values.capacity() * sizeof(T));
    while (values.size() < count) {
      const std::size_t added = std::min(piece, count - values.size());
      values.resize(values.size() + added);
      T* const first = &values[values.size() - added];
      if (file_->read(first, added * sizeof(T)) < added * sizeof(T))
        fail(message("the file ends within its ", meaning));
      checksum_ = extend_checksum(checksum_, first, added * sizeof(T));
    }
    return values;
  }

  void finish() {
    const std::uint32_t computed = checksum_;
    if (read<std::uint32_t>(1, "checksum").front() != computed)
      fail("the file is damaged: its checksum is wrong");
    if (file_->peek() != EOF) fail("the file goes on after its checksum");
  }

 private:
  InputFile* file_;
  std::uint32_t checksum_ = 0;
};

template <class Scalar>
void check_pattern(const HostCsr<Scalar>& matrix, const CheckedInput& input) {
  const auto& offsets = matrix.offsets;
  if (offsets.front() != 0 || offsets.back() != static_cast<Offset>(matrix.columns.size()) ||
      !std::is_sorted(offsets.begin(), offsets.end())) {
    input.fail("the row offsets do not rise from 0 to the number of entries");
  }
  for (Index row = 0; row < matrix.rows; ++row) {
    const auto begin = matrix.columns.begin() + offsets[row];
    const auto end = matrix.columns.begin() + offsets[row + 1];
    if (begin == end) continue;
    if (*begin < 0 || end[-1] >= matrix.column_count ||
        std::adjacent_find(begin, end, std::greater_equal<>()) != end) {
      input.fail(message("the columns of row ", row + 1, " do not ascend within the matrix"));
    }
  }
}

template <class Scalar>
HostCsr<Scalar> read_arrays(CheckedInput& input, const BinaryHeader& header) {
  HostCsr<Scalar> matrix{static_cast<Index>(header.rows), static_cast<Index>(header.columns),
                         input.read<Offset>(header.rows + 1, "row offsets"),
                         input.read<Index>(header.entries, "columns"),
                         input.read<Scalar>(header.entries, "values")};
  input.finish();
  check_pattern(matrix, input);
  return matrix;
}

template <class Scalar>
void write_arrays(const HostCsr<Scalar>& matrix, OutputFile& file) {
  std::uint32_t checksum = 0;
  const auto write = [&](const auto* data, std::size_t count) {
    file.write(data, count * sizeof *data);
    checksum = extend_checksum(checksum, data, count * sizeof *data);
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

HostMatrix read_binary_csr(InputFile& file) {
  CheckedInput input(file);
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
  if (header.scalar == ScalarKind::real) return read_arrays<double>(input, header);
  if (header.scalar == ScalarKind::complex) return read_arrays<Complex>(input, header);
  input.fail("its values are of an unknown kind");
}

void write_binary_csr(const HostMatrix& matrix, OutputFile& file) {
  std::visit([&](const auto& csr) { write_arrays(csr, file); }, matrix);
}

}  // namespace polychrome::io

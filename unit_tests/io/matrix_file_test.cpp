#include <gmock/gmock.h>

#include <iterator>
#include <random>

#include <polychrome/core/error.hpp>
#include <polychrome/io/file.hpp>
#include <polychrome/io/matrix_file.hpp>
#include <polychrome/io/profile.hpp>

#include "folder_test.hpp"

namespace polychrome::io {
namespace {

using Dense = std::vector<std::vector<Complex>>;

Dense dense(const HostMatrix& matrix) {
  return std::visit(
      [](const auto& csr) {
        Dense rows(csr.rows, std::vector<Complex>(csr.column_count));
        for (Index row = 0; row < csr.rows; ++row) {
          for (Offset k = csr.offsets[row]; k < csr.offsets[row + 1]; ++k) {
            EXPECT_TRUE(k == csr.offsets[row] || csr.columns[k - 1] < csr.columns[k]);
            rows[row].at(csr.columns[k]) = csr.values[k];
          }
        }
        return rows;
      },
      matrix);
}

std::string banner(const char* kind) {
  return message("%%MatrixMarket matrix ", kind, "\n");
}

std::string general() {
  return banner("coordinate real general");
}

class MatrixFile : public FolderTest {
 protected:
  Dense read(const std::string& bytes) const { return dense(read_matrix(saved(bytes))); }

  std::string error_from(const std::string& bytes, const Sharing& sharing = {}) const {
    try {
      read_matrix(saved(bytes), sharing);
    } catch (const Error& error) {
      return error.what();
    }
    return "no error";
  }
};

TEST_F(MatrixFile, ReadsEveryKindOfMatrixMarket) {
  const Complex i{0, 1};
  const std::pair<std::string, Dense> files[] = {
      {general() + "2 3 4\n2 3 5\n1 2 1.5\n2 1 -2\n1 2 0.25\n", {{0, 1.75, 0}, {-2, 0, 5}}},
      {banner("coordinate integer symmetric") + "2 2 2\n1 1 4\n2 1 -1\n", {{4, -1}, {-1, 0}}},
      {banner("coordinate real symmetric") + "3 3 2\n1 2 7\n3 2 8\n",
       {{0, 7, 0}, {7, 0, 8}, {0, 8, 0}}},
      {banner("coordinate pattern symmetric") + "2 2 2\n2 2\n2 1\n", {{0, 1}, {1, 1}}},
      {banner("coordinate real skew-symmetric") + "2 2 1\n2 1 3\n", {{0, -3}, {3, 0}}},
      {banner("coordinate complex hermitian") + "2 2 2\n1 1 2 0\n2 1 0 1\n", {{2, -i}, {i, 0}}},
      {banner("coordinate complex symmetric") + "2 2 1\n2 1 0 1\n", {{0, i}, {i, 0}}},
      {banner("array real general") + "2 3\n1\n2\n3\n0\n5\n6\n", {{1, 3, 5}, {2, 0, 6}}},
      {banner("array real symmetric") + "2 2\n1\n2\n3\n", {{1, 2}, {2, 3}}},
      {banner("array real skew-symmetric") + "3 3\n1\n2\n3\n",
       {{0, -1, -2}, {1, 0, -3}, {2, 3, 0}}},
      {banner("array complex general") + "1 1\n0 1\n", {{i}}},
      {general() + "0 0 0\n", {}},
      {general() + "1 0 0\n", {{}}}};
  for (const auto& [text, expected] : files) EXPECT_EQ(read(text), expected) << text;
}

TEST_F(MatrixFile, ReadsUntidyTextAsTidy) {
  for (const std::string& text :
       std::vector<std::string>{"\xEF\xBB\xBF\n  %%matrixmarket MATRIX Coordinate REAL General\r\n "
                                " % note\r\n\r\n2 2 2\r\n1 1 1500\r\n2 2 -2e-103",
                                "%%MatrixMarket\tmatrix coordinate real general\r 2\t2\t2 \r+1 01 "
                                "+1.5E+03 % first\r%\r2 2 -.2e-102\r\r",
                                general() + "2 2 3\n1 1 1.5D+03\n2 2 -2.0-103\n1 2 1e-999\n"}) {
    EXPECT_EQ(read(text), (Dense{{1500, 0}, {0, -2e-103}})) << text;
  }
}

TEST_F(MatrixFile, NamesTheLineAndTheCause) {
  const std::pair<std::string, const char*> files[] = {
      {"", "a.mtx, line 1: expected '%%matrixmarket'"},
      {banner("coordinate real banded"), "but found 'banded'"},
      {general(), "ends before its size line"},
      {general() + "3 3\n", "line 2: expected an entry count"},
      {general() + "3000000000 1 0\n", "a row count from 0 to 2147483646"},
      {general() + "3 3 999999999999999\n1 1 1\n", "the file ends after 1"},
      {general() + "3 3 1\n1 1 1\n\n2 2 1\n",
       "line 5: the header promises 1 entries, but more follow"},
      {general() + "3 3 5\n1 1 1\n2 2 1\n3 3 1\n1 2 1\n",
       "a.mtx, line 6: the header promises 5 entries, but the file ends after 4"},
      {general() + "3 3 5\n1 1 1\n2 2 1\n3 3 1\n1 2 1\n1 3 1\n2 3 1\n",
       "a.mtx, line 8: the header promises 5 entries, but more follow"},
      {general() + "3 3 1\n1 1\n", "line 3: expected a finite number, but found nothing"},
      {general() + "3 3 1\n0 1 1\n", "expected a row from 1 to 3, but found '0'"},
      {general() + "3 3 1\n1 4 1\n", "expected a column from 1 to 3, but found '4'"},
      {general() + "3 3 1\n1 1 NaN\n", "but found 'NaN'"},
      {general() + "3 3 1\n1 1 1e999\n", "but found '1e999'"},
      {general() + "3 3 1\n1 1 1,5\n", "but found '1,5'"},
      {general() + "3 3 1\n1 1 1-5\n", "but found '1-5'"},
      {general() + "3 3 1\n1 1 \x1b[0m\n", "but found '?[0m'"},
      {general() + "3 3 1\n1 1 1 2\n", "expected the end of the line, but found '2'"},
      {general() + "1 1 2\n1 1 1e308\n1 1 1e308\n", "row 1 and column 1 is not finite"},
      {general() + std::string(1 << 21, '%'), "line 2: the line is longer"},
      {std::string("\xFF\xFE%\0%\0", 6), "UTF-16"},
      {banner("coordinate real symmetric") + "2 3 0\n", "can only be general"},
      {banner("coordinate real symmetric") + "2 2 2\n1 2 1\n2 1 1\n", "both (1, 2) and (2, 1)"},
      {banner("coordinate complex hermitian") + "1 1 1\n1 1 1 1\n", "real diagonal"},
      {banner("array complex hermitian") + "2 2\n1 0\n1 1\n%\n1 1\nx\n", "line 6: a hermitian"},
      {banner("array real skew-symmetric") + "3 3\n0\n1\n2\n0\n3\n0\n", "stores no diagonal"}};
  for (const auto& [text, cause] : files) {
    EXPECT_THAT(error_from(text), testing::HasSubstr(cause));
    EXPECT_EQ(error_from(text, {3, 1}), error_from(text));
  }
  EXPECT_THROW(read_matrix(folder), Error);
  EXPECT_THROW(read_matrix(folder / "absent.mtx"), Error);
}

TEST_F(MatrixFile, CountsLinesAcrossItsBuffer) {
  // Of these, one has a CR as the buffer's last byte.
  for (const char* shift : {"", " ", "  "}) {
    std::string text = shift + general();
    for (int line = 0; line < 400'000; ++line) text += "%\r\n";
    EXPECT_THAT(error_from(text + "x\r\n"), testing::HasSubstr("line 400002:"));
  }
}

TEST_F(MatrixFile, EveryFormatKeepsEveryBit) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  HostCoo<double> real;
  HostCoo<Complex> complex;
  Dense expected(300, std::vector<Complex>(200));
  for (int entry = 0; entry < 60'000; ++entry) {
    const auto row = static_cast<Index>(random() % 299);
    const auto column = static_cast<Index>(random() % 200);
    const Complex value{std::ldexp(normal(random), static_cast<int>(random() % 600) - 300),
                        normal(random)};
    real.add(row, column, value.real());
    complex.add(row, column, value);
    expected[row][column] += value;
  }
  const HostMatrix matrices[] = {to_csr(300, 200, complex), to_csr(300, 200, real),
                                 HostCsr<double>{}};
  EXPECT_EQ(dense(matrices[0]), expected);
  for (const HostMatrix& matrix : matrices) {
    for (const char* name : {"m.mtx", "m.pcsr", "m.mtx.gz", "m.pcsr.gz"}) {
      write_matrix(matrix, folder / name);
      const HostMatrix copy = read_matrix(folder / name);
      EXPECT_EQ(copy.index(), matrix.index());
      EXPECT_TRUE(dense(copy) == dense(matrix)) << name;
    }
  }
}

// Version 1 of the binary format, packed from its specification. It must open in every release.
TEST_F(MatrixFile, OpensBinaryVersionOne) {
  const std::vector<unsigned char> packed{
      137, 80, 67, 83, 82, 13, 10, 10, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0,   0,  0,  0,  0,   0,
      2,   0,  0,  0,  0,  0,  0,  0,  1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,   0,  0,  0,  0,   0,
      1,   0,  0,  0,  0,  0,  0,  0,  1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 248, 63, 72, 37, 239, 198};
  std::string bytes(packed.begin(), packed.end());
  EXPECT_EQ(read(bytes), (Dense{{0, 1.5}}));
  bytes[8] = 2;
  EXPECT_THAT(error_from(bytes), testing::HasSubstr("version 2"));
}

TEST_F(MatrixFile, NoticesAnyCutOrChangedByte) {
  const HostMatrix matrix = read_matrix(saved(general() + "2 2 3\n1 1 1\n2 1 2\n2 2 3\n"));
  for (const char* name : {"m.pcsr", "m.mtx.gz"}) {
    write_matrix(matrix, folder / name);
    const std::string whole = bytes_in(folder / name);
    for (std::size_t size = 0; size < whole.size(); ++size) {
      EXPECT_NE(error_from(whole.substr(0, size)), "no error") << name << " cut to " << size;
    }
  }
  const std::string whole = bytes_in(folder / "m.pcsr");
  for (std::size_t place = 0; place < whole.size(); ++place) {
    std::string changed = whole;
    changed[place] ^= 0x40;
    EXPECT_NE(error_from(changed), "no error") << "byte " << place;
  }
}

TEST_F(MatrixFile, RefusesBinaryArraysThatAreNotCsr) {
  for (const HostCsr<double>& wrong :
       {HostCsr<double>{1, 2, {0, 2}, {1, 0}, {1, 1}}, HostCsr<double>{1, 2, {0, 1}, {2}, {1}},
        HostCsr<double>{2, 2, {0, 2, 1}, {0}, {1}}}) {
    write_matrix(wrong, folder / "m.pcsr");
    EXPECT_THROW(read_matrix(folder / "m.pcsr"), Error);
  }
}

TEST_F(MatrixFile, ReadsAColumnOrARowAsAVector) {
  const std::string array = banner("array real general");
  for (const std::string& text :
       {array + "3 1\n5\n0\n7\n", array + "1 3\n5\n0\n7\n",
        general() + "3 1 3\n3 1 7\n1 1 2\n1 1 3\n", general() + "1 3 3\n1 3 7\n1 2 0\n1 1 5\n"}) {
    EXPECT_EQ(read_vector(saved(text), 3), HostVector(std::vector<double>{5, 0, 7})) << text;
    EXPECT_THROW(read_vector(saved(text), 4), Error);
    EXPECT_THROW(read_vector(saved(text), 1), Error);
  }
  EXPECT_THROW(read_vector(saved(general() + "3 2 0\n"), 3), Error);
}

TEST_F(MatrixFile, AVectorReadsBackExactly) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  std::vector<double> real{0, 5e-324, 1.7976931348623157e308};
  std::vector<Complex> complex(real.begin(), real.end());
  while (real.size() < 5000) {
    real.push_back(std::ldexp(normal(random), static_cast<int>(random() % 600) - 300));
    complex.emplace_back(normal(random), real.back());
  }
  const std::pair<HostVector, Index> vectors[] = {
      {real, 5000}, {complex, 5000}, {std::vector<double>{}, 0}};
  for (const auto& [vector, length] : vectors) {
    for (const auto& [name, start] : {std::pair("x.mtx", "%%Ma"),
                                      {"x.txt", "%%Ma"},
                                      {"x.pcsr", "\x89PCS"},
                                      {"x.pcsr.gz", "\x89PCS"}}) {
      write_vector(vector, folder / name);
      EXPECT_TRUE(read_vector(folder / name, length) == vector) << name;
      std::string bytes(4, ' ');
      InputFile(folder / name).read(bytes.data(), bytes.size());
      EXPECT_EQ(bytes, start) << name;
    }
  }
}

TEST_F(MatrixFile, IsProfiled) {
  const auto profile = [&](const std::string& text) {
    return profile_of(read_matrix(saved(text)));
  };
  const MatrixProfile found = profile(general() + "4 4 5\n1 1 2\n1 4 -2\n2 2 0\n4 1 3\n4 4 1\n");
  EXPECT_EQ(found.entries, 5);
  EXPECT_EQ(found.stored_zeros, 1);
  EXPECT_EQ(found.shortest_row, 0);
  EXPECT_EQ(found.longest_row, 2);
  EXPECT_EQ(found.bandwidth, 3);
  EXPECT_EQ(found.zero_diagonals, 2);
  EXPECT_EQ(found.dominant_rows, 1);
  EXPECT_EQ(found.symmetry, MatrixSymmetry::pattern_only);
  const std::pair<std::string, MatrixSymmetry> files[] = {
      {general() + "2 2 2\n1 2 1\n2 1 1.000000000000001\n", MatrixSymmetry::symmetric},
      {general() + "2 2 2\n1 2 1\n2 1 -1\n", MatrixSymmetry::skew},
      {general() + "2 2 1\n1 2 1\n", MatrixSymmetry::none},
      {general() + "2 2 1\n2 1 1\n", MatrixSymmetry::none},
      {general() + "2 2 1\n2 1 0\n", MatrixSymmetry::symmetric},
      {general() + "3 3 3\n1 2 1\n2 1 2\n3 1 0\n", MatrixSymmetry::none},
      {banner("coordinate complex hermitian") + "2 2 1\n2 1 1 1\n", MatrixSymmetry::hermitian}};
  for (const auto& [text, symmetry] : files) EXPECT_EQ(profile(text).symmetry, symmetry) << text;
}

}  // namespace
}  // namespace polychrome::io

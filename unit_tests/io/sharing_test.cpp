// Many threads on tiny blocks must give what one thread gives on the whole.
#include <gmock/gmock.h>
#include <sched.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include <polychrome/io/blocks.hpp>
#include <polychrome/io/formats.hpp>
#include <polychrome/io/matrix_file.hpp>
#include <polychrome/io/profile.hpp>

#include "folder_test.hpp"

namespace polychrome::io {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr Sharing alone{1};
constexpr Sharing crowds[] = {{1, 50}, {2, 7}, {5, 64}, {16, 300}};
constexpr Index size = 60;

enum class Order { random, by_row, by_column };

/// The lines of a file, and the matrix that they stand for.
struct Sample {
  std::vector<std::string> lines;
  std::map<std::pair<Index, Index>, double> entries;
};

/// Has a hub, empty rows, and repeated entries whose sums depend on their order.
Sample coordinate_sample(Order order, bool is_skew, std::mt19937& random) {
  std::vector<std::pair<Index, Index>> places;
  while (places.size() < 300) {
    const auto row = static_cast<Index>(random() % 3 == 0 ? size - 9 : random() % (size / 2));
    const auto column = static_cast<Index>(random() % size);
    if (!is_skew || column < row) places.emplace_back(row, column);
  }
  if (order != Order::random) {
    std::sort(places.begin(), places.end(), [&](const auto& a, const auto& b) {
      return order == Order::by_row ? a.first < b.first : a.second < b.second;
    });
  }
  Sample sample;
  sample.lines = {
      message("%%MatrixMarket matrix coordinate real ", is_skew ? "skew-symmetric" : "general"),
      message(size, ' ', size, ' ', places.size())};
  for (const auto& [row, column] : places) {
    const std::string value = message(1 + random() % 999, "e-", random() % 9);
    sample.lines.push_back(message(row + 1, ' ', column + 1, ' ', value));
    sample.entries[{row, column}] += std::stod(value);
    if (is_skew) sample.entries[{column, row}] -= std::stod(value);
  }
  return sample;
}

Sample array_sample(std::mt19937& random) {
  constexpr Index side = 20;
  Sample sample{{"%%MatrixMarket matrix array real symmetric", message(side, ' ', side)}, {}};
  for (Index column = 0; column < side; ++column) {
    for (Index row = column; row < side; ++row) {
      const auto value = static_cast<int>(random() % 4);
      sample.lines.push_back(message(value));
      if (value != 0) sample.entries[{row, column}] = sample.entries[{column, row}] = value;
    }
  }
  return sample;
}

std::vector<Sample> samples(std::mt19937& random) {
  std::vector<Sample> all{array_sample(random)};
  for (const Order order : {Order::random, Order::by_row, Order::by_column}) {
    for (const bool is_skew : {false, true})
      all.push_back(coordinate_sample(order, is_skew, random));
  }
  return all;
}

std::string untidy_text(const std::vector<std::string>& lines, std::mt19937& random) {
  const char* const ends[] = {"\n", "\r\n", "\r", "\n\n", " % note\r\n%\r\n"};
  std::string text;
  for (const std::string& line : lines) text += line + ends[random() % std::size(ends)];
  return text;
}

class SharedWork : public FolderTest {
 protected:
  /// The matrix in binary and its profile, or else the error.
  std::string outcome(const fs::path& path, const Sharing& sharing) const try {
    const HostMatrix matrix = read_matrix(path, sharing);
    write_matrix(matrix, folder / "copy.pcsr", sharing);
    const MatrixProfile found = profile_of(matrix, sharing);
    return message(bytes_in(folder / "copy.pcsr"), found.stored_zeros, ' ', found.shortest_row, ' ',
                   found.longest_row, ' ', found.bandwidth, ' ', static_cast<int>(found.symmetry),
                   ' ', found.zero_diagonals, ' ', found.dominant_rows);
  } catch (const Error& error) {
    return error.what();
  }

  std::string common_outcome(const std::string& bytes) const {
    const fs::path path = saved(bytes);
    std::string expected = outcome(path, alone);
    for (const Sharing& crowd : crowds) EXPECT_EQ(outcome(path, crowd), expected) << crowd.threads;
    return expected;
  }

  HostMatrix some_matrix() {
    return read_matrix(
        saved(untidy_text(coordinate_sample(Order::random, false, random).lines, random)));
  }

  std::mt19937 random{1};
};

TEST_F(SharedWork, ReadsEntriesInAnyOrder) {
  for (const Sample& sample : samples(random)) {
    const std::string text = untidy_text(sample.lines, random);
    common_outcome(text);
    const auto matrix = std::get<HostCsr<double>>(read_matrix(saved(text), crowds[2]));
    EXPECT_EQ(matrix.entries(), static_cast<Offset>(sample.entries.size()));
    for (const auto& [place, value] : sample.entries)
      EXPECT_EQ(matrix.find(place.first, place.second), value);
  }
}

TEST_F(SharedWork, ReportsTheFirstErrorWithItsLine) {
  for (Sample& sample : samples(random)) {
    auto& lines = sample.lines;
    const auto error = [&] {
      std::string text;
      for (const std::string& line : lines) text += line + "\r\n";
      return common_outcome(text);
    };
    const std::string last = lines.back();
    lines.pop_back();
    EXPECT_THAT(error(), HasSubstr(message("ends after ", lines.size() - 2)));
    lines.insert(lines.end(), {last, last, "x"});
    EXPECT_THAT(error(), HasSubstr(message("line ", lines.size() - 1, ": the header promises")));
    for (std::size_t line = lines.size() - 2; line > 100; line -= 1 + random() % 80) {
      lines[line - 1] = random() % 2 == 0 ? std::string("1\0", 2) : "x";
      EXPECT_THAT(error(), HasSubstr(message("line ", line, ": ")));
    }
  }
}

TEST_F(SharedWork, ReportsTheFirstFaultOfTheMatrix) {
  Sample sample = coordinate_sample(Order::by_row, true, random);
  std::copy_n(std::vector<std::string>{"58 57 1", "60 59 1", "59 60 1", "57 58 1"}.begin(), 4,
              sample.lines.end() - 4);
  EXPECT_THAT(common_outcome(untidy_text(sample.lines, random)), HasSubstr("both (58, 57) and"));

  auto matrix = std::get<HostCsr<double>>(some_matrix());
  const auto error = [&] {
    write_matrix(matrix, folder / "m.pcsr");
    return common_outcome(bytes_in(folder / "m.pcsr"));
  };
  for (const Index row : {20, size - 9}) matrix.values[matrix.offsets[row]] = HUGE_VAL;
  EXPECT_THAT(error(), HasSubstr("the value in row 21 "));
  for (const Index row : {25, size - 9}) matrix.columns[matrix.offsets[row]] = size;
  EXPECT_THAT(error(), HasSubstr("the columns of row 26 "));
  matrix.offsets[size - 1] = 0;
  EXPECT_THAT(error(), HasSubstr("do not rise"));
}

TEST_F(SharedWork, ChecksEveryBlockOfABinaryFile) {
  write_matrix(some_matrix(), folder / "m.pcsr");
  const std::string whole = bytes_in(folder / "m.pcsr");
  EXPECT_THAT(common_outcome(whole), testing::StartsWith(whole));
  EXPECT_THAT(common_outcome(whole + ' '), HasSubstr("goes on after"));
  for (std::size_t place = 40; place < whole.size(); place += 1 + random() % 600) {
    EXPECT_THAT(common_outcome(whole.substr(0, place)), HasSubstr("ends within"));
    std::string changed = whole;
    changed[place] ^= 1;
    EXPECT_THAT(common_outcome(changed), HasSubstr("checksum is wrong"));
  }
}

TEST_F(SharedWork, WritesTheSameBytes) {
  const HostMatrix matrix = some_matrix();
  const HostVector vector =
      std::vector<Complex>(99, {-2.2250738585072014e-308, -1.7976931348623157e308});
  const auto written = [&](const Sharing& sharing) {
    std::string bytes;
    for (const char* name : {"m.mtx", "m.pcsr", "m.mtx.gz", "m.pcsr.gz"}) {
      write_matrix(matrix, folder / name, sharing);
      bytes += bytes_in(folder / name);
    }
    write_vector(vector, folder / "x.mtx", sharing);
    return bytes + bytes_in(folder / "x.mtx");
  };
  for (const Sharing& crowd : crowds) EXPECT_EQ(written(crowd), written(alone));
  EXPECT_THAT([&] { write_vector(std::vector<double>(100'000), "/dev/full", crowds[3]); },
              ThrowsMessage<Error>(HasSubstr("No space left")));
}

TEST_F(SharedWork, ReadsPipesAndGzip) {
  const HostMatrix matrix = some_matrix();
  const std::string expected = outcome(folder / "a.mtx", alone);
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  for (const char* name : {"m.mtx", "m.pcsr", "m.mtx.gz", "m.pcsr.gz"}) {
    write_matrix(matrix, folder / name);
    EXPECT_EQ(outcome(folder / name, crowds[2]), expected) << name;
    std::thread feeder([&] { std::ofstream(folder / "pipe") << bytes_in(folder / name); });
    EXPECT_EQ(outcome(folder / "pipe", crowds[2]), expected) << name;
    feeder.join();
  }
}

TEST_F(SharedWork, NoticesAFileThatShrinksWhileOpen) {
  const HostMatrix matrix = some_matrix();
  for (const auto& format :
       {std::pair("m.mtx", &read_matrix_market), {"m.pcsr", &read_binary_csr}}) {
    const fs::path path = folder / format.first;
    write_matrix(matrix, path);
    InputFile file(path);
    fs::resize_file(path, fs::file_size(path) / 2);
    EXPECT_THROW(format.second(file, crowds[2]), Error) << path;
  }
}

TEST_F(SharedWork, TakesALineOfOneMebibyteAndNoMore) {
  const auto with_comment = [](std::size_t length) {
    return "%%MatrixMarket matrix array real general\n1 1\n" + std::string(length, '%') + "\r\nx\n";
  };
  EXPECT_THAT(common_outcome(with_comment(1 << 20)), HasSubstr("line 4: expected"));
  EXPECT_THAT(common_outcome(with_comment((1 << 20) + 1)), HasSubstr("line 3: the line is longer"));
}

TEST(Blocks, RunTogetherAndFailInOrder) {
  std::promise<void> second_is_failing;
  const auto work = [&](const io::Run& run, Turn&) {
    if (run.first == 0) second_is_failing.get_future().wait();
    if (run.first == 1) second_is_failing.set_value();
    throw Error(message("block ", run.first));
  };
  EXPECT_THAT([&] { for_each_block<io::Run>({4}, runs_of(1, 100), work); },
              ThrowsMessage<Error>("block 0"));
}

TEST(Blocks, KeepToTheCoresAndThreadsThatAreAllowed) {
  // On a thread of its own, whose binding ends with it.
  std::thread([] {
    cpu_set_t cores{};
    sched_getaffinity(0, sizeof cores, &cores);
    setenv("OMP_NUM_THREADS", "9999", 1);
    EXPECT_EQ(thread_count({}), CPU_COUNT(&cores));
    setenv("OMP_NUM_THREADS", "1,4", 1);
    EXPECT_EQ(thread_count({}), 1);
    unsetenv("OMP_NUM_THREADS");
    CPU_ZERO(&cores);
    CPU_SET(sched_getcpu(), &cores);
    sched_setaffinity(0, sizeof cores, &cores);
    EXPECT_EQ(thread_count({}), 1);
  }).join();
}

}  // namespace
}  // namespace polychrome::io

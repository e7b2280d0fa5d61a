// A fixture with a folder of its own for files.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <random>

#include <polychrome/core/error.hpp>

namespace polychrome::io {

namespace fs = std::filesystem;

class FolderTest : public testing::Test {
 protected:
  FolderTest() { fs::create_directory(folder); }
  ~FolderTest() override { fs::remove_all(folder); }

  fs::path saved(const std::string& bytes) const {
    std::ofstream(folder / "a.mtx", std::ios::binary) << bytes;
    return folder / "a.mtx";
  }
  static std::string bytes_in(const fs::path& path) {
    std::ifstream file(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  fs::path folder = fs::temp_directory_path() / message("polychrome-test-", std::random_device()());
};

}  // namespace polychrome::io

#include <sys/resource.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>
#include <string>

#include <polychrome/backend/device.hpp>
#include <polychrome/backend/gpu_runtime.hpp>
#include <polychrome/backend/memory.hpp>

namespace polychrome {

#if POLYCHROME_GPU

std::size_t available_memory() {
  const GpuScope scope;
  std::size_t free = 0;
  std::size_t total = 0;
  POLYCHROME_GPU_CALL(MemGetInfo, &free, &total);
  return free;
}

std::size_t used_memory() {
  const GpuScope scope;
  std::size_t free = 0;
  std::size_t total = 0;
  POLYCHROME_GPU_CALL(MemGetInfo, &free, &total);
  return total - free;
}

#else

namespace {

constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();
constexpr std::size_t kibibyte = 1024;

/// What follows `key` on the first line of `file` that starts with it.
std::optional<std::string> value_after(const char* file, const std::string& key) {
  std::ifstream input(file);
  for (std::string line; std::getline(input, line);) {
    if (line.compare(0, key.size(), key) == 0) return line.substr(key.size());
  }
  return std::nullopt;
}

/// The tightest memory limit of this process's control group and its ancestors.
std::size_t control_group_limit() {
  std::size_t tightest = unlimited;
  std::filesystem::path folder = "/sys/fs/cgroup";
  for (const auto& name :
       std::filesystem::path(value_after("/proc/self/cgroup", "0::").value_or(""))) {
    folder /= name.relative_path();
    std::size_t limit = 0;
    if (std::ifstream(folder / "memory.max") >> limit) tightest = std::min(tightest, limit);
  }
  return tightest;
}

}  // namespace

std::size_t available_memory() {
  const auto available = value_after("/proc/meminfo", "MemAvailable:");
  return std::min<std::size_t>(available ? std::stoull(*available) * kibibyte : unlimited,
                               control_group_limit());
}

std::size_t used_memory() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<std::size_t>(usage.ru_maxrss) * kibibyte;
}

#endif

}  // namespace polychrome

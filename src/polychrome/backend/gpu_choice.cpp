#include <algorithm>
#include <charconv>
#include <numeric>
#include <sstream>
#include <string>
#include <vector>

#include <polychrome/backend/gpu_choice.hpp>
#include <polychrome/core/error.hpp>

namespace polychrome {
namespace {

/// A number in [0, count), from the value of an environment variable.
int number_below(int count, const std::string& text, const char* variable) {
  int number = -1;
  const char* const end = text.data() + text.size();
  const char* const first = text.data() + std::min(text.find_first_not_of(' '), text.size());
  if (std::from_chars(first, end, number).ptr == end && number >= 0 && number < count)
    return number;
  throw Error(message(variable, " has \"", text, "\", but the GPUs that it can name are 0 to ",
                      count - 1, "."));
}

/// The ordinals that Kokkos may use, in the order of its own numbers.
std::vector<int> visible_ordinals(const GpuSituation& situation) {
  std::vector<int> ordinals;
  if (situation.visible_devices == nullptr) {
    ordinals.resize(situation.count);
    std::iota(ordinals.begin(), ordinals.end(), 0);
    return ordinals;
  }
  std::istringstream list(situation.visible_devices);
  for (std::string item; std::getline(list, item, ',');) {
    ordinals.push_back(number_below(situation.count, item, "KOKKOS_VISIBLE_DEVICES"));
  }
  if (ordinals.empty()) throw Error("KOKKOS_VISIBLE_DEVICES names no GPU.");
  return ordinals;
}

}  // namespace

GpuChoice decide_gpu(const GpuSituation& situation) {
  const std::vector<int> ordinals = visible_ordinals(situation);
  const auto count = static_cast<int>(ordinals.size());
  const auto choice_of = [&](int id) { return GpuChoice{id, ordinals[id]}; };
  const auto current_id = static_cast<int>(
      std::find(ordinals.begin(), ordinals.end(), situation.current) - ordinals.begin());
  if (situation.standing == CurrentGpu::chosen) {
    if (current_id < count) return choice_of(current_id);
    throw Error(message("The program chose GPU ", situation.current,
                        ", which KOKKOS_VISIBLE_DEVICES=", situation.visible_devices,
                        " leaves out."));
  }
  if (situation.device_id != nullptr) {
    return choice_of(number_below(count, situation.device_id, "KOKKOS_DEVICE_ID"));
  }
  if (situation.map_device_id_by != nullptr) {
    const std::string rule = situation.map_device_id_by;
    if (rule == "mpi_rank" || rule == "random") return {std::nullopt, ordinals.front()};
    throw Error(message("KOKKOS_MAP_DEVICE_ID_BY is \"", rule, "\", not mpi_rank or random."));
  }
  if (situation.standing == CurrentGpu::preferred && current_id < count)
    return choice_of(current_id);
  return choice_of(situation.node_rank % count);
}

}  // namespace polychrome

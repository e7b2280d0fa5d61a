// How a matrix is stored for sweeps, and how the preconditioners that are made from it use it.
#pragma once

#include <polychrome/core/precision.hpp>

namespace polychrome {

enum class ColumnStorage {
  /// Narrow where that saves time, and listed elsewhere.
  automatic,
  /// One 32-bit index for each entry.
  listed,
  /// Neighbouring rows whose entries lie on the same diagonals share their indices. Other rows have
  /// 16 bits for each entry, if their columns lie in a few clusters.
  narrow
};

struct SweepSettings {
  ColumnStorage columns = ColumnStorage::automatic;
  /// Of L and U as the sweeps read them. Automatic is full. Products always read the full values.
  Precision precision = Precision::automatic;
  /// Whether a V-cycle keeps U x from its first smoothing, for the residual and the second.
  bool carries_sums = true;
  /// Whether the values go in memory that the device compresses, if it has any.
  bool is_compressible = false;
};

/// Only what an official HPCG result may use.
inline constexpr SweepSettings plain_sweeps{ColumnStorage::listed, Precision::full, false};
inline constexpr SweepSettings fastest_sweeps{ColumnStorage::automatic, Precision::single};

}  // namespace polychrome

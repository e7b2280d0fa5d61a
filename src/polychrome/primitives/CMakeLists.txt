target_sources(polychrome PRIVATE
  bsr_conversion.cpp
  bsr_product.cpp
  coo.cpp
  dense.cpp
  faults.cpp
  scatter.cpp
  triangular.cpp
  triangular_chains.cpp
  triangular_lanes.cpp
  triangular_levels.cpp
  triangular_pattern.cpp
  wait.cpp)

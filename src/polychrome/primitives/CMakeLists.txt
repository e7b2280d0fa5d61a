target_sources(polychrome PRIVATE
  bsr/conversion.cpp
  bsr/product.cpp
  coo.cpp
  dense.cpp
  faults.cpp
  scatter.cpp
  triangular.cpp
  trisolve/chains.cpp
  trisolve/lanes.cpp
  trisolve/levels.cpp
  trisolve/pattern.cpp
  wait.cpp)

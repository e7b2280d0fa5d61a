// HPCG's tests of the optimised kernels.
#pragma once

#include "output.hpp"
#include "system.hpp"

namespace hpcg {

/// With a hugely scaled diagonal of ten distinct values, CG must converge at once.
SpectralTest test_spectrum(System& system, Output& output);

/// The matrix and the V-cycle must both be symmetric, to rounding.
SymmetryTest test_symmetry(const System& system, Output& output);

}  // namespace hpcg

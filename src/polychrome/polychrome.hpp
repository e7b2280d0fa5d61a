// Everything that a program needs to build a matrix and solve with it, and the sparse primitives.
#pragma once

#include <polychrome/comm/runtime.hpp>
#include <polychrome/linalg/assembler.hpp>
#include <polychrome/linalg/coo_input.hpp>
#include <polychrome/linalg/host_input.hpp>
#include <polychrome/linalg/product.hpp>
#include <polychrome/primitives/bsr.hpp>
#include <polychrome/primitives/coo.hpp>
#include <polychrome/primitives/dense.hpp>
#include <polychrome/primitives/faults.hpp>
#include <polychrome/primitives/scatter.hpp>
#include <polychrome/primitives/triangular.hpp>
#include <polychrome/primitives/wait.hpp>
#include <polychrome/solver/solver.hpp>

// Everything that a program needs to build a matrix and solve with it.
#pragma once

#include <polychrome/comm/runtime.hpp>
#include <polychrome/linalg/host_input.hpp>
#include <polychrome/linalg/product.hpp>
#include <polychrome/solver/solver.hpp>

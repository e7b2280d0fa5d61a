// Assembly of trilinear elements on each rank's own cube, beside a product with the matrix.
#include <algorithm>
#include <numeric>
#include <random>

#include <polychrome/linalg/assembler.hpp>
#include <polychrome/linalg/product.hpp>
#include <polychrome/parallel/loops.hpp>

#include "harness.hpp"

namespace polychrome::perf {
namespace {

using benchmark::State;

constexpr Index side = 100;
constexpr Index nodes = side * side * side;
constexpr Index elements = (side - 1) * (side - 1) * (side - 1);
constexpr Index contributions = 64 * elements;

/// The runs of elements, and of nodes, that are each put in a random order. Those of 4,096 stand
/// for a mesh that has no structure, but is numbered for locality.
struct Numbering {
  const char* name;
  Index window;
};

constexpr Numbering numberings[] = {{"natural", 1}, {"unstructured", 4096}, {"shuffled", nodes}};

Array<Index> permutation(Index count, Index window) {
  std::vector<Index> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::mt19937 random(count);
  for (Index first = 0; first < count; first += window)
    std::shuffle(order.begin() + first, order.begin() + std::min(first + window, count), random);
  return to_device(Execution(), "perf::order", order);
}

/// The node of each contribution's row, with `shift` 3, or of its column, with 0.
Array<GlobalIndex> indices(Index window, int shift) {
  const GlobalIndex first = GlobalIndex{nodes} * world().rank();
  const auto element_order = permutation(elements, window);
  const auto node_order = permutation(nodes, window);
  const auto corners = tabulate<GlobalIndex>(
      Execution(), "perf::corners", 8 * elements, KOKKOS_LAMBDA(Index k) {
        Index element = element_order(k / 8);
        Index node = 0;
        for (Index axis = 0, stride = 1; axis < 3; ++axis, stride *= side, element /= side - 1) {
          node += stride * (element % (side - 1) + ((k >> axis) & 1));
        }
        return first + node_order(node);
      });
  const GlobalIndex* const corner = corners.data();
  auto all = tabulate<GlobalIndex>(
      Execution(), "perf::indices", contributions,
      KOKKOS_LAMBDA(Index k) { return corner[k / 64 * 8 + (k >> shift & 7)]; });
  Execution().fence();
  return all;
}

struct Cube {
  Index window;
  MatrixAssembler<double> assembler{world(), nodes, indices(window, 3), indices(window, 0)};
  Array<double> values = allocate_filled(Execution(), "perf::values", contributions, 1.0);
  Array<double> sums = allocate_filled(Execution(), "perf::sums", assembler.entries(), 1.0);
};

void analyse(State& state, Index window) {
  const auto rows = indices(window, 3);
  const auto columns = indices(window, 0);
  measure(state, static_cast<double>(bytes_of(rows, columns)),
          [&] { const MatrixAssembler<double> made(world(), nodes, rows, columns); });
}

void assemble(State& state, Index window) {
  const Cube cube{window};
  measure(state, static_cast<double>(bytes_of(cube.values, cube.sums)),
          [&] { cube.assembler.assemble(cube.values, cube.sums); });
}

void multiply(State& state, Index window) {
  const Cube cube{window};
  const Product<double> product(cube.assembler.matrix(cube.sums));
  const auto x = allocate_filled(Execution(), "perf::x", nodes, 1.0);
  const auto y = allocate<double>("perf::y", nodes);
  measure(state, static_cast<double>(product.bytes() + bytes_of(x, y)),
          [&] { product.apply(x, y); });
}

[[maybe_unused]] const bool added_assemblies = [] {
  for (const Numbering& numbering : numberings) {
    const auto add_step = [&](const char* step, void (*body)(State&, Index)) {
      add(message("assembly/", numbering.name, "/", step).c_str(),
          [body, window = numbering.window](State& state) { body(state, window); });
    };
    add_step("analyse", analyse);
    add_step("assemble", assemble);
    add_step("spmv", multiply);
  }
  return true;
}();

}  // namespace
}  // namespace polychrome::perf

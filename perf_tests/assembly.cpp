// Assembly of trilinear elements on each rank's own cube, beside a product with the matrix.
#include <polychrome/linalg/assembler.hpp>
#include <polychrome/linalg/product.hpp>
#include <polychrome/parallel/loops.hpp>

#include "harness.hpp"

namespace polychrome::perf {
namespace {

using benchmark::State;

constexpr Index side = 100;
constexpr Index nodes = side * side * side;
constexpr Index contributions = 64 * (side - 1) * (side - 1) * (side - 1);

/// The node of each contribution's row, with `shift` 3, or of its column, with 0.
Array<GlobalIndex> indices(int shift) {
  const GlobalIndex first = GlobalIndex{nodes} * world().rank();
  return tabulate<GlobalIndex>(
      Execution(), "perf::indices", contributions, KOKKOS_LAMBDA(Index k) {
        Index element = k / 64;
        Index node = 0;
        for (Index axis = 0, stride = 1; axis < 3; ++axis, stride *= side, element /= side - 1) {
          node += stride * (element % (side - 1) + ((k >> (shift + axis)) & 1));
        }
        return first + node;
      });
}

struct Cube {
  MatrixAssembler<double> assembler{world(), nodes, indices(3), indices(0)};
  Array<double> values = allocate_filled(Execution(), "perf::values", contributions, 1.0);
  Array<double> sums = allocate_filled(Execution(), "perf::sums", assembler.entries(), 1.0);
};

[[maybe_unused]] const bool added_assemblies[] = {
    add("assembly/analyse",
        [](State& state) {
          const auto rows = indices(3);
          const auto columns = indices(0);
          measure(state, static_cast<double>(bytes_of(rows, columns)),
                  [&] { const MatrixAssembler<double> made(world(), nodes, rows, columns); });
        }),
    add("assembly/assemble",
        [](State& state) {
          const Cube cube;
          // A value and its index for each contribution; a sum and its offset for each entry.
          measure(state, 12.0 * contributions + 16.0 * cube.assembler.entries(),
                  [&] { cube.assembler.assemble(cube.values, cube.sums); });
        }),
    add("assembly/spmv", [](State& state) {
      const Cube cube;
      const Product<double> product(cube.assembler.matrix(cube.sums));
      const auto x = allocate_filled(Execution(), "perf::x", nodes, 1.0);
      const auto y = allocate<double>("perf::y", nodes);
      measure(state, static_cast<double>(product.bytes() + bytes_of(x, y)),
              [&] { product.apply(x, y); });
    })};

}  // namespace
}  // namespace polychrome::perf

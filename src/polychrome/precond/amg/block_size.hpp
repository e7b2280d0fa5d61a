// How many consecutive rows make a node.
#pragma once

#include <polychrome/precond/block/nodes.hpp>

namespace polychrome::amg {

/// Collective. `given`, once it has been checked, or the size that the pattern shows if it is 0.
template <class Scalar>
int settle_block_size(const Matrix<Scalar>& matrix, int given) {
  const Communicator& comm = matrix.comm();
  const GlobalIndex rows = matrix.partition().global_rows();
  const GlobalIndex most = comm.reduce(Reduction::max, GlobalIndex{given});
  comm.all_or_none([&] {
    if (given != most) throw Error("The ranks disagree on the block size.");
    if (given < 0 || given > most_node_size)
      throw Error(message("The block size must be 0 to ", most_node_size, ", not ", given, "."));
    if (given > 0 && rows % given != 0)
      throw Error(message("The block size ", given, " does not divide the ", rows, " rows."));
  });
  if (given > 0) return given;
  const Nodes nodes = find_displacements(matrix);
  return nodes.is_by_field ? 1 : nodes.size;
}

}  // namespace polychrome::amg

// Model problems of any size, made on the device and spread evenly over the ranks.
#pragma once

#include <cstdint>
#include <string_view>

#include <polychrome/gallery/model_list.hpp>
#include <polychrome/linalg/matrix.hpp>

namespace polychrome::gallery {

/// Collective. About `rows` rows in all; the same matrix on any ranks and any back end.
Matrix<double> model_matrix(const Communicator& comm, std::string_view name, GlobalIndex rows,
                            std::uint64_t seed = 1, const Execution& exec = {});

/// Collective. This rank's rows of that matrix. Their columns are global, and ascend.
Csr<double, GlobalIndex> model_rows(const Communicator& comm, std::string_view name,
                                    GlobalIndex rows, std::uint64_t seed = 1,
                                    const Execution& exec = {});

}  // namespace polychrome::gallery

// `polychrome generate`: a model problem's matrix, made on the device and written to a file.
#pragma once

#include <iostream>

#include <polychrome/gallery/models.hpp>
#include <polychrome/io/matrix_file.hpp>

#include "output_paths.hpp"
#include "ranks.hpp"
#include "solve_record.hpp"

namespace polychrome::cli {

inline io::HostCsr<double> whole_model(const GenerateRequest& request) {
  const Matrix<double> model =
      gallery::model_matrix(Communicator(), request.model, request.rows, request.seed);
  const Csr<double>& own = model.own();
  io::HostCsr<double> matrix{model.rows(), model.rows(), to_host(model.exec(), own.offsets),
                             to_host(model.exec(), own.columns), to_host(model.exec(), own.values)};
  io::tidy_rows(matrix);
  return matrix;
}

/// Collective, but the first rank does it all, since it must hold the whole matrix to write it.
inline void generate(const Ranks& ranks, const GenerateRequest& request) {
  ranks.on_first([&] { check_outputs(request); });
  ranks.start_kokkos();
  ranks.on_first([&] {
    io::HostCsr<double> matrix = whole_model(request);
    const std::string size = size_text(matrix.rows, matrix.entries());
    io::write_matrix(std::move(matrix), request.output);
    std::cout << "Wrote " << request.output << ": " << size << '\n';
  });
}

}  // namespace polychrome::cli

// The readers and writers of each matrix format. docs/files.md specifies the formats.
#pragma once

#include <polychrome/io/file.hpp>
#include <polychrome/io/host_matrix.hpp>
#include <polychrome/io/output_file.hpp>

namespace polychrome::io {

HostMatrix read_matrix_market(InputFile& file, const Sharing& sharing);
void write_matrix_market(const HostMatrix& matrix, OutputFile& file, const Sharing& sharing);
void write_matrix_market(const HostVector& columns, int count, OutputFile& file,
                         const Sharing& sharing);

/// The first byte of a binary CSR file, which no text starts with.
inline constexpr int binary_csr_first_byte = 0x89;

HostMatrix read_binary_csr(InputFile& file, const Sharing& sharing);
void write_binary_csr(const HostMatrix& matrix, OutputFile& file, const Sharing& sharing);

}  // namespace polychrome::io

// `polychrome info`: what a matrix is like.
#pragma once

#include <string>

#include <polychrome/io/profile.hpp>

namespace polychrome::cli {

std::string info_text(const io::MatrixProfile& profile);
std::string info_json(const io::MatrixProfile& profile);

}  // namespace polychrome::cli

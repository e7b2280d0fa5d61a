// The names of the model problems.
#pragma once

#include <string>
#include <vector>

namespace polychrome::gallery {

struct ModelInfo {
  std::string name;
  std::string description;
};

const std::vector<ModelInfo>& model_list();

}  // namespace polychrome::gallery

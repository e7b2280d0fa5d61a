// The check of a command's outputs against its inputs and each other, before its long work.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <polychrome/core/error.hpp>
#include <polychrome/io/matrix_file.hpp>
#include <polychrome/io/output_file.hpp>

namespace polychrome::apps {

enum class Content {
  /// JSON or HTML, which must not pass for a matrix.
  text,
  vector,
  matrix
};

struct NamedInput {
  const char* role;
  std::optional<std::string> file;
};

struct NamedOutput {
  const char* role;
  std::optional<std::string> file;
  Content content;
};

struct NamedFiles {
  std::vector<NamedInput> inputs;
  std::vector<NamedOutput> outputs;

  bool use_standard_output() const {
    for (const NamedOutput& output : outputs) {
      if (output.file == io::standard_output) return true;
    }
    return false;
  }

  /// Throws if an output cannot be written, would replace an input or another output, or has a
  /// name that does not suit its content.
  void check() const {
    std::vector<NamedInput> taken = inputs;
    for (NamedInput& input : taken) {
      if (input.file == io::standard_output) input.file = "./-";
    }
    for (const auto& [role, file, content] : outputs) {
      if (!file) continue;
      for (const NamedInput& other : taken) {
        if (other.file && io::same_file(*other.file, *file))
          throw Error(message(role, " would overwrite ", other.role, " '", *other.file, "'."));
      }
      if (content == Content::matrix) io::format_for(*file);
      if (content == Content::text && io::format_named_by(*file))
        throw Error(message(role, " does not write a matrix, so '", *file, "' is a wrong name."));
      io::check_writable(*file);
      taken.push_back({role, file});
    }
  }
};

}  // namespace polychrome::apps

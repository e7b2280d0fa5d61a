// The exceptions that the library throws.
#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

namespace polychrome {

/// Bad input or a failed resource. The text names the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An error that every rank of a communicator throws at the same point, with the same text.
class CollectiveError : public Error {
 public:
  using Error::Error;
};

/// A call of the GPU's runtime failed, which says nothing of the input.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// Joins its arguments as a stream would print them.
template <class... Parts>
std::string message(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

}  // namespace polychrome

// The boundary with C: exceptions become statuses, ranks agree on them, and calls are traced.
#pragma once

#include <memory>
#include <sstream>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include <polychrome/backend/device.hpp>
#include <polychrome/comm/communicator.hpp>
#include <polychrome/core/stopwatch.hpp>
#include <polychrome/polychrome.h>

namespace polychrome::capi {

/// A failure whose status is known. It is no Error, so that no solver takes it for a method's.
class Refusal : public std::runtime_error {
 public:
  template <class... Parts>
  explicit Refusal(polychrome_status status, const Parts&... parts)
      : std::runtime_error(message(parts...)), status_(status) {}

  polychrome_status status() const { return status_; }

 private:
  polychrome_status status_;
};

polychrome_status status_of(const std::exception& error);

/// Runs `work`, and gives the library's errors in it this status.
template <class Work>
void blame(polychrome_status status, const Work& work) {
  try {
    work();
  } catch (const DeviceError&) {
    throw;
  } catch (const Error& error) {
    throw Refusal(is_out_of_memory(error) ? POLYCHROME_OUT_OF_MEMORY : status, error.what());
  }
}

/// Collective. If `work` throws on any rank, all throw the Refusal of the lowest such rank.
template <class Work>
void together(const Communicator& comm, const Work& work) {
  polychrome_status mine = POLYCHROME_SUCCESS;
  try {
    comm.all_or_none([&] {
      try {
        work();
      } catch (const std::exception& error) {
        mine = status_of(error);
        throw;
      }
    });
  } catch (const CollectiveError& error) {
    for (const polychrome_status status : comm.all_gather(mine)) {
      if (status != POLYCHROME_SUCCESS) throw Refusal(status, error.what());
    }
  }
}

/// Collective. Refuses with `status` unless every rank has the same value.
void agree(const Communicator& comm, int value, polychrome_status status, const char* what);

/// Whether a call is under way on this thread besides the innermost `own`, as in a callback.
bool is_nested(int own);

bool is_tracing();
void trace(const std::string& line);

std::string traced(const char* text);
std::string traced(const polychrome_array& array);
std::string traced(const polychrome_array* array);
std::string traced(const polychrome_sparse* matrix);
std::string traced(const polychrome_coo* matrix);
std::string traced(const polychrome_bsr* matrix);
std::string traced(const polychrome_dense* matrix);
template <class T>
std::string traced(const T& value) {
  if constexpr (std::is_pointer_v<T>) {
    return value == nullptr ? "null" : message(reinterpret_cast<const void*>(value));
  } else {
    return message(value);
  }
}

/// "a=1, b=2", from "a, b" and the values.
std::string name_values(const char* names, const std::vector<std::string>& values);
template <class... Values>
std::string describe_arguments(const char* names, const Values&... values) {
  return name_values(names, {traced(values)...});
}

/// One call of an entry point, from its start to its status.
class Call {
 public:
  explicit Call(const char* name) noexcept;
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  void trace_start(const std::string& arguments);
  void trace_end(polychrome_status status) const;
  /// Records the exception that is being handled.
  polychrome_status fail() const noexcept;

  /// What the thread's innermost call keeps until it returns. Empty as each call starts.
  static std::shared_ptr<void>& scope();

 private:
  const char* name_;
  Call* outer_;
  GpuScope gpu_;
  std::shared_ptr<void> scope_;
  /// Only a traced call reads the clock.
  std::unique_ptr<Stopwatch> watch_;
};

/// The whole of an entry point: guard(POLYCHROME_CALL(its, arguments), body).
template <class Arguments, class Body>
polychrome_status guard(const char* name, const Arguments& arguments, const Body& body) noexcept {
  Call call(name);
  try {
    if (is_tracing()) call.trace_start(arguments());
    body();
    call.trace_end(POLYCHROME_SUCCESS);
    return POLYCHROME_SUCCESS;
  } catch (...) {
    return call.fail();
  }
}

#define POLYCHROME_CALL(...) \
  __func__, [&] { return ::polychrome::capi::describe_arguments(#__VA_ARGS__, __VA_ARGS__); }

}  // namespace polychrome::capi

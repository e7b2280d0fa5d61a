#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iomanip>
#include <string_view>
#include <utility>

#include <polychrome/capi/arguments.hpp>
#include <polychrome/capi/call.hpp>

namespace polychrome::capi {
namespace {

// Of fixed size, so that it can tell of a lack of memory, and can be used while the program exits.
thread_local std::array<char, 4096> last_error{};
thread_local int calls_under_way = 0;
thread_local Call* innermost_call = nullptr;

std::FILE* open_trace() {
  const char* variable = std::getenv("POLYCHROME_TRACE");
  const std::string_view target = variable == nullptr ? "" : variable;
  if (target.empty() || target == "0") return nullptr;
  if (target == "1" || target == "stderr") return stderr;
  if (std::FILE* file = std::fopen(variable, "a")) return file;
  std::fprintf(stderr, "POLYCHROME_TRACE: cannot open %s (%s), so the trace goes here.\n", variable,
               std::strerror(errno));
  return stderr;
}

std::FILE* trace_file() {
  static std::FILE* const file = open_trace();
  return file;
}

void record(const char* text) {
  std::snprintf(last_error.data(), last_error.size(), "%s", text);
}

}  // namespace

polychrome_status status_of(const std::exception& error) {
  if (const auto* refusal = dynamic_cast<const Refusal*>(&error)) return refusal->status();
  if (is_out_of_memory(error)) return POLYCHROME_OUT_OF_MEMORY;
  if (dynamic_cast<const CollectiveError*>(&error) != nullptr) return POLYCHROME_BAD_DATA;
  return POLYCHROME_RUNTIME_FAILURE;
}

void agree(const Communicator& comm, int value, polychrome_status status, const char* what) {
  const int first = comm.broadcast(value);
  together(comm, [&] {
    if (value != first) throw Refusal(status, "This rank and rank 0 differ in ", what, ".");
  });
}

bool is_nested(int own) {
  return calls_under_way > own;
}

bool is_tracing() {
  return trace_file() != nullptr;
}

void trace(const std::string& line) {
  // One write a line, so that ranks can share a file, and a crash loses nothing.
  std::fputs(message("[polychrome ", getpid(), "] ", line, "\n").c_str(), trace_file());
  std::fflush(trace_file());
}

std::string traced(const char* text) {
  return text == nullptr ? "null" : message(std::quoted(text));
}

std::string traced(const polychrome_array& array) {
  const char* memory = array.memory == POLYCHROME_DEVICE ? "device" : "unknown";
  return message(array.memory == POLYCHROME_HOST ? "host" : memory, " ", name_of(array.type), "[",
                 array.length, "] at ", traced(array.data));
}

std::string traced(const polychrome_array* array) {
  return array == nullptr ? "null" : traced(*array);
}

#define POLYCHROME_FIELDS(...) message("{", describe_arguments(#__VA_ARGS__, __VA_ARGS__), "}")

std::string traced(const polychrome_sparse* matrix) {
  if (matrix == nullptr) return "null";
  const auto& [format, rows, columns, base, offsets, indices, values] = *matrix;
  return POLYCHROME_FIELDS(format, rows, columns, base, offsets, indices, values);
}

std::string traced(const polychrome_coo* matrix) {
  if (matrix == nullptr) return "null";
  const auto& [rows, columns, base, row_indices, column_indices, values] = *matrix;
  return POLYCHROME_FIELDS(rows, columns, base, row_indices, column_indices, values);
}

std::string traced(const polychrome_bsr* matrix) {
  if (matrix == nullptr) return "null";
  const auto& [rows, columns, block_size, order, base, offsets, indices, values] = *matrix;
  return POLYCHROME_FIELDS(rows, columns, block_size, order, base, offsets, indices, values);
}

std::string traced(const polychrome_dense* matrix) {
  if (matrix == nullptr) return "null";
  const auto& [rows, columns, order, leading_dimension, values] = *matrix;
  return POLYCHROME_FIELDS(rows, columns, order, leading_dimension, values);
}

std::string name_values(const char* names, const std::vector<std::string>& values) {
  std::istringstream list(names);
  std::string text;
  for (const std::string& value : values) {
    std::string name;
    std::getline(list, name, ',');
    text += message(text.empty() ? "" : ",", name, "=", value);
  }
  return text;
}

Call::Call(const char* name) noexcept : name_(name), outer_(std::exchange(innermost_call, this)) {
  ++calls_under_way;
}

Call::~Call() {
  --calls_under_way;
  innermost_call = outer_;
}

std::shared_ptr<void>& Call::scope() {
  return innermost_call->scope_;
}

void Call::trace_start(const std::string& arguments) {
  trace(message(name_, "(", arguments, ")"));
  watch_ = std::make_unique<Stopwatch>();
}

void Call::trace_end(polychrome_status status) const {
  if (!watch_) return;
  trace(message(name_, " -> ", polychrome_status_name(status), " in ", watch_->seconds(), " s",
                status == POLYCHROME_SUCCESS ? "" : message(": ", last_error.data())));
}

polychrome_status Call::fail() const noexcept {
  polychrome_status status = POLYCHROME_RUNTIME_FAILURE;
  try {
    try {
      throw;
    } catch (const std::exception& error) {
      status = status_of(error);
      record(error.what());
    } catch (...) {
      record("An exception of unknown type was thrown.");
    }
    trace_end(status);
    return status;
  } catch (...) {
    return status;
  }
}

}  // namespace polychrome::capi

const char* polychrome_last_error(void) {
  return polychrome::capi::last_error.data();
}

const char* polychrome_version(void) {
  return POLYCHROME_VERSION;
}

const char* polychrome_status_name(polychrome_status status) {
#define POLYCHROME_NAME(name) \
  case POLYCHROME_##name:     \
    return "POLYCHROME_" #name
  switch (status) {
    POLYCHROME_NAME(SUCCESS);
    POLYCHROME_NAME(NULL_HANDLE);
    POLYCHROME_NAME(INVALID_HANDLE);
    POLYCHROME_NAME(NULL_POINTER);
    POLYCHROME_NAME(INVALID_POINTER);
    POLYCHROME_NAME(NEGATIVE_SIZE);
    POLYCHROME_NAME(SIZE_MISMATCH);
    POLYCHROME_NAME(SIZE_TOO_LARGE);
    POLYCHROME_NAME(BAD_ENUM);
    POLYCHROME_NAME(TYPE_MISMATCH);
    POLYCHROME_NAME(BAD_VALUE);
    POLYCHROME_NAME(UNKNOWN_OPTION);
    POLYCHROME_NAME(BAD_BLOCK_SIZE);
    POLYCHROME_NAME(BAD_BLOCK_COUNT);
    POLYCHROME_NAME(BAD_LEADING_DIMENSION);
    POLYCHROME_NAME(SMALL_WORKSPACE);
    POLYCHROME_NAME(BAD_DATA);
    POLYCHROME_NAME(BAD_FILE);
    POLYCHROME_NAME(OUT_OF_MEMORY);
    POLYCHROME_NAME(CALLBACK_FAILED);
    POLYCHROME_NAME(BAD_STATE);
    POLYCHROME_NAME(UNSUPPORTED);
    POLYCHROME_NAME(RUNTIME_FAILURE);
  }
#undef POLYCHROME_NAME
  return "an unknown status";
}

// The caller's arrays as Views: in place where the kernels can use them, and copied where not.
#pragma once

#include <cstring>
#include <map>

#include <polychrome/backend/gpu_runtime.hpp>
#include <polychrome/capi/arguments.hpp>
#include <polychrome/capi/objects.hpp>
#include <polychrome/linalg/transfer.hpp>

namespace polychrome::capi {

struct Context::Queue {
  Execution exec;
  /// The instance's, for callbacks. Null on a CPU.
  void* stream = nullptr;
  /// What the caller has allocated, by its address.
  std::map<const void*, Array<char>> allocations;
};

template <class Scalar>
inline constexpr polychrome_type type_of =
    sizeof(Real<Scalar>) == sizeof(float)
        ? (is_complex<Scalar> ? POLYCHROME_COMPLEX_FLOAT : POLYCHROME_FLOAT)
        : (is_complex<Scalar> ? POLYCHROME_COMPLEX_DOUBLE : POLYCHROME_DOUBLE);

/// Calls `work` with a zero of that type, which has been checked.
template <class Outcome = void, class Work>
Outcome for_scalar(polychrome_type type, const Work& work) {
#define POLYCHROME_TRY(Scalar) \
  if (type == type_of<Scalar>) return work(Scalar{});
  POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_TRY)
#undef POLYCHROME_TRY
  throw Refusal(POLYCHROME_UNSUPPORTED, "This build does not compute with ", name_of(type), ".");
}

/// From host memory of any alignment.
template <class Scalar>
Scalar read_scalar(const void* value) {
  Real<Scalar> parts[2] = {};
  std::memcpy(parts, value, sizeof(Scalar));
  return from_parts<Scalar>(parts[0], parts[1]);
}

inline void* output_of(const polychrome_array& array) {
  return const_cast<void*>(array.data);
}

inline Route route_between(polychrome_memory from, polychrome_memory to) {
  if (from == to) return Route::direct;
  return from == POLYCHROME_HOST ? Route::to_device : Route::to_host;
}

/// Queues a copy of the caller's array into device memory.
inline void copy_in(const Execution& exec, const polychrome_array& from, void* to) {
  copy_bytes(exec, from.data, to, size_of(from), route_between(from.memory, POLYCHROME_DEVICE));
}

inline void copy_out(const Execution& exec, const void* from, const polychrome_array& to) {
  copy_bytes(exec, from, output_of(to), size_of(to), route_between(POLYCHROME_DEVICE, to.memory));
}

/// Kokkos aligns a complex number to its whole size, and C to that of one part.
template <class T>
bool is_usable_in_place(const polychrome_array& array) {
  return array.length == 0 || ((array.memory == POLYCHROME_DEVICE || !POLYCHROME_GPU) &&
                               is_aligned(array.data, alignof(T)));
}

template <class T>
Array<T> view_in_place(const polychrome_array& array) {
  return array.length == 0 ? Array<T>() : Array<T>(static_cast<T*>(output_of(array)), array.length);
}

template <class T>
ConstArray<T> copy_of(const Execution& exec, const polychrome_array& array) {
  const auto copy = allocate<T>("polychrome::capi::copy", array.length);
  copy_in(exec, array, copy.data());
  exec.fence();
  return copy;
}

/// For a matrix to keep: the caller's device memory, or a copy.
template <class T>
ConstArray<T> borrow_or_copy(const Execution& exec, const polychrome_array& array) {
  if (array.memory == POLYCHROME_DEVICE && is_usable_in_place<T>(array)) {
    return view_in_place<T>(array);
  }
  return copy_of<T>(exec, array);
}

/// The input and the output of an operation that is repeated with vectors of the same lengths.
template <class Scalar>
class StagedVectors {
 public:
  void reserve(const polychrome_array& input, const polychrome_array& output) {
    reserve_one(input_, input);
    reserve_one(output_, output);
  }

  /// Calls work(input, output) with Views. Returns once the caller's host memory is done with.
  template <class Work>
  void run(const Execution& exec, const polychrome_array& input, const polychrome_array& output,
           bool reads_output, const Work& work) const {
    const bool moves_input = !is_usable_in_place<Scalar>(input);
    const bool moves_output = !is_usable_in_place<Scalar>(output);
    if (moves_input) copy_in(exec, input, input_.data());
    if (moves_output && reads_output) copy_in(exec, output, output_.data());
    work(moves_input ? input_ : view_in_place<Scalar>(input),
         moves_output ? output_ : view_in_place<Scalar>(output));
    if (moves_output) copy_out(exec, output_.data(), output);
    if (input.memory == POLYCHROME_HOST || output.memory == POLYCHROME_HOST) exec.fence();
  }

 private:
  static void reserve_one(Array<Scalar>& buffer, const polychrome_array& array) {
    if (is_usable_in_place<Scalar>(array) || length(buffer) == array.length) return;
    buffer = allocate<Scalar>("polychrome::capi::staged_vector", array.length);
  }

  Array<Scalar> input_;
  Array<Scalar> output_;
};

}  // namespace polychrome::capi

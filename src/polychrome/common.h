// What the whole C interface shares: statuses, arrays and contexts. docs/c-api.md is its manual.
//
// Every call returns a status. One that fails writes none of its outputs, and leaves its cause in
// polychrome_last_error(). A collective call is made by all ranks of the context, and a bad
// argument on one of them gives all the same status and text. The exception is a null or invalid
// first handle, which names no ranks to tell.
#ifndef POLYCHROME_COMMON_H
#define POLYCHROME_COMMON_H

#include <stdint.h>

#include <polychrome/core/config.hpp>

#if POLYCHROME_ENABLE_MPI
#include <mpi.h>
#endif

// In C++ an enum needs a base to hold any int, as it does in C, so that a bad one can be refused.
#ifdef __cplusplus
#define POLYCHROME_ENUM_BASE : int
extern "C" {
#else
#define POLYCHROME_ENUM_BASE
#endif

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming)

/// Numbers below 64 blame an argument, and the others the data or the surroundings.
typedef enum polychrome_status POLYCHROME_ENUM_BASE {
  POLYCHROME_SUCCESS = 0,
  POLYCHROME_NULL_HANDLE = 1,
  /// Destroyed, of another kind, or from another context.
  POLYCHROME_INVALID_HANDLE = 2,
  POLYCHROME_NULL_POINTER = 3,
  /// Misaligned, not in the memory that it claims, or an output that overlaps an input.
  POLYCHROME_INVALID_POINTER = 4,
  POLYCHROME_NEGATIVE_SIZE = 5,
  POLYCHROME_SIZE_MISMATCH = 6,
  POLYCHROME_SIZE_TOO_LARGE = 7,
  POLYCHROME_BAD_ENUM = 8,
  POLYCHROME_TYPE_MISMATCH = 9,
  POLYCHROME_BAD_VALUE = 10,
  POLYCHROME_UNKNOWN_OPTION = 11,
  POLYCHROME_BAD_BLOCK_SIZE = 12,
  /// The number of block rows does not fit the number of rows.
  POLYCHROME_BAD_BLOCK_COUNT = 13,
  POLYCHROME_BAD_LEADING_DIMENSION = 14,
  POLYCHROME_SMALL_WORKSPACE = 15,

  /// What the arrays hold is wrong, or does not suit the method: an index, a NaN, a zero pivot.
  POLYCHROME_BAD_DATA = 64,
  POLYCHROME_BAD_FILE = 65,
  POLYCHROME_OUT_OF_MEMORY = 66,
  POLYCHROME_CALLBACK_FAILED = 67,
  /// MPI or Kokkos has been finalised, or a callback uses the handle that called it.
  POLYCHROME_BAD_STATE = 68,
  /// This build, or this kind of matrix, cannot do it.
  POLYCHROME_UNSUPPORTED = 69,
  /// MPI, Kokkos or the GPU failed. Other ranks may not know of it.
  POLYCHROME_RUNTIME_FAILURE = 70
} polychrome_status;

typedef enum polychrome_type POLYCHROME_ENUM_BASE {
  POLYCHROME_FLOAT = 1,
  POLYCHROME_DOUBLE = 2,
  /// A real part and an imaginary one, as in C's, C++'s and Fortran's complex types.
  POLYCHROME_COMPLEX_FLOAT = 3,
  POLYCHROME_COMPLEX_DOUBLE = 4,
  POLYCHROME_INT32 = 5,
  POLYCHROME_INT64 = 6,
  /// Nothing computes with these three: they are for scatter, gather and copies.
  POLYCHROME_INT8 = 7,
  POLYCHROME_HALF = 8,
  POLYCHROME_BFLOAT16 = 9
} polychrome_type;

/// In a CPU build, device memory is ordinary memory.
typedef enum polychrome_memory POLYCHROME_ENUM_BASE {
  POLYCHROME_HOST = 1,
  POLYCHROME_DEVICE = 2
} polychrome_memory;

/// Ranks, and a stream on each.
typedef struct polychrome_context_s* polychrome_context;

/// `length` elements of the caller's. Only an array that a call names as its output is written.
/// `data` may be null if the length is 0.
typedef struct polychrome_array {
  polychrome_type type;
  polychrome_memory memory;
  int64_t length;
  const void* data;
} polychrome_array;

// NOLINTEND(modernize-use-using, readability-identifier-naming)

static inline polychrome_array polychrome_host_array(polychrome_type type, int64_t length,
                                                     const void* data) {
  const polychrome_array array = {type, POLYCHROME_HOST, length, data};
  return array;
}

static inline polychrome_array polychrome_device_array(polychrome_type type, int64_t length,
                                                       const void* data) {
  const polychrome_array array = {type, POLYCHROME_DEVICE, length, data};
  return array;
}

// The library

/// The cause of this thread's latest failure, or "". It lasts until the thread's next failure.
const char* polychrome_last_error(void);
/// Such as "POLYCHROME_NULL_HANDLE". Never null.
const char* polychrome_status_name(polychrome_status status);
const char* polychrome_version(void);

/// Releases what every context holds, and all that is made from one, and finalises whichever of MPI
/// and Kokkos the library started. A program that ends without this call has it made on exit.
polychrome_status polychrome_finalize(void);

// Contexts. Creation is collective, and starts MPI and Kokkos where the caller has not. `stream` is
// a cudaStream_t or a hipStream_t, or null for Kokkos's default. Any handle may outlive the ones
// that it was made from, and destroying a null handle does nothing.

/// This process alone, with no MPI call, on the current GPU.
polychrome_status polychrome_context_create_self(void* stream, polychrome_context* context);
/// All ranks of the job; one in a build without MPI.
polychrome_status polychrome_context_create_world(void* stream, polychrome_context* context);
#if POLYCHROME_ENABLE_MPI
/// The ranks of `comm`, which is duplicated.
polychrome_status polychrome_context_create_mpi(MPI_Comm comm, void* stream,
                                                polychrome_context* context);
#endif
/// The same, for a communicator's Fortran handle.
polychrome_status polychrome_context_create_fortran(int comm, void* stream,
                                                    polychrome_context* context);
polychrome_status polychrome_context_destroy(polychrome_context context);

polychrome_status polychrome_context_get_rank(polychrome_context context, int* rank, int* ranks);
/// Such as "Cuda on NVIDIA H100 80GB HBM3". The text lasts as long as the context.
polychrome_status polychrome_context_get_device(polychrome_context context, const char** device);
/// Waits for the work that is queued on the context's stream. Like every call that waits, it gives
/// POLYCHROME_BAD_DATA if a primitive among that work met bad offsets or indices.
polychrome_status polychrome_context_synchronize(polychrome_context context);

// Device memory, for programs that do not call CUDA or HIP themselves. None is collective.

/// Writes a device array of `length` uninitialised elements. It lasts until it is freed, or the
/// context and all that was made from it are destroyed.
polychrome_status polychrome_array_allocate(polychrome_context context, polychrome_type type,
                                            int64_t length, polychrome_array* array);
/// For an array that this context allocated. Waits for the stream.
polychrome_status polychrome_array_free(polychrome_context context, polychrome_array array);
/// Between arrays of one type and length. It is queued, and waited for if either is on the host.
polychrome_status polychrome_array_copy(polychrome_context context, polychrome_array from,
                                        polychrome_array to);

#ifdef __cplusplus
}
#endif

#endif

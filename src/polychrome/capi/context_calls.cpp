// The entry points for contexts, and the device memory that they hand out.
#include <polychrome/capi/arguments.hpp>
#include <polychrome/capi/objects.hpp>

using namespace polychrome::capi;
using polychrome::CurrentGpu;

namespace {

void create_context(const polychrome::Communicator& comm, void* stream, polychrome_context* context,
                    CurrentGpu standing = CurrentGpu::unchosen) {
  together(comm, [&] { check_given(context, "context"); });
  hand_out(std::make_shared<Context>(comm, stream, standing), context);
}

#if POLYCHROME_ENABLE_MPI
void create_mpi_context(MPI_Comm comm, void* stream, polychrome_context* context) {
  // Open MPI answers a bad Fortran handle with a zero.
  if (comm == MPI_COMM_NULL || comm == MPI_Comm{}) {
    throw Refusal(POLYCHROME_NULL_HANDLE, "comm is MPI_COMM_NULL, or no communicator.");
  }
  start_mpi();
  int joins_two_groups = 0;
  MPI_Comm_test_inter(comm, &joins_two_groups);
  if (joins_two_groups != 0) throw Refusal(POLYCHROME_BAD_VALUE, "comm is an intercommunicator.");
  create_context(comm, stream, context);
}
#endif

}  // namespace

polychrome_status polychrome_finalize(void) {
  return guard(
      __func__, [] { return ""; },
      [] {
        if (is_nested(1)) throw Refusal(POLYCHROME_BAD_STATE, "A callback cannot finalise.");
        finalise();
      });
}

polychrome_status polychrome_context_create_self(void* stream, polychrome_context* context) {
  return guard(POLYCHROME_CALL(stream, context),
               [&] { create_context({}, stream, context, CurrentGpu::preferred); });
}

polychrome_status polychrome_context_create_world(void* stream, polychrome_context* context) {
  return guard(POLYCHROME_CALL(stream, context), [&] {
#if POLYCHROME_ENABLE_MPI
    create_mpi_context(MPI_COMM_WORLD, stream, context);
#else
    create_context({}, stream, context);
#endif
  });
}

#if POLYCHROME_ENABLE_MPI
polychrome_status polychrome_context_create_mpi(MPI_Comm comm, void* stream,
                                                polychrome_context* context) {
  return guard(POLYCHROME_CALL(comm, stream, context),
               [&] { create_mpi_context(comm, stream, context); });
}
#endif

polychrome_status polychrome_context_create_fortran(int comm, void* stream,
                                                    polychrome_context* context) {
  return guard(POLYCHROME_CALL(comm, stream, context), [&] {
#if POLYCHROME_ENABLE_MPI
    start_mpi();
    create_mpi_context(MPI_Comm_f2c(comm), stream, context);
#else
    throw Refusal(POLYCHROME_UNSUPPORTED, "This build has no MPI.");
#endif
  });
}

polychrome_status polychrome_context_destroy(polychrome_context context) {
  return guard(POLYCHROME_CALL(context), [&] {
    if (const auto self = destroy<Context>(context)) self->check_queued();
  });
}

polychrome_status polychrome_context_get_rank(polychrome_context context, int* rank, int* ranks) {
  return guard(POLYCHROME_CALL(context, rank, ranks), [&] {
    const auto self = look_up<Context>(context);
    check_given(rank, "rank");
    check_given(ranks, "ranks");
    *rank = self->rank();
    *ranks = self->ranks();
  });
}

polychrome_status polychrome_context_get_device(polychrome_context context, const char** device) {
  return guard(POLYCHROME_CALL(context, device), [&] {
    const auto self = look_up<Context>(context);
    check_given(device, "device");
    *device = self->device().c_str();
  });
}

polychrome_status polychrome_context_synchronize(polychrome_context context) {
  return guard(POLYCHROME_CALL(context), [&] {
    const auto self = look_up<Context>(context);
    self->synchronize();
    self->check_queued();
  });
}

polychrome_status polychrome_array_allocate(polychrome_context context, polychrome_type type,
                                            int64_t length, polychrome_array* array) {
  return guard(POLYCHROME_CALL(context, type, length, array), [&] {
    const auto self = look_up<Context>(context);
    check_allocation(type, length);
    check_given(array, "array");
    *array = polychrome_device_array(type, length, self->allocate(length * size_of(type)));
  });
}

polychrome_status polychrome_array_free(polychrome_context context, polychrome_array array) {
  return guard(POLYCHROME_CALL(context, array),
               [&] { look_up<Context>(context)->free(array.data); });
}

polychrome_status polychrome_array_copy(polychrome_context context, polychrome_array from,
                                        polychrome_array to) {
  return guard(POLYCHROME_CALL(context, from, to), [&] {
    const auto self = look_up<Context>(context);
    check_elements(from, "from");
    check_elements(to, "to");
    check_same_type(to, from.type, "to", "from");
    check_length(to, from.length, "to");
    check_apart(from, to, "from and to");
    self->copy(from, to);
  });
}

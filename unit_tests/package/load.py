"""Loads libpolychrome.so by itself, starts MPI and Kokkos through it, and unloads it before exit."""
import _ctypes
import ctypes
import sys

library = ctypes.CDLL(sys.argv[1])
context = ctypes.c_void_p()
rank, ranks = ctypes.c_int(-1), ctypes.c_int(-1)
assert library.polychrome_context_create_world(None, ctypes.byref(context)) == 0
assert library.polychrome_context_get_rank(context, ctypes.byref(rank), ctypes.byref(ranks)) == 0
assert (rank.value, ranks.value) == (0, 1)
assert library.polychrome_context_destroy(context) == 0
_ctypes.dlclose(library._handle)

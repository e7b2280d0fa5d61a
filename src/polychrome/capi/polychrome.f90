! Polychrome's Fortran interface, on top of polychrome.h. docs/c-api.md is its manual.
!
! The names are those of the C interface, and each function returns a status. Arrays of any
! supported type are passed as they are, strings need no terminator, and indices count from 1.
module polychrome
  use, intrinsic :: iso_c_binding
  implicit none
  private

  public :: polychrome_last_error, polychrome_status_name, polychrome_version, polychrome_finalize
  public :: polychrome_context_create_self, polychrome_context_create_world
  public :: polychrome_context_create_mpi, polychrome_context_destroy
  public :: polychrome_context_get_rank, polychrome_context_get_device
  public :: polychrome_context_synchronize
  public :: polychrome_matrix_create_csr, polychrome_matrix_create_coo
  public :: polychrome_matrix_create_operator, polychrome_matrix_read, polychrome_matrix_destroy
  public :: polychrome_matrix_get_info, polychrome_matrix_update_values, polychrome_matrix_multiply
  public :: polychrome_options_create, polychrome_options_destroy
  public :: polychrome_options_set, polychrome_options_get
  public :: polychrome_options_parse, polychrome_options_read
  public :: polychrome_assembler_create_vector, polychrome_assembler_create_matrix
  public :: polychrome_assembler_destroy, polychrome_assembler_get_size
  public :: polychrome_assembler_assemble, polychrome_assembler_gather
  public :: polychrome_matrix_create_assembled
  public :: polychrome_solver_create_with_preconditioner_matrix
  public :: polychrome_solver_update_operator_values, polychrome_solver_update_preconditioner_values
  public :: polychrome_solver_set_option, polychrome_solver_precondition
  public :: polychrome_solver_write_system, polychrome_solver_get_method_tree
  public :: polychrome_solver_create, polychrome_solver_create_preconditioned
  public :: polychrome_solver_create_multigrid, polychrome_solver_destroy
  public :: polychrome_solver_create_near_nullspace, polychrome_solver_create_rigid_body
  public :: polychrome_solver_create_saddle_point, polychrome_solver_create_edge_elements
  public :: polychrome_solver_solve, polychrome_solver_update_values, polychrome_solver_get_method
  public :: polychrome_solver_on_progress, polychrome_solver_set_null_space
  public :: polychrome_apply_callback, polychrome_progress_callback

  integer, parameter, public :: POLYCHROME_SUCCESS = 0
  integer, parameter, public :: POLYCHROME_NULL_HANDLE = 1
  integer, parameter, public :: POLYCHROME_INVALID_HANDLE = 2
  integer, parameter, public :: POLYCHROME_NULL_POINTER = 3
  integer, parameter, public :: POLYCHROME_INVALID_POINTER = 4
  integer, parameter, public :: POLYCHROME_NEGATIVE_SIZE = 5
  integer, parameter, public :: POLYCHROME_SIZE_MISMATCH = 6
  integer, parameter, public :: POLYCHROME_SIZE_TOO_LARGE = 7
  integer, parameter, public :: POLYCHROME_BAD_ENUM = 8
  integer, parameter, public :: POLYCHROME_TYPE_MISMATCH = 9
  integer, parameter, public :: POLYCHROME_BAD_VALUE = 10
  integer, parameter, public :: POLYCHROME_UNKNOWN_OPTION = 11
  integer, parameter, public :: POLYCHROME_BAD_BLOCK_SIZE = 12
  integer, parameter, public :: POLYCHROME_BAD_BLOCK_COUNT = 13
  integer, parameter, public :: POLYCHROME_BAD_LEADING_DIMENSION = 14
  integer, parameter, public :: POLYCHROME_SMALL_WORKSPACE = 15
  integer, parameter, public :: POLYCHROME_BAD_DATA = 64
  integer, parameter, public :: POLYCHROME_BAD_FILE = 65
  integer, parameter, public :: POLYCHROME_OUT_OF_MEMORY = 66
  integer, parameter, public :: POLYCHROME_CALLBACK_FAILED = 67
  integer, parameter, public :: POLYCHROME_BAD_STATE = 68
  integer, parameter, public :: POLYCHROME_UNSUPPORTED = 69
  integer, parameter, public :: POLYCHROME_RUNTIME_FAILURE = 70

  integer, parameter, public :: POLYCHROME_FLOAT = 1
  integer, parameter, public :: POLYCHROME_DOUBLE = 2
  integer, parameter, public :: POLYCHROME_COMPLEX_FLOAT = 3
  integer, parameter, public :: POLYCHROME_COMPLEX_DOUBLE = 4
  integer, parameter, public :: POLYCHROME_INT32 = 5
  integer, parameter, public :: POLYCHROME_INT64 = 6
  integer, parameter, public :: POLYCHROME_INT8 = 7
  integer, parameter, public :: POLYCHROME_HALF = 8
  integer, parameter, public :: POLYCHROME_BFLOAT16 = 9

  integer, parameter, public :: POLYCHROME_HOST = 1
  integer, parameter, public :: POLYCHROME_DEVICE = 2

  integer, parameter, public :: POLYCHROME_CONVERGED = 0
  integer, parameter, public :: POLYCHROME_STAGNATED = 1
  integer, parameter, public :: POLYCHROME_ITERATION_LIMIT = 2
  integer, parameter, public :: POLYCHROME_INDEFINITE = 3
  integer, parameter, public :: POLYCHROME_BREAKDOWN = 4
  integer, parameter, public :: POLYCHROME_TOO_SLOW = 5
  integer, parameter, public :: POLYCHROME_NOT_FINITE = 6
  integer, parameter, public :: POLYCHROME_ROUNDING_LIMIT = 7
  integer, parameter, public :: POLYCHROME_INCONSISTENT = 8
  integer, parameter, public :: POLYCHROME_SINGULAR = 9
  integer, parameter, public :: POLYCHROME_NOT_HERMITIAN = 10

  type, public, bind(c) :: polychrome_context
    type(c_ptr) :: handle = c_null_ptr
  end type
  type, public, bind(c) :: polychrome_matrix
    type(c_ptr) :: handle = c_null_ptr
  end type
  type, public, bind(c) :: polychrome_assembler
    type(c_ptr) :: handle = c_null_ptr
  end type
  type, public, bind(c) :: polychrome_options
    type(c_ptr) :: handle = c_null_ptr
  end type
  type, public, bind(c) :: polychrome_solver
    type(c_ptr) :: handle = c_null_ptr
  end type

  ! Memory by its address, as device memory is given.
  type, public, bind(c) :: polychrome_array
    integer(c_int) :: type = 0
    integer(c_int) :: memory = POLYCHROME_HOST
    integer(c_int64_t) :: length = 0
    type(c_ptr) :: data = c_null_ptr
  end type

  ! first_row is the number of rows on the ranks before this one.
  type, public, bind(c) :: polychrome_matrix_info
    integer(c_int) :: type
    integer(c_int64_t) :: rows, columns, entries, first_row, global_rows, global_columns
  end type

  type, public, bind(c) :: polychrome_level
    type(polychrome_matrix) :: prolongation
    type(polychrome_matrix) :: restriction = polychrome_matrix()
    type(polychrome_matrix) :: matrix = polychrome_matrix()
  end type

  type, public, bind(c) :: polychrome_times
    real(c_double) :: setup, solve, preconditioner, matrix, dots, updates, reductions
  end type

  type, public :: polychrome_attempt
    character(:), allocatable :: solver, preconditioner, failure
    integer :: iterations
    real(c_double) :: seconds
  end type

  type, public, bind(c) :: polychrome_level_summary
    integer(c_int64_t) :: rows, entries
    integer(c_int) :: ranks
    real(c_double) :: setup_seconds
  end type

  ! Holds its own copy of everything.
  type, public :: polychrome_result
    logical :: converged = .false.
    integer :: reason, iterations
    real(c_double) :: relative_residual, rhs_norm
    type(polychrome_times) :: seconds
    character(:), allocatable :: description, solver, preconditioner
    real(c_double), allocatable :: history(:)
    type(polychrome_attempt), allocatable :: abandoned(:)
    type(polychrome_level_summary), allocatable :: levels(:)
    real(c_double) :: operator_complexity, scaled_residual, error_estimate, out_of_range
    logical :: succeeded = .false.
  end type

  type, bind(c) :: c_attempt
    type(c_ptr) :: solver, preconditioner, failure
    integer(c_int) :: iterations
    real(c_double) :: seconds
  end type

  type, bind(c) :: c_result
    integer(c_int) :: reason, iterations
    real(c_double) :: relative_residual, rhs_norm
    type(polychrome_times) :: seconds
    type(c_ptr) :: description, solver, preconditioner, history
    integer(c_int) :: history_length, abandoned_count
    type(c_ptr) :: abandoned
    integer(c_int) :: level_count
    type(c_ptr) :: levels
    real(c_double) :: operator_complexity, scaled_residual, error_estimate, out_of_range
    integer(c_int) :: succeeded
  end type

  ! A Fortran array as C takes it. A section with gaps is packed into `copy`.
  type :: argument
    type(polychrome_array) :: array
    integer(c_int32_t), allocatable :: copy(:)
  end type

  abstract interface
    integer(c_int) function polychrome_apply_callback(user_data, rows, x, y, stream) bind(c)
      import
      type(c_ptr), value :: user_data, x, y, stream
      integer(c_int64_t), value :: rows
    end function
    subroutine polychrome_progress_callback(user_data, iteration, relative_residual) bind(c)
      import
      type(c_ptr), value :: user_data
      integer(c_int), value :: iteration
      real(c_double), value :: relative_residual
    end subroutine
  end interface

  ! Each takes either Fortran arrays or polychrome_arrays.
  interface polychrome_matrix_create_csr
    module procedure create_csr, create_csr_at
  end interface
  interface polychrome_matrix_create_coo
    module procedure create_coo, create_coo_at
  end interface
  interface polychrome_matrix_update_values
    module procedure update_matrix, update_matrix_at
  end interface
  interface polychrome_matrix_multiply
    module procedure multiply, multiply_at
  end interface
  interface polychrome_solver_create_near_nullspace
    module procedure create_near_nullspace, create_near_nullspace_at
  end interface
  interface polychrome_solver_create_rigid_body
    module procedure create_rigid_body, create_rigid_body_at
  end interface
  interface polychrome_solver_create_edge_elements
    module procedure create_edge_elements, create_edge_elements_at
  end interface
  interface polychrome_solver_set_null_space
    module procedure set_null_space, set_null_space_at
  end interface
  interface polychrome_solver_solve
    module procedure solve, solve_at, solve_columns, solve_columns_at
  end interface
  interface polychrome_solver_update_values
    module procedure update_solver, update_solver_at
  end interface
  interface polychrome_solver_update_operator_values
    module procedure update_operator, update_operator_at
  end interface
  interface polychrome_solver_update_preconditioner_values
    module procedure update_separate, update_separate_at
  end interface
  interface polychrome_solver_precondition
    module procedure precondition, precondition_at
  end interface
  interface polychrome_solver_write_system
    module procedure write_system, write_system_at
  end interface
  interface polychrome_assembler_create_vector
    module procedure create_for_vector, create_for_vector_at
  end interface
  interface polychrome_assembler_create_matrix
    module procedure create_for_matrix, create_for_matrix_at
  end interface
  interface polychrome_assembler_assemble
    module procedure assemble, assemble_at
  end interface
  interface polychrome_assembler_gather
    module procedure gather, gather_at
  end interface
  interface polychrome_matrix_create_assembled
    module procedure create_assembled, create_assembled_at
  end interface

  interface polychrome_solver_set_option
    module procedure change_text, change_integer, change_float, change_double
  end interface
  interface polychrome_options_set
    module procedure set_text, set_integer, set_float, set_double
  end interface

  ! The C functions that have the same arguments share an interface.
  abstract interface
    type(c_ptr) function c_text() bind(c)
      import
    end function
    integer(c_int) function c_on_handle(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end function
    integer(c_int) function c_to_pointer(handle, output) bind(c)
      import
      type(c_ptr), value :: handle
      type(c_ptr), intent(inout) :: output
    end function
    integer(c_int) function c_create_matrix(context, rows, columns, base, row_array, &
                                            column_indices, values, matrix) bind(c)
      import
      type(c_ptr), value :: context
      integer(c_int64_t), value :: rows, columns
      integer(c_int), value :: base
      type(polychrome_array), value :: row_array, column_indices, values
      type(c_ptr), intent(inout) :: matrix
    end function
    integer(c_int) function c_create_amg(matrix, options, count, array, solver) bind(c)
      import
      type(c_ptr), value :: matrix, options
      integer(c_int), value :: count
      type(polychrome_array), value :: array
      type(c_ptr), intent(inout) :: solver
    end function
    integer(c_int) function c_update(handle, values) bind(c)
      import
      type(c_ptr), value :: handle
      type(polychrome_array), value :: values
    end function
    integer(c_int) function c_map(handle, input, output) bind(c)
      import
      type(c_ptr), value :: handle
      type(polychrome_array), value :: input, output
    end function
    integer(c_int) function c_on_text(handle, text) bind(c)
      import
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: text(*)
    end function
    integer(c_int) function c_name_text(handle, name, value) bind(c)
      import
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: name(*), value(*)
    end function
    integer(c_int) function c_name_number(handle, name, value) bind(c)
      import
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: name(*)
      real(c_double), value :: value
    end function
  end interface

  procedure(c_text), bind(c, name='polychrome_last_error') :: c_last_error
  procedure(c_text), bind(c, name='polychrome_version') :: c_version
  procedure(c_create_amg), bind(c, name='polychrome_solver_create_near_nullspace') :: c_create_modes
  procedure(c_create_amg), bind(c, name='polychrome_solver_create_rigid_body') :: c_create_body
  procedure(c_on_handle), bind(c, name='polychrome_context_destroy') :: c_context_destroy
  procedure(c_on_handle), bind(c, name='polychrome_context_synchronize') :: c_synchronize
  procedure(c_on_handle), bind(c, name='polychrome_matrix_destroy') :: c_matrix_destroy
  procedure(c_on_handle), bind(c, name='polychrome_options_destroy') :: c_options_destroy
  procedure(c_on_handle), bind(c, name='polychrome_solver_destroy') :: c_solver_destroy
  procedure(c_to_pointer), bind(c, name='polychrome_context_create_self') :: c_create_self
  procedure(c_to_pointer), bind(c, name='polychrome_context_create_world') :: c_create_world
  procedure(c_to_pointer), bind(c, name='polychrome_context_get_device') :: c_get_device
  procedure(c_create_matrix), bind(c, name='polychrome_matrix_create_csr') :: c_create_csr
  procedure(c_create_matrix), bind(c, name='polychrome_matrix_create_coo') :: c_create_coo
  procedure(c_update), bind(c, name='polychrome_matrix_update_values') :: c_update_matrix
  procedure(c_update), bind(c, name='polychrome_solver_update_values') :: c_update_solver
  procedure(c_update), bind(c, name='polychrome_solver_update_operator_values') :: c_update_operator
  procedure(c_update), bind(c, name='polychrome_solver_update_preconditioner_values') :: &
    c_update_separate
  procedure(c_on_handle), bind(c, name='polychrome_assembler_destroy') :: c_assembler_destroy
  procedure(c_to_pointer), bind(c, name='polychrome_solver_get_method_tree') :: c_get_tree
  procedure(c_map), bind(c, name='polychrome_assembler_assemble') :: c_assemble
  procedure(c_map), bind(c, name='polychrome_assembler_gather') :: c_gather
  procedure(c_map), bind(c, name='polychrome_solver_precondition') :: c_precondition
  procedure(c_on_text), bind(c, name='polychrome_options_parse') :: c_parse
  procedure(c_on_text), bind(c, name='polychrome_options_read') :: c_read_options
  procedure(c_name_text), bind(c, name='polychrome_options_set') :: c_set
  procedure(c_name_text), bind(c, name='polychrome_solver_set_option') :: c_change
  procedure(c_name_number), bind(c, name='polychrome_options_set_number') :: c_set_number
  procedure(c_name_number), bind(c, name='polychrome_solver_set_option_number') :: c_change_number

  interface
    integer(c_int) function c_create_for_vector(context, rows, type, base, indices, assembler) &
        bind(c, name='polychrome_assembler_create_vector')
      import
      type(c_ptr), value :: context
      integer(c_int64_t), value :: rows
      integer(c_int), value :: type, base
      type(polychrome_array), value :: indices
      type(c_ptr), intent(inout) :: assembler
    end function
    integer(c_int) function c_create_for_matrix(context, rows, type, base, row_indices, &
                                                column_indices, assembler) &
        bind(c, name='polychrome_assembler_create_matrix')
      import
      type(c_ptr), value :: context
      integer(c_int64_t), value :: rows
      integer(c_int), value :: type, base
      type(polychrome_array), value :: row_indices, column_indices
      type(c_ptr), intent(inout) :: assembler
    end function
    integer(c_int) function c_get_size(assembler, size) bind(c, name='polychrome_assembler_get_size')
      import
      type(c_ptr), value :: assembler
      integer(c_int64_t), intent(inout) :: size
    end function
    integer(c_int) function c_create_assembled(assembler, sums, matrix) &
        bind(c, name='polychrome_matrix_create_assembled')
      import
      type(c_ptr), value :: assembler
      type(polychrome_array), value :: sums
      type(c_ptr), intent(inout) :: matrix
    end function
    integer(c_int) function c_create_separate(matrix, preconditioner_matrix, options, solver) &
        bind(c, name='polychrome_solver_create_with_preconditioner_matrix')
      import
      type(c_ptr), value :: matrix, preconditioner_matrix, options
      type(c_ptr), intent(inout) :: solver
    end function
    integer(c_int) function c_write_system(solver, b, matrix_path, rhs_path) &
        bind(c, name='polychrome_solver_write_system')
      import
      type(c_ptr), value :: solver
      type(polychrome_array), value :: b
      character(kind=c_char), intent(in) :: matrix_path(*), rhs_path(*)
    end function
    integer(c_int) function c_set_null_space(solver, vector_count, vectors, left_vectors) &
        bind(c, name='polychrome_solver_set_null_space')
      import
      type(c_ptr), value :: solver
      integer(c_int), value :: vector_count
      type(polychrome_array), value :: vectors
      type(polychrome_array), intent(in), optional :: left_vectors
    end function
    integer(c_size_t) function c_strlen(text) bind(c, name='strlen')
      import
      type(c_ptr), value :: text
    end function
    type(c_ptr) function c_status_name(status) bind(c, name='polychrome_status_name')
      import
      integer(c_int), value :: status
    end function
    integer(c_int) function polychrome_finalize() bind(c)
      import
    end function
    integer(c_int) function c_create_mpi(comm, stream, context) &
        bind(c, name='polychrome_context_create_fortran')
      import
      integer(c_int), value :: comm
      type(c_ptr), value :: stream
      type(c_ptr), intent(inout) :: context
    end function
    integer(c_int) function c_get_rank(context, rank, ranks) &
        bind(c, name='polychrome_context_get_rank')
      import
      type(c_ptr), value :: context
      integer(c_int), intent(inout) :: rank, ranks
    end function
    integer(c_int) function c_create_operator(context, rows, type, memory, apply, user_data, &
                                              matrix) &
        bind(c, name='polychrome_matrix_create_operator')
      import
      type(c_ptr), value :: context, user_data
      integer(c_int64_t), value :: rows
      integer(c_int), value :: type, memory
      type(c_funptr), value :: apply
      type(c_ptr), intent(inout) :: matrix
    end function
    integer(c_int) function c_read(context, path, type, matrix) &
        bind(c, name='polychrome_matrix_read')
      import
      type(c_ptr), value :: context
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int), value :: type
      type(c_ptr), intent(inout) :: matrix
    end function
    integer(c_int) function c_get_info(matrix, info) bind(c, name='polychrome_matrix_get_info')
      import
      type(c_ptr), value :: matrix
      type(polychrome_matrix_info), intent(inout) :: info
    end function
    integer(c_int) function c_multiply(matrix, alpha, x, beta, y) &
        bind(c, name='polychrome_matrix_multiply')
      import
      type(c_ptr), value :: matrix, alpha, beta
      type(polychrome_array), value :: x, y
    end function
    integer(c_int) function polychrome_options_create(options) bind(c)
      import
      type(polychrome_options), intent(inout) :: options
    end function
    integer(c_int) function c_get(options, name, value) bind(c, name='polychrome_options_get')
      import
      type(c_ptr), value :: options
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr), intent(inout) :: value
    end function
    integer(c_int) function c_create_solver(matrix, options, solver) &
        bind(c, name='polychrome_solver_create')
      import
      type(c_ptr), value :: matrix, options
      type(c_ptr), intent(inout) :: solver
    end function
    integer(c_int) function c_create_preconditioned(matrix, options, memory, apply, user_data, &
                                                    solver) &
        bind(c, name='polychrome_solver_create_preconditioned')
      import
      type(c_ptr), value :: matrix, options, user_data
      integer(c_int), value :: memory
      type(c_funptr), value :: apply
      type(c_ptr), intent(inout) :: solver
    end function
    integer(c_int) function c_create_multigrid(matrix, options, level_count, levels, solver) &
        bind(c, name='polychrome_solver_create_multigrid')
      import
      type(c_ptr), value :: matrix, options
      integer(c_int), value :: level_count
      type(polychrome_level), intent(in) :: levels(*)
      type(c_ptr), intent(inout) :: solver
    end function
    integer(c_int) function c_create_saddle(matrix, options, fields, schur_complement, solver) &
        bind(c, name='polychrome_solver_create_saddle_point')
      import
      type(c_ptr), value :: matrix, options, fields, schur_complement
      type(c_ptr), intent(inout) :: solver
    end function
    integer(c_int) function c_create_edges(matrix, options, gradient, dimensions, coordinates, &
                                           solver) &
        bind(c, name='polychrome_solver_create_edge_elements')
      import
      type(c_ptr), value :: matrix, options, gradient
      integer(c_int), value :: dimensions
      type(polychrome_array), value :: coordinates
      type(c_ptr), intent(inout) :: solver
    end function
    integer(c_int) function c_solve(solver, b, x, result) bind(c, name='polychrome_solver_solve')
      import
      type(c_ptr), value :: solver
      type(polychrome_array), value :: b, x
      type(c_result), intent(out) :: result
    end function
    integer(c_int) function c_solve_columns(solver, column_count, b, x, results) &
        bind(c, name='polychrome_solver_solve_columns')
      import
      type(c_ptr), value :: solver
      integer(c_int), value :: column_count
      type(polychrome_array), value :: b, x
      type(c_result), intent(out) :: results(*)
    end function
    integer(c_int) function c_get_method(solver, method, preconditioner) &
        bind(c, name='polychrome_solver_get_method')
      import
      type(c_ptr), value :: solver
      type(c_ptr), intent(inout) :: method, preconditioner
    end function
    integer(c_int) function c_on_progress(solver, callback, user_data) &
        bind(c, name='polychrome_solver_on_progress')
      import
      type(c_ptr), value :: solver, user_data
      type(c_funptr), value :: callback
    end function
  end interface

contains

  ! Between the two languages

  function from_c(address) result(text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(address, letters, [c_strlen(address)])
    allocate (character(size(letters)) :: text)
    text = transfer(letters, text)
  end function

  type(c_ptr) function or_null(address)
    type(c_ptr), intent(in), optional :: address
    or_null = c_null_ptr
    if (present(address)) or_null = address
  end function

  integer(c_int) function or_else(value, default)
    integer, intent(in), optional :: value
    integer, intent(in) :: default
    or_else = default
    if (present(value)) or_else = value
  end function

  type(c_ptr) function handle_of(options)
    type(polychrome_options), intent(in), optional :: options
    handle_of = c_null_ptr
    if (present(options)) handle_of = options%handle
  end function

  ! An array of another type keeps the type 0, which the library refuses on every rank.
  subroutine pack_array(array, packed)
    class(*), intent(in), target :: array(:)
    type(argument), intent(out), target :: packed
    integer(c_int64_t) :: last
    type(c_ptr) :: ends(2)
    last = size(array, kind=c_int64_t)
    ends = c_null_ptr
    select type (array)
    type is (real(c_float))
      packed%array%type = POLYCHROME_FLOAT
      if (last > 0) ends = [c_loc(array(1)), c_loc(array(last))]
      if (has_gaps()) packed%copy = transfer([array], [0_c_int32_t])
    type is (real(c_double))
      packed%array%type = POLYCHROME_DOUBLE
      if (last > 0) ends = [c_loc(array(1)), c_loc(array(last))]
      if (has_gaps()) packed%copy = transfer([array], [0_c_int32_t])
    type is (complex(c_float))
      packed%array%type = POLYCHROME_COMPLEX_FLOAT
      if (last > 0) ends = [c_loc(array(1)), c_loc(array(last))]
      if (has_gaps()) packed%copy = transfer([array], [0_c_int32_t])
    type is (complex(c_double))
      packed%array%type = POLYCHROME_COMPLEX_DOUBLE
      if (last > 0) ends = [c_loc(array(1)), c_loc(array(last))]
      if (has_gaps()) packed%copy = transfer([array], [0_c_int32_t])
    type is (integer(c_int32_t))
      packed%array%type = POLYCHROME_INT32
      if (last > 0) ends = [c_loc(array(1)), c_loc(array(last))]
      if (has_gaps()) packed%copy = transfer([array], [0_c_int32_t])
    type is (integer(c_int64_t))
      packed%array%type = POLYCHROME_INT64
      if (last > 0) ends = [c_loc(array(1)), c_loc(array(last))]
      if (has_gaps()) packed%copy = transfer([array], [0_c_int32_t])
    end select
    packed%array%length = last
    packed%array%data = ends(1)
    if (allocated(packed%copy)) packed%array%data = c_loc(packed%copy)
  contains
    logical function has_gaps()
      integer(c_intptr_t) :: addresses(2)
      addresses = transfer(ends, addresses)
      has_gaps = last > 1 .and. addresses(2) - addresses(1) /= (last - 1)*(storage_size(array)/8)
    end function
  end subroutine

  ! Calls a C function that reads one array and writes another.
  integer function map_arrays(map, handle, input, output) result(status)
    procedure(c_map) :: map
    type(c_ptr), intent(in) :: handle
    class(*), intent(in), target :: input(:)
    class(*), intent(inout), target :: output(:)
    type(argument), target :: packed(2)
    call pack_array(input, packed(1))
    call pack_array(output, packed(2))
    status = map(handle, packed(1)%array, packed(2)%array)
    if (status == POLYCHROME_SUCCESS) call unpack_array(packed(2), output)
  end function

  ! A copy of a table, column after column. Another type than these is refused, as above.
  subroutine pack_table(table, packed)
    class(*), intent(in) :: table(:, :)
    type(argument), intent(out), target :: packed
    select type (table)
    type is (real(c_float))
      packed%array%type = POLYCHROME_FLOAT
      packed%copy = transfer([table], [0_c_int32_t])
    type is (real(c_double))
      packed%array%type = POLYCHROME_DOUBLE
      packed%copy = transfer([table], [0_c_int32_t])
    type is (complex(c_float))
      packed%array%type = POLYCHROME_COMPLEX_FLOAT
      packed%copy = transfer([table], [0_c_int32_t])
    type is (complex(c_double))
      packed%array%type = POLYCHROME_COMPLEX_DOUBLE
      packed%copy = transfer([table], [0_c_int32_t])
    end select
    packed%array%length = size(table, kind=c_int64_t)
    if (allocated(packed%copy) .and. packed%array%length > 0) packed%array%data = c_loc(packed%copy)
  end subroutine

  subroutine unpack_table(packed, table)
    type(argument), intent(in) :: packed
    class(*), intent(inout) :: table(:, :)
    type(argument) :: one
    integer(c_int64_t) :: words, column
    words = size(table, 1, c_int64_t)*storage_size(table)/32
    do column = 1, size(table, 2)
      one%copy = packed%copy((column - 1)*words + 1:column*words)
      call unpack_array(one, table(:, column))
    end do
  end subroutine

  subroutine unpack_array(packed, array)
    type(argument), intent(in) :: packed
    class(*), intent(inout) :: array(:)
    if (.not. allocated(packed%copy)) return
    select type (array)
    type is (real(c_float))
      array = transfer(packed%copy, array)
    type is (real(c_double))
      array = transfer(packed%copy, array)
    type is (complex(c_float))
      array = transfer(packed%copy, array)
    type is (complex(c_double))
      array = transfer(packed%copy, array)
    end select
  end subroutine

  ! A number of any kind as a value of this type, in `value`. Null if it is no such number.
  type(c_ptr) function scalar_as(type, number, default, value) result(address)
    integer(c_int), intent(in) :: type
    class(*), intent(in), optional :: number
    integer, intent(in) :: default
    complex(c_double), intent(out), target :: value
    address = c_null_ptr
    value = cmplx(default, kind=c_double)
    if (present(number)) then
      select type (number)
      type is (integer)
        value = cmplx(number, kind=c_double)
      type is (real(c_float))
        value = cmplx(number, kind=c_double)
      type is (real(c_double))
        value = cmplx(number, kind=c_double)
      type is (complex(c_float))
        value = cmplx(number, kind=c_double)
      type is (complex(c_double))
        value = number
      class default
        return
      end select
    end if
    if (abs(aimag(value)) > 0 .and. any(type == [POLYCHROME_FLOAT, POLYCHROME_DOUBLE])) return
    if (type == POLYCHROME_FLOAT .or. type == POLYCHROME_COMPLEX_FLOAT) then
      value = transfer(spread(cmplx(value, kind=c_float), 1, 2), value)
    end if
    address = c_loc(value)
  end function

  subroutine copy_result(plain, result)
    type(c_result), intent(in) :: plain
    type(polychrome_result), intent(out) :: result
    real(c_double), pointer :: history(:)
    type(c_attempt), pointer :: attempts(:)
    type(polychrome_level_summary), pointer :: levels(:)
    integer :: i
    result%converged = plain%reason == POLYCHROME_CONVERGED
    result%succeeded = plain%succeeded /= 0
    result%reason = plain%reason
    result%iterations = plain%iterations
    result%relative_residual = plain%relative_residual
    result%scaled_residual = plain%scaled_residual
    result%error_estimate = plain%error_estimate
    result%out_of_range = plain%out_of_range
    result%rhs_norm = plain%rhs_norm
    result%seconds = plain%seconds
    result%description = from_c(plain%description)
    result%solver = from_c(plain%solver)
    result%preconditioner = from_c(plain%preconditioner)
    allocate (result%history(plain%history_length), result%abandoned(plain%abandoned_count))
    if (plain%history_length > 0) then
      call c_f_pointer(plain%history, history, [plain%history_length])
      result%history(:) = history
    end if
    result%operator_complexity = plain%operator_complexity
    allocate (result%levels(plain%level_count))
    if (plain%level_count > 0) then
      call c_f_pointer(plain%levels, levels, [plain%level_count])
      result%levels(:) = levels
    end if
    if (plain%abandoned_count == 0) return
    call c_f_pointer(plain%abandoned, attempts, [plain%abandoned_count])
    do i = 1, size(attempts)
      result%abandoned(i)%solver = from_c(attempts(i)%solver)
      result%abandoned(i)%preconditioner = from_c(attempts(i)%preconditioner)
      result%abandoned(i)%failure = from_c(attempts(i)%failure)
      result%abandoned(i)%iterations = attempts(i)%iterations
      result%abandoned(i)%seconds = attempts(i)%seconds
    end do
  end subroutine

  ! The library

  function polychrome_last_error() result(text)
    character(:), allocatable :: text
    text = from_c(c_last_error())
  end function

  function polychrome_status_name(status) result(text)
    integer, intent(in) :: status
    character(:), allocatable :: text
    text = from_c(c_status_name(int(status, c_int)))
  end function

  function polychrome_version() result(text)
    character(:), allocatable :: text
    text = from_c(c_version())
  end function

  ! Contexts

  integer function polychrome_context_create_self(context, stream) result(status)
    type(polychrome_context), intent(inout) :: context
    type(c_ptr), intent(in), optional :: stream
    status = c_create_self(or_null(stream), context%handle)
  end function

  integer function polychrome_context_create_world(context, stream) result(status)
    type(polychrome_context), intent(inout) :: context
    type(c_ptr), intent(in), optional :: stream
    status = c_create_world(or_null(stream), context%handle)
  end function

  ! With mpi_f08, pass comm%mpi_val.
  integer function polychrome_context_create_mpi(comm, context, stream) result(status)
    integer, intent(in) :: comm
    type(polychrome_context), intent(inout) :: context
    type(c_ptr), intent(in), optional :: stream
    status = c_create_mpi(int(comm, c_int), or_null(stream), context%handle)
  end function

  integer function polychrome_context_destroy(context) result(status)
    type(polychrome_context), intent(inout) :: context
    status = c_context_destroy(context%handle)
    if (status == POLYCHROME_SUCCESS) context%handle = c_null_ptr
  end function

  integer function polychrome_context_get_rank(context, rank, ranks) result(status)
    type(polychrome_context), intent(in) :: context
    integer(c_int), intent(inout) :: rank, ranks
    status = c_get_rank(context%handle, rank, ranks)
  end function

  integer function polychrome_context_get_device(context, device) result(status)
    type(polychrome_context), intent(in) :: context
    character(:), allocatable, intent(inout) :: device
    type(c_ptr) :: text
    status = c_get_device(context%handle, text)
    if (status == POLYCHROME_SUCCESS) device = from_c(text)
  end function

  integer function polychrome_context_synchronize(context) result(status)
    type(polychrome_context), intent(in) :: context
    status = c_synchronize(context%handle)
  end function

  ! Matrices

  integer function create_csr_at(context, row_offsets, column_indices, values, matrix, base, &
                                 columns) result(status)
    type(polychrome_context), intent(in) :: context
    type(polychrome_array), intent(in) :: row_offsets, column_indices, values
    type(polychrome_matrix), intent(inout) :: matrix
    integer, intent(in), optional :: base, columns
    integer(c_int64_t) :: rows, own_columns
    rows = max(row_offsets%length - 1, 0_c_int64_t)
    own_columns = rows
    if (present(columns)) own_columns = columns
    status = c_create_csr(context%handle, rows, own_columns, or_else(base, 1), row_offsets, &
                          column_indices, values, matrix%handle)
  end function

  integer function create_csr(context, row_offsets, column_indices, values, matrix, base, &
                              columns) result(status)
    type(polychrome_context), intent(in) :: context
    class(*), intent(in), target :: row_offsets(:), column_indices(:), values(:)
    type(polychrome_matrix), intent(inout) :: matrix
    integer, intent(in), optional :: base, columns
    type(argument), target :: packed(3)
    call pack_array(row_offsets, packed(1))
    call pack_array(column_indices, packed(2))
    call pack_array(values, packed(3))
    status = create_csr_at(context, packed(1)%array, packed(2)%array, packed(3)%array, matrix, &
                           base, columns)
  end function

  integer function create_coo_at(context, rows, row_indices, column_indices, values, matrix, base, &
                                 columns) result(status)
    type(polychrome_context), intent(in) :: context
    integer, intent(in) :: rows
    type(polychrome_array), intent(in) :: row_indices, column_indices, values
    type(polychrome_matrix), intent(inout) :: matrix
    integer, intent(in), optional :: base, columns
    status = c_create_coo(context%handle, int(rows, c_int64_t), &
                          int(or_else(columns, rows), c_int64_t), or_else(base, 1), row_indices, &
                          column_indices, values, matrix%handle)
  end function

  integer function create_coo(context, rows, row_indices, column_indices, values, matrix, base, &
                              columns) result(status)
    type(polychrome_context), intent(in) :: context
    integer, intent(in) :: rows
    class(*), intent(in), target :: row_indices(:), column_indices(:), values(:)
    type(polychrome_matrix), intent(inout) :: matrix
    integer, intent(in), optional :: base, columns
    type(argument), target :: packed(3)
    call pack_array(row_indices, packed(1))
    call pack_array(column_indices, packed(2))
    call pack_array(values, packed(3))
    status = create_coo_at(context, rows, packed(1)%array, packed(2)%array, packed(3)%array, &
                           matrix, base, columns)
  end function

  integer function polychrome_matrix_create_operator(context, rows, type, apply, matrix, &
                                                     user_data, memory) result(status)
    type(polychrome_context), intent(in) :: context
    integer, intent(in) :: rows, type
    procedure(polychrome_apply_callback) :: apply
    type(polychrome_matrix), intent(inout) :: matrix
    type(c_ptr), intent(in), optional :: user_data
    integer, intent(in), optional :: memory
    status = c_create_operator(context%handle, int(rows, c_int64_t), int(type, c_int), &
                               or_else(memory, POLYCHROME_HOST), c_funloc(apply), &
                               or_null(user_data), matrix%handle)
  end function

  integer function polychrome_matrix_read(context, path, type, matrix) result(status)
    type(polychrome_context), intent(in) :: context
    character(*), intent(in) :: path
    integer, intent(in) :: type
    type(polychrome_matrix), intent(inout) :: matrix
    status = c_read(context%handle, trim(path)//c_null_char, int(type, c_int), matrix%handle)
  end function

  integer function polychrome_matrix_destroy(matrix) result(status)
    type(polychrome_matrix), intent(inout) :: matrix
    status = c_matrix_destroy(matrix%handle)
    if (status == POLYCHROME_SUCCESS) matrix%handle = c_null_ptr
  end function

  integer function polychrome_matrix_get_info(matrix, info) result(status)
    type(polychrome_matrix), intent(in) :: matrix
    type(polychrome_matrix_info), intent(inout) :: info
    status = c_get_info(matrix%handle, info)
  end function

  integer function update_matrix_at(matrix, values) result(status)
    type(polychrome_matrix), intent(in) :: matrix
    type(polychrome_array), intent(in) :: values
    status = c_update_matrix(matrix%handle, values)
  end function

  integer function update_matrix(matrix, values) result(status)
    type(polychrome_matrix), intent(in) :: matrix
    class(*), intent(in), target :: values(:)
    type(argument), target :: packed
    call pack_array(values, packed)
    status = update_matrix_at(matrix, packed%array)
  end function

  ! Arrays that are written go by value: gfortran takes intent(in) to cover what they point to.
  integer function multiply_at(matrix, x, y, alpha, beta) result(status)
    type(polychrome_matrix), intent(in) :: matrix
    type(polychrome_array), value :: x, y
    class(*), intent(in), optional :: alpha, beta
    complex(c_double), target :: factors(2)
    status = c_multiply(matrix%handle, scalar_as(x%type, alpha, 1, factors(1)), x, &
                        scalar_as(x%type, beta, 0, factors(2)), y)
  end function

  integer function multiply(matrix, x, y, alpha, beta) result(status)
    type(polychrome_matrix), intent(in) :: matrix
    class(*), intent(in), target :: x(:)
    class(*), intent(inout), target :: y(:)
    class(*), intent(in), optional :: alpha, beta
    type(argument), target :: packed(2)
    call pack_array(x, packed(1))
    call pack_array(y, packed(2))
    status = multiply_at(matrix, packed(1)%array, packed(2)%array, alpha, beta)
    if (status == POLYCHROME_SUCCESS) call unpack_array(packed(2), y)
  end function

  ! Options

  integer function polychrome_options_destroy(options) result(status)
    type(polychrome_options), intent(inout) :: options
    status = c_options_destroy(options%handle)
    if (status == POLYCHROME_SUCCESS) options%handle = c_null_ptr
  end function

  integer function set_text(options, name, value) result(status)
    type(polychrome_options), intent(in) :: options
    character(*), intent(in) :: name, value
    status = c_set(options%handle, trim(name)//c_null_char, trim(value)//c_null_char)
  end function

  integer function set_double(options, name, value) result(status)
    type(polychrome_options), intent(in) :: options
    character(*), intent(in) :: name
    real(c_double), intent(in) :: value
    status = c_set_number(options%handle, trim(name)//c_null_char, value)
  end function

  integer function set_float(options, name, value) result(status)
    type(polychrome_options), intent(in) :: options
    character(*), intent(in) :: name
    real(c_float), intent(in) :: value
    status = set_double(options, name, real(value, c_double))
  end function

  integer function set_integer(options, name, value) result(status)
    type(polychrome_options), intent(in) :: options
    character(*), intent(in) :: name
    integer, intent(in) :: value
    status = set_double(options, name, real(value, c_double))
  end function

  integer function polychrome_options_parse(options, text) result(status)
    type(polychrome_options), intent(in) :: options
    character(*), intent(in) :: text
    status = c_parse(options%handle, trim(text)//c_null_char)
  end function

  integer function polychrome_options_read(options, path) result(status)
    type(polychrome_options), intent(in) :: options
    character(*), intent(in) :: path
    status = c_read_options(options%handle, trim(path)//c_null_char)
  end function

  integer function polychrome_options_get(options, name, value) result(status)
    type(polychrome_options), intent(in) :: options
    character(*), intent(in) :: name
    character(:), allocatable, intent(inout) :: value
    type(c_ptr) :: text
    status = c_get(options%handle, trim(name)//c_null_char, text)
    if (status == POLYCHROME_SUCCESS) value = from_c(text)
  end function

  ! Assembly

  integer function create_for_vector_at(context, rows, type, indices, assembler, base) result(status)
    type(polychrome_context), intent(in) :: context
    integer, intent(in) :: rows, type
    type(polychrome_array), intent(in) :: indices
    type(polychrome_assembler), intent(inout) :: assembler
    integer, intent(in), optional :: base
    status = c_create_for_vector(context%handle, int(rows, c_int64_t), int(type, c_int), &
                                 or_else(base, 1), indices, assembler%handle)
  end function

  integer function create_for_vector(context, rows, type, indices, assembler, base) result(status)
    type(polychrome_context), intent(in) :: context
    integer, intent(in) :: rows, type
    class(*), intent(in), target :: indices(:)
    type(polychrome_assembler), intent(inout) :: assembler
    integer, intent(in), optional :: base
    type(argument), target :: packed
    call pack_array(indices, packed)
    status = create_for_vector_at(context, rows, type, packed%array, assembler, base)
  end function

  integer function create_for_matrix_at(context, rows, type, row_indices, column_indices, &
                                        assembler, base) result(status)
    type(polychrome_context), intent(in) :: context
    integer, intent(in) :: rows, type
    type(polychrome_array), intent(in) :: row_indices, column_indices
    type(polychrome_assembler), intent(inout) :: assembler
    integer, intent(in), optional :: base
    status = c_create_for_matrix(context%handle, int(rows, c_int64_t), int(type, c_int), &
                                 or_else(base, 1), row_indices, column_indices, assembler%handle)
  end function

  integer function create_for_matrix(context, rows, type, row_indices, column_indices, assembler, &
                                     base) result(status)
    type(polychrome_context), intent(in) :: context
    integer, intent(in) :: rows, type
    class(*), intent(in), target :: row_indices(:), column_indices(:)
    type(polychrome_assembler), intent(inout) :: assembler
    integer, intent(in), optional :: base
    type(argument), target :: packed(2)
    call pack_array(row_indices, packed(1))
    call pack_array(column_indices, packed(2))
    status = create_for_matrix_at(context, rows, type, packed(1)%array, packed(2)%array, &
                                  assembler, base)
  end function

  integer function polychrome_assembler_destroy(assembler) result(status)
    type(polychrome_assembler), intent(inout) :: assembler
    status = c_assembler_destroy(assembler%handle)
    if (status == POLYCHROME_SUCCESS) assembler%handle = c_null_ptr
  end function

  integer function polychrome_assembler_get_size(assembler, size) result(status)
    type(polychrome_assembler), intent(in) :: assembler
    integer, intent(inout) :: size
    integer(c_int64_t) :: wide
    status = c_get_size(assembler%handle, wide)
    if (status == POLYCHROME_SUCCESS) size = int(wide)
  end function

  integer function assemble_at(assembler, values, sums) result(status)
    type(polychrome_assembler), intent(in) :: assembler
    type(polychrome_array), intent(in) :: values, sums
    status = c_assemble(assembler%handle, values, sums)
  end function

  integer function assemble(assembler, values, sums) result(status)
    type(polychrome_assembler), intent(in) :: assembler
    class(*), intent(in) :: values(:)
    class(*), intent(inout) :: sums(:)
    status = map_arrays(c_assemble, assembler%handle, values, sums)
  end function

  integer function gather_at(assembler, x, values) result(status)
    type(polychrome_assembler), intent(in) :: assembler
    type(polychrome_array), intent(in) :: x, values
    status = c_gather(assembler%handle, x, values)
  end function

  integer function gather(assembler, x, values) result(status)
    type(polychrome_assembler), intent(in) :: assembler
    class(*), intent(in) :: x(:)
    class(*), intent(inout) :: values(:)
    status = map_arrays(c_gather, assembler%handle, x, values)
  end function

  integer function create_assembled_at(assembler, sums, matrix) result(status)
    type(polychrome_assembler), intent(in) :: assembler
    type(polychrome_array), intent(in) :: sums
    type(polychrome_matrix), intent(inout) :: matrix
    status = c_create_assembled(assembler%handle, sums, matrix%handle)
  end function

  integer function create_assembled(assembler, sums, matrix) result(status)
    type(polychrome_assembler), intent(in) :: assembler
    class(*), intent(in), target :: sums(:)
    type(polychrome_matrix), intent(inout) :: matrix
    type(argument), target :: packed
    call pack_array(sums, packed)
    status = create_assembled_at(assembler, packed%array, matrix)
  end function

  ! Solvers

  integer function polychrome_solver_create_with_preconditioner_matrix( &
    matrix, preconditioner_matrix, solver, options) result(status)
    type(polychrome_matrix), intent(in) :: matrix, preconditioner_matrix
    type(polychrome_solver), intent(inout) :: solver
    type(polychrome_options), intent(in), optional :: options
    status = c_create_separate(matrix%handle, preconditioner_matrix%handle, handle_of(options), &
                               solver%handle)
  end function

  integer function polychrome_solver_create(matrix, solver, options) result(status)
    type(polychrome_matrix), intent(in) :: matrix
    type(polychrome_solver), intent(inout) :: solver
    type(polychrome_options), intent(in), optional :: options
    status = c_create_solver(matrix%handle, handle_of(options), solver%handle)
  end function

  integer function polychrome_solver_create_preconditioned(matrix, apply, solver, options, &
                                                           user_data, memory) result(status)
    type(polychrome_matrix), intent(in) :: matrix
    procedure(polychrome_apply_callback) :: apply
    type(polychrome_solver), intent(inout) :: solver
    type(polychrome_options), intent(in), optional :: options
    type(c_ptr), intent(in), optional :: user_data
    integer, intent(in), optional :: memory
    status = c_create_preconditioned(matrix%handle, handle_of(options), &
                                     or_else(memory, POLYCHROME_HOST), c_funloc(apply), &
                                     or_null(user_data), solver%handle)
  end function

  integer function polychrome_solver_create_multigrid(matrix, levels, solver, options) &
      result(status)
    type(polychrome_matrix), intent(in) :: matrix
    type(polychrome_level), intent(in) :: levels(:)
    type(polychrome_solver), intent(inout) :: solver
    type(polychrome_options), intent(in), optional :: options
    status = c_create_multigrid(matrix%handle, handle_of(options), size(levels, kind=c_int), &
                                levels, solver%handle)
  end function

  integer function create_near_nullspace_at(matrix, vector_count, vectors, solver, options) &
      result(status)
    type(polychrome_matrix), intent(in) :: matrix
    integer, intent(in) :: vector_count
    type(polychrome_array), value :: vectors
    type(polychrome_solver), intent(inout) :: solver
    type(polychrome_options), intent(in), optional :: options
    status = c_create_modes(matrix%handle, handle_of(options), int(vector_count, c_int), vectors, &
                            solver%handle)
  end function

  ! A column for each vector.
  integer function create_near_nullspace(matrix, vectors, solver, options) result(status)
    type(polychrome_matrix), intent(in) :: matrix
    class(*), intent(in) :: vectors(:, :)
    type(polychrome_solver), intent(inout) :: solver
    type(polychrome_options), intent(in), optional :: options
    type(argument), target :: packed
    call pack_table(vectors, packed)
    status = create_near_nullspace_at(matrix, size(vectors, 2), packed%array, solver, options)
  end function

  integer function set_null_space_at(solver, vector_count, vectors, left_vectors) result(status)
    type(polychrome_solver), intent(in) :: solver
    integer, intent(in) :: vector_count
    type(polychrome_array), value :: vectors
    type(polychrome_array), intent(in), optional :: left_vectors
    status = c_set_null_space(solver%handle, int(vector_count, c_int), vectors, left_vectors)
  end function

  ! A column for each vector.
  integer function set_null_space(solver, vectors, left_vectors) result(status)
    type(polychrome_solver), intent(in) :: solver
    class(*), intent(in) :: vectors(:, :)
    class(*), intent(in), optional :: left_vectors(:, :)
    type(argument), target :: right, left
    call pack_table(vectors, right)
    if (present(left_vectors)) then
      call pack_table(left_vectors, left)
      status = set_null_space_at(solver, size(vectors, 2), right%array, left%array)
    else
      status = set_null_space_at(solver, size(vectors, 2), right%array)
    end if
  end function

  integer function create_rigid_body_at(matrix, dimensions, coordinates, solver, options) &
      result(status)
    type(polychrome_matrix), intent(in) :: matrix
    integer, intent(in) :: dimensions
    type(polychrome_array), value :: coordinates
    type(polychrome_solver), intent(inout) :: solver
    type(polychrome_options), intent(in), optional :: options
    status = c_create_body(matrix%handle, handle_of(options), int(dimensions, c_int), coordinates, &
                           solver%handle)
  end function

  ! A column for each node.
  integer function create_rigid_body(matrix, coordinates, solver, options) result(status)
    type(polychrome_matrix), intent(in) :: matrix
    class(*), intent(in) :: coordinates(:, :)
    type(polychrome_solver), intent(inout) :: solver
    type(polychrome_options), intent(in), optional :: options
    type(argument), target :: packed
    call pack_table(coordinates, packed)
    status = create_rigid_body_at(matrix, size(coordinates, 1), packed%array, solver, options)
  end function

  integer function polychrome_solver_create_saddle_point(matrix, solver, options, fields, &
                                                         schur_complement) result(status)
    type(polychrome_matrix), intent(in) :: matrix
    type(polychrome_solver), intent(inout) :: solver
    type(polychrome_options), intent(in), optional :: options
    integer(c_int32_t), intent(in), optional, target :: fields(:)
    type(polychrome_matrix), intent(in), optional :: schur_complement
    type(argument), target :: packed
    type(c_ptr) :: given(2)
    given = c_null_ptr
    if (present(fields)) then
      call pack_array(fields, packed)
      given(1) = c_loc(packed%array)
    end if
    if (present(schur_complement)) given(2) = schur_complement%handle
    status = c_create_saddle(matrix%handle, handle_of(options), given(1), given(2), solver%handle)
  end function

  integer function create_edge_elements_at(matrix, gradient, dimensions, coordinates, solver, &
                                           options) result(status)
    type(polychrome_matrix), intent(in) :: matrix, gradient
    integer, intent(in) :: dimensions
    type(polychrome_array), value :: coordinates
    type(polychrome_solver), intent(inout) :: solver
    type(polychrome_options), intent(in), optional :: options
    status = c_create_edges(matrix%handle, handle_of(options), gradient%handle, &
                            int(dimensions, c_int), coordinates, solver%handle)
  end function

  ! A column for each node.
  integer function create_edge_elements(matrix, gradient, coordinates, solver, options) &
      result(status)
    type(polychrome_matrix), intent(in) :: matrix, gradient
    class(*), intent(in) :: coordinates(:, :)
    type(polychrome_solver), intent(inout) :: solver
    type(polychrome_options), intent(in), optional :: options
    type(argument), target :: packed
    call pack_table(coordinates, packed)
    status = create_edge_elements_at(matrix, gradient, size(coordinates, 1), packed%array, solver, &
                                     options)
  end function

  integer function polychrome_solver_destroy(solver) result(status)
    type(polychrome_solver), intent(inout) :: solver
    status = c_solver_destroy(solver%handle)
    if (status == POLYCHROME_SUCCESS) solver%handle = c_null_ptr
  end function

  integer function solve_at(solver, b, x, result) result(status)
    type(polychrome_solver), intent(in) :: solver
    type(polychrome_array), value :: b, x
    type(polychrome_result), intent(inout) :: result
    type(c_result) :: plain
    status = c_solve(solver%handle, b, x, plain)
    if (status == POLYCHROME_SUCCESS) call copy_result(plain, result)
  end function

  integer function solve(solver, b, x, result) result(status)
    type(polychrome_solver), intent(in) :: solver
    class(*), intent(in), target :: b(:)
    class(*), intent(inout), target :: x(:)
    type(polychrome_result), intent(inout) :: result
    type(argument), target :: packed(2)
    call pack_array(b, packed(1))
    call pack_array(x, packed(2))
    status = solve_at(solver, packed(1)%array, packed(2)%array, result)
    if (status == POLYCHROME_SUCCESS) call unpack_array(packed(2), x)
  end function

  integer function solve_columns_at(solver, b, x, results) result(status)
    type(polychrome_solver), intent(in) :: solver
    type(polychrome_array), value :: b, x
    type(polychrome_result), intent(inout) :: results(:)
    type(c_result) :: plain(size(results))
    integer :: column
    status = c_solve_columns(solver%handle, size(results), b, x, plain)
    if (status /= POLYCHROME_SUCCESS) return
    do column = 1, size(results)
      call copy_result(plain(column), results(column))
    end do
  end function

  integer function solve_columns(solver, b, x, results) result(status)
    type(polychrome_solver), intent(in) :: solver
    class(*), intent(in), target :: b(:, :)
    class(*), intent(inout), target :: x(:, :)
    type(polychrome_result), intent(inout) :: results(:)
    type(argument), target :: packed(2)
    call pack_table(b, packed(1))
    call pack_table(x, packed(2))
    status = solve_columns_at(solver, packed(1)%array, packed(2)%array, results)
    if (status == POLYCHROME_SUCCESS) call unpack_table(packed(2), x)
  end function

  integer function update_solver_at(solver, values) result(status)
    type(polychrome_solver), intent(in) :: solver
    type(polychrome_array), intent(in) :: values
    status = c_update_solver(solver%handle, values)
  end function

  integer function update_solver(solver, values) result(status)
    type(polychrome_solver), intent(in) :: solver
    class(*), intent(in), target :: values(:)
    type(argument), target :: packed
    call pack_array(values, packed)
    status = update_solver_at(solver, packed%array)
  end function

  integer function update_operator_at(solver, values) result(status)
    type(polychrome_solver), intent(in) :: solver
    type(polychrome_array), intent(in) :: values
    status = c_update_operator(solver%handle, values)
  end function

  integer function update_operator(solver, values) result(status)
    type(polychrome_solver), intent(in) :: solver
    class(*), intent(in), target :: values(:)
    type(argument), target :: packed
    call pack_array(values, packed)
    status = update_operator_at(solver, packed%array)
  end function

  integer function update_separate_at(solver, values) result(status)
    type(polychrome_solver), intent(in) :: solver
    type(polychrome_array), intent(in) :: values
    status = c_update_separate(solver%handle, values)
  end function

  integer function update_separate(solver, values) result(status)
    type(polychrome_solver), intent(in) :: solver
    class(*), intent(in), target :: values(:)
    type(argument), target :: packed
    call pack_array(values, packed)
    status = update_separate_at(solver, packed%array)
  end function

  integer function precondition_at(solver, r, z) result(status)
    type(polychrome_solver), intent(in) :: solver
    type(polychrome_array), intent(in) :: r, z
    status = c_precondition(solver%handle, r, z)
  end function

  integer function precondition(solver, r, z) result(status)
    type(polychrome_solver), intent(in) :: solver
    class(*), intent(in) :: r(:)
    class(*), intent(inout) :: z(:)
    status = map_arrays(c_precondition, solver%handle, r, z)
  end function

  integer function change_text(solver, name, value) result(status)
    type(polychrome_solver), intent(in) :: solver
    character(*), intent(in) :: name, value
    status = c_change(solver%handle, trim(name)//c_null_char, trim(value)//c_null_char)
  end function

  integer function change_double(solver, name, value) result(status)
    type(polychrome_solver), intent(in) :: solver
    character(*), intent(in) :: name
    real(c_double), intent(in) :: value
    status = c_change_number(solver%handle, trim(name)//c_null_char, value)
  end function

  integer function change_float(solver, name, value) result(status)
    type(polychrome_solver), intent(in) :: solver
    character(*), intent(in) :: name
    real(c_float), intent(in) :: value
    status = change_double(solver, name, real(value, c_double))
  end function

  integer function change_integer(solver, name, value) result(status)
    type(polychrome_solver), intent(in) :: solver
    character(*), intent(in) :: name
    integer, intent(in) :: value
    status = change_double(solver, name, real(value, c_double))
  end function

  integer function write_system_at(solver, b, matrix_path, rhs_path) result(status)
    type(polychrome_solver), intent(in) :: solver
    type(polychrome_array), intent(in) :: b
    character(*), intent(in) :: matrix_path, rhs_path
    status = c_write_system(solver%handle, b, trim(matrix_path)//c_null_char, &
                            trim(rhs_path)//c_null_char)
  end function

  integer function write_system(solver, b, matrix_path, rhs_path) result(status)
    type(polychrome_solver), intent(in) :: solver
    class(*), intent(in), target :: b(:)
    character(*), intent(in) :: matrix_path, rhs_path
    type(argument), target :: packed
    call pack_array(b, packed)
    status = write_system_at(solver, packed%array, matrix_path, rhs_path)
  end function

  integer function polychrome_solver_get_method_tree(solver, tree) result(status)
    type(polychrome_solver), intent(in) :: solver
    character(:), allocatable, intent(inout) :: tree
    type(c_ptr) :: text
    status = c_get_tree(solver%handle, text)
    if (status == POLYCHROME_SUCCESS) tree = from_c(text)
  end function

  integer function polychrome_solver_get_method(solver, method, preconditioner) result(status)
    type(polychrome_solver), intent(in) :: solver
    character(:), allocatable, intent(inout) :: method, preconditioner
    type(c_ptr) :: texts(2)
    status = c_get_method(solver%handle, texts(1), texts(2))
    if (status /= POLYCHROME_SUCCESS) return
    method = from_c(texts(1))
    preconditioner = from_c(texts(2))
  end function

  ! Without a callback, removes the one that is there.
  integer function polychrome_solver_on_progress(solver, callback, user_data) result(status)
    type(polychrome_solver), intent(in) :: solver
    procedure(polychrome_progress_callback), optional :: callback
    type(c_ptr), intent(in), optional :: user_data
    type(c_funptr) :: address
    address = c_null_funptr
    if (present(callback)) address = c_funloc(callback)
    status = c_on_progress(solver%handle, address, or_null(user_data))
  end function

end module

! The Fortran module against dense algebra: each type, sections, callbacks, strings and errors.
module fortran_callbacks
  use, intrinsic :: iso_c_binding
  implicit none
contains
  ! y = (the number at user_data) x. Fails if that is 0.
  integer(c_int) function scale_by(user_data, rows, x, y, stream) bind(c)
    type(c_ptr), value :: user_data, x, y, stream
    integer(c_int64_t), value :: rows
    real(c_double), pointer :: factor, from(:), to(:)
    call c_f_pointer(user_data, factor)
    call c_f_pointer(x, from, [rows])
    call c_f_pointer(y, to, [rows])
    to = factor*from
    scale_by = merge(0, 9, abs(factor) > 0 .and. .not. c_associated(stream, x))
  end function

  subroutine keep_last(user_data, iteration, relative_residual) bind(c)
    type(c_ptr), value :: user_data
    integer(c_int), value :: iteration
    real(c_double), value :: relative_residual
    real(c_double), pointer :: last(:)
    call c_f_pointer(user_data, last, [2])
    last = [real(iteration, c_double), relative_residual]
  end subroutine
end module

program fortran_test
  use, intrinsic :: iso_c_binding
  use fortran_callbacks
  use polychrome
  implicit none

  integer, parameter :: sp = c_float, dp = c_double
  integer, parameter :: offsets(4) = [1, 3, 6, 8], rows(7) = [1, 1, 2, 2, 2, 3, 3]
  integer, parameter :: columns(7) = [1, 2, 1, 2, 3, 2, 3]
  real(dp), parameter :: values(7) = [4, -1, -2, 5, -1, -3, 6], answer(3) = [1, 2, 3]
  real(dp), parameter :: b(3) = matmul(reshape([4, -2, 0, -1, 5, -3, 0, -1, 6], [3, 3]), answer)
  complex(dp), parameter :: i = (0, 1)
  type(polychrome_context) :: context
  type(polychrome_matrix) :: matrix
  type(polychrome_solver) :: solver
  type(polychrome_options) :: options
  type(polychrome_result) :: result

  call ok(polychrome_context_create_self(context))
  call ok(polychrome_options_create(options))
  call test_types()
  call test_sections_and_addresses()
  call test_callbacks()
  call test_amg()
  call test_null_space()
  call test_structures()
  call test_multigrid()
  call test_texts_and_errors()
  call test_assembly()
  call test_between_solves()
  call ok(polychrome_options_destroy(options))
  call ok(polychrome_context_synchronize(context))
  call ok(polychrome_context_destroy(context))
  call ok(polychrome_finalize())

contains

  subroutine require(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop what//'; the last error: '//polychrome_last_error()
  end subroutine

  subroutine gives(expected, status)
    integer, intent(in) :: expected, status
    call require(status == expected, polychrome_status_name(status))
  end subroutine

  subroutine ok(status)
    integer, intent(in) :: status
    call gives(POLYCHROME_SUCCESS, status)
  end subroutine

  subroutine test_assembly()
    type(polychrome_assembler) :: of_a, of_b
    real(dp) :: sums(7), rhs(3), x(3), gathered(8)
    integer :: entries
    ! Each entry comes in two halves, and one contribution is skipped.
    call ok(polychrome_assembler_create_matrix(context, 3, POLYCHROME_DOUBLE, [rows, rows, -1], &
                                               [columns, columns, 2], of_a))
    call ok(polychrome_assembler_get_size(of_a, entries))
    call ok(polychrome_assembler_assemble(of_a, [values/2, values/2, 9.0_dp], sums))
    call require(entries == 7 .and. all(abs(sums - values) < 1e-14_dp), 'assembled entries')
    call ok(polychrome_assembler_create_vector(context, 3, POLYCHROME_DOUBLE, [3, 1, -1, 2], of_b))
    call ok(polychrome_assembler_assemble(of_b, [b(3), b(1), 9.0_dp, b(2)], rhs))
    call ok(polychrome_matrix_create_assembled(of_a, sums, matrix))
    x = 0
    call solve_once(rhs, x)
    call ok(polychrome_assembler_gather(of_b, x, gathered(1:8:2)))
    call require(all(abs(gathered(1:8:2) - [3, 1, 0, 2]) < 1e-7_dp), 'gathered values')
    call ok(polychrome_assembler_destroy(of_a))
    call ok(polychrome_assembler_destroy(of_b))
    call ok(polychrome_matrix_destroy(matrix))
  end subroutine

  subroutine test_between_solves()
    type(polychrome_options) :: direct
    character(:), allocatable :: tree
    real(dp) :: z(3)
    call ok(polychrome_options_create(direct))
    call ok(polychrome_options_parse(direct, 'preconditioner=direct restart=4   '))
    call gives(POLYCHROME_BAD_FILE, polychrome_options_read(direct, 'absent.json'))
    call ok(polychrome_matrix_create_csr(context, offsets, columns, values, matrix))
    call ok(polychrome_solver_create_with_preconditioner_matrix(matrix, matrix, solver, direct))
    call ok(polychrome_solver_update_preconditioner_values(solver, 2*values))
    call ok(polychrome_solver_update_operator_values(solver, 4*values))
    call ok(polychrome_solver_precondition(solver, b, z))
    call require(all(abs(z - answer/2) < 1e-13_dp), 'the preconditioner alone')
    call ok(polychrome_solver_set_option(solver, 'tolerance', 1e-12_dp))
    call ok(polychrome_solver_set_option(solver, 'max_iterations', 5))
    call ok(polychrome_solver_set_option(solver, 'absolute_tolerance', '1e-20'))
    call ok(polychrome_solver_solve(solver, b, z, result))
    call require(all(abs(z - answer/4) < 1e-11_dp), 'the new operator')
    call ok(polychrome_solver_get_method_tree(solver, tree))
    call require(index(tree, '1e-12 absolute_tolerance=1e-20 max_iterations=5 restart=4') > 0, tree)
    call gives(POLYCHROME_BAD_FILE, polychrome_solver_write_system(solver, b, 'A.txt', 'b.txt'))
    call ok(polychrome_solver_destroy(solver))
    call ok(polychrome_matrix_destroy(matrix))
    call ok(polychrome_options_destroy(direct))
  end subroutine

  subroutine solve_once(rhs, x)
    class(*), intent(in) :: rhs(:)
    class(*), intent(inout) :: x(:)
    call ok(polychrome_solver_create(matrix, solver))
    call ok(polychrome_solver_solve(solver, rhs, x, result))
    call require(result%converged, result%description)
    call ok(polychrome_solver_destroy(solver))
  end subroutine

  subroutine test_types()
    real(sp) :: s(3) = 0, sy(3) = 1
    real(dp) :: d(3) = 0
    complex(sp) :: c(3) = 0, cy(3) = 0
    complex(dp) :: z(3) = 0
    call ok(polychrome_matrix_create_csr(context, offsets, columns, real(values, sp), matrix))
    call solve_once(real(b, sp), s)
    call ok(polychrome_matrix_multiply(matrix, s, sy, alpha=2.0_dp, beta=-1))
    call require(all(abs(s - answer) < 1e-3) .and. all(abs(sy - (2*b - 1)) < 1e-2), 'float')
    call ok(polychrome_matrix_create_csr(context, int(offsets - 1, c_int64_t), columns - 1, &
                                         values, matrix, base=0))
    call solve_once(b, d)
    call require(all(abs(d - answer) < 1e-6), 'double')
    call ok(polychrome_matrix_create_coo(context, 3, rows, columns, cmplx(i*values, kind=sp), matrix))
    call solve_once(cmplx(b, kind=sp), c)
    call ok(polychrome_matrix_multiply(matrix, c, cy, alpha=i))
    call require(all(abs(c + i*answer) < 1e-3) .and. all(abs(cy - i*b) < 1e-2), 'complex float')
    call ok(polychrome_matrix_create_coo(context, 3, int(rows, c_int64_t), &
                                         int(columns, c_int64_t), i*values, matrix))
    call solve_once(i*b, z)
    call require(all(abs(z - answer) < 1e-6), 'complex double')
  end subroutine

  subroutine test_sections_and_addresses()
    real(dp), target :: table(2, 3), x(3), y(3), doubled(7)
    type(polychrome_matrix_info) :: info
    integer :: pairs(2, 7)
    pairs(1, :) = rows
    pairs(2, :) = columns
    call ok(polychrome_matrix_create_coo(context, 3, pairs(1, :), pairs(2, :), values, matrix))
    call ok(polychrome_matrix_get_info(matrix, info))
    call require(info%type == POLYCHROME_DOUBLE .and. info%entries == 7 .and. &
                 info%global_columns == 3, 'info')
    table(1, :) = b
    table(2, :) = 0
    call ok(polychrome_solver_create(matrix, solver))
    call ok(polychrome_solver_solve(solver, table(1, :), table(2, 3:1:-1), result))
    call require(all(abs(table(2, 3:1:-1) - answer) + abs(table(1, :) - b) < 1e-6), 'sections')

    doubled = 2*values
    call ok(polychrome_solver_update_values(solver, doubled))
    x = 0
    y = b
    call ok(polychrome_solver_solve(solver, at(y), at(x), result))
    call require(all(abs(2*x - answer) < 1e-6), 'addresses')
    call ok(polychrome_matrix_update_values(matrix, doubled))
    call ok(polychrome_matrix_multiply(matrix, answer, y))
    call require(all(abs(y - 2*b) < 1e-12), 'updated product')
  end subroutine

  type(polychrome_array) function at(vector)
    real(dp), intent(in), target :: vector(3)
    at = polychrome_array(POLYCHROME_DOUBLE, POLYCHROME_HOST, 3, c_loc(vector))
  end function

  subroutine test_callbacks()
    real(dp), target, volatile :: factor, inverse, last(2)
    real(dp) :: x(3)
    factor = 4
    inverse = 0.25
    x = 0
    call ok(polychrome_matrix_create_operator(context, 3, POLYCHROME_DOUBLE, scale_by, matrix, &
                                              c_loc(factor)))
    call ok(polychrome_solver_create_preconditioned(matrix, scale_by, solver, &
                                                    user_data=c_loc(inverse)))
    call ok(polychrome_solver_on_progress(solver, keep_last, c_loc(last)))
    call ok(polychrome_solver_solve(solver, b, x, result))
    call require(all(abs(4*x - b) < 1e-9) .and. result%preconditioner == 'user', 'callbacks')
    call require(nint(last(1)) == result%iterations .and. &
                 size(result%history) == result%iterations, 'progress')
    factor = 0
    call gives(POLYCHROME_CALLBACK_FAILED, polychrome_solver_solve(solver, b, x, result))
  end subroutine

  subroutine test_multigrid()
    type(polychrome_matrix) :: prolongation
    character(:), allocatable :: method, preconditioner
    call ok(polychrome_matrix_create_csr(context, offsets, columns, values, matrix))
    call ok(polychrome_matrix_create_csr(context, [1, 2, 3, 4], [1, 1, 1], &
                                         [0.5_dp, 1.0_dp, 0.5_dp], prolongation, columns=1))
    call ok(polychrome_solver_create_multigrid(matrix, [polychrome_level(prolongation)], solver))
    call ok(polychrome_solver_get_method(solver, method, preconditioner))
    call require(preconditioner == 'multigrid', preconditioner)
  end subroutine

  ! Springs join the nodes of a chain in a plane to their neighbours, and to the ground.
  subroutine test_amg()
    ! Roots lie 3 or more apart, which leaves at most 120 coarse rows: few enough to invert.
    integer, parameter :: n = 180
    real(dp) :: nodes(3, n/2), vectors(n, 2), known(n), rhs(n), x(n)
    integer :: k
    call ok(polychrome_matrix_create_coo(context, n, [(k, k=1, n), (k, k=3, n), (k, k=1, n - 2)], &
                                         [(k, k=1, n), (k, k=1, n - 2), (k, k=3, n)], &
                                         [(2.1_dp, k=1, n), (-1.0_dp, k=5, 2*n)], matrix))
    known = [(sin(real(k, dp)), k=1, n)]
    rhs = 2.1_dp*known - eoshift(known, 2) - eoshift(known, -2)
    nodes = reshape([(k, 0, mod(k, 2), k=1, n/2)], shape(nodes))
    vectors = reshape([(mod(k, 2), k=1, n), (mod(k + 1, 2), k=1, n)], shape(vectors))
    do k = 2, 3
      if (k == 2) call ok(polychrome_solver_create_near_nullspace(matrix, vectors, solver))
      if (k == 3) call ok(polychrome_solver_create_rigid_body(matrix, nodes(1:3:2, :), solver))
      x = 0
      call ok(polychrome_solver_solve(solver, rhs, x, result))
      call require(all(abs(x - known) < 1e-5) .and. size(result%levels) == 2, 'amg')
      call require(result%levels(1)%rows == n .and. result%levels(1)%entries == 3*n - 4 .and. &
                   all(result%levels%ranks == 1) .and. result%levels(1)%setup_seconds > 0, 'levels')
      call require(mod(int(result%levels(2)%rows), k) == 0, 'a coarse row for each vector')
      call require(abs(result%operator_complexity*(3*n - 4) - &
                       real(sum(result%levels%entries), dp)) < 1e-9, 'complexity')
    end do
    call gives(POLYCHROME_BAD_VALUE, &
               polychrome_solver_create_rigid_body(matrix, transpose(nodes), solver))
    call gives(POLYCHROME_TYPE_MISMATCH, &
               polychrome_solver_create_near_nullspace(matrix, real(vectors, sp), solver))
    call gives(POLYCHROME_SIZE_MISMATCH, polychrome_solver_create_rigid_body( &
               matrix, 2, polychrome_array(POLYCHROME_DOUBLE), solver))
  end subroutine

  ! Two unknowns that are tied to add up to 3, and the edges of one triangle.
  subroutine test_structures()
    type(polychrome_matrix) :: gradient
    real(dp) :: x(3)
    call ok(polychrome_matrix_create_csr(context, [1, 3, 5, 7], [1, 3, 2, 3, 1, 2], &
                                         [real(dp) :: 2, 1, 2, 1, 1, 1], matrix))
    call ok(polychrome_solver_create_saddle_point(matrix, solver, fields=[0, 0, 1]))
    x = 0
    call ok(polychrome_solver_solve(solver, [real(dp) :: 1, 3, 3], x, result))
    call require(all(abs(x - [1, 2, -1]) < 1e-7), 'saddle point')
    call ok(polychrome_matrix_create_csr(context, [1, 4, 7, 10], [1, 2, 3, 1, 2, 3, 1, 2, 3], &
                                         [real(dp) :: 2, 1, 1, 1, 2, 1, 1, 1, 2], matrix))
    call ok(polychrome_matrix_create_csr(context, [1, 3, 5, 7], [1, 2, 2, 3, 3, 1], &
                                         [real(dp) :: -1, 1, -1, 1, -1, 1], gradient))
    call ok(polychrome_solver_create_edge_elements( &
            matrix, gradient, reshape([real(dp) :: 0, 0, 1, 0, 0, 1], [2, 3]), solver))
    call ok(polychrome_solver_solve(solver, [real(dp) :: 7, 8, 9], x, result))
    call require(all(abs(x - [1, 2, 3]) < 1e-7), 'edge elements')
  end subroutine

  subroutine test_null_space()
    real(dp), parameter :: null_vector(2, 1) = reshape([2, -1], [2, 1])
    real(dp) :: x(2), table(3, 2)
    type(polychrome_result) :: results(2)
    integer :: k
    call ok(polychrome_matrix_create_csr(context, [1, 3, 5], [1, 2, 1, 2], &
                                         [1.0_dp, 2.0_dp, 2.0_dp, 4.0_dp], matrix))
    call ok(polychrome_solver_create(matrix, solver))
    do k = 1, 2
      if (k == 1) call ok(polychrome_solver_set_null_space(solver, null_vector))
      if (k == 2) call ok(polychrome_solver_set_null_space(solver, null_vector, null_vector))
      x = 0
      call ok(polychrome_solver_solve(solver, [7.0_dp, 9.0_dp], x, result))
      call require(result%reason == POLYCHROME_INCONSISTENT .and. .not. result%succeeded .and. &
                   all(abs(x - [1, 2]) < 1e-7), 'least squares')
      call require(abs(result%out_of_range**2 - 5/130.0_dp) < 1e-9, 'out of range')
    end do
    call ok(polychrome_solver_solve(solver, [5.0_dp, 10.0_dp], x, result))
    call require(result%succeeded .and. result%error_estimate < 1e-6 .and. &
                 result%scaled_residual < 1e-8, 'in range')
    table = 0
    call ok(polychrome_solver_solve(solver, reshape([real(dp) :: 7, 9, 10, 20], [2, 2]), &
                                    table(2:, :), results))
    call require(all(abs([table] - [0, 1, 2, 0, 2, 4]) < 1e-7) .and. results(2)%succeeded .and. &
                 results(1)%reason == POLYCHROME_INCONSISTENT, 'two columns')
  end subroutine

  subroutine test_texts_and_errors()
    character(20) :: padded = 'restart'
    character(:), allocatable :: text
    real(dp) :: x(3), none(0)
    x = 0
    call ok(polychrome_options_set(options, padded, 12))
    call ok(polychrome_options_get(options, 'restart', text))
    call require(text == '12' .and. len(text) == 2, 'option')
    call ok(polychrome_options_set(options, 'solver', 'gmres   '))
    call gives(POLYCHROME_UNKNOWN_OPTION, polychrome_options_set(options, 'colour', 1.0))
    call require(index(polychrome_last_error(), '"colour"') > 0, 'error text')
    call gives(POLYCHROME_BAD_FILE, &
               polychrome_matrix_read(context, 'absent.mtx', POLYCHROME_DOUBLE, matrix))
    call ok(polychrome_solver_create(matrix, solver, options))
    call gives(POLYCHROME_SIZE_MISMATCH, polychrome_solver_solve(solver, none, x, result))
    call gives(POLYCHROME_TYPE_MISMATCH, polychrome_solver_solve(solver, real(b, sp), x, result))
    call gives(POLYCHROME_BAD_ENUM, polychrome_solver_solve(solver, b > 0, x, result))
    call ok(polychrome_solver_solve(solver, b, x, result))
    call require(result%solver == 'gmres' .and. size(result%abandoned) == 0, 'result')
    call ok(polychrome_matrix_destroy(matrix))
    call gives(POLYCHROME_NULL_HANDLE, polychrome_matrix_multiply(matrix, b, x))
  end subroutine

end program

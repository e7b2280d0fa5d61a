! A damped wave on a string that is shaken at one end: a complex system, given entry by entry.
! Runs alone, or under mpirun.
program damped_wave
  use, intrinsic :: iso_fortran_env, only: error_unit, real64
  use polychrome
  implicit none

  integer, parameter :: n = 100
  complex(real64), parameter :: wavenumber = (0.3_real64, 0.02_real64), one = 1
  type(polychrome_context) :: context
  type(polychrome_matrix) :: matrix
  type(polychrome_options) :: options
  type(polychrome_solver) :: solver
  type(polychrome_result) :: result
  integer :: rank, ranks, row, column, entries, rows(3*n), columns(3*n)
  complex(real64) :: values(3*n), force(n), wave(n)

  call check(polychrome_context_create_world(context))
  call check(polychrome_context_get_rank(context, rank, ranks))

  entries = 0
  do row = rank*n + 1, rank*n + n
    do column = max(row - 1, 1), min(row + 1, ranks*n)
      entries = entries + 1
      rows(entries) = row
      columns(entries) = column
      values(entries) = merge(2 - wavenumber**2, -one, column == row)
    end do
  end do
  call check(polychrome_matrix_create_coo(context, n, rows(:entries), columns(:entries), &
                                          values(:entries), matrix))

  call check(polychrome_options_create(options))
  call check(polychrome_options_set(options, 'tolerance', 1e-10_real64))
  call check(polychrome_solver_create(matrix, solver, options))

  force = 0
  if (rank == 0) force(1) = 1
  wave = 0
  call check(polychrome_solver_solve(solver, force, wave, result))
  if (.not. result%succeeded) error stop result%description
  if (rank == 0) then
    print '(a, f8.6, a, i0, 4a)', 'amplitude ', abs(wave(n/2)), ' at point 50, after ', &
      result%iterations, ' iterations of ', result%solver, ' with ', result%preconditioner
  end if

  call check(polychrome_solver_destroy(solver))
  call check(polychrome_options_destroy(options))
  call check(polychrome_matrix_destroy(matrix))
  call check(polychrome_context_destroy(context))
  call check(polychrome_finalize())

contains

  subroutine check(status)
    integer, intent(in) :: status
    if (status == POLYCHROME_SUCCESS) return
    write (error_unit, '(3a)') polychrome_status_name(status), ': ', polychrome_last_error()
    error stop 2
  end subroutine

end program

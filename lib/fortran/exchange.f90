! Exchanges: ekman/exchange.h. A rank without cells on one side passes an empty array for it.
!
! An array that C borrows is a pointer argument, so the caller's must be a target or a pointer, and
! the compiler never passes a copy in its place. The pointer's gaps are lost once it is passed on,
! so shim_is_dense is called first.
module ekman_exchange_module
    use ekman_common_module
    use ekman_plan_module
    implicit none
    private
    public :: ekman_exchange, ekman_exchange_create, ekman_exchange_destroy, &
              ekman_exchange_set_missing, ekman_exchange_set_rule, ekman_exchange_set_limit, &
              ekman_exchange_set_min_coverage, ekman_exchange_set_coverage, ekman_exchange_run, &
              ekman_exchange_begin, ekman_exchange_end
    public :: check_exchange_arrays

    type, extends(handle) :: ekman_exchange
        private
        integer :: kind = real64
        type(field_shape) :: source, target
    end type

    interface ekman_exchange_set_missing
        module procedure set_missing_real32, set_missing_real64
    end interface

    interface ekman_exchange_set_coverage
        module procedure set_coverage_real32, set_coverage_real64, set_no_coverage
    end interface

    interface ekman_exchange_run
        module procedure run_real32, run_real64, run_in_place_real32, run_in_place_real64
    end interface

    interface ekman_exchange_begin
        module procedure begin_real32, begin_real64, begin_in_place_real32, begin_in_place_real64
    end interface

contains

    ! `kind` is real32 or real64. By default there is one level, and levels are slowest.
    subroutine ekman_exchange_create(plan, kind, exchange, levels, layout, stat, errmsg)
        type(ekman_plan), intent(in) :: plan
        integer, intent(in) :: kind
        type(ekman_exchange), intent(out) :: exchange
        integer, intent(in), optional :: levels, layout
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        type(c_ptr) :: made
        integer :: status

        exchange%kind = kind
        exchange%source = field_of(cell_shape(), levels, layout)
        exchange%target = exchange%source
        call get_plan_cells(plan, exchange%source%cells, exchange%target%cells)

        if (kind /= real32 .and. kind /= real64) then
            call reject(plan, "the kind of an exchange must be real32 or real64, not "// &
                        decimal(int(kind, int64)), status)
        end if
        status = c_exchange_create(object_of(plan), &
                                   merge(ekman_float, ekman_double, kind == real32), &
                                   exchange%source%levels, exchange%source%layout, made)
        call make_child(exchange, made, plan, status, stat, errmsg)
    end subroutine

    subroutine ekman_exchange_destroy(exchange)
        type(ekman_exchange), intent(inout) :: exchange

        call release(exchange, c_exchange_destroy)
    end subroutine

    subroutine set_missing_real32(exchange, missing, stat, errmsg)
        type(ekman_exchange), intent(in) :: exchange
        real(real32), intent(in) :: missing
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        integer :: status

        ! The kinds must match, because 1e20 in real32 is not equal to 1e20 in real64.
        status = ekman_ok
        call check_kind(exchange, real32, status)
        if (status == ekman_ok) call set_missing_real64(exchange, real(missing, real64), status)
        call report(exchange, status, stat, errmsg)
    end subroutine

    subroutine set_missing_real64(exchange, missing, stat, errmsg)
        type(ekman_exchange), intent(in) :: exchange
        real(real64), intent(in) :: missing
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(exchange, c_exchange_set_missing(object_of(exchange), missing), stat, errmsg)
    end subroutine

    subroutine ekman_exchange_set_rule(exchange, rule, stat, errmsg)
        type(ekman_exchange), intent(in) :: exchange
        integer, intent(in) :: rule
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(exchange, c_exchange_set_rule(object_of(exchange), rule), stat, errmsg)
    end subroutine

    subroutine ekman_exchange_set_min_coverage(exchange, fraction, stat, errmsg)
        type(ekman_exchange), intent(in) :: exchange
        real(real64), intent(in) :: fraction
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(exchange, c_exchange_set_min_coverage(object_of(exchange), fraction), stat, &
                    errmsg)
    end subroutine

    subroutine ekman_exchange_set_limit(exchange, limit, stat, errmsg)
        type(ekman_exchange), intent(in) :: exchange
        logical, intent(in) :: limit
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(exchange, c_exchange_set_limit(object_of(exchange), logical(limit, c_bool)), &
                    stat, errmsg)
    end subroutine

    subroutine set_coverage_real32(exchange, coverage, stat, errmsg)
        type(ekman_exchange), intent(in) :: exchange
        real(real32), intent(in), pointer :: coverage(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(exchange, set_coverage(exchange, real32, shim_is_dense(coverage), coverage), &
                    stat, errmsg)
    end subroutine

    subroutine set_coverage_real64(exchange, coverage, stat, errmsg)
        type(ekman_exchange), intent(in) :: exchange
        real(real64), intent(in), pointer :: coverage(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(exchange, set_coverage(exchange, real64, shim_is_dense(coverage), coverage), &
                    stat, errmsg)
    end subroutine

    subroutine set_no_coverage(exchange, stat, errmsg)
        type(ekman_exchange), intent(in) :: exchange
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(exchange, set_coverage(exchange, exchange%kind, .true._c_bool), stat, errmsg)
    end subroutine

    integer function set_coverage(exchange, kind, dense, coverage) result(status)
        type(ekman_exchange), intent(in) :: exchange
        integer, intent(in) :: kind
        logical(c_bool), intent(in) :: dense
        type(*), intent(in), target, optional :: coverage(..)

        status = ekman_ok
        call check_kind(exchange, kind, status)
        call check_field(exchange, "coverage", coverage, exchange%target, status)
        call check_dense(exchange, "coverage", dense, status)
        if (status /= ekman_ok) return
        status = c_exchange_set_coverage(object_of(exchange), address_of(coverage))
    end function

    subroutine run_real32(exchange, source, target, stat, errmsg)
        type(ekman_exchange), intent(in) :: exchange
        real(real32), intent(in), contiguous, target :: source(..)
        real(real32), intent(inout), contiguous, target :: target(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(exchange, run(exchange, real32, source, target), stat, errmsg)
    end subroutine

    subroutine run_real64(exchange, source, target, stat, errmsg)
        type(ekman_exchange), intent(in) :: exchange
        real(real64), intent(in), contiguous, target :: source(..)
        real(real64), intent(inout), contiguous, target :: target(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(exchange, run(exchange, real64, source, target), stat, errmsg)
    end subroutine

    subroutine run_in_place_real32(exchange, field, stat, errmsg)
        type(ekman_exchange), intent(in) :: exchange
        real(real32), intent(inout), contiguous, target :: field(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(exchange, run(exchange, real32, field, field), stat, errmsg)
    end subroutine

    subroutine run_in_place_real64(exchange, field, stat, errmsg)
        type(ekman_exchange), intent(in) :: exchange
        real(real64), intent(inout), contiguous, target :: field(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(exchange, run(exchange, real64, field, field), stat, errmsg)
    end subroutine

    integer function run(exchange, kind, source, target) result(status)
        type(ekman_exchange), intent(in) :: exchange
        integer, intent(in) :: kind
        type(*), target :: source(..), target(..)
        integer :: ran

        ! If an array is rejected, the exchange runs without arrays, because other ranks wait.
        call check_exchange_arrays(exchange, kind, source, target, status)
        ran = c_exchange_run(object_of(exchange), address_of(source, status), &
                             address_of(target, status))
        if (status == ekman_ok) status = ran
    end function

    subroutine begin_real32(exchange, source, target, stat, errmsg)
        type(ekman_exchange), intent(in) :: exchange
        real(real32), intent(in), contiguous, target :: source(..)
        real(real32), intent(in), pointer :: target(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(exchange, begin(exchange, real32, shim_is_dense(target), source, target), &
                    stat, errmsg)
    end subroutine

    subroutine begin_real64(exchange, source, target, stat, errmsg)
        type(ekman_exchange), intent(in) :: exchange
        real(real64), intent(in), contiguous, target :: source(..)
        real(real64), intent(in), pointer :: target(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(exchange, begin(exchange, real64, shim_is_dense(target), source, target), &
                    stat, errmsg)
    end subroutine

    subroutine begin_in_place_real32(exchange, field, stat, errmsg)
        type(ekman_exchange), intent(in) :: exchange
        real(real32), intent(in), pointer :: field(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(exchange, begin(exchange, real32, shim_is_dense(field), field, field), stat, &
                    errmsg)
    end subroutine

    subroutine begin_in_place_real64(exchange, field, stat, errmsg)
        type(ekman_exchange), intent(in) :: exchange
        real(real64), intent(in), pointer :: field(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(exchange, begin(exchange, real64, shim_is_dense(field), field, field), stat, &
                    errmsg)
    end subroutine

    ! The arrays are absent if the caller's pointer is not associated.
    integer function begin(exchange, kind, dense, source, target) result(status)
        type(ekman_exchange), intent(in) :: exchange
        integer, intent(in) :: kind
        logical(c_bool), intent(in) :: dense
        type(*), target, optional :: source(..), target(..)
        integer :: ran

        call check_exchange_arrays(exchange, kind, source, target, status)
        call check_dense(exchange, "target", dense, status)
        if (status == ekman_ok) then
            status = c_exchange_begin(object_of(exchange), address_of(source), address_of(target))
        else
            ran = c_exchange_run(object_of(exchange), c_null_ptr, c_null_ptr) ! no end follows
        end if
    end function

    subroutine ekman_exchange_end(exchange, stat, errmsg)
        type(ekman_exchange), intent(in) :: exchange
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(exchange, c_exchange_end(object_of(exchange)), stat, errmsg)
    end subroutine

    subroutine check_exchange_arrays(exchange, kind, source, target, status)
        type(ekman_exchange), intent(in) :: exchange
        integer, intent(in) :: kind
        type(*), intent(in), optional :: source(..), target(..)
        integer, intent(out) :: status

        status = ekman_ok
        call check_kind(exchange, kind, status)
        call check_field(exchange, "source", source, exchange%source, status)
        call check_field(exchange, "target", target, exchange%target, status)
    end subroutine

    subroutine check_kind(exchange, kind, status)
        type(ekman_exchange), intent(in) :: exchange
        integer, intent(in) :: kind
        integer, intent(inout) :: status

        if (kind == exchange%kind) return
        call reject(exchange, "an exchange made for "//merge("real64", "real32", kind == real32) &
                    //" was given "//merge("real32", "real64", kind == real32), status)
    end subroutine

    subroutine check_dense(exchange, name, dense, status)
        type(ekman_exchange), intent(in) :: exchange
        character(len=*), intent(in) :: name
        logical(c_bool), intent(in) :: dense
        integer, intent(inout) :: status

        if (dense) return
        call reject(exchange, "'"//name//"' is used after the call, so it must be contiguous", &
                    status)
    end subroutine

end module

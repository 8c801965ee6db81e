! Exchanges: ekman/exchange.h. A rank without cells on one side passes an empty array for it.
!
! An array that C borrows is a pointer argument. So the caller's must be a target or a pointer, and
! the compiler never passes a copy in its place. Only that pointer itself shows all its gaps, so
! is_dense is asked before it is passed on.
module ekman_exchange_module
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: int64, real32, real64
    use ekman_array_module
    use ekman_handle_module
    use ekman_plan_module
    use ekman_status_module
    use ekman_text_module
    implicit none
    private
    public :: ekman_exchange, ekman_exchange_create, ekman_exchange_destroy, &
              ekman_exchange_set_missing, ekman_exchange_set_rule, &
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

    abstract interface
        integer(c_int) function c_transfer(exchange, source, target) bind(C)
            import
            type(c_ptr), value :: exchange, source, target
        end function
    end interface

contains

    ! `kind` is real32 or real64. Without the others, there is one level and levels are slowest.
    subroutine ekman_exchange_create(plan, kind, exchange, levels, layout, stat, errmsg)
        type(ekman_plan), intent(in) :: plan
        integer, intent(in) :: kind
        type(ekman_exchange), intent(out) :: exchange
        integer, intent(in), optional :: levels, layout
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        interface
            integer(c_int) function c_create(plan, type, levels, layout, exchange) &
                bind(C, name="ekman_exchange_create")
                import
                type(c_ptr), value :: plan
                integer(c_int), value :: type, levels, layout
                type(c_ptr), intent(out) :: exchange
            end function
        end interface
        type(c_ptr) :: made
        integer :: status

        exchange%kind = kind
        if (present(levels)) exchange%source%levels = levels
        if (present(layout)) exchange%source%layout = layout
        exchange%target = exchange%source
        call get_plan_cells(plan, exchange%source%cells, exchange%target%cells)

        if (kind /= real32 .and. kind /= real64) then
            call refuse(plan, "the kind of an exchange must be real32 or real64, not "// &
                        decimal(int(kind, int64)), status)
        end if
        status = c_create(object_of(plan), merge(ekman_float, ekman_double, kind == real32), &
                          exchange%source%levels, exchange%source%layout, made)
        call make_child(exchange, made, plan)
        call report(plan, status, stat, errmsg)
    end subroutine

    subroutine ekman_exchange_destroy(exchange)
        type(ekman_exchange), intent(inout) :: exchange
        procedure(c_destructor), bind(C, name="ekman_exchange_destroy") :: c_destroy

        call release(exchange, c_destroy)
    end subroutine

    subroutine set_missing_real32(exchange, missing, stat, errmsg)
        type(ekman_exchange), intent(in) :: exchange
        real(real32), intent(in) :: missing
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        integer :: status

        ! Once widened, 1e20 is not the 1e20 in an array of real64.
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
        procedure(c_real_setter), bind(C, name="ekman_exchange_set_missing") :: c_set_missing

        call report(exchange, c_set_missing(object_of(exchange), missing), stat, errmsg)
    end subroutine

    subroutine ekman_exchange_set_rule(exchange, rule, stat, errmsg)
        type(ekman_exchange), intent(in) :: exchange
        integer, intent(in) :: rule
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        interface
            integer(c_int) function c_set_rule(exchange, rule) &
                bind(C, name="ekman_exchange_set_rule")
                import
                type(c_ptr), value :: exchange
                integer(c_int), value :: rule
            end function
        end interface

        call report(exchange, c_set_rule(object_of(exchange), rule), stat, errmsg)
    end subroutine

    subroutine ekman_exchange_set_min_coverage(exchange, fraction, stat, errmsg)
        type(ekman_exchange), intent(in) :: exchange
        real(real64), intent(in) :: fraction
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        procedure(c_real_setter), bind(C, name="ekman_exchange_set_min_coverage") :: c_set_least

        call report(exchange, c_set_least(object_of(exchange), fraction), stat, errmsg)
    end subroutine

    subroutine set_coverage_real32(exchange, coverage, stat, errmsg)
        type(ekman_exchange), intent(in) :: exchange
        real(real32), intent(in), pointer :: coverage(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(exchange, set_coverage(exchange, real32, is_dense(coverage), coverage), stat, &
                    errmsg)
    end subroutine

    subroutine set_coverage_real64(exchange, coverage, stat, errmsg)
        type(ekman_exchange), intent(in) :: exchange
        real(real64), intent(in), pointer :: coverage(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(exchange, set_coverage(exchange, real64, is_dense(coverage), coverage), stat, &
                    errmsg)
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
        interface
            integer(c_int) function c_set_coverage(exchange, coverage) &
                bind(C, name="ekman_exchange_set_coverage")
                import
                type(c_ptr), value :: exchange, coverage
            end function
        end interface

        status = ekman_ok
        call check_kind(exchange, kind, status)
        call check_field(exchange, "coverage", coverage, exchange%target, status)
        call check_dense(exchange, "coverage", dense, status)
        if (status == ekman_ok) status = c_set_coverage(object_of(exchange), address_of(coverage))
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
        procedure(c_transfer), bind(C, name="ekman_exchange_run") :: c_run
        integer :: ran

        ! After a refusal it runs without arrays, for the sake of the ranks that wait for this one.
        call check_exchange_arrays(exchange, kind, source, target, status)
        ran = c_run(object_of(exchange), address_of(source, status), address_of(target, status))
        if (status == ekman_ok) status = ran
    end function

    subroutine begin_real32(exchange, source, target, stat, errmsg)
        type(ekman_exchange), intent(in) :: exchange
        real(real32), intent(in), contiguous, target :: source(..)
        real(real32), intent(in), pointer :: target(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(exchange, begin(exchange, real32, is_dense(target), source, target), stat, &
                    errmsg)
    end subroutine

    subroutine begin_real64(exchange, source, target, stat, errmsg)
        type(ekman_exchange), intent(in) :: exchange
        real(real64), intent(in), contiguous, target :: source(..)
        real(real64), intent(in), pointer :: target(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(exchange, begin(exchange, real64, is_dense(target), source, target), stat, &
                    errmsg)
    end subroutine

    subroutine begin_in_place_real32(exchange, field, stat, errmsg)
        type(ekman_exchange), intent(in) :: exchange
        real(real32), intent(in), pointer :: field(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(exchange, begin(exchange, real32, is_dense(field), field, field), stat, errmsg)
    end subroutine

    subroutine begin_in_place_real64(exchange, field, stat, errmsg)
        type(ekman_exchange), intent(in) :: exchange
        real(real64), intent(in), pointer :: field(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(exchange, begin(exchange, real64, is_dense(field), field, field), stat, errmsg)
    end subroutine

    ! The arrays are absent if the caller's pointer points nowhere.
    integer function begin(exchange, kind, dense, source, target) result(status)
        type(ekman_exchange), intent(in) :: exchange
        integer, intent(in) :: kind
        logical(c_bool), intent(in) :: dense
        type(*), target, optional :: source(..), target(..)
        procedure(c_transfer), bind(C, name="ekman_exchange_begin") :: c_begin
        procedure(c_transfer), bind(C, name="ekman_exchange_run") :: c_run
        integer :: ran

        call check_exchange_arrays(exchange, kind, source, target, status)
        call check_dense(exchange, "target", dense, status)
        if (status == ekman_ok) then
            status = c_begin(object_of(exchange), address_of(source), address_of(target))
        else
            ran = c_run(object_of(exchange), c_null_ptr, c_null_ptr) ! no end will follow
        end if
    end function

    subroutine ekman_exchange_end(exchange, stat, errmsg)
        type(ekman_exchange), intent(in) :: exchange
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        procedure(c_action), bind(C, name="ekman_exchange_end") :: c_end

        call report(exchange, c_end(object_of(exchange)), stat, errmsg)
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
        call refuse(exchange, "an exchange made for "//merge("real64", "real32", kind == real32) &
                    //" was given "//merge("real32", "real64", kind == real32), status)
    end subroutine

    subroutine check_dense(exchange, name, dense, status)
        type(ekman_exchange), intent(in) :: exchange
        character(len=*), intent(in) :: name
        logical(c_bool), intent(in) :: dense
        integer, intent(inout) :: status

        if (dense) return
        call refuse(exchange, "'"//name//"' is used after the call, so it must be contiguous", &
                    status)
    end subroutine

end module

! A model reads, sets and adds to what iodef.xml says. It uses the integer handles of `use mpi`.
program configuration
    use, intrinsic :: iso_fortran_env, only: int64, real32, real64
    use checks
    use ekman
    use mpi, only: MPI_Comm_compare, MPI_COMM_WORLD, MPI_CONGRUENT
    implicit none

    type(ekman_world) :: world
    type(ekman_context) :: context
    integer :: comm, likeness, error

    call begin_checks()
    call ekman_world_create(MPI_COMM_WORLD, "tests", "absent.xml", world, comm, stat, errmsg)
    call expect(errmsg == ekman_world_message(world), "the world's message")
    call expect_failure("absent.xml")
    call ekman_destroy(world)

    call ekman_world_create(MPI_COMM_WORLD, "tests   ", "iodef.xml   ", world, comm)
    call MPI_Comm_compare(comm, MPI_COMM_WORLD, likeness, error)
    call expect(likeness == MPI_CONGRUENT, "a communicator of its own with the same ranks")
    call ekman_world_set_memory(world, 2**24)
    call ekman_world_set_time_limit(world, -1.0_real64, stat)
    call expect(stat == ekman_error_argument, "no negative time limit")
    call ekman_destroy(world)

    call ekman_world_create(MPI_COMM_WORLD, "tests", "iodef.xml", world, comm)
    call ekman_context_create(world, "tets", comm, context, stat, errmsg)
    call expect_failure("tets")
    call ekman_context_create(world, "tests", comm, context)

    call the_xml_is_read_in_every_type()
    call what_is_set_is_got_back()
    call an_unset_attribute_is_told_apart()
    call a_value_that_does_not_fit_is_rejected()

    call ekman_destroy(context)
    call ekman_destroy(world)
    call end_checks()

contains

    subroutine the_xml_is_read_in_every_type()
        character(len=:), allocatable :: text
        real(real64), allocatable :: values(:)
        real(real32), allocatable :: singles(:)
        real(real64) :: seconds
        real(real32) :: single
        integer :: count

        call expect(ekman_context_has(context, "field", "on_land  "), "a field that is there")
        call expect(.not. ekman_context_has(context, "field", "land"), "no field of a domain's id")
        call ekman_context_get_attribute(context, "field", "with_halo", "unit", text)
        call expect(text == "K" .and. len(text) == 1, "a text")
        call ekman_context_get_attribute(context, "calendar", "", "timestep", seconds)
        call expect(near(seconds, 3600.0_real64), "a duration, of an element without an id")
        call ekman_context_get_attribute(context, "field", "number", "default_value", single)
        call expect(near(real(single, real64), -99.0_real64), "an inherited number")
        call ekman_context_get_attribute(context, "axis", "spare", "n_glo", count)
        call ekman_context_get_attribute(context, "axis", "spare", "value", values)
        call ekman_context_get_attribute(context, "axis", "spare", "value", singles)
        call expect(count == 3 .and. size(values) == 3, "an integer, and the size of an array")
        call expect(all(near(values, [3, 4, 8]/2.0_real64) .and. &
                        near(values, real(singles, real64))), "an array")
    end subroutine

    subroutine what_is_set_is_got_back()
        logical, parameter :: mask(3, 2) = reshape([1, 0, 0, 1, 1, 0] == 1, [3, 2])
        character(len=:), allocatable :: text
        logical, allocatable :: flags(:)
        integer, allocatable :: indices(:)
        real(real64), allocatable :: values(:)
        real(real64) :: strided(5), number
        logical :: enabled
        integer :: first

        call ekman_context_add(context, "file_definition", "", "file", "extra")
        call ekman_context_set_attribute(context, "file", "extra", "name", "more   ")
        call ekman_context_get_attribute(context, "file", "extra", "name", text)
        call expect(text == "more" .and. len(text) == 4, "a trimmed text on an added element")

        enabled = .true.
        call ekman_context_set_attribute(context, "file", "extra", "enabled", .false.)
        call ekman_context_get_attribute(context, "file", "extra", "enabled", enabled)
        call expect(.not. enabled, "a logical")
        call ekman_context_set_attribute(context, "domain", "plain", "ibegin", 0)
        call ekman_context_get_attribute(context, "domain", "plain", "ibegin", first)
        call ekman_context_get_attribute(context, "domain", "plain", "ibegin", text)
        call expect(first == 0 .and. text == "0", "ibegin as the XML has it")
        call ekman_context_set_attribute(context, "field", "single", "add_offset", 0.25_real32)
        call ekman_context_get_attribute(context, "field", "single", "add_offset", number)
        call expect(near(number, 0.25_real64), "a real32")

        call ekman_context_set_attribute(context, "domain", "plain", "mask_2d", mask)
        call ekman_context_get_attribute(context, "domain", "plain", "mask_2d", flags)
        call expect(all(flags .eqv. pack(mask, .true.)), "a logical array, in its order")
        call ekman_context_set_attribute(context, "domain", "land", "i_index", [4_int64, 0_int64])
        call ekman_context_get_attribute(context, "domain", "land", "i_index", indices)
        call expect(all(indices == [4, 0]), "an integer array")
        strided = [1, 2, 3, 4, 5]
        call ekman_context_set_attribute(context, "axis", "depth", "value", strided(5:1:-2))
        call ekman_context_get_attribute(context, "axis", "depth", "value", values)
        call expect(all(near(values, real([5, 3, 1], real64))), "a section")
    end subroutine

    subroutine an_unset_attribute_is_told_apart()
        character(len=:), allocatable :: text
        real(real64), allocatable :: values(:)
        logical :: found
        integer :: level

        call ekman_context_get_attribute(context, "field", "with_halo", "unit", text, found)
        call expect(found, "a text that is set")
        call ekman_context_set_attribute(context, "field", "with_halo", "unit")
        call ekman_context_get_attribute(context, "field", "with_halo", "unit", text, found)
        call expect(.not. (found .or. allocated(text)), "no text once it is unset")
        call ekman_context_get_attribute(context, "axis", "spare", "bounds", values, found)
        call expect(.not. (found .or. allocated(values)), "no array")
        level = 7
        call ekman_context_get_attribute(context, "field", "single", "level", level, found)
        call expect(.not. found .and. level == 7, "a number that keeps its value")

        call ekman_context_get_attribute(context, "field", "single", "level", level, stat=stat, &
                                         errmsg=errmsg)
        call expect_failure("'level' of field 'single' is not set")
        call ekman_context_get_attribute(context, "calendar", "", "comment", text, stat=stat, &
                                         errmsg=errmsg)
        call expect_failure("'comment' of calendar is not set")
    end subroutine

    subroutine a_value_that_does_not_fit_is_rejected()
        integer, allocatable :: whole(:)
        real(real64) :: number

        call ekman_context_get_attribute(context, "axis", "spare", "value", number, stat=stat, &
                                         errmsg=errmsg)
        call expect_failure("has 3 values, and needs an array")
        call ekman_context_get_attribute(context, "axis", "spare", "value", whole, stat=stat, &
                                         errmsg=errmsg)
        call expect_failure("needs a real variable")
        call ekman_context_set_attribute(context, "field", "single", "unitt", "K", stat, errmsg)
        call expect(errmsg == ekman_context_message(context), "the context's message")
        call expect_failure("unitt")
    end subroutine

end program

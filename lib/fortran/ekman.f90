! Ekman for Fortran. The C headers say what each call does, and docs/fortran.md how they map.
module ekman
    use ekman_basis_module
    use ekman_configuration_module
    use ekman_constants_module
    use ekman_context_module
    use ekman_distribution_module
    use ekman_exchange_module
    use ekman_fill_module
    use ekman_grid_module
    use ekman_handle_module, only: ekman_c_pointer => object_of
    use ekman_job_module
    use ekman_listener_module
    use ekman_plan_module
    use ekman_remapper_module
    use ekman_runtime_module
    use ekman_send_module
    use ekman_status_module
    use ekman_weights_module
    use ekman_world_module
    implicit none
    public

    ! These are public in the modules above only so that they can use each other.
    private :: cells_of, check_row_length, check_indices, check_exchange_arrays, set_listener, &
               get_plan_cells, conclude, ekman_float, ekman_double, ekman_cell_masked, &
               ekman_cell_copy

    interface ekman_destroy
        module procedure ekman_basis_destroy, ekman_context_destroy, ekman_distribution_destroy, &
            ekman_exchange_destroy, ekman_fill_destroy, ekman_grid_destroy, ekman_job_destroy, &
            ekman_plan_destroy, ekman_remapper_destroy, ekman_runtime_destroy, &
            ekman_weights_destroy, ekman_world_destroy
    end interface

end module

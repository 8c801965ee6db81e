! Ekman for Fortran. The C headers say what each call does, and docs/fortran.md how they map.
module ekman
    use ekman_array_module, only: ekman_levels_slowest, ekman_levels_fastest
    use ekman_basis_module
    use ekman_configuration_module
    use ekman_context_module
    use ekman_distribution_module
    use ekman_exchange_module
    use ekman_fill_module
    use ekman_grid_module
    use ekman_handle_module, only: ekman_c_pointer => object_of
    use ekman_job_module
    use ekman_listener_module
    use ekman_plan_module
    use ekman_runtime_module
    use ekman_send_module
    use ekman_status_module
    use ekman_weights_module
    use ekman_world_module
    implicit none
    public

    ! What those modules share only with each other.
    private :: cells_of, check_row_length, check_indices, check_exchange_arrays, &
               c_listener_setter, set_listener, get_plan_cells, conclude, is_first_rank

    interface ekman_destroy
        module procedure ekman_basis_destroy, ekman_context_destroy, ekman_distribution_destroy, &
            ekman_exchange_destroy, ekman_fill_destroy, ekman_grid_destroy, ekman_job_destroy, &
            ekman_plan_destroy, ekman_runtime_destroy, ekman_weights_destroy, ekman_world_destroy
    end interface

end module

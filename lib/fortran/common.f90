! Gathers what the module for every handle needs. All of it stays private in those modules.
module ekman_common_module
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: int64, real32, real64
    use ekman_array_module
    use ekman_c_module
    use ekman_handle_module
    use ekman_status_module
    use ekman_text_module
    implicit none
end module

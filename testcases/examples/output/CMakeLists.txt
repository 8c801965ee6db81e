# A small model in Fortran that writes fields on three kinds of domain.
add_executable(reference_model reference_model.f90)
target_link_libraries(reference_model PRIVATE Ekman::fortran)

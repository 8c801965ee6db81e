# The Fortran module, in a library of its own so that C programs need no Fortran run-time library.
file(GLOB sources CONFIGURE_DEPENDS *.f90)
file(GLOB headers CONFIGURE_DEPENDS ../include/ekman/*.h shim.h)
set(interfaces "${CMAKE_CURRENT_BINARY_DIR}/c_interfaces.f90")
add_custom_command(OUTPUT "${interfaces}" DEPENDS c_interfaces.cmake ${headers} VERBATIM
  COMMAND "${CMAKE_COMMAND}" "-DHEADERS=${headers}" "-DOUTPUT=${interfaces}"
          -P "${CMAKE_CURRENT_SOURCE_DIR}/c_interfaces.cmake")
add_library(ekman_fortran SHARED ${sources} "${interfaces}" $<TARGET_OBJECTS:ekman_shim>)
set(modules "${CMAKE_CURRENT_BINARY_DIR}/modules")
set_target_properties(ekman_fortran PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} INSTALL_RPATH "$ORIGIN"
  Fortran_MODULE_DIRECTORY "${modules}" EXPORT_NAME fortran)
target_include_directories(ekman_fortran
  INTERFACE "$<BUILD_INTERFACE:${modules}>" "$<INSTALL_INTERFACE:${EKMAN_MODULE_FOLDER}>")
target_link_libraries(ekman_fortran PUBLIC ekman MPI::MPI_Fortran)

# Array descriptors are laid out as the Fortran compiler has them, whichever compiles the C. Its
# folder may hold other headers that would mislead the C compiler, so this one is copied out.
find_file(EKMAN_FORTRAN_BINDING_HEADER ISO_Fortran_binding.h REQUIRED
  HINTS ${CMAKE_Fortran_IMPLICIT_INCLUDE_DIRECTORIES} ${CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES})
configure_file("${EKMAN_FORTRAN_BINDING_HEADER}" binding/ISO_Fortran_binding.h COPYONLY)

# The C part is a target of its own, because MPICH's flags for Fortran would reach it otherwise.
add_library(ekman_shim OBJECT shim.c)
set_target_properties(ekman_shim PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_include_directories(ekman_shim PRIVATE .. ../include)
target_include_directories(ekman_shim SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/binding")
target_compile_options(ekman_shim PRIVATE ${EKMAN_TYPE_WARNINGS})
target_link_libraries(ekman_shim PRIVATE MPI::MPI_C)

install(TARGETS ekman_fortran EXPORT EkmanFortranTargets)
install(DIRECTORY "${modules}/" DESTINATION "${EKMAN_MODULE_FOLDER}" FILES_MATCHING PATTERN "*.mod")

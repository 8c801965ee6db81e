# What other projects find an installed Ekman by, and the packages. All of it holds wherever the
# prefix is moved.
include(CMakePackageConfigHelpers)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/Ekman")
install(EXPORT EkmanTargets NAMESPACE Ekman:: DESTINATION "${package_folder}")
if(EKMAN_HAVE_FORTRAN)
  install(EXPORT EkmanFortranTargets NAMESPACE Ekman:: DESTINATION "${package_folder}")
  set(fortran_cflags "-I\${prefix}/${EKMAN_MODULE_FOLDER}")
  set(fortran_libs -lekman_fortran)
endif()
configure_package_config_file(cmake/EkmanConfig.cmake.in EkmanConfig.cmake
  INSTALL_DESTINATION "${package_folder}")
write_basic_package_version_file(EkmanConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/EkmanConfig.cmake"
  "${PROJECT_BINARY_DIR}/EkmanConfigVersion.cmake" DESTINATION "${package_folder}")

file(RELATIVE_PATH prefix_from_pkgconfig
  "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_PREFIX}")
configure_file(cmake/ekman.pc.in ekman.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/ekman.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

# The manual and the examples lie as they do in the source, so that links between them hold.
install(FILES README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(DIRECTORY testcases/examples DESTINATION "${CMAKE_INSTALL_DOCDIR}/testcases")
install(FILES cmake/FindNetCDF.cmake DESTINATION "${CMAKE_INSTALL_DOCDIR}/testcases/examples/cmake")

set(CPACK_PACKAGE_NAME ekman)
set(CPACK_PACKAGE_CONTACT "The Ekman project")
set(CPACK_STRIP_FILES ON)
set(CPACK_GENERATOR DEB)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "mpi-default-bin, mpi-default-dev")
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME "ekman-${PROJECT_VERSION}")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SOURCE_IGNORE_FILES
  "^${PROJECT_SOURCE_DIR}/(build[^/]*|\\.git)(/|$)" "^${PROJECT_BINARY_DIR}/" "/__pycache__/")
include(CPack)

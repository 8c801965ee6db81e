# The layers, from the bottom up. A folder includes only those before it.
set(layers
  base sphere calendar comm comm/channel plan
  grid/cells grid/search grid/connect grid/repair grid/create weights
  io/read io/cf io/write io/weight_file remap config
  flow/time flow/element flow/transform flow/resolve flow/graph
  cluster server/protocol server/writer server server/client couple
  model/files model/output model/input model
  offline/common offline/regrid offline/inspect offline/plot offline)
set(EKMAN_LAYERS ${layers} PARENT_SCOPE)

list(TRANSFORM layers APPEND "/*.c" OUTPUT_VARIABLE patterns)
file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" ${patterns})

# Named grids are found relative to the library, in the build folder as in a prefix.
file(RELATIVE_PATH grids_from_library
     "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_DATADIR}/ekman/grids")
file(GLOB grids CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/grids/*.txt")
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_DATADIR}/ekman/grids")
foreach(grid IN LISTS grids)
  configure_file("${grid}" "${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_DATADIR}/ekman/grids/" COPYONLY)
endforeach()
install(FILES ${grids} DESTINATION "${CMAKE_INSTALL_DATADIR}/ekman/grids")

# The objects are kept apart from the library so that tests can reach what it does not export.
add_library(ekman_objects OBJECT)
set_target_properties(ekman_objects PROPERTIES
  POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_include_directories(ekman_objects PUBLIC . include)
target_include_directories(ekman_objects SYSTEM PUBLIC ${HDF5_C_INCLUDE_DIRS})
target_compile_options(ekman_objects PRIVATE ${EKMAN_TYPE_WARNINGS})
target_compile_definitions(ekman_objects PUBLIC EKMAN_VERSION="${PROJECT_VERSION}")
target_compile_definitions(ekman_objects PRIVATE EKMAN_GRIDS_FROM_LIBRARY="${grids_from_library}")
target_link_libraries(ekman_objects PUBLIC
  NetCDF::NetCDF ${HDF5_C_LIBRARIES} MPI::MPI_C OpenMP::OpenMP_C PkgConfig::Deflate
  PkgConfig::xxHash PkgConfig::XML ${CMAKE_DL_LIBS} m)

if(EKMAN_WITH_PROJ AND PROJ_FOUND)
  target_link_libraries(ekman_objects PUBLIC PkgConfig::PROJ)
  target_compile_definitions(ekman_objects PUBLIC EKMAN_HAVE_PROJ)
endif()
if(EKMAN_WITH_PNG AND PNG_FOUND)
  target_link_libraries(ekman_objects PUBLIC PNG::PNG)
  target_compile_definitions(ekman_objects PUBLIC EKMAN_HAVE_PNG)
endif()

if(EKMAN_FUZZ)
  target_compile_options(ekman_objects PRIVATE -fsanitize=fuzzer-no-link)
endif()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_source_files_properties(plan/kernel_avx2.c PROPERTIES COMPILE_OPTIONS -mavx2)
  set_source_files_properties(plan/kernel_avx512.c PROPERTIES COMPILE_OPTIONS -mavx512f)
  target_compile_definitions(ekman_objects PUBLIC EKMAN_HAVE_X86_KERNELS)
  if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
    target_compile_definitions(ekman_objects PRIVATE EKMAN_HAVE_CLONES)
  endif()
else()
  list(REMOVE_ITEM sources plan/kernel_avx2.c plan/kernel_avx512.c)
endif()
target_sources(ekman_objects PRIVATE ${sources})

add_library(ekman SHARED)
target_link_libraries(ekman PRIVATE ekman_objects PUBLIC MPI::MPI_C)
target_include_directories(ekman PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
set_target_properties(ekman PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
if(NOT APPLE)
  target_link_options(ekman PRIVATE
    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
endif()

install(TARGETS ekman EXPORT EkmanTargets)
install(DIRECTORY include/ekman TYPE INCLUDE)

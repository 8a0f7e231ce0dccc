find_package(OpenMP COMPONENTS C)
find_package(Threads REQUIRED)
set(HDF5_PREFER_PARALLEL OFF)
find_package(HDF5 1.10.2 COMPONENTS C)
# Some environment modules announce a library only in these variables.
find_path(JANSSON_INCLUDE jansson.h HINTS ENV CPATH ENV C_INCLUDE_PATH)
find_library(JANSSON_LIBRARY jansson HINTS ENV LIBRARY_PATH ENV LD_LIBRARY_PATH)
include(CheckSymbolExists)
set(CMAKE_REQUIRED_DEFINITIONS -D_GNU_SOURCE)
check_symbol_exists(memfd_create "sys/mman.h;sys/random.h" HAS_RECENT_LIBC)
if(NOT HAS_RECENT_LIBC)
  string(APPEND problems "  The C library lacks memfd_create or getrandom. That takes Linux with "
    "glibc 2.27 or later, as in RHEL 8. On an older system, use a static runner.\n")
endif()
if(NOT OpenMP_FOUND)
  string(APPEND problems "  The compiler ${CMAKE_C_COMPILER} has no OpenMP.\n")
endif()
if(NOT HDF5_FOUND)
  string(APPEND problems "  HDF5 1.10.2 or later was not found.\n")
elseif(HDF5_IS_PARALLEL)
  string(APPEND problems "  The HDF5 in ${HDF5_INCLUDE_DIRS} is a parallel one, which would tie "
    "every runner to its MPI. Name a serial one in HDF5_ROOT.\n")
endif()
if(NOT JANSSON_INCLUDE OR NOT JANSSON_LIBRARY)
  string(APPEND problems "  jansson 2.13 or later was not found.\n")
endif()
if(problems)
  if(QCDFR_STATIC)
    string(APPEND problems "  QCDFR_STATIC takes only static libraries (.a files).\n")
  endif()
  message(FATAL_ERROR "qcdfr cannot be built:\n${problems}"
    "On Debian or Ubuntu, install gcc, libhdf5-dev and libjansson-dev. Without root, use "
    "environment.yml or your site's modules: see docs/install.md.")
endif()

file(GLOB sources CONFIGURE_DEPENDS base/*.c job/*.c modes/*.c plugins/*.c rare/*.c rare/*/*.c schedule/*.c store/*.c trial/*.c)
list(FILTER sources EXCLUDE REGEX "_mpi\\.c$")
add_library(drivers STATIC ${sources})
# Estimates must come out the same on machines with and without fused multiply-add.
target_compile_options(drivers PRIVATE -ffp-contract=off)
target_compile_definitions(drivers PUBLIC _GNU_SOURCE QCDFR_VERSION="${PROJECT_VERSION}"
  QCDFR_COMPILER="${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}")
target_include_directories(drivers PUBLIC .)
target_include_directories(drivers SYSTEM PUBLIC ${JANSSON_INCLUDE} ${HDF5_INCLUDE_DIRS})
target_link_libraries(drivers PUBLIC constant_time OpenMP::OpenMP_C Threads::Threads
                                     ${JANSSON_LIBRARY} ${HDF5_C_LIBRARIES} ${CMAKE_DL_LIBS} m)

if(QCDFR_STATIC)
  # HDF5 names the szip library that it uses, but not the one that szip uses in turn.
  find_library(AEC_LIBRARY aec)
  target_link_libraries(drivers PUBLIC $<$<BOOL:${AEC_LIBRARY}>:${AEC_LIBRARY}>)
endif()

function(qcdfr_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE drivers)
  if(QCDFR_STATIC)
    target_compile_definitions(${name} PRIVATE QCDFR_STATIC)
    target_link_options(${name} PRIVATE -static -s)
  else()
    target_link_options(${name} PRIVATE LINKER:--dynamic-list=${CMAKE_CURRENT_SOURCE_DIR}/plugins/exports.list)
  endif()
  if(SKBUILD)
    install(TARGETS ${name} DESTINATION qcdfr/bin)
  else()
    install(TARGETS ${name})
  endif()
endfunction()

file(GLOB bench CONFIGURE_DEPENDS bench/*.c)
qcdfr_program(qcdfr-bench ${bench})

# A runner of its own for one rank: MPI_Init alone takes up to a second.
qcdfr_program(qcdfr-runner main.c)
if(QCDFR_MPI)
  find_package(MPI COMPONENTS C)
endif()
if(MPI_C_FOUND)
  # The linker takes these two files in place of the library's cluster_alone.c.
  qcdfr_program(qcdfr-runner-mpi main.c schedule/cluster_mpi.c schedule/dispatch_mpi.c)
  target_compile_definitions(qcdfr-runner-mpi PRIVATE QCDFR_MPIEXEC="${MPIEXEC_EXECUTABLE}")
  target_link_libraries(qcdfr-runner-mpi PRIVATE MPI::MPI_C)
else()
  message(STATUS "Building without MPI: qcdfr will run on threads and shards")
endif()

add_executable(moves EXCLUDE_FROM_ALL benchmarks/moves.c)
target_link_libraries(moves drivers)

if(QCDFR_TESTS)
  add_subdirectory(tests)
endif()

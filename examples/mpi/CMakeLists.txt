# The stencil over MPI. It loads the kernels that ../stencil builds.

# FindMPI is slow, because it compiles test programs, so skip it if there is no MPI launcher.
find_program(MPIEXEC_EXECUTABLE NAMES mpirun mpiexec)
if(MPIEXEC_EXECUTABLE)
  find_package(MPI 3.0 QUIET COMPONENTS C)
endif()
if(NOT MPI_C_FOUND)
  return()
endif()

add_executable(mpi_stencil main.c)
tonnage_configure(mpi_stencil)
target_link_libraries(mpi_stencil PRIVATE tonnage MPI::MPI_C ${CMAKE_DL_LIBS})
set_target_properties(mpi_stencil PROPERTIES BUILD_RPATH ${PROJECT_BINARY_DIR}/lib/stencil)
target_link_options(mpi_stencil PRIVATE LINKER:--disable-new-dtags)
add_dependencies(mpi_stencil stencil)

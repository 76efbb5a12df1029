# The stencil over MPI. It has the kernel of ../stencil.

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
target_link_libraries(mpi_stencil PRIVATE tonnage MPI::MPI_C)

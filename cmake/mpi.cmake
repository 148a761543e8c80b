# The MPI module, libhandful_mpi.so. It is left out where there is no MPI.
option(HANDFUL_WITH_MPI "Build the MPI module, if MPI is found" ON)

if(HANDFUL_WITH_MPI)
    find_package(MPI QUIET COMPONENTS C)
endif()
if(HANDFUL_WITH_MPI AND MPI_C_FOUND)
    add_library(handful_mpi MODULE cli/mpi/module.c)
    set_target_properties(handful_mpi PROPERTIES SUFFIX .so)
    target_include_directories(handful_mpi PRIVATE include)
    target_link_libraries(handful_mpi PRIVATE MPI::MPI_C)
endif()

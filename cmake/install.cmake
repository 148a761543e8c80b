# What `cmake --install` puts in place. The prefix may be chosen then, and moved afterwards.
include(CMakePackageConfigHelpers)

# One search path serves before and after installing. To rewrite it, CMake would pad it with an
# empty entry, and the loader would take libraries from whatever folder the user is in.
function(handful_set_search_path target)
    get_property(folders GLOBAL PROPERTY handful_library_folders)
    set_target_properties(${target} PROPERTIES
        BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH ${ARGN} ${folders})
endfunction()

if(APPLE)
    set(here @loader_path)
else()
    set(here $ORIGIN)
endif()
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
handful_set_search_path(handful_cli ${here} ${here}/${bin_to_lib})
handful_set_search_path(handful)

install(TARGETS handful EXPORT handful INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS handful_cli)
install(DIRECTORY include/handful TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
foreach(module handful_cuda handful_mpi)
    if(TARGET ${module})
        handful_set_search_path(${module})
        install(TARGETS ${module} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
    endif()
endforeach()

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/handful)
install(EXPORT handful FILE handful-config.cmake NAMESPACE handful:: DESTINATION ${config_folder})
write_basic_package_version_file(handful-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_BINARY_DIR}/handful-config-version.cmake DESTINATION ${config_folder})

file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/handful.pc.in handful.pc @ONLY)
install(FILES ${CMAKE_BINARY_DIR}/handful.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

handful_find(cmocka cmocka.h "configure with -DHANDFUL_TESTS=OFF, ")

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c browser/driver.c fuzz/parsers.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_compile_definitions(test_support PUBLIC
    SOURCE_DIR="${PROJECT_SOURCE_DIR}" PROGRAM="${CMAKE_BINARY_DIR}/handful")
target_link_libraries(test_support PUBLIC handful_static handful::cmocka)

# Each AREA/NAME.c is one program and the test AREA/NAME. Status 77 means skipped.
file(GLOB test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.c)
list(FILTER test_sources EXCLUDE REGEX "^support/|^browser/driver|^arm/|^fuzz/(main|parsers)")
foreach(source ${test_sources})
    string(REGEX REPLACE "\\.c$" "" name ${source})
    string(REPLACE "/" "_" target test_${name})
    add_executable(${target} ${source})
    set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(${target} PRIVATE test_support)
    add_test(NAME ${name} COMMAND ${target})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT
        LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/leaks.txt:print_suppressions=0)
endforeach()

if(TARGET handful_mpi AND MPIEXEC_EXECUTABLE)
    target_compile_definitions(test_cli_ranks PRIVATE LAUNCHER="${MPIEXEC_EXECUTABLE}")
    add_dependencies(test_cli_ranks handful_mpi)
    set_property(TEST cli/ranks APPEND PROPERTY ENVIRONMENT
        ASAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/overreads.txt)
endif()

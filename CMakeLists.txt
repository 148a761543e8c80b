cmake_minimum_required(VERSION 3.20)
project(handful VERSION 0.1.0 LANGUAGES C)

option(HANDFUL_TESTS "Build the tests and benchmark programs (needs cmocka)" ON)
option(HANDFUL_WERROR "Treat compiler warnings as errors" OFF)
option(HANDFUL_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})

add_compile_definitions(_XOPEN_SOURCE=700 _DEFAULT_SOURCE _DARWIN_C_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wvla -Wstrict-prototypes -Wmissing-prototypes
                    -Wno-missing-field-initializers -fno-math-errno
                    $<$<BOOL:${HANDFUL_WERROR}>:-Werror>)
if(HANDFUL_SANITIZE)
    set(CMAKE_C_FLAGS_RELEASE "-O1 -g")
    add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
    add_link_options(-fsanitize=address,undefined)
endif()

include(GNUInstallDirs)
include(cmake/assets.cmake)
include(cmake/dependencies.cmake)
include(cmake/kernels.cmake)

# What the library's own sources, and the tests that reach inside it, compile against.
add_library(handful_internal INTERFACE)
target_include_directories(handful_internal INTERFACE include src)
target_compile_definitions(handful_internal INTERFACE HANDFUL_VERSION="${PROJECT_VERSION}")
target_link_libraries(handful_internal INTERFACE handful_dependencies)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS src/*_kernel.c)
list(FILTER sources EXCLUDE REGEX "_kernel\\.c$|/src/cuda/[^/]*$")
add_library(handful_objects OBJECT ${sources})
target_link_libraries(handful_objects PRIVATE handful_internal)
handful_add_assets(handful_objects ${PROJECT_SOURCE_DIR}/web)
handful_add_kernels(kernel_objects ${kernel_sources})
set(objects $<TARGET_OBJECTS:handful_objects> ${kernel_objects})

add_library(handful SHARED ${objects})
set_target_properties(handful PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
target_include_directories(handful PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(handful PRIVATE handful_dependencies)
# Hidden visibility does not apply to OpenMP's named locks.
if(APPLE)
    target_link_options(handful PRIVATE "LINKER:-exported_symbol,_handful_*")
else()
    target_link_options(handful PRIVATE
        LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
endif()

include(cmake/cuda.cmake)
include(cmake/mpi.cmake)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c)
list(FILTER cli_sources EXCLUDE REGEX "/main\\.c$")
add_library(handful_commands OBJECT ${cli_sources})
target_include_directories(handful_commands INTERFACE cli)
target_link_libraries(handful_commands PUBLIC handful handful::jansson handful::utf8proc m
                      ${CMAKE_DL_LIBS})
add_executable(handful_cli cli/main.c)
set_target_properties(handful_cli PROPERTIES OUTPUT_NAME handful)
target_link_libraries(handful_cli PRIVATE handful_commands)

include(cmake/install.cmake)
include(cmake/python.cmake)
if(NOT CMAKE_CROSSCOMPILING)
    include(cmake/manuals.cmake)
endif()

if(HANDFUL_TESTS)
    add_library(handful_static STATIC ${objects})
    target_link_libraries(handful_static PUBLIC handful_internal)
    enable_testing()
    add_subdirectory(tests)
    add_subdirectory(tests/gpu)
    add_subdirectory(bench)
endif()

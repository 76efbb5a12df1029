cmake_minimum_required(VERSION 3.18)

file(STRINGS include/tonnage/types.h version_line REGEX "define TONN_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(tonnage VERSION ${version} LANGUAGES C
        DESCRIPTION "Hold, budget, place and move memory on GPUs of any vendor")

option(TONNAGE_TOOLS "Build the tonnage command (needs Jansson)" ON)
option(TONNAGE_TESTS "Build the tests (needs Criterion)" OFF)
option(TONNAGE_BENCH "Build the benchmark" OFF)
option(TONNAGE_WERROR "Treat warnings as errors" OFF)
set(TONNAGE_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/targets.cmake)
find_package(Threads REQUIRED)
find_package(PkgConfig QUIET)

add_subdirectory(core)
add_subdirectory(backends)
if(TONNAGE_TOOLS)
  add_subdirectory(tools)
endif()
if(TONNAGE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(TONNAGE_BENCH)
  add_subdirectory(bench)
endif()

# A user's project that fetches tonnage. The test sets the variables in capitals; without URL, it is
# the same project before it took tonnage in.
cmake_minimum_required(VERSION 3.18)
project(user LANGUAGES C)
enable_testing()
include(FetchContent)

# Habits that could part the library from its plugins.
set(CMAKE_DEBUG_POSTFIX d)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libraries)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY_DEBUG ${PROJECT_BINARY_DIR}/debug)

if(URL)
  FetchContent_Declare(tonnage GIT_REPOSITORY ${URL} GIT_TAG main)
  FetchContent_MakeAvailable(tonnage)
endif()

add_executable(program ${SOURCE})
install(TARGETS program)
if(URL)
  target_link_libraries(program PRIVATE tonnage::tonnage)
endif()

if(TONNAGE_STATIC)
  add_executable(registering ../registering.c)
  target_link_libraries(registering PRIVATE tonnage::static tonnage::static-emu)
endif()

# The native half of the fake PyTorch. The suite `python` runs the cases of this folder.

add_library(fake-c10 SHARED EXCLUDE_FROM_ALL fakes/c10.cpp)
target_compile_options(fake-c10 PRIVATE -O0)
set_target_properties(fake-c10 PROPERTIES OUTPUT_NAME c10 CXX_VISIBILITY_PRESET default
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/standins/torch)

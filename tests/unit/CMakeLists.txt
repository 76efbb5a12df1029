# The core's pure logic, and what only shows from inside.
tonnage_test_program(test-unit CRITERION LIBRARIES tonnage-core SOURCES
  address_tree.c handles.c heap.c page_table.c pools.c)
# First, since tests/ has folders of the same names.
target_include_directories(test-unit BEFORE PRIVATE ${PROJECT_SOURCE_DIR}/core)
target_include_directories(test-unit PRIVATE ${PROJECT_SOURCE_DIR}/tools/check)
target_compile_definitions(test-unit PRIVATE PLUGINS="${PROJECT_BINARY_DIR}/lib/tonnage")
tonnage_test(unit COMMAND test-unit)

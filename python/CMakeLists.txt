# The Python package. pip builds it through pyproject.toml. In any other build, the target `python`
# lays it out in the folder `python`, for PYTHONPATH, with links to the sources.

enable_language(CXX)
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/tonnage)
file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(_native NB_DOMAIN tonnage NB_SUPPRESS_WARNINGS NOMINSIZE ${sources})
target_link_libraries(_native PRIVATE tonnage Threads::Threads)
target_compile_options(_native PRIVATE
  -Wall -Wextra -Wconversion $<$<CONFIG:Release>:-O2> $<$<BOOL:${TONNAGE_WERROR}>:-Werror>)
# One translation unit, since most of the time goes to nanobind's headers.
set_target_properties(_native PROPERTIES
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
  LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH "$ORIGIN/lib")

if(SKBUILD)
  install(TARGETS _native LIBRARY DESTINATION .)
  tonnage_finish_wheel()
  return()
endif()

file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS tonnage/*.py tonnage/*.pyi tonnage/py.typed)
foreach(file ${modules} ${PROJECT_BINARY_DIR}/bin ${PROJECT_BINARY_DIR}/lib)
  get_filename_component(name ${file} NAME)
  file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
endforeach()
add_custom_target(python)
add_dependencies(python _native)
if(TARGET tonnage-cli)
  add_dependencies(python tonnage-cli)
endif()

# The stub is kept in the tree, so that mypy and editors need no build.
add_custom_target(python-stub VERBATIM DEPENDS _native WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
  COMMAND ${Python_EXECUTABLE} -B -m nanobind.stubgen --quiet --module tonnage._native
          --output-file ${CMAKE_CURRENT_SOURCE_DIR}/tonnage/_native.pyi)

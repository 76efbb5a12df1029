# What a wheel is built with, on a machine that may have no development package at all. The headers
# come from the Python packages that pyproject.toml requires, or without those from the system. The
# plugins only link against the loaders here, and at run time use those of the machine's drivers.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)

# The folder of a Python package, or "" if it is not installed.
function(tonnage_find_python_package out name)
  execute_process(COMMAND ${Python_EXECUTABLE} -c "import ${name}; print(*${name}.__path__, sep=';')"
                  OUTPUT_VARIABLE folders OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  set(${out} "${folders}" PARENT_SCOPE)
endfunction()

# Puts a shared library in the wheel, under the name that programs ask for.
function(tonnage_bundle library)
  get_filename_component(name ${library} NAME)
  get_filename_component(file ${library} REALPATH)
  install(FILES ${file} DESTINATION lib RENAME ${name})
endfunction()

# A toolkit goes before NVIDIA's Python packages, since it is likely to suit the machine's driver.
tonnage_find_python_package(nvidia nvidia.cu13)
set(TONNAGE_CUDA_FALLBACK ${nvidia})
find_path(OpenCL_INCLUDE_DIR CL/cl.h PATHS ${nvidia} PATH_SUFFIXES include NO_DEFAULT_PATH)
find_library(OpenCL_LIBRARY libOpenCL.so.1 PATHS ${nvidia} PATH_SUFFIXES lib NO_DEFAULT_PATH)

tonnage_find_python_package(vulkan_registry vulkan_object)
if(vulkan_registry AND NOT Vulkan_INCLUDE_DIR)
  set(folder ${PROJECT_BINARY_DIR}/vulkan-sdk)
  execute_process(COMMAND_ERROR_IS_FATAL ANY
    COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_LIST_DIR}/vulkan_header.py ${folder})
  execute_process(COMMAND_ERROR_IS_FATAL ANY WORKING_DIRECTORY ${folder}
    COMMAND ${CMAKE_C_COMPILER} -shared -fPIC -Wl,-soname,libvulkan.so.1 loader.c -o libvulkan.so)
  set(Vulkan_INCLUDE_DIR ${folder} CACHE PATH "")
  set(Vulkan_LIBRARY ${folder}/libvulkan.so CACHE FILEPATH "")
endif()

# Wherever there is a compiler on Debian there is Jansson, since the linker needs it.
if(TONNAGE_TOOLS)
  find_library(TONNAGE_JANSSON libjansson.so.4)
  if(NOT TONNAGE_JANSSON)
    message(FATAL_ERROR "The tonnage command needs the Jansson library. Install libjansson4 or "
                        "jansson, or leave the command out: pip install -C cmake.define.TONNAGE_TOOLS=OFF")
  endif()
  add_library(PkgConfig::JANSSON SHARED IMPORTED GLOBAL)
  set_target_properties(PkgConfig::JANSSON PROPERTIES
    IMPORTED_LOCATION ${TONNAGE_JANSSON}
    INTERFACE_INCLUDE_DIRECTORIES ${CMAKE_CURRENT_LIST_DIR}/jansson
    INTERFACE_COMPILE_OPTIONS -Werror=implicit-function-declaration)
  set(JANSSON_FOUND TRUE)
  tonnage_bundle(${TONNAGE_JANSSON})
  install(FILES /usr/share/doc/libjansson4/copyright DESTINATION lib RENAME jansson.LICENSE OPTIONAL)
endif()

# Call it once the plugins are defined.
function(tonnage_finish_wheel)
  # A wheel cannot hold links, so each further name of the library would be a copy.
  set_property(TARGET tonnage PROPERTY VERSION)
  if(NOT TARGET tonnage-cuda)
    return()
  endif()
  if(NOT TONNAGE_CUDA_STATIC)
    tonnage_bundle(${TONNAGE_CUDART})
  endif()
  # NVRTC may be in NVIDIA's packages beside this one, or in a toolkit. pip's own copy of those
  # packages is in a temporary folder, which must not stay on the search path.
  set(path $ORIGIN/.. $ORIGIN/../../../nvidia/cu13/lib $ORIGIN/../../../nvidia/cuda_nvrtc/lib)
  get_filename_component(folder ${TONNAGE_CUDART} DIRECTORY)
  if(NOT folder MATCHES "/nvidia/cu13/lib$")
    list(APPEND path ${folder})
  endif()
  set_target_properties(tonnage-cuda PROPERTIES
    INSTALL_RPATH "${path}" INSTALL_RPATH_USE_LINK_PATH OFF)
endfunction()

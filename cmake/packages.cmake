# The .deb and .tar.gz packages, for the target `package`. Each vendor's plugin is a package of its
# own, so that nobody must install a driver that they do not have.

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_VERSION ${TONNAGE_VERSION})
if(NOT CPACK_PACKAGE_CONTACT)
  set(CPACK_PACKAGE_CONTACT
      "Tonnage maintainers <maintainers@users.noreply.tonnage.example>")
endif()
set(CPACK_PACKAGE_VENDOR "The tonnage authors")
set(CPACK_PACKAGE_FILE_NAME tonnage-${TONNAGE_VERSION})
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/packages_when_packing.cmake)
if(TARGET tonnage-cuda AND NOT TONNAGE_CUDA_STATIC)
  set(CPACK_TONNAGE_SHARED_CUDART ON)
endif()

set(CPACK_ARCHIVE_COMPONENT_INSTALL ON)
string(TOLOWER ${TONNAGE_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR} platform)
set(CPACK_ARCHIVE_BASE_FILE_NAME tonnage-${platform})

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_ENABLE_COMPONENT_DEPENDS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/lib)

# Written here, since CPack would take the plugins for libraries that lack a soname.
set(control ${PROJECT_BINARY_DIR}/debian)
set(runtime_name libtonnage${TONNAGE_SOVERSION})
file(WRITE ${control}/shlibs
     "libtonnage ${TONNAGE_SOVERSION} ${runtime_name} (>= ${TONNAGE_VERSION})\n")
file(WRITE ${control}/triggers "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_RUNTIME_PACKAGE_CONTROL_EXTRA ${control}/shlibs ${control}/triggers)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_RECOMMENDS "clang (>= 1:14)") # for source kernels on the emulator

file(READ ${PROJECT_SOURCE_DIR}/LICENSE-MIT mit)
file(WRITE ${control}/copyright "\
tonnage may be used under either of two licences: Apache-2.0, which Debian keeps in
/usr/share/common-licenses/Apache-2.0, or the one below.

${mit}")

# tonnage_package(COMPONENT DEBIAN_NAME DEBIAN_SECTION DESCRIPTION)
macro(tonnage_package component name section description)
  string(TOUPPER ${component} COMPONENT)
  list(APPEND CPACK_COMPONENTS_ALL ${component})
  set(CPACK_DEBIAN_${COMPONENT}_PACKAGE_NAME ${name})
  set(CPACK_DEBIAN_${COMPONENT}_PACKAGE_SECTION ${section})
  set(CPACK_DEBIAN_${COMPONENT}_DESCRIPTION "${description}")
  if("${component}" MATCHES "^(runtime|development|command)$")
    set(CPACK_COMPONENT_${COMPONENT}_GROUP base)
  else()
    set(CPACK_ARCHIVE_${COMPONENT}_FILE_NAME ${name}-${platform})
  endif()
  if(NOT "${component}" STREQUAL "runtime")
    set(CPACK_COMPONENT_${COMPONENT}_DEPENDS runtime)
  endif()
  install(FILES ${control}/copyright DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/${name}
          COMPONENT ${component} EXCLUDE_FROM_ALL)
endmacro()

set(CPACK_COMPONENTS_ALL "")
tonnage_package(runtime ${runtime_name} libs
  "The shared library, and the backend that emulates GPUs.")
tonnage_package(development libtonnage-dev libdevel
  "The headers, and the files for CMake and pkg-config.")
if(TARGET tonnage-cli)
  tonnage_package(command tonnage devel
    "The command, which lists and checks devices, plans models and replays traces.")
  set(CPACK_DEBIAN_COMMAND_PACKAGE_SUGGESTS python3) # for tonnage-from-pytorch
endif()
if(TARGET tonnage-cuda)
  tonnage_package(cuda tonnage-cuda libs
    "The plugin for NVIDIA's GPUs. It holds the CUDA runtime, under NVIDIA's own licence.")
  # No more than that: the driver comes under many names, or from outside a container.
  set(CPACK_DEBIAN_CUDA_PACKAGE_SUGGESTS libcuda1)
endif()
if(TARGET tonnage-hip)
  tonnage_package(hip tonnage-hip libs "The plugin for AMD's GPUs.")
endif()
if(TARGET tonnage-opencl)
  tonnage_package(opencl tonnage-opencl libs "The plugin for OpenCL devices, and the layer of tonnage run.")
  set(CPACK_DEBIAN_OPENCL_PACKAGE_SUGGESTS opencl-icd)
endif()
if(TARGET tonnage-vulkan)
  tonnage_package(vulkan tonnage-vulkan libs "The plugin for Vulkan devices.")
  set(CPACK_DEBIAN_VULKAN_PACKAGE_SUGGESTS "mesa-vulkan-drivers | vulkan-icd")
endif()

include(CPack)
# Source archives are git's job; CPack's would take in the build folders.
file(REMOVE ${CPACK_SOURCE_OUTPUT_CONFIG_FILE})

# Finds CUDA and HIP. Both compile as C, so only headers and a library are needed; CMake's own
# modules insist on the vendors' compilers. It is installed too, for users of the static backends.
#
# Makes the targets tonnage::cuda-headers, tonnage::cudart, tonnage::cudart-static,
# tonnage::hip-headers and tonnage::hip.

function(tonnage_import name library)
  if(TARGET tonnage::${name})
    return()
  elseif(library)
    add_library(tonnage::${name} UNKNOWN IMPORTED GLOBAL)
    set_target_properties(tonnage::${name} PROPERTIES IMPORTED_LOCATION ${library})
    target_link_libraries(tonnage::${name} INTERFACE ${ARGN})
  else()
    add_library(tonnage::${name} INTERFACE IMPORTED GLOBAL)
    target_include_directories(tonnage::${name} INTERFACE ${ARGN})
  endif()
endfunction()

function(tonnage_read_number out header macro)
  file(STRINGS ${header} line REGEX "^#[ \t]*define[ \t]+${macro}[ \t]+[0-9]+")
  string(REGEX MATCH "[0-9]+[ \t]*$" number "${line}")
  string(STRIP "${number}" number)
  set(${out} "${number}" PARENT_SCOPE)
endfunction()

# Each of the two sets `reason` if the SDK will not do, and else `version`.
function(tonnage_find_cuda)
  set(roots ${CUDAToolkit_ROOT} $ENV{CUDAToolkit_ROOT} $ENV{CUDA_PATH} $ENV{CUDA_HOME})
  find_program(TONNAGE_NVCC nvcc)
  if(TONNAGE_NVCC)
    get_filename_component(nvcc ${TONNAGE_NVCC} REALPATH)
    get_filename_component(beside_nvcc ${nvcc}/../.. ABSOLUTE)
    list(APPEND roots ${beside_nvcc})
  endif()
  find_path(TONNAGE_CUDA_INCLUDE cuda_runtime_api.h HINTS ${roots}
            PATHS /usr/local/cuda /opt/cuda ${TONNAGE_CUDA_FALLBACK}
            PATH_SUFFIXES include targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include)
  if(NOT TONNAGE_CUDA_INCLUDE)
    set(reason "the CUDA toolkit was not found; set CUDAToolkit_ROOT to its folder" PARENT_SCOPE)
    return()
  endif()
  tonnage_read_number(number ${TONNAGE_CUDA_INCLUDE}/cuda_runtime_api.h CUDART_VERSION)
  if(NOT number GREATER_EQUAL 12000 OR NOT EXISTS ${TONNAGE_CUDA_INCLUDE}/crt/host_defines.h)
    set(reason "${TONNAGE_CUDA_INCLUDE} lacks the whole headers of CUDA 12 or later" PARENT_SCOPE)
    return()
  endif()
  math(EXPR major "${number} / 1000")
  math(EXPR minor "${number} % 1000 / 10")
  set(where HINTS ${TONNAGE_CUDA_INCLUDE}/.. PATH_SUFFIXES lib64 lib)
  find_library(TONNAGE_CUDART NAMES libcudart.so.${major} ${where})
  find_library(TONNAGE_CUDART_STATIC NAMES libcudart_static.a ${where})
  if(NOT TONNAGE_CUDART OR (TONNAGE_CUDA_STATIC AND NOT TONNAGE_CUDART_STATIC))
    set(reason "the runtime library for ${TONNAGE_CUDA_INCLUDE} was not found" PARENT_SCOPE)
    return()
  endif()
  tonnage_import(cuda-headers "" ${TONNAGE_CUDA_INCLUDE})
  tonnage_import(cudart ${TONNAGE_CUDART} tonnage::cuda-headers)
  if(TONNAGE_CUDART_STATIC)
    tonnage_import(cudart-static ${TONNAGE_CUDART_STATIC}
                   tonnage::cuda-headers Threads::Threads ${CMAKE_DL_LIBS} rt)
  endif()
  set(version ${major}.${minor} PARENT_SCOPE)
endfunction()

function(tonnage_find_hip)
  find_path(TONNAGE_HIP_INCLUDE hip/hip_version.h HINTS ${HIP_ROOT} $ENV{HIP_PATH} $ENV{ROCM_PATH}
            PATHS /opt/rocm PATH_SUFFIXES include)
  if(TONNAGE_HIP_INCLUDE)
    find_library(TONNAGE_HIP_LIBRARY amdhip64 HINTS ${TONNAGE_HIP_INCLUDE}/..
                 PATH_SUFFIXES lib64 lib)
  endif()
  if(NOT TONNAGE_HIP_LIBRARY)
    set(reason "HIP was not found; install libamdhip64-dev, or set HIP_ROOT to ROCm's folder"
        PARENT_SCOPE)
    return()
  endif()
  tonnage_read_number(major ${TONNAGE_HIP_INCLUDE}/hip/hip_version.h HIP_VERSION_MAJOR)
  tonnage_read_number(minor ${TONNAGE_HIP_INCLUDE}/hip/hip_version.h HIP_VERSION_MINOR)
  if("${major}.${minor}" VERSION_LESS 5.2)
    set(reason "HIP ${major}.${minor} is older than 5.2" PARENT_SCOPE)
    return()
  endif()
  tonnage_import(hip-headers "" ${TONNAGE_HIP_INCLUDE})
  set_property(TARGET tonnage::hip-headers
               PROPERTY INTERFACE_COMPILE_DEFINITIONS __HIP_PLATFORM_AMD__)
  tonnage_import(hip ${TONNAGE_HIP_LIBRARY} tonnage::hip-headers)
  set(version ${major}.${minor} PARENT_SCOPE)
endfunction()

# Which vendors' plugins to build. Sets TONNAGE_<VENDOR>_FOUND, or else TONNAGE_<VENDOR>_REASON.

include(${CMAKE_CURRENT_LIST_DIR}/sdks.cmake)

set(TONNAGE_CUDA AUTO CACHE STRING "Build the cuda plugin: AUTO, ON (required) or OFF")
set(TONNAGE_HIP AUTO CACHE STRING "Build the hip plugin: AUTO, ON (required) or OFF")
option(TONNAGE_CUDA_STATIC "Link the CUDA runtime into the plugin, which then needs only the driver"
       OFF)

function(tonnage_find_vendor name)
  string(TOUPPER ${name} NAME)
  string(TOUPPER "${TONNAGE_${NAME}}" wish)
  set(reason "")
  set(version "")
  if(wish)
    cmake_language(CALL tonnage_find_${name})
  else()
    set(reason "TONNAGE_${NAME} is off")
  endif()
  if(reason AND wish AND NOT wish STREQUAL AUTO)
    message(FATAL_ERROR "TONNAGE_${NAME} is on, but ${reason}")
  endif()
  if(NOT reason)
    set(TONNAGE_${NAME}_FOUND TRUE PARENT_SCOPE)
  endif()
  set(TONNAGE_${NAME}_REASON "${reason}" PARENT_SCOPE)
  set(TONNAGE_${NAME}_VERSION "${version}" PARENT_SCOPE)
endfunction()

tonnage_find_vendor(cuda)
tonnage_find_vendor(hip)

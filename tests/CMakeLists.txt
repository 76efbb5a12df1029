# What every test shares. Each subfolder with a CMakeLists.txt is added.

enable_language(CXX) # for callbacks that throw
find_package(PkgConfig REQUIRED)
pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET GLOBAL criterion)

# Folders for OCL_ICD_VENDORS, so that a test sees the same OpenCL drivers on every machine.
find_file(TONNAGE_POCL_ICD pocl.icd PATHS /etc/OpenCL/vendors)
find_library(TONNAGE_OCLGRIND_ICD oclgrind-rt-icd PATH_SUFFIXES oclgrind)
set(icd ${CMAKE_CURRENT_BINARY_DIR}/icd)
foreach(name none pocl oclgrind both)
  file(MAKE_DIRECTORY ${icd}/${name})
  set(TONNAGE_OPENCL_${name} OCL_ICD_VENDORS=${icd}/${name} "POCL_DEVICES=pthread pthread"
                             POCL_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/pocl-cache)
endforeach()
foreach(name pocl both)
  if(TONNAGE_POCL_ICD)
    configure_file(${TONNAGE_POCL_ICD} ${icd}/${name}/pocl.icd COPYONLY)
  endif()
endforeach()
foreach(name oclgrind both)
  if(TONNAGE_OCLGRIND_ICD)
    file(WRITE ${icd}/${name}/oclgrind.icd "${TONNAGE_OCLGRIND_ICD}\n")
  endif()
endforeach()

include(vulkan/drivers.cmake)
include(selection.cmake)
add_custom_target(test-drivers)

# tonnage_test_program(TARGET [CRITERION] SOURCES file... [LIBRARIES target...])
# Builds a test program, in the build tree's tests/bin, after the plugins and the stand-ins.
function(tonnage_test_program target)
  cmake_parse_arguments(PARSE_ARGV 1 arg CRITERION "" "SOURCES;LIBRARIES")
  add_executable(${target} ${arg_SOURCES})
  tonnage_configure(${target})
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${target} PRIVATE ${arg_LIBRARIES} Threads::Threads)
  if(arg_CRITERION)
    target_link_libraries(${target} PRIVATE PkgConfig::CRITERION)
  endif()
  add_dependencies(${target} test-drivers)
endfunction()

# tonnage_test(NAME [PLAIN] [OPENCL none|pocl|oclgrind|both] [GPU cuda|hip|both] [VULKAN driver]
#              [ENVIRONMENT name=value...] COMMAND program argument...)
# Adds a run to ctest. PLAIN gives it the label `plain`: it uses neither Criterion nor an OpenCL
# driver, and so can run under ThreadSanitizer. GPU puts stand-ins in place of the vendors'
# runtimes; without it, this machine's own GPUs are hidden, so that every machine tests the same.
# vulkan/drivers.cmake lists the values of VULKAN.
function(tonnage_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg PLAIN "OPENCL;GPU;VULKAN" "ENVIRONMENT;COMMAND")
  if(NOT arg_OPENCL)
    set(arg_OPENCL none)
  endif()
  if(NOT arg_VULKAN)
    set(arg_VULKAN none)
  elseif(arg_VULKAN MATCHES ^current-)
    set(only CONFIGURATIONS current)
  endif()
  set(standins ${PROJECT_BINARY_DIR}/tests/standins)
  if(arg_GPU STREQUAL both)
    set(gpus LD_LIBRARY_PATH=${standins}/cuda:${standins}/hip)
  elseif(arg_GPU)
    set(gpus LD_LIBRARY_PATH=${standins}/${arg_GPU})
  else()
    set(gpus CUDA_VISIBLE_DEVICES=-1 HIP_VISIBLE_DEVICES=-1)
  endif()
  add_test(NAME ${name} ${only} COMMAND ${arg_COMMAND})
  # Criterion does not fail a test for what a sanitizer finds as its process exits.
  set_tests_properties(${name} PROPERTIES
    TIMEOUT 600 FAIL_REGULAR_EXPRESSION "(ERROR|WARNING): [A-Za-z]+Sanitizer;: runtime error: ")
  # The LLVM inside OpenCL drivers replaces a thread's signal stack, which ASan then fails to unmap.
  # Up to GCC 13, its guess at where a plugin's thread-local storage lies can crash it, or TSan.
  set_property(TEST ${name} PROPERTY ENVIRONMENT
    ASAN_OPTIONS=use_sigaltstack=0:intercept_tls_get_addr=0 TSAN_OPTIONS=intercept_tls_get_addr=0
    UBSAN_OPTIONS=print_stacktrace=1 ${TONNAGE_OPENCL_${arg_OPENCL}} ${TONNAGE_VULKAN_${arg_VULKAN}}
    ${gpus} ${arg_ENVIRONMENT})
  if(arg_PLAIN)
    set_property(TEST ${name} PROPERTY LABELS plain)
  endif()
  tonnage_label_test(${name})
endfunction()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${lists})
  get_filename_component(folder ${list} DIRECTORY)
  add_subdirectory(${folder})
endforeach()

foreach(driver tonnage-plugins standin-cuda standin-hip)
  if(TARGET ${driver})
    add_dependencies(test-drivers ${driver})
  endif()
endforeach()

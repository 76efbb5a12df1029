# The kernel language on each backend that can run here, and through the real NVRTC and hiprtc. A
# missing compiler fails these tests.

add_subdirectory(language)
add_dependencies(tonnage-language test-drivers)
tonnage_test(language.emu PLAIN COMMAND tonnage-language)
if(TARGET tonnage-opencl)
  # PoCL's compiler leaks.
  tonnage_test(language.pocl OPENCL pocl
    ENVIRONMENT TONNAGE_TEST_OPTIONS=backend=opencl LSAN_OPTIONS=detect_leaks=0
    COMMAND tonnage-language)
endif()

# link_standin(PROGRAM NAME FOLDER): puts the stand-in runtime in a folder, without its compiler.
function(link_standin program name folder)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(TARGET ${program} POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_SONAME_FILE:standin-${name}>
            ${folder}/$<TARGET_SONAME_FILE_NAME:standin-${name}>)
endfunction()

# test_real_compiler(NAME LIBRARY FILE): if FILE is given, the runtime has that compiler beside it,
# under the name LIBRARY.
function(test_real_compiler name library file)
  set(program real-compiler-${name})
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name})
  tonnage_test_program(${program} SOURCES real_compilers.c
    LIBRARIES test-plain-main language-sources)
  target_compile_definitions(${program} PRIVATE BACKEND="${name}")
  foreach(kernel triad reduction scan product transpose histogram stencil)
    tonnage_embed(${program} kernel_${kernel} ${PROJECT_SOURCE_DIR}/tools/check/kernels/${kernel}.cl)
  endforeach()
  link_standin(${program} ${name} ${folder})
  if(file)
    file(CREATE_LINK ${file} ${folder}/${library} SYMBOLIC)
  endif()
  tonnage_test(compilers.${name} ENVIRONMENT LD_LIBRARY_PATH=${folder} COMMAND ${program})
endfunction()

if(TARGET tonnage-cuda AND NOT TONNAGE_CUDA_STATIC)
  tonnage_test(language.cuda PLAIN GPU cuda ENVIRONMENT TONNAGE_TEST_OPTIONS=backend=cuda
    COMMAND tonnage-language)
  # The plugin must find NVRTC by itself.
  test_real_compiler(cuda "" "")
  tonnage_test(compilers.cuda.ptx
    ENVIRONMENT LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}/cuda STANDIN_COMPUTE=250
    COMMAND real-compiler-cuda "*/signature*")
endif()

if(TARGET tonnage-hip)
  tonnage_test(language.hip PLAIN GPU hip ENVIRONMENT TONNAGE_TEST_OPTIONS=backend=hip
    COMMAND tonnage-language)
  # In ROCm 5.2 hiprtc is inside the runtime, whose name the stand-in has taken.
  if(TONNAGE_HIP_VERSION VERSION_LESS 5.3)
    test_real_compiler(hip libhiprtc.so ${TONNAGE_HIP_LIBRARY})
    # So without that link there is none to find.
    set(bare ${CMAKE_CURRENT_BINARY_DIR}/bare)
    link_standin(real-compiler-hip hip ${bare})
    tonnage_test(compilers.absent ENVIRONMENT LD_LIBRARY_PATH=${bare}
      COMMAND real-compiler-hip "*/signature*")
    set_tests_properties(compilers.absent PROPERTIES
      PASS_REGULAR_EXPRESSION "gave TONN_UNAVAILABLE.* need libhiprtc.* install ROCm's")
  else()
    test_real_compiler(hip "" "")
  endif()
endif()

set(shared ${PROJECT_SOURCE_DIR}/backends/source)
tonnage_test_program(language-idioms SOURCES idioms.c ${shared}/idioms.c ${shared}/tokens.c
  LIBRARIES test-plain-main)
target_include_directories(language-idioms PRIVATE ${PROJECT_SOURCE_DIR}/backends)
tonnage_test(language.idioms PLAIN COMMAND language-idioms)

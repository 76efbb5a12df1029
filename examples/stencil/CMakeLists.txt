# The program, and a kernel module for each backend whose compiler is installed.

set(modules ${PROJECT_BINARY_DIR}/lib/stencil)
file(MAKE_DIRECTORY ${modules})

add_executable(stencil main.c)
tonnage_configure(stencil)
target_link_libraries(stencil PRIVATE tonnage ${CMAKE_DL_LIBS})
# An RPATH, since dlopen loses a RUNPATH when a sanitizer makes the call.
set_target_properties(stencil PROPERTIES BUILD_RPATH ${modules})
target_link_options(stencil PRIVATE LINKER:--disable-new-dtags)
add_dependencies(stencil tonnage-plugins)

function(stencil_module backend source)
  add_library(stencil-${backend} MODULE ${source})
  tonnage_configure(stencil-${backend})
  target_link_libraries(stencil-${backend} PRIVATE ${ARGN})
  set_target_properties(stencil-${backend} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${modules})
  add_dependencies(stencil stencil-${backend})
endfunction()

# A plain command, because enabling the vendor's language in CMake would slow every configure.
function(stencil_gpu_module backend)
  set(module ${modules}/stencil-${backend}.so)
  add_custom_command(OUTPUT ${module} COMMENT "Building stencil-${backend}.so" VERBATIM
    COMMAND ${ARGN} -O2 -shared -I${PROJECT_SOURCE_DIR}/include -o ${module}
            ${CMAKE_CURRENT_SOURCE_DIR}/kernel_gpu.cu
    DEPENDS kernel_gpu.cu kernel.h ${PROJECT_SOURCE_DIR}/include/tonnage/submit.h)
  add_custom_target(stencil-${backend} DEPENDS ${module})
  add_dependencies(stencil stencil-${backend})
endfunction()

stencil_module(emu kernel_cpu.c)
if(TARGET tonnage-opencl)
  stencil_module(opencl kernel_opencl.c OpenCL::OpenCL)
endif()

# By default nvcc adds PTX, which the driver compiles for any later GPU.
if(TARGET tonnage-cuda AND TONNAGE_NVCC)
  stencil_gpu_module(cuda ${TONNAGE_NVCC} -Xcompiler -fPIC)
endif()

set(TONNAGE_HIP_ARCHITECTURES gfx90a gfx1030 CACHE STRING "The AMD GPUs to build the stencil for")
find_program(TONNAGE_HIPCC hipcc HINTS ${TONNAGE_HIP_INCLUDE}/../bin)
if(TARGET tonnage-hip AND TONNAGE_HIPCC)
  list(TRANSFORM TONNAGE_HIP_ARCHITECTURES PREPEND --offload-arch= OUTPUT_VARIABLE architectures)
  # hipcc would choose NVIDIA's platform where it sees nvcc.
  stencil_gpu_module(hip ${CMAKE_COMMAND} -E env HIP_PLATFORM=amd
                     ${TONNAGE_HIPCC} -fPIC ${architectures})
endif()

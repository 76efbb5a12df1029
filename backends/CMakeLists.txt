# The plugins. Each is built when its SDK is found, and configure says which are.

# What the plugins share to compile kernels from source.
file(GLOB source_kernel_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} source/*.c)
list(REMOVE_ITEM source_kernel_sources
  source/cxx.c source/elf_file.c source/idioms.c source/messages.c source/signatures.c)

# tonnage_compiles_cxx(NAME): adds what a plugin needs besides, if its compiler takes C++.
function(tonnage_compiles_cxx name)
  target_sources(tonnage-${name} PRIVATE
    source/cxx.c source/elf_file.c source/idioms.c source/messages.c source/signatures.c)
  set(parts types half integers maths convert signature user)
  list(TRANSFORM parts REPLACE "(.+)" "source/prelude/\\1.hpp")
  tonnage_embed(tonnage-${name} tonn_cxx_prelude ${parts})
endfunction()

# The emulator's folders, each of which uses only those before it: host, machine, device, hostile,
# memory, stream, compile, kernel. It has its own copy of the text helpers.
file(GLOB emu_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  emu/*.c emu/*/*.c ${PROJECT_SOURCE_DIR}/support/text/*.c)
tonnage_add_backend(emu common/thread.c ${emu_sources} ${source_kernel_sources})
tonnage_compiles_cxx(emu)
tonnage_embed(tonnage-emu tonn_emu_opencl_prelude source/opencl_prelude.cl emu/compile/rules.cl)
tonnage_embed(tonnage-emu tonn_emu_cxx_prelude
  emu/compile/runtime.h emu/compile/hooks.hpp emu/compile/prelude.hpp)
target_link_libraries(tonnage-emu PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
tonnage_ship_backend(emu)
message(STATUS "tonnage: building the emu plugin")

# tonnage_add_gpu_backend(NAME LIBRARY PC_FLAGS SOURCE...): the shared code, over a vendor's names.h.
function(tonnage_add_gpu_backend name library pc_flags)
  string(TOUPPER ${name} NAME)
  if(NOT TONNAGE_${NAME}_FOUND)
    message(STATUS "tonnage: not building the ${name} plugin: ${TONNAGE_${NAME}_REASON}")
    return()
  endif()
  tonnage_add_backend(${name} ${ARGN} ${source_kernel_sources} common/process.c
    gpu/api.c gpu/device.c gpu/driver.c gpu/event.c gpu/memory.c gpu/page_probe.c gpu/pages.c
    gpu/peers.c gpu/physical.c gpu/plugin.c gpu/sending.c gpu/stream.c gpu/work.c
    gpu/compile.c gpu/program.c gpu/rtc.c ${name}/compiler.c)
  tonnage_compiles_cxx(${name})
  tonnage_embed(tonnage-${name} tonn_gpu_prelude ${name}/prelude.hpp gpu/prelude.hpp)
  target_include_directories(tonnage-${name} PRIVATE ${name})
  target_link_libraries(tonnage-${name} PRIVATE ${library} Threads::Threads ${CMAKE_DL_LIBS})
  # It finds the runtime that it was built with, unless LD_LIBRARY_PATH names another. One that is
  # linked in stays hidden, apart from the application's own.
  set_target_properties(tonnage-${name} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  target_link_options(tonnage-${name} PRIVATE LINKER:--enable-new-dtags LINKER:--exclude-libs,ALL)
  tonnage_ship_backend(${name} LIBRARIES ${library} ${CMAKE_DL_LIBS} PC_FLAGS ${pc_flags})
  message(STATUS "tonnage: building the ${name} plugin, with version ${TONNAGE_${NAME}_VERSION}")
endfunction()

set(cudart tonnage::cudart "-lcudart -ldl")
if(TONNAGE_CUDA_STATIC)
  set(cudart tonnage::cudart-static "-lcudart_static -ldl -lrt")
endif()
tonnage_add_gpu_backend(cuda ${cudart} cuda/entry_points.c cuda/nvml.c cuda/vendor.c)
tonnage_add_gpu_backend(hip tonnage::hip "-lamdhip64 -ldl" hip/vendor.c)

# Packagers can leave it out with CMAKE_DISABLE_FIND_PACKAGE_OpenCL.
find_package(OpenCL 1.2 QUIET)
if(OpenCL_FOUND)
  tonnage_add_backend(opencl
    common/cards.c common/kfd.c common/process.c common/thread.c
    opencl/alias.c opencl/api.c opencl/clock.c opencl/command.c opencl/device.c opencl/driver.c
    opencl/event.c opencl/journal.c opencl/launch.c opencl/memory.c opencl/plugin.c opencl/program.c
    opencl/properties.c opencl/runner.c opencl/signature.c opencl/stream.c opencl/work.c
    ${source_kernel_sources})
  tonnage_embed(tonnage-opencl tonn_opencl_prelude source/opencl_prelude.cl)
  target_link_libraries(tonnage-opencl PRIVATE OpenCL::OpenCL Threads::Threads)
  tonnage_ship_backend(opencl LIBRARIES OpenCL::OpenCL PC_FLAGS -lOpenCL)
  message(STATUS "tonnage: building the opencl plugin")
elseif(CMAKE_DISABLE_FIND_PACKAGE_OpenCL)
  message(STATUS "tonnage: not building the opencl plugin: it was turned off")
else()
  message(STATUS "tonnage: not building the opencl plugin: the headers and ICD loader of "
                 "OpenCL 1.2 or later were not found (ocl-icd-opencl-dev)")
endif()

# Packagers can leave it out with CMAKE_DISABLE_FIND_PACKAGE_Vulkan. A VkBuffer must fit a pointer.
find_package(Vulkan 1.3 QUIET)
if(Vulkan_FOUND AND CMAKE_SIZEOF_VOID_P EQUAL 8)
  file(GLOB vulkan_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} vulkan/*.c)
  tonnage_add_backend(vulkan
    common/cards.c common/kfd.c common/process.c common/thread.c ${vulkan_sources})
  target_link_libraries(tonnage-vulkan PRIVATE Vulkan::Vulkan Threads::Threads)
  tonnage_ship_backend(vulkan LIBRARIES Vulkan::Vulkan PC_FLAGS -lvulkan)
  message(STATUS "tonnage: building the vulkan plugin")
elseif(CMAKE_DISABLE_FIND_PACKAGE_Vulkan)
  message(STATUS "tonnage: not building the vulkan plugin: it was turned off")
else()
  message(STATUS "tonnage: not building the vulkan plugin: the 64-bit loader and the headers of "
                 "Vulkan 1.3 or later were not found (libvulkan-dev)")
endif()

# The environments of tonnage_test's VULKAN argument, so that every machine tests the same:
#
#   none       no Vulkan driver
#   lavapipe   two lavapipe devices, behind the validation layer
#   gpu        the same, which the layer in tests/vulkan/layer makes behave as GPUs
#   bare       those GPUs without validation, which cannot follow injected failures
#
# Each also exists with the prefix current-, for the Mesa that ci/vulkan installs.

set(folders /usr/share/vulkan /usr/local/share/vulkan /etc/vulkan)
find_file(TONNAGE_LAVAPIPE_ICD NAMES lvp_icd.${CMAKE_SYSTEM_PROCESSOR}.json lvp_icd.json
  PATHS ${folders} PATH_SUFFIXES icd.d)
find_library(TONNAGE_LAVAPIPE_LIBRARY vulkan_lvp)
find_path(TONNAGE_VALIDATION_FOLDER VkLayer_khronos_validation.json
  PATHS ${folders} PATH_SUFFIXES explicit_layer.d)
set(TONNAGE_VULKAN_TESTS ${PROJECT_BINARY_DIR}/tests/vulkan)

# A message stops the process, so it fails even a test that hides its program's output.
function(tonnage_vulkan_environments prefix drivers layers version)
  set(sync "validate_sync = true")
  if(version VERSION_LESS 1.3.275)
    set(sync "enables = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT")
  endif()
  set(settings ${TONNAGE_VULKAN_TESTS}/${prefix}settings/vk_layer_settings.txt)
  file(WRITE ${settings} "khronos_validation.${sync}
khronos_validation.report_flags = error,warn,perf
khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG,VK_DBG_LAYER_ACTION_BREAK
khronos_validation.check_shaders_caching = false
")
  set(base VK_DRIVER_FILES=${drivers} VK_ICD_FILENAMES=${drivers} NODEVICE_SELECT=1
    VK_LOADER_LAYERS_DISABLE=~implicit~ VK_LAYER_PATH=${layers}:${TONNAGE_VULKAN_TESTS}/layer
    VK_LAYER_SETTINGS_PATH=${settings} LP_NUM_THREADS=1
    MESA_SHADER_CACHE_DIR=${TONNAGE_VULKAN_TESTS}/${prefix}cache ${ARGN})
  set(validation VK_LAYER_KHRONOS_validation)
  if(TONNAGE_SANITIZE)
    set(validation "") # it leaks, and the other builds have run it
  endif()
  set(ours VK_LAYER_TONNAGE_gpu)
  set(TONNAGE_VULKAN_${prefix}lavapipe ${base} VK_INSTANCE_LAYERS=${validation} PARENT_SCOPE)
  set(TONNAGE_VULKAN_${prefix}gpu ${base} VK_INSTANCE_LAYERS=${validation}:${ours} PARENT_SCOPE)
  set(TONNAGE_VULKAN_${prefix}bare ${base} VK_INSTANCE_LAYERS=${ours} PARENT_SCOPE)
endfunction()

set(absent ${TONNAGE_VULKAN_TESTS}/no-driver.json)
set(TONNAGE_VULKAN_none VK_DRIVER_FILES=${absent} VK_ICD_FILENAMES=${absent})

if(TONNAGE_LAVAPIPE_ICD AND TONNAGE_LAVAPIPE_LIBRARY AND TONNAGE_VALIDATION_FOLDER)
  set(TONNAGE_HAS_LAVAPIPE ON)
  file(READ ${TONNAGE_VALIDATION_FOLDER}/VkLayer_khronos_validation.json manifest)
  string(REGEX MATCH "\"api_version\" *: *\"([0-9.]+)" match "${manifest}")
  set(version ${CMAKE_MATCH_1})
  # Newer loaders take each library once, so the second device needs a copy.
  configure_file(${TONNAGE_LAVAPIPE_LIBRARY} ${TONNAGE_VULKAN_TESTS}/second-driver.so COPYONLY)
  file(READ ${TONNAGE_LAVAPIPE_ICD} manifest)
  string(REGEX REPLACE "[^\"]*libvulkan_lvp.so" ./second-driver.so manifest "${manifest}")
  file(WRITE ${TONNAGE_VULKAN_TESTS}/second-driver.json "${manifest}")
  if(TONNAGE_SANITIZE)
    # A driver that has been unloaded seems to have leaked its globals.
    set(keep_loaded LD_PRELOAD=${TONNAGE_LAVAPIPE_LIBRARY}:${TONNAGE_VULKAN_TESTS}/second-driver.so
      ASAN_OPTIONS=use_sigaltstack=0:intercept_tls_get_addr=0:verify_asan_link_order=0)
  endif()
  tonnage_vulkan_environments("" ${TONNAGE_LAVAPIPE_ICD}:${TONNAGE_VULKAN_TESTS}/second-driver.json
    ${TONNAGE_VALIDATION_FOLDER} ${version} ${keep_loaded})
  set(mesa ${TONNAGE_VULKAN_TESTS}/current)
  tonnage_vulkan_environments(current- ${mesa}/first-driver.json:${mesa}/second-driver.json
    ${mesa}/root/share/vulkan/explicit_layer.d 1.4 LD_LIBRARY_PATH=${mesa}/root/lib)
endif()

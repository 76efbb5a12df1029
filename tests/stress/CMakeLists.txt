# The stress model of tools/check/stress, with the spy's counters. To run it for longer:
#   TONNAGE_STRESS_SEED=random TONNAGE_STRESS_STEPS=200000 ci/test -R stress --repeat until-fail:10

tonnage_test_program(tonnage-stress SOURCES main.c counters.c LIBRARIES check-stress tonnage-spy)

# stress(NAME "key=value ..." [OPENCL driver] [GPU vendor] [ENVIRONMENT name=value...]
#        FLAGS flag...)
function(stress name options)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "OPENCL;GPU" "ENVIRONMENT;FLAGS")
  set(kind PLAIN)
  if(arg_OPENCL)
    set(kind OPENCL ${arg_OPENCL})
  endif()
  if(arg_GPU)
    list(APPEND kind GPU ${arg_GPU})
  endif()
  string(REPLACE " " "\n" options "${options}") # a semicolon would split CMake's lists
  tonnage_test(stress-${name} ${kind} ENVIRONMENT ${arg_ENVIRONMENT}
    COMMAND tonnage-stress "--options=${options}" ${arg_FLAGS})
endfunction()

# stress_defaults(NAME argument...): with no option set. The arguments end with FLAGS and any flags.
# A bystander's pending frees would loosen the bound, so each has a run of its own.
function(stress_defaults name)
  stress(default-${name}-bounded "" ${ARGN} --seed 20 --steps 4000 --bounded --largest 16384)
  stress(default-${name}-bystander "" ${ARGN} --seed 21 --steps 4000 --bystander --threads 3)
endfunction()

set(no_remapping --hide 2)
set(no_shared_events --hide 32) # waits between devices go through gates
set(no_gates --hide 48)         # and here they block the caller

foreach(mode remap slabs)
  set(pool pool.remap=off)
  if(mode STREQUAL remap)
    set(pool pool.remap=on)
  endif()
  set(two "${pool} emu.devices=2x1GiB")
  stress(${mode}-tight "${two} budget=40MiB" FLAGS --seed 1 --tight)
  stress(${mode}-odd-budget "${two} budget=21MB" FLAGS --seed 2 --tight ${no_gates} --staged)
  stress(${mode}-small-blocks "${two} budget=4MiB" FLAGS --seed 3 --tight --largest 512)
  stress(${mode}-full-device "${pool} emu.devices=32MiB,20MiB" FLAGS --seed 4 --tight --staged)
  stress(${mode}-no-budget "${two}" FLAGS --seed 5 ${no_shared_events} --staged)
  stress(${mode}-threads-tight "${two} budget=40MiB"
    FLAGS --seed 6 --tight --threads 4 ${no_shared_events})
  stress(${mode}-threads-no-budget "${two}" FLAGS --seed 7 --threads 4 --bystander)
  # The pool's own thread gives memory back all the time.
  stress(${mode}-decay-tight "${two} budget=40MiB pool.decay=5ms"
    FLAGS --seed 16 --tight --decays --steps 3000)
  stress(${mode}-decay-threads "${pool} pool.decay=5ms"
    FLAGS --seed 17 --decays --bounded --largest 16384 --threads 4 --steps 4000)
  # Only a thread that is alone can tell which arena should yield, and what should be refused.
  stress(${mode}-arenas "${two} budget=40MiB" FLAGS --seed 22 --arenas --tight --steps 4000)
  stress(${mode}-arenas-threads "${two} budget=40MiB pool.decay=5ms"
    FLAGS --seed 23 --arenas --tight --decays --threads 4 --steps 6000)
endforeach()
stress_defaults(emu-remap FLAGS)
stress_defaults(emu-slabs FLAGS ${no_remapping})
stress(threads-staged "emu.devices=2x1GiB budget=40MiB"
  FLAGS --seed 15 --tight --threads 4 --staged --steps 8000)

if(TARGET tonnage-opencl)
  set(opencl --plugin $<TARGET_FILE:tonnage-opencl>)
  if(TONNAGE_POCL_ICD)
    stress(pocl-tight "budget=40MiB" OPENCL pocl FLAGS ${opencl} --seed 8 --tight --steps 8000)
    stress(pocl-threads "pool.remap=auto" OPENCL pocl
      FLAGS ${opencl} --seed 9 --threads 4 --steps 8000)
    stress(pocl-arenas "budget=40MiB" OPENCL pocl
      FLAGS ${opencl} --seed 25 --arenas --tight --threads 2 --steps 3000)
    stress_defaults(pocl OPENCL pocl FLAGS ${opencl})
    stress(emu-and-pocl "backend=spy,opencl budget=40MiB" OPENCL pocl
      FLAGS --seed 10 --tight --threads 3 --steps 8000)
  endif()
  if(TONNAGE_OCLGRIND_ICD)
    stress(oclgrind "budget=1MiB" OPENCL oclgrind
      FLAGS ${opencl} --seed 11 --tight --largest 256 --steps 3000)
  endif()
endif()

foreach(vendor cuda hip)
  if(NOT TARGET tonnage-${vendor})
    continue()
  endif()
  set(plugin --plugin $<TARGET_FILE:tonnage-${vendor}>)
  set(large STANDIN_DEVICES=16GiB,8GiB)
  stress_defaults(${vendor} GPU ${vendor} ENVIRONMENT ${large} FLAGS ${plugin})
  stress(${vendor}-decay-blocking "pool.decay=5ms" GPU ${vendor}
    ENVIRONMENT ${large} STANDIN_BLOCKING=1
    FLAGS ${plugin} --seed 18 --decays --largest 65536 --threads 4 --steps 9000)
  set(flags ${plugin} --tight --steps 6000)
  # By default, HIP's pool has slabs while its arenas have pages.
  stress(${vendor}-arenas "budget=40MiB" GPU ${vendor} FLAGS ${flags} --seed 24 --arenas)
  foreach(remap on off)
    set(name ${vendor}-slabs)
    if(remap)
      set(name ${vendor}-remap)
    endif()
    set(options "pool.remap=${remap} budget=40MiB")
    stress(${name}-tight ${options} GPU ${vendor} FLAGS ${flags} --seed 12)
    stress(${name}-threads-blocking ${options} GPU ${vendor}
      ENVIRONMENT STANDIN_BLOCKING=1 STANDIN_PEERS=1-0 FLAGS ${flags} --seed 13 --threads 4)
  endforeach()
endforeach()

if(TARGET tonnage-cuda AND TARGET tonnage-hip AND TARGET tonnage-opencl AND TONNAGE_POCL_ICD)
  stress(vendors "backend=spy,cuda,hip,opencl devices=cuda:0,hip:0,spy:0,opencl:0 budget=40MiB"
    OPENCL pocl GPU both FLAGS --seed 14 --tight --threads 3 --steps 6000)
endif()

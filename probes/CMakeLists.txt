add_library(autotune_probes STATIC
  child_log.cc early_end.cc event_listener.cc files.cc installed_torch.cc interrupt.cc knob_environment.cc
  local_ranks.cc native_probe.cc replay_probe.cc sampler.cc secrets.cc step_feed.cc supervisor.cc
  worker_info.cc
  cluster/agent.cc cluster/cluster.cc cluster/host.cc cluster/launcher.cc cluster/link.cc
  cluster/network.cc cluster/remote_ranks.cc
  command/caches.cc command/command_probe.cc command/hook.cc command/metric.cc command/mount_plan.cc
  command/placeholders.cc command/sandbox.cc command/user_command.cc
  hardware/gpus.cc hardware/grants.cc hardware/hardware.cc hardware/load.cc
  process/descendants.cc process/memory_watch.cc process/process_tree.cc
  table/csv.cc table/table.cc)
set_target_properties(autotune_probes PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 18)
target_link_libraries(autotune_probes
  PUBLIC autotune_search nlohmann_json::nlohmann_json
  PRIVATE Hwloc::Hwloc Iconv::Iconv ${CMAKE_DL_LIBS})

# The one from the build's own environment, which is seldom on the PATH, comes first at run time.
find_program(BWRAP bwrap)
target_compile_definitions(autotune_probes PRIVATE BUILD_BWRAP="${BWRAP}"
  PUBLIC AUTOTUNE_VERSION="${PROJECT_VERSION}")

# The Python hook travels inside the program.
set(hook "${CMAKE_CURRENT_SOURCE_DIR}/hook")
file(GLOB_RECURSE hook_files CONFIGURE_DEPENDS RELATIVE "${hook}" "${hook}/*.py")
set(hook_entries "")
foreach(name IN LISTS hook_files)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${hook}/${name}")
  file(READ "${hook}/${name}" text)
  string(APPEND hook_entries "{\"${name}\", R\"python(${text})python\"},\n")
endforeach()
file(CONFIGURE OUTPUT hook_files.inc CONTENT "@hook_entries@" @ONLY)
target_include_directories(autotune_probes PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

add_library(autotune_steps INTERFACE)
target_include_directories(autotune_steps
  INTERFACE "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>")
target_compile_features(autotune_steps INTERFACE cxx_std_17)
set_target_properties(autotune_steps PROPERTIES EXPORT_NAME steps)

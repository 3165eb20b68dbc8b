add_library(autotune_probes STATIC
  ranks/first_step_watch.cc
  ranks/live_workload.cc ranks/rehearsal_watch.cc ranks/started_ranks.cc ranks/trial_watch.cc
  ranks/cluster/agent.cc ranks/cluster/cluster.cc ranks/cluster/host.cc ranks/cluster/launcher.cc
  ranks/cluster/link.cc ranks/cluster/remote_ranks.cc
  ranks/local/hook_files.cc ranks/local/local_ranks.cc ranks/local/worker_info.cc
  steps/books.cc steps/early_end.cc steps/event_listener.cc steps/metric.cc steps/occasions.cc
  steps/pacer.cc steps/printed_speed.cc steps/repeats.cc steps/sampler.cc steps/step_feed.cc
  system/installation.cc system/installed_torch.cc system/knob_environment.cc system/network.cc
  system/first_use/compile_worker.cc system/first_use/compiler.cc system/first_use/torch_flags.cc
  system/first_use/worker_cache.cc system/first_use/worker_program.cc
  system/hardware/cuda_order.cc system/hardware/gpu_choice.cc system/hardware/gpus.cc
  system/hardware/grants.cc system/hardware/hardware.cc system/hardware/load.cc
  system/process/child_log.cc system/process/descendants.cc system/process/interrupt.cc
  system/process/left_if_killed.cc system/process/memory_watch.cc system/process/process_tree.cc
  system/sandbox/caches.cc system/sandbox/mount_plan.cc system/sandbox/overlay.cc
  system/sandbox/read_only.cc system/sandbox/sandbox.cc system/sandbox/write_watch.cc
  system/sandbox/redirect/file_calls.cc system/sandbox/redirect/redirector.cc
  system/sandbox/redirect/shadow_tree.cc system/sandbox/redirect/stopped_call.cc
  system/sandbox/redirect/tracer.cc
  workloads/find_cluster.cc workloads/job.cc
  workloads/command/command_binding.cc workloads/command/command_companions.cc
  workloads/command/command_record.cc workloads/command/command_site.cc
  workloads/command/command_runs.cc workloads/command/command_workload.cc
  workloads/command/flag_guesses.cc workloads/command/found_knobs.cc workloads/command/routing.cc
  workloads/command/worth_trying.cc workloads/command/launch_hints.cc workloads/command/placeholders.cc
  workloads/command/held_commands.cc
  workloads/command/readiness.cc workloads/command/today.cc workloads/command/user_command.cc
  workloads/common/hardware_record.cc workloads/common/host_problems.cc workloads/common/site.cc
  workloads/model/model_choice.cc workloads/model/model_file.cc workloads/model/model_options.cc
  workloads/model/model_workload.cc workloads/model/worker_binding.cc
  workloads/table/cells.cc workloads/table/columns.cc workloads/table/headings.cc
  workloads/table/rows.cc workloads/table/csv.cc workloads/table/replay.cc workloads/table/table.cc
  workloads/table/table_workload.cc
  workloads/tracing/job_subject.cc workloads/tracing/job_traces.cc
  workloads/tracing/transformers_subject.cc)
set_target_properties(autotune_probes PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 18)
target_link_libraries(autotune_probes
  PUBLIC autotune_search autotune_steps
  PRIVATE Hwloc::Hwloc ${CMAKE_DL_LIBS})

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

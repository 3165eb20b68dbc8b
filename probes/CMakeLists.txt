add_library(autotune_probes STATIC
  event_listener.cc files.cc interrupt.cc knob_environment.cc native_probe.cc replay_probe.cc
  sampler.cc supervisor.cc worker_info.cc
  hardware/gpus.cc hardware/grants.cc hardware/hardware.cc
  process/descendants.cc process/memory_watch.cc process/process_tree.cc
  table/csv.cc table/table.cc)
target_link_libraries(autotune_probes
  PUBLIC autotune_search nlohmann_json::nlohmann_json
  PRIVATE Hwloc::Hwloc Iconv::Iconv ${CMAKE_DL_LIBS})

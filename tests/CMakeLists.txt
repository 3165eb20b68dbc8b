include(GoogleTest)

# One translation unit for each program, as GoogleTest's and libtorch's headers are slow to parse.
function(autotune_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} test_support GTest::gmock_main)
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  gtest_discover_tests(${name} DISCOVERY_TIMEOUT 120 PROPERTIES TIMEOUT 600)
endfunction()

# A test for each method of a unittest file, run by the Python that the other tests tune. One that
# has a LABEL runs only when that is also given as the configuration: ctest -C slurm. Those
# that use a GPU if there is one always run, one at a time, and have the label gpu.
function(autotune_python_test file)
  cmake_parse_arguments(PARSE_ARGV 1 arg "GPU" "LABEL" "")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  get_filename_component(stem ${file} NAME_WE)
  file(STRINGS ${file} lines REGEX "^class |^    def test_")
  foreach(line IN LISTS lines)
    if(line MATCHES "^class ([A-Za-z]+)")
      set(class ${CMAKE_MATCH_1})
    elseif(line MATCHES "def (test_[a-z0-9_]+)")
      set(name ${stem}.${class}.${CMAKE_MATCH_1})
      add_test(NAME ${name} CONFIGURATIONS ${arg_LABEL}
        COMMAND sh -c [[exec "${AUTOTUNE_TEST_PYTHON:-python3}" -B "$@"]] sh
          "${CMAKE_CURRENT_SOURCE_DIR}/${file}" ${class}.${CMAKE_MATCH_1})
      set_tests_properties(${name} PROPERTIES TIMEOUT 1800 SKIP_RETURN_CODE 77 LABELS "${arg_LABEL}"
        ENVIRONMENT "PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/support;AUTOTUNE_TEST_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
      if(arg_GPU)
        set_tests_properties(${name} PROPERTIES LABELS gpu RESOURCE_LOCK gpu)
      endif()
    endif()
  endforeach()
endfunction()

add_library(test_support STATIC support/child.cc)
target_link_libraries(test_support PUBLIC nlohmann_json::nlohmann_json)
target_compile_definitions(test_support PUBLIC
  BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" SOURCE_DIR="${PROJECT_SOURCE_DIR}")

if(AUTOTUNE_WORKER)
  add_executable(train_rank probes/worker/train_rank.cc)
  target_link_libraries(train_rank PRIVATE autotune_training)
  target_compile_options(train_rank PRIVATE -O1)
  autotune_test(worker_tests
    SOURCES models/catalog_test.cc models/reference_test.cc probes/worker/input_test.cc
      probes/worker/optimizer_test.cc probes/worker/strategy_test.cc
    LIBRARIES autotune_training)
  add_dependencies(worker_tests train_rank)
endif()

if(NOT AUTOTUNE_TUNER)
  return()
endif()

autotune_test(search_tests
  SOURCES search/doubt_test.cc search/estimate_test.cc search/forecast_test.cc search/knobs_test.cc
    search/large_models_test.cc search/nodes_test.cc
    search/problem_test.cc search/sameness_test.cc search/turns_test.cc
    search/search_test.cc search/space_test.cc search/statistics_test.cc search/tuner_test.cc
  LIBRARIES autotune_search autotune_public_search)
add_executable(search_benchmark benchmarks/search_benchmark.cc)
target_link_libraries(search_benchmark PRIVATE autotune_search)
add_executable(plan_fit benchmarks/plan_fit.cc)
target_link_libraries(plan_fit PRIVATE autotune_tuner Ceres::ceres)

add_executable(scripted_worker support/scripted_worker.cc
  "${PROJECT_SOURCE_DIR}/probes/worker/host_memory.cc" "${PROJECT_SOURCE_DIR}/probes/worker/reporter.cc"
  "${PROJECT_SOURCE_DIR}/probes/worker/request.cc")
target_link_libraries(scripted_worker PRIVATE autotune_steps nlohmann_json::nlohmann_json)
add_library(stand_in_nvml SHARED support/stand_in_nvml.cc)
set_target_properties(stand_in_nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/stand_in")
add_library(stand_in_driver SHARED support/stand_in_driver.cc)
set_target_properties(stand_in_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/stand_in/driver")
if(AUTOTUNE_SANITIZE)
  # Their memory is measured, and ASan holds back what was freed, which looks like a leak.
  foreach(stand_in scripted_worker stand_in_driver stand_in_nvml)
    target_compile_options(${stand_in} PRIVATE -fno-sanitize=all)
    target_link_options(${stand_in} PRIVATE -fno-sanitize=all)
  endforeach()
endif()
# Here it is linted too. packages/install_test.py builds it as a user would.
add_executable(embedded "${PROJECT_SOURCE_DIR}/configs/examples/embedded/embedded.cc")
target_link_libraries(embedded PRIVATE autotune_public_search autotune_steps)

autotune_test(probes_tests
  SOURCES probes/books_test.cc probes/grants_test.cc probes/memory_watch_test.cc
    probes/printed_speed_test.cc
    probes/protocol_test.cc probes/sampler_test.cc probes/table_test.cc probes/cluster/launcher_test.cc
    probes/command/hook_test.cc probes/command/placeholders_test.cc probes/command/routing_test.cc
  LIBRARIES autotune_probes)
autotune_test(tuner_tests
  SOURCES base/fields_test.cc tuner/budget_test.cc
    tuner/failures_test.cc tuner/findings_test.cc tuner/formats_test.cc
    tuner/hardware_test.cc tuner/options_test.cc tuner/predict_test.cc tuner/replay_test.cc
    tuner/store_test.cc tuner/switching_test.cc tuner/tf_cnn_flags_test.cc
    tuner/training_test.cc tuner/workloads_test.cc
  LIBRARIES autotune_tuner)
autotune_test(command_tests
  SOURCES tuner/check_test.cc tuner/command_test.cc tuner/diagnosis_test.cc tuner/export_test.cc
    tuner/run_test.cc tuner/sandbox_test.cc)
target_compile_definitions(command_tests PRIVATE BWRAP="${BWRAP}")
foreach(tests probes_tests tuner_tests command_tests)
  add_dependencies(${tests} autotune scripted_worker stand_in_driver stand_in_nvml)
endforeach()

foreach(file cluster/mpi_test.py hook/audit_test.py hook/exits_test.py hook/facts_test.py
    hook/faults_test.py hook/flags_test.py hook/live_test.py hook/switches_test.py hook/trace_test.py
    hook/gpu_test.py hook/keras_test.py hook/plan_test.py hook/startup_test.py hook/steps_test.py kit/run_test.py
    packages/first_use_test.py packages/setup_test.py probes/sandbox/fallback_test.py
    probes/sandbox/redirect_test.py probes/sandbox/traces_test.py structure/rooms_test.py
    tuner/bare_call_test.py tuner/changed_script_test.py tuner/live_trials_test.py
    tuner/completion_test.py tuner/early_end_test.py tuner/gpu_hosts_test.py tuner/input_test.py
    tuner/limits_test.py tuner/nothing_lost_test.py tuner/outputs_test.py tuner/report_test.py
    tuner/planning_test.py tuner/planning_scripts_test.py
    tuner/keras_tune_test.py tuner/ordinary_use_test.py tuner/tables_test.py
    tuner/rehearsal_test.py tuner/secrets_test.py tuner/whole_run_test.py)
  autotune_python_test(${file})
endforeach()
autotune_python_test(cluster/slurm_test.py LABEL slurm)
autotune_python_test(hook/frameworks_test.py LABEL hook) # scripts/test-hook-versions runs it too.
include(release/release.cmake)

if(AUTOTUNE_WORKER)
  add_executable(libtorch_trainer probes/command/libtorch_trainer.cc)
  target_link_libraries(libtorch_trainer PRIVATE autotune_steps LibTorch::LibTorch)
  autotune_python_test(docs/manual_test.py)
  autotune_python_test(tuner/planning_models_test.py)
  foreach(file hook_test.py switches_test.py tuning_test.py worker_test.py)
    autotune_python_test(kit/gpu/${file} GPU)
  endforeach()
  autotune_python_test(packages/install_test.py)
  autotune_python_test(packages/distribution_test.py LABEL packages)
endif()

# Without a fuzzing engine it is only compiled, so that it stays in step with the parsers.
add_library(fuzz_target OBJECT fuzz/parsers_fuzzer.cc)
target_link_libraries(fuzz_target PUBLIC autotune_tuner)
if(AUTOTUNE_SANITIZE)
  add_executable(parsers_fuzzer)
  target_link_libraries(parsers_fuzzer PRIVATE fuzz_target)
  target_link_options(parsers_fuzzer PRIVATE -fsanitize=fuzzer)
else()
  target_compile_options(fuzz_target PRIVATE -O0)
endif()

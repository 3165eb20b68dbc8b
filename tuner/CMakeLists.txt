add_library(autotune_tuner STATIC
  checks/checks.cc checks/collectives.cc checks/config.cc checks/disk.cc checks/duration.cc
  checks/exercise.cc checks/gpu_health.cc checks/hardware.cc checks/loss.cc checks/memory.cc
  checks/plan.cc checks/shared_memory.cc checks/throughput.cc
  cli/command_line.cc cli/job_file.cc cli/option_table.cc cli/options.cc cli/run_length.cc
  cli/tf_cnn_flags.cc
  commands/bench.cc commands/check.cc commands/completion.cc commands/export.cc commands/listings.cc
  commands/measure.cc commands/outputs.cc commands/predict.cc commands/report.cc commands/results.cc
  commands/run.cc commands/run_search.cc commands/survey.cc commands/tune.cc commands/tune_models.cc
  commands/tuned_command.cc
  exports/exports.cc exports/frameworks.cc exports/sbatch.cc exports/shell.cc
  exports/tf_cnn_benchmarks.cc
  findings/bottlenecks.cc findings/cluster.cc findings/command.cc findings/comparisons.cc
  findings/doubts.cc findings/failures.cc findings/findings.cc findings/learning.cc
  findings/phases.cc findings/scaling.cc
  job/attach_command.cc job/choices.cc job/cluster_options.cc job/command_job.cc
  job/command_options.cc job/job.cc job/machine.cc job/model_file.cc job/model_job.cc
  job/model_options.cc job/replay_job.cc
  output/forecast_text.cc output/progress.cc output/scaling_text.cc output/sketches.cc
  output/terminal.cc output/trace.cc output/verdict.cc
  report/charts.cc report/html.cc report/plot.cc report/report.cc
  store/command_record.cc store/documents.cc store/store.cc store/tuned_file.cc store/tuned_keys.cc
  store/yaml.cc store/yaml_limits.cc)
# The JSON library's header takes most of each file's time to compile.
set_target_properties(autotune_tuner PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)
# yaml-cpp's target got its namespace in 0.8.
target_link_libraries(autotune_tuner
  PUBLIC autotune_probes $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>
  PRIVATE CLI11::CLI11)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/report.css)
file(READ report/report.css style)
file(CONFIGURE OUTPUT report_style.inc CONTENT "R\"css(@style@)css\"" @ONLY)
target_include_directories(autotune_tuner PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

add_executable(autotune main.cc)
target_link_libraries(autotune PRIVATE autotune_tuner)

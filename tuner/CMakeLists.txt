add_library(autotune_tuner STATIC
  cli/command_line.cc cli/job_file.cc cli/option_table.cc cli/options.cc cli/run_length.cc
  cli/tf_cnn_flags.cc
  cli/subcommands/bench.cc cli/subcommands/check.cc cli/subcommands/completion.cc
  cli/subcommands/export.cc cli/subcommands/listings.cc cli/subcommands/measure.cc
  cli/subcommands/outputs.cc cli/subcommands/predict.cc cli/subcommands/report.cc
  cli/subcommands/results.cc cli/subcommands/run.cc cli/subcommands/run_search.cc
  cli/subcommands/survey.cc cli/subcommands/tune.cc cli/subcommands/tune_models.cc
  cli/subcommands/tuned_command.cc
  findings/bottlenecks.cc findings/cluster.cc findings/command.cc findings/comparisons.cc
  findings/doubts.cc findings/failures.cc findings/findings.cc findings/learning.cc
  findings/phases.cc findings/scaling.cc
  formats/command_record.cc formats/documents.cc formats/store.cc formats/tuned_file.cc
  formats/tuned_keys.cc formats/yaml.cc formats/yaml_limits.cc
  job/attach_command.cc job/choices.cc job/cluster_options.cc job/command_job.cc
  job/command_options.cc job/job.cc job/machine.cc job/model_file.cc job/model_job.cc
  job/model_options.cc job/replay_job.cc
  preflight/checks.cc preflight/collectives.cc preflight/config.cc preflight/disk.cc
  preflight/duration.cc preflight/exercise.cc preflight/gpu_health.cc preflight/hardware.cc
  preflight/loss.cc preflight/memory.cc preflight/plan.cc preflight/shared_memory.cc
  preflight/throughput.cc
  reporting/trace.cc
  reporting/exports/exports.cc reporting/exports/frameworks.cc reporting/exports/sbatch.cc
  reporting/exports/shell.cc reporting/exports/tf_cnn_benchmarks.cc
  reporting/html/charts.cc reporting/html/html.cc reporting/html/plot.cc reporting/html/report.cc
  reporting/terminal/forecast_text.cc reporting/terminal/progress.cc
  reporting/terminal/scaling_text.cc reporting/terminal/sketches.cc reporting/terminal/terminal.cc
  reporting/terminal/tune_summary.cc)
# The JSON library's header takes most of each file's time to compile.
set_target_properties(autotune_tuner PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)
# yaml-cpp's target got its namespace in 0.8.
target_link_libraries(autotune_tuner
  PUBLIC autotune_probes $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>
  PRIVATE CLI11::CLI11)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS reporting/html/report.css)
file(READ reporting/html/report.css style)
file(CONFIGURE OUTPUT report_style.inc CONTENT "R\"css(@style@)css\"" @ONLY)
target_include_directories(autotune_tuner PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

add_executable(autotune main.cc)
target_link_libraries(autotune PRIVATE autotune_tuner)

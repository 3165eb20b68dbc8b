add_library(autotune_tuner STATIC
  cli/command_line.cc cli/job_file.cc cli/job_options.cc cli/option_table.cc cli/options.cc
  cli/run_length_options.cc cli/short_help.cc cli/tf_cnn_flags.cc cli/workload_options.cc
  cli/subcommands/check.cc cli/subcommands/check_options.cc cli/subcommands/completion.cc
  cli/subcommands/dry_run.cc cli/subcommands/export.cc cli/subcommands/listings.cc
  cli/subcommands/measure.cc cli/subcommands/open_tuned_file.cc cli/subcommands/outputs.cc
  cli/subcommands/plan.cc
  cli/subcommands/predict.cc cli/subcommands/provide_worker.cc cli/subcommands/report.cc
  cli/subcommands/results.cc cli/subcommands/run.cc cli/subcommands/tune.cc
  cli/subcommands/tune_one.cc
  findings/beside_steps.cc findings/bottlenecks.cc findings/cluster.cc findings/command.cc
  findings/comparisons.cc findings/doubts.cc findings/evidence.cc findings/failures.cc findings/findings.cc
  findings/learning.cc findings/phases.cc findings/scaling.cc findings/script.cc
  formats/gpu_table.cc formats/own_files.cc formats/related_tunes.cc formats/store.cc formats/store_key.cc
  formats/tuned_command.cc
  formats/tuned_file.cc formats/tuned_keys.cc formats/values.cc formats/yaml.cc formats/yaml_limits.cc
  planning/least_change.cc planning/make_plan.cc planning/plan_space.cc
  preflight/checks.cc preflight/collectives.cc preflight/config.cc preflight/disk.cc
  preflight/duration.cc preflight/estimate.cc preflight/exercise.cc
  preflight/gpu_health.cc preflight/hardware.cc
  preflight/loss.cc preflight/memory.cc preflight/plan.cc preflight/rehearsal.cc
  preflight/shared_memory.cc preflight/throughput.cc
  reporting/documents.cc reporting/live_display.cc reporting/trace.cc
  reporting/exports/exports.cc reporting/exports/frameworks.cc reporting/exports/sbatch.cc
  reporting/exports/python.cc reporting/exports/shell.cc reporting/exports/tf_cnn_benchmarks.cc
  reporting/exports/tf_cnn_models.cc
  reporting/html/charts.cc reporting/html/html.cc reporting/html/page.cc
  reporting/html/plan_report.cc reporting/html/plot.cc reporting/html/report.cc
  reporting/terminal/build_progress.cc reporting/terminal/forecast_text.cc
  reporting/terminal/job_text.cc reporting/terminal/layout.cc reporting/terminal/plan_text.cc
  reporting/terminal/print.cc reporting/terminal/progress.cc reporting/terminal/results_text.cc
  reporting/terminal/scaling_text.cc reporting/terminal/sketches.cc
  reporting/terminal/tune_summary.cc reporting/terminal/verdict.cc
  tuning/budget.cc tuning/first_run.cc tuning/measure.cc tuning/offers.cc tuning/side_trials.cc
  tuning/traced_help.cc tuning/trial_runner.cc tuning/tune.cc tuning/vetted_search.cc tuning/vetting.cc)
# The JSON library's header takes most of each file's time to compile.
set_target_properties(autotune_tuner PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)
# yaml-cpp's target got its namespace in 0.8.
target_link_libraries(autotune_tuner
  PUBLIC autotune_probes $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>
  PRIVATE CLI11::CLI11)

# These files travel inside the program, each as a string literal in NAME.inc.
function(autotune_embed file name)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  file(READ "${file}" text)
  file(CONFIGURE OUTPUT ${name}.inc CONTENT "R\"file(@text@)file\"" @ONLY)
endfunction()
autotune_embed(reporting/html/report.css report_style)
autotune_embed("${PROJECT_SOURCE_DIR}/configs/gpus.yaml" gpus)
autotune_embed("${PROJECT_SOURCE_DIR}/configs/efficiencies.yaml" efficiencies)
target_include_directories(autotune_tuner PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

add_executable(autotune main.cc)
target_link_libraries(autotune PRIVATE autotune_tuner)

add_library(autotune_search STATIC
  analysis/curve.cc analysis/forecast.cc analysis/node_costs.cc analysis/run_length.cc
  analysis/sameness.cc analysis/scaling.cc
  domain/aliases.cc
  domain/choices.cc domain/config.cc domain/knob_table.cc domain/knobs.cc domain/measurement.cc
  domain/objective.cc domain/observed.cc domain/parallelism.cc domain/searched_values.cc
  domain/retiming.cc domain/statistics.cc domain/value.cc
  estimate/batch_scaling.cc estimate/operator_work.cc estimate/config_estimate.cc
  estimate/step_memory.cc estimate/step_time.cc estimate/traces.cc
  policy/confirmation.cc policy/cost_model.cc policy/exploration.cc policy/looks.cc
  policy/planner.cc policy/probe_log.cc policy/recommendation.cc policy/search.cc
  policy/turns.cc
  space/baseline.cc space/knob_options.cc space/open_knobs.cc space/problem.cc space/rules.cc
  space/space.cc space/space_builder.cc
  surrogate/features.cc surrogate/formulas.cc surrogate/kernel.cc surrogate/memory_model.cc
  surrogate/regression.cc surrogate/residual_process.cc surrogate/step_model.cc)
# Eigen's and Ceres's headers take most of each file's time to compile.
set_target_properties(autotune_search PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 20
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
target_link_libraries(autotune_search PUBLIC autotune_base PRIVATE Ceres::ceres Eigen3::Eigen)

# What find_package gives other programs. All but its one class is hidden.
add_library(autotune_public_search SHARED policy/public_search.cc)
target_link_libraries(autotune_public_search PRIVATE autotune_search)
target_include_directories(autotune_public_search
  PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>")
target_compile_features(autotune_public_search INTERFACE cxx_std_17)
target_link_options(autotune_public_search PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(autotune_public_search PROPERTIES OUTPUT_NAME autotune-search EXPORT_NAME search
  SOVERSION 1 CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

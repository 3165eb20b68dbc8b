add_library(autotune_search STATIC
  baseline.cc config.cc confirmation.cc cost_model.cc efficiency.cc exploration.cc forecast.cc
  input_error.cc knobs.cc measurement.cc planner.cc recommendation.cc rules.cc scaling.cc search.cc
  space.cc space_builder.cc text.cc
  statistics.cc surrogate/features.cc surrogate/formulas.cc surrogate/kernel.cc
  surrogate/memory_model.cc surrogate/regression.cc surrogate/residual_process.cc
  surrogate/step_model.cc)
# Eigen's and Ceres's headers take most of each file's time to compile.
set_target_properties(autotune_search PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 17)
target_link_libraries(autotune_search PUBLIC fmt::fmt PRIVATE Ceres::ceres Eigen3::Eigen)

add_library(autotune_search STATIC
  baseline.cc config.cc confirmation.cc cost_model.cc exploration.cc forecast.cc input_error.cc
  knobs.cc measurement.cc planner.cc recommendation.cc rules.cc scaling.cc search.cc space.cc
  space_builder.cc statistics.cc text.cc
  surrogate/features.cc surrogate/formulas.cc surrogate/kernel.cc surrogate/memory_model.cc
  surrogate/regression.cc surrogate/residual_process.cc surrogate/step_model.cc)
target_link_libraries(autotune_search PUBLIC fmt::fmt PRIVATE Ceres::ceres Eigen3::Eigen)

add_library(autotune_search STATIC
  baseline.cc config.cc input_error.cc knobs.cc measurement.cc rules.cc space.cc space_builder.cc
  statistics.cc text.cc)
target_link_libraries(autotune_search PUBLIC Eigen3::Eigen fmt::fmt PRIVATE Ceres::ceres)

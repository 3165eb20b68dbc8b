add_library(autotune_steps INTERFACE)
target_include_directories(autotune_steps
  INTERFACE "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>")
target_compile_features(autotune_steps INTERFACE cxx_std_17)
set_target_properties(autotune_steps PROPERTIES EXPORT_NAME steps)

# Apart from the rest, so that nothing else sees the stand-in Gloo declarations or CUDA's headers.
add_library(autotune_backends STATIC gloo_backend.cc)
target_include_directories(autotune_backends PRIVATE gloo_declarations)
target_link_libraries(autotune_backends PUBLIC LibTorch::LibTorch)
if(TARGET LibTorch::CUDA)
  target_sources(autotune_backends PRIVATE nccl_backend.cc)
  target_link_libraries(autotune_backends PRIVATE LibTorch::CUDA)
  target_compile_definitions(autotune_backends PUBLIC AUTOTUNE_WITH_CUDA)
endif()

find_package(JPEG)
find_package(PNG)
if(JPEG_FOUND AND PNG_FOUND)
  add_library(autotune_decoding STATIC input/decode.cc)
  target_link_libraries(autotune_decoding PRIVATE JPEG::JPEG PNG::PNG)
else()
  message(STATUS "Without libjpeg-turbo and libpng, the worker cannot take --data")
  add_library(autotune_decoding STATIC input/no_decode.cc)
endif()

find_package(Threads REQUIRED)
add_library(autotune_training STATIC
  all_reduce.cc describe.cc flat_parameters.cc gpu_memory.cc inspect.cc optimizer.cc parameter_server.cc
  process_group.cc replicated.cc sharded.cc step_timer.cc strategy.cc trainer.cc training_loop.cc
  workload.cc
  input/augment.cc input/image_folder.cc input/image_loader.cc
  trace/hollow_kernels.cc trace/hollow_memory.cc trace_step.cc)
target_link_libraries(autotune_training
  PUBLIC autotune_models autotune_backends autotune_decoding autotune_reporting Threads::Threads)
set_target_properties(autotune_training PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

add_library(autotune_reporting STATIC host_memory.cc reporter.cc request.cc)
target_link_libraries(autotune_reporting PUBLIC autotune_steps nlohmann_json::nlohmann_json)

add_executable(autotune-probe main.cc)
target_link_libraries(autotune-probe PRIVATE autotune_training)

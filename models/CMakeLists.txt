add_library(autotune_models STATIC
  alexnet.cc bert.cc catalog.cc gpt2.cc inception.cc layers.cc mlp.cc mobilenet.cc network.cc
  resnet.cc scripted.cc simclr.cc transformer.cc vgg.cc vit.cc)
target_link_libraries(autotune_models PUBLIC LibTorch::LibTorch)
# libtorch's headers take half a minute to parse: one translation unit pays that once.
set_target_properties(autotune_models PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

cmake_minimum_required(VERSION 3.22)
# Ceres's package file needs C among the languages.
project(autotune VERSION 0.1.0 LANGUAGES C CXX)

option(AUTOTUNE_TUNER "Build the autotune program (needs no libtorch)" ON)
option(AUTOTUNE_WORKER "Build the autotune-probe worker (needs libtorch and nlohmann_json)" ON)
option(AUTOTUNE_TESTS "Build the tests and benchmarks" ON)
option(AUTOTUNE_BUNDLE "Install the libraries that the programs need beside them" ON)
option(AUTOTUNE_SANITIZE "Build with Clang's ASan and UBSan, and build the fuzzer" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")

include_directories("${PROJECT_SOURCE_DIR}")
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict) # It warns falsely inside std::string.
endif()

if(AUTOTUNE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

find_package(nlohmann_json 3.11 REQUIRED)

add_subdirectory(probes/include)

if(AUTOTUNE_WORKER)
  find_package(LibTorch 2.10 REQUIRED)
  add_subdirectory(models)
  add_subdirectory(probes/worker)
endif()

if(AUTOTUNE_TUNER)
  find_package(Ceres 2.0 REQUIRED)
  find_package(Eigen3 REQUIRED NO_MODULE)
  find_package(CLI11 REQUIRED)
  find_package(fmt REQUIRED)
  find_package(Hwloc REQUIRED)
  find_package(Iconv REQUIRED)
  find_package(yaml-cpp REQUIRED)
  add_subdirectory(base)
  add_subdirectory(search)
  add_subdirectory(probes)
  add_subdirectory(tuner)
endif()

include(Install)

if(AUTOTUNE_TESTS)
  find_package(GTest REQUIRED)
  enable_testing()
  add_subdirectory(tests)
endif()

# cmake -S . -B build -DCMAKE_PREFIX_PATH=WHERE_AUTOTUNE_IS && cmake --build build
cmake_minimum_required(VERSION 4.4)
project(embedded LANGUAGES CXX)

find_package(autotune 0.1 REQUIRED)

add_executable(embedded embedded.cc)
target_link_libraries(embedded PRIVATE autotune::search autotune::steps)

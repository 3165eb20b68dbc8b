# Finds the libtorch inside a conda environment, a PyTorch wheel or a libtorch archive.
#
# PyTorch's own package file insists on nvcc and a whole CUDA toolkit whenever the library is a
# CUDA build. The worker compiles no device code, so a few of its headers will do.
#
# Hint:    LibTorch_ROOT or CMAKE_PREFIX_PATH (for a wheel, the folder of the `torch` package)
#          LibTorch_CUDA_ROOTS, for CUDA headers that PyTorch lacks
# Targets: LibTorch::LibTorch, and LibTorch::CUDA where the library is a CUDA build

find_library(LibTorch_CPU_LIBRARY torch_cpu)
get_filename_component(_lib "${LibTorch_CPU_LIBRARY}" DIRECTORY)
find_library(LibTorch_C10_LIBRARY c10 PATHS "${_lib}" NO_DEFAULT_PATH)
find_library(LibTorch_CUDA_LIBRARY torch_cuda PATHS "${_lib}" NO_DEFAULT_PATH)
find_library(LibTorch_C10_CUDA_LIBRARY c10_cuda PATHS "${_lib}" NO_DEFAULT_PATH)
find_path(LibTorch_INCLUDE_DIR ATen/ATen.h PATHS "${_lib}/../include" NO_DEFAULT_PATH)

set(_api "${LibTorch_INCLUDE_DIR}/torch/csrc/api/include")
foreach(_header "${_api}/torch/version.h" "${LibTorch_INCLUDE_DIR}/torch/headeronly/version.h")
  if(EXISTS "${_header}")
    file(READ "${_header}" _text)
    if(_text MATCHES "TORCH_VERSION_MAJOR ([0-9]+).*TORCH_VERSION_MINOR ([0-9]+)")
      set(LibTorch_VERSION "${CMAKE_MATCH_1}.${CMAKE_MATCH_2}")
    endif()
  endif()
endforeach()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(LibTorch
  REQUIRED_VARS LibTorch_CPU_LIBRARY LibTorch_C10_LIBRARY LibTorch_INCLUDE_DIR
  VERSION_VAR LibTorch_VERSION
  REASON_FAILURE_MESSAGE "Set LibTorch_ROOT to the folder that holds lib/libtorch_cpu.so.")
if(NOT LibTorch_FOUND OR TARGET LibTorch::LibTorch)
  return()
endif()

add_library(LibTorch::LibTorch INTERFACE IMPORTED GLOBAL)
target_include_directories(LibTorch::LibTorch INTERFACE "${LibTorch_INCLUDE_DIR}" "${_api}")
target_link_libraries(LibTorch::LibTorch
  INTERFACE "${LibTorch_CPU_LIBRARY}" "${LibTorch_C10_LIBRARY}")
target_compile_definitions(LibTorch::LibTorch INTERFACE USE_DISTRIBUTED USE_C10D_GLOO)
# libtorch finds its own dependencies at run time; the driver's library may not be installed.
target_link_options(LibTorch::LibTorch INTERFACE "LINKER:--allow-shlib-undefined")

if(NOT LibTorch_CUDA_LIBRARY)
  return()
endif()

# Wheels keep CUDA in sibling packages, conda under targets/, a toolkit under CUDA_HOME.
file(GLOB _roots "${_lib}/../../nvidia/*" "${_lib}/../targets/*")
list(APPEND _roots "${_lib}/.." "${_lib}/../../triton/backends/nvidia")
set(_toolkits ${LibTorch_CUDA_ROOTS} "$ENV{CUDA_HOME}" /usr/local/cuda)
set(_includes "")
set(_missing "")
foreach(_header cuda_runtime_api.h crt/host_config.h cublas_v2.h cusparse.h cusolverDn.h nccl.h)
  string(MAKE_C_IDENTIFIER "LibTorch_${_header}" _variable)
  find_path(${_variable} ${_header} PATHS ${_roots} ${_toolkits} /usr
    PATH_SUFFIXES include NO_DEFAULT_PATH)
  if(${_variable})
    list(APPEND _includes "${${_variable}}")
  else()
    list(APPEND _missing ${_header})
  endif()
endforeach()
if(_missing)
  message(FATAL_ERROR "${LibTorch_CUDA_LIBRARY} is a CUDA build, but these headers were not "
    "found: ${_missing}. Set CUDA_HOME to a toolkit that has them.")
endif()

add_library(LibTorch::CUDA INTERFACE IMPORTED GLOBAL)
target_include_directories(LibTorch::CUDA INTERFACE ${_includes})
target_compile_options(LibTorch::CUDA
  INTERFACE "-idirafter${PROJECT_SOURCE_DIR}/probes/worker/cuda_declarations")
target_compile_definitions(LibTorch::CUDA INTERFACE USE_C10D_NCCL)
target_link_libraries(LibTorch::CUDA
  INTERFACE "${LibTorch_CUDA_LIBRARY}" "${LibTorch_C10_CUDA_LIBRARY}" LibTorch::LibTorch)

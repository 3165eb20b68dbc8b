# The one layout of `cmake --install`, CPack's archive and the wheel. Its folders are fixed, since
# the programs find each other by them.
#
#   bin/                autotune and autotune-probe
#   include/autotune/   search.h and steps.h
#   lib/                libautotune-search, and cmake/autotune/ for find_package
#   lib/autotune/       what is bundled: bin/ and lib/ for autotune, worker/, and their licenses/;
#                       and worker-sources/, from which autotune builds a worker on first use

set(private lib/autotune)
set(of_the_system "^(ld-linux.*|lib(c|m|dl|rt|pthread|util|resolv|mvec|cuda|nvidia-.*)\\.so.*)$")

if(POLICY CMP0207)
  install(CODE "cmake_policy(SET CMP0207 NEW)") # Or each bundled library brings a warning.
endif()

# For a target that has been installed to `destination`. Further arguments are folders in which it
# finds libraries in the build tree. The search path is set here, since CMake would pad the build
# tree's with empty entries, and those load libraries from the folder that a user runs in.
function(find_libraries_in target destination folder)
  list(TRANSFORM CMAKE_PREFIX_PATH APPEND /lib OUTPUT_VARIABLE of_prefixes)
  set(bundled "$ORIGIN/../${private}/${folder}")
  set(path ${bundled} ${ARGN} ${of_prefixes})
  set_target_properties(${target} PROPERTIES
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON INSTALL_RPATH "${path}")
  if(AUTOTUNE_BUNDLE)
    # An RPATH, unlike a RUNPATH, also serves the libraries that the bundled ones need.
    target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
    install(CODE "file(RPATH_SET NEW_RPATH [[${bundled}]] FILE
      \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${destination}/$<TARGET_FILE_NAME:${target}>\")")
  endif()
endfunction()

# Further arguments are patterns of libraries to leave out.
function(bundle set folder)
  if(AUTOTUNE_BUNDLE)
    install(RUNTIME_DEPENDENCY_SET ${set} PRE_EXCLUDE_REGEXES ${of_the_system} ${ARGN}
      LIBRARY DESTINATION ${private}/${folder})
  endif()
endfunction()

if(AUTOTUNE_WORKER)
  install(TARGETS autotune-probe RUNTIME_DEPENDENCY_SET of_worker RUNTIME DESTINATION bin)
  get_filename_component(torch "${LibTorch_CPU_LIBRARY}/../.." ABSOLUTE)
  find_libraries_in(autotune-probe bin worker "${torch}/lib")
  if(EXISTS "${torch}/version.py")
    # A Python package's libtorch is not copied. autotune finds the one that is installed where it
    # runs, and holds it against this file: the version, and where it was.
    bundle(of_worker worker "^lib(torch|c10)")
    file(STRINGS "${torch}/version.py" version REGEX "^__version__ = ")
    string(REGEX REPLACE ".*['\"](.+)['\"]" "\\1" version "${version}")
    file(WRITE "${PROJECT_BINARY_DIR}/worker-torch" "${version}\n${torch}\n")
    install(FILES "${PROJECT_BINARY_DIR}/worker-torch" DESTINATION ${private})
  elseif(AUTOTUNE_BUNDLE)
    bundle(of_worker worker)
    # What MKL, cuDNN and NVRTC open only once they run.
    file(GLOB late "${torch}/lib/libmkl_*.so.*" "${torch}/lib/libcudnn*.so.*"
      "${torch}/lib/libnvrtc*.so.*" "${torch}/lib/lib*_nvrtc.so")
    list(FILTER late EXCLUDE REGEX "libmkl_(blacs|cdft|gf|scalapack|tbb|intel_ilp64)[^/]*$")
    install(CODE "set(late [[${late}]])")
    install(CODE "file(INSTALL \${late} FOLLOW_SYMLINK_CHAIN
      DESTINATION \"\${CMAKE_INSTALL_PREFIX}/${private}/worker\")")
  endif()
endif()

if(AUTOTUNE_TUNER)
  install(TARGETS autotune RUNTIME_DEPENDENCY_SET of_tuner RUNTIME DESTINATION bin)
  find_libraries_in(autotune bin lib)
  # Distributions' own bubblewrap is often too old. conda's looks for its libraries in ../lib.
  if(AUTOTUNE_BUNDLE AND BWRAP AND NOT BWRAP MATCHES "^(/usr)?/bin/")
    add_executable(bwrap IMPORTED)
    set_target_properties(bwrap PROPERTIES IMPORTED_LOCATION "${BWRAP}")
    install(IMPORTED_RUNTIME_ARTIFACTS bwrap RUNTIME_DEPENDENCY_SET of_tuner
      RUNTIME DESTINATION ${private}/bin)
  endif()
  bundle(of_tuner lib)
  include(InstallWorkerSources)

  install(TARGETS autotune_public_search autotune_steps EXPORT autotune
    LIBRARY DESTINATION lib INCLUDES DESTINATION include)
  find_libraries_in(autotune_public_search lib lib)
  install(DIRECTORY search/include/ probes/include/ DESTINATION include FILES_MATCHING PATTERN "*.h")
  install(EXPORT autotune NAMESPACE autotune:: FILE autotune-targets.cmake
    DESTINATION lib/cmake/autotune)
  include(CMakePackageConfigHelpers)
  write_basic_package_version_file(autotune-config-version.cmake COMPATIBILITY AnyNewerVersion)
  configure_file(cmake/autotune-config.cmake.in autotune-config.cmake @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/autotune-config.cmake"
    "${PROJECT_BINARY_DIR}/autotune-config-version.cmake" DESTINATION lib/cmake/autotune)
  if(AUTOTUNE_BUNDLE AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # In a folder of its own, so that a program that links autotune::search gets no other from here.
    execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=libstdc++.so.6
      OUTPUT_VARIABLE standard_library OUTPUT_STRIP_TRAILING_WHITESPACE)
    file(REAL_PATH "${standard_library}" standard_library)
    install(PROGRAMS "${standard_library}" DESTINATION ${private}/cxx RENAME libstdc++.so.6)
  endif()
endif()

if(AUTOTUNE_BUNDLE)
  install(CODE "
    set(bundled \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${private}\")
    set(strip [[${CMAKE_STRIP}]])
    set(prefixes [[${CMAKE_PREFIX_PATH}]])")
  install(SCRIPT cmake/FinishBundle.cmake)
endif()

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME "autotune-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
include(CPack)

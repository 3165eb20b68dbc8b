# What autotune builds a worker from on first use (probes/system/first_use/).
#
#   models/, probes/, ...   every source of models/ and probes/worker/, and the headers they include
#   include/                autotune/steps.h, and nlohmann_json's headers
#   decoders/               the headers and libraries of libjpeg and libpng, where those were found

set(sources ${private}/worker-sources)
# The name lets a test install these alone.
set(part COMPONENT worker_sources)

install(CODE "
  set(checkout [[${PROJECT_SOURCE_DIR}]])
  set(destination \"\${CMAKE_INSTALL_PREFIX}/${sources}\")" ${part})
install(SCRIPT cmake/CopyWorkerSources.cmake ${part})
install(DIRECTORY probes/include/autotune DESTINATION ${sources}/include ${part})

get_target_property(json_folders nlohmann_json::nlohmann_json INTERFACE_INCLUDE_DIRECTORIES)
find_path(JSON_HEADERS nlohmann/json.hpp HINTS ${json_folders} REQUIRED)
install(DIRECTORY "${JSON_HEADERS}/nlohmann" DESTINATION ${sources}/include ${part})

find_package(JPEG)
find_package(PNG)
if(NOT JPEG_FOUND OR NOT PNG_FOUND)
  return()
endif()
foreach(header jconfig.h jerror.h jmorecfg.h jpeglib.h png.h pngconf.h pnglibconf.h)
  find_file(DECODER_${header} ${header} HINTS ${JPEG_INCLUDE_DIRS} ${PNG_INCLUDE_DIRS} REQUIRED)
  file(REAL_PATH "${DECODER_${header}}" file)
  install(FILES "${file}" DESTINATION ${sources}/decoders/include ${part})
endforeach()
foreach(library ${JPEG_LIBRARY_RELEASE} ${PNG_LIBRARY_RELEASE} ${ZLIB_LIBRARY_RELEASE})
  # A shared library is installed under the name by which the loader will ask for it.
  file(REAL_PATH "${library}" file)
  get_filename_component(name "${file}" NAME)
  execute_process(COMMAND "${CMAKE_OBJDUMP}" -p "${file}" OUTPUT_VARIABLE description)
  if(description MATCHES "SONAME +([^\n]+)")
    set(name "${CMAKE_MATCH_1}")
  endif()
  install(FILES "${file}" DESTINATION ${sources}/decoders/lib RENAME "${name}" ${part})
endforeach()

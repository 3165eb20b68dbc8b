# Runs at the end of `cmake --install`, on the folder `bundled`. It takes the debugging symbols off
# the tuner's libraries, and copies the licence of each package that a bundled file came from.

cmake_policy(VERSION 4.4)

file(GLOB libraries "${bundled}/lib/*" "${bundled}/cxx/*")
foreach(library IN LISTS libraries)
  if(NOT IS_SYMLINK "${library}")
    execute_process(COMMAND "${strip}" --strip-debug "${library}" COMMAND_ERROR_IS_FATAL ANY)
  endif()
endforeach()

# A package counts if it has a file by one of these names. The headers are compiled in.
file(GLOB files "${bundled}/bin/*" "${bundled}/lib/*" "${bundled}/worker/*"
  "${bundled}/worker-sources/decoders/lib/*")
list(TRANSFORM files REPLACE ".*/" "")
list(APPEND files nlohmann/json.hpp CLI/CLI.hpp Eigen/Core)

function(copy_conda_licenses record)
  file(READ "${record}" text)
  foreach(name IN LISTS files)
    string(FIND "${text}" "/${name}\"" at)
    if(at GREATER -1)
      break()
    endif()
  endforeach()
  if(at EQUAL -1)
    return()
  endif()
  foreach(key name version license extracted_package_dir)
    string(JSON ${key} ERROR_VARIABLE absent GET "${text}" ${key})
  endforeach()
  file(WRITE "${bundled}/licenses/${name}/PACKAGE" "${name} ${version}, under ${license}.\n"
    "It was built by conda-forge, whose recipe for it names its source.\n")
  # GCC's packages install their texts. Those of the others are only in conda's cache of packages,
  # which may have been cleaned since.
  string(REGEX MATCHALL "\"share/licenses/[^\"]+" installed "${text}")
  if(installed)
    get_filename_component(prefix "${record}/../.." ABSOLUTE)
    list(TRANSFORM installed REPLACE "^\"" "${prefix}/")
    file(COPY ${installed} DESTINATION "${bundled}/licenses/${name}")
  elseif(EXISTS "${extracted_package_dir}/info/licenses")
    file(COPY "${extracted_package_dir}/info/licenses/" DESTINATION "${bundled}/licenses/${name}")
  else()
    message(WARNING "conda's cache has no text of the licence of ${name}, so only its name is installed")
  endif()
endfunction()

function(copy_debian_licenses)
  list(TRANSFORM files PREPEND "*/" OUTPUT_VARIABLE patterns)
  execute_process(COMMAND dpkg-query --search ${patterns} OUTPUT_VARIABLE owners ERROR_QUIET)
  string(REGEX MATCHALL "(^|\n)[^:, \n]+" packages "${owners}")
  foreach(package IN LISTS packages)
    string(STRIP "${package}" package)
    if(EXISTS "/usr/share/doc/${package}/copyright")
      file(COPY "/usr/share/doc/${package}/copyright" DESTINATION "${bundled}/licenses/${package}")
    endif()
  endforeach()
  # Those files refer to the common licences, and do not quote them.
  if(packages)
    file(COPY /usr/share/common-licenses DESTINATION "${bundled}/licenses")
  endif()
endfunction()

list(TRANSFORM prefixes APPEND "/conda-meta/*.json")
file(GLOB records ${prefixes} "")
list(FILTER records EXCLUDE REGEX "-devel_[^/]*$") # They only repeat GCC's libraries.
foreach(record IN LISTS records)
  copy_conda_licenses("${record}")
endforeach()
if(NOT records)
  copy_debian_licenses()
endif()

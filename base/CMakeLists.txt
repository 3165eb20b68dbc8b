add_library(autotune_base STATIC
  environment.cc file_descriptor.cc fingerprint.cc humanize.cc json.cc names.cc paths.cc pattern.cc
  read_file.cc scratch_folder.cc secrets.cc shell_words.cc strings.cc units.cc write_file.cc)
set_target_properties(autotune_base PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
target_link_libraries(autotune_base PUBLIC fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE Iconv::Iconv Pcre2::Pcre2)

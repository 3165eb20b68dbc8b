# What release 0.1.0 promised. Its fixtures are never edited; a later release records its own.
foreach(program released_api released_api_frozen)
  add_executable(${program} release/released_api.cc)
  target_link_libraries(${program} PRIVATE autotune_public_search)
  set_target_properties(${program} PROPERTIES CXX_STANDARD 17)
endforeach()
target_link_libraries(released_api PRIVATE autotune_steps)
# SYSTEM, so that no later warning or linter asks for a change to the frozen header.
target_include_directories(released_api_frozen SYSTEM
  PRIVATE "${PROJECT_SOURCE_DIR}/tests/fixtures/release-0.1.0/include")

foreach(file files_test.py flags_test.py json_keys_test.py library_test.py)
  autotune_python_test(release/${file})
endforeach()

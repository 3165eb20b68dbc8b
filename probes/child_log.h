#pragma once

#include <filesystem>
#include <string>

// What a child wrote to stdout and stderr, once it has failed.
namespace autotune {

// The lines that most likely hold the cause, each as "\n  | text".
std::string LastLines(const std::filesystem::path& log);

// The line that says that the child died for lack of memory; "" if it died of something else.
std::string OutOfMemoryLine(const std::filesystem::path& log);

// Copies the end of the log into `folder`, and returns the copy's path; "" if that fails.
std::string KeepLog(const std::filesystem::path& log, const std::filesystem::path& folder);

}  // namespace autotune

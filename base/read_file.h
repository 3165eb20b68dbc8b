#pragma once

#include <filesystem>
#include <string>

namespace autotune {

// For files of the system, which may be absent or vanish: "" then.
std::string ReadIfPresent(const std::filesystem::path& path);

inline constexpr size_t kMostFileBytes = size_t{64} << 20;

// A file that the user wrote, as UTF-8 with Unix line ends. Throws InputError.
std::string ReadUserFile(const std::filesystem::path& path, size_t most_bytes);

// 0 if it is not there.
double FileBytes(const std::filesystem::path& path);

// At most the last `most` bytes, and none before `offset`, which moves to the file's end.
std::string ReadTail(const std::filesystem::path& path, size_t most, size_t& offset);

// Changes when the file does. "" if it is not there.
std::string FileStamp(const std::filesystem::path& path);

}  // namespace autotune

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace autotune {

// The kinds of file that autotune writes for the user, beside exports.
enum class FileKind : uint8_t { kTuned, kTable, kReport, kTrace };

// As in "a tuned file".
std::string_view NameOf(FileKind kind);

// True if a file that begins with this text is of that kind, though it may have been edited.
bool IsOfKind(FileKind kind, const std::string& text);

}  // namespace autotune

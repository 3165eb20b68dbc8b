#pragma once

#include <cstdint>
#include <span>

namespace autotune {

// A system call that names a file, or changes one that is only open for reading. The numbers are
// the positions of its arguments, and kNone stands for one that it does not have.
struct FileCall {
  static constexpr int kNone = -1;

  enum Use : uint8_t {
    kLook,
    kOpen,
    kTruncate,
    kCreate,
    kChangeAttributes,
    kRemove,
    kRename,
    kLink,
    kBind,
    kConnect,
    kGetDirectory,
    kUnsupported,  // It fails as on an older kernel, and programs then use another.
  };
  struct Path {
    int folder = kNone;  // The descriptor that it is relative to, or the file itself.
    int text = kNone;
  };

  int64_t number;
  Use use;
  Path path;
  bool follows = false;  // It follows a link at the path's end, unless its flags say otherwise.
  int flags = kNone;
  int mode = kNone;
  Path new_path;
};

// Those that this processor has.
std::span<const FileCall> FileCalls();

}  // namespace autotune

#include "probes/system/sandbox/redirect/file_calls.h"

#include <sys/syscall.h>

#include <vector>

namespace autotune {

std::span<const FileCall> FileCalls() {
  using enum FileCall::Use;
  constexpr int kNone = FileCall::kNone;
  constexpr FileCall::Path kFirst{kNone, 0};
  constexpr FileCall::Path kSecond{kNone, 1};
  constexpr FileCall::Path kAt{0, 1};
  constexpr FileCall::Path kOpenFile{0, kNone};
  // Older headers lack the newer calls, which have the same number on all processors.
  constexpr int64_t kIoUringSetup = 425;
  constexpr int64_t kOpenat2 = 437;
  constexpr int64_t kFaccessat2 = 439;
  constexpr int64_t kFchmodat2 = 452;
  constexpr int64_t kSetxattrat = 463;
  constexpr int64_t kRemovexattrat = 466;
  constexpr int64_t kFileSetattr = 469;
  constexpr int64_t kStatx = SYS_openat == 257 ? 332 : 291;  // On x86-64, and on Arm.

  static const std::vector<FileCall> kCalls{
      {SYS_openat, kOpen, kAt, true, 2, 3},
      {SYS_newfstatat, kLook, kAt, true, 3},
      {kStatx, kLook, kAt, true, 2},
      {SYS_readlinkat, kLook, kAt},
      {SYS_faccessat, kLook, kAt, true},
      {kFaccessat2, kLook, kAt, true, 3},
      {SYS_statfs, kLook, kFirst, true},
      {SYS_chdir, kLook, kFirst, true},
      {SYS_execve, kLook, kFirst, true},
      {SYS_execveat, kLook, kAt, true, 4},
      {SYS_getxattr, kLook, kFirst, true},
      {SYS_lgetxattr, kLook, kFirst},
      {SYS_listxattr, kLook, kFirst, true},
      {SYS_llistxattr, kLook, kFirst},
      {SYS_inotify_add_watch, kLook, kSecond, true},
      {SYS_truncate, kTruncate, kFirst, true},
      {SYS_mkdirat, kCreate, kAt, false, kNone, 2},
      {SYS_mknodat, kCreate, kAt, false, kNone, 2},
      {SYS_symlinkat, kCreate, {1, 2}},
      {SYS_fchmodat, kChangeAttributes, kAt, true, kNone, 2},
      {kFchmodat2, kChangeAttributes, kAt, true, 3, 2},
      {SYS_fchownat, kChangeAttributes, kAt, true, 4},
      {SYS_utimensat, kChangeAttributes, kAt, true, 3},
      {SYS_setxattr, kChangeAttributes, kFirst, true},
      {SYS_lsetxattr, kChangeAttributes, kFirst},
      {SYS_removexattr, kChangeAttributes, kFirst, true},
      {SYS_lremovexattr, kChangeAttributes, kFirst},
      {SYS_fchmod, kChangeAttributes, kOpenFile, false, kNone, 1},
      {SYS_fchown, kChangeAttributes, kOpenFile},
      {SYS_fsetxattr, kChangeAttributes, kOpenFile},
      {SYS_fremovexattr, kChangeAttributes, kOpenFile},
      {SYS_unlinkat, kRemove, kAt},
      {SYS_renameat, kRename, kAt, false, kNone, kNone, {2, 3}},
      {SYS_renameat2, kRename, kAt, false, 4, kNone, {2, 3}},
      {SYS_linkat, kLink, kAt, false, 4, kNone, {2, 3}},
      {SYS_bind, kBind},
      {SYS_connect, kConnect},
      {SYS_getcwd, kGetDirectory},
      {kIoUringSetup, kUnsupported},
      {kOpenat2, kUnsupported},
      {kSetxattrat, kUnsupported},
      {kRemovexattrat, kUnsupported},
      {kFileSetattr, kUnsupported},
      {SYS_open_by_handle_at, kUnsupported},
#ifdef SYS_open
      {SYS_open, kOpen, kFirst, true, 1, 2},
      {SYS_creat, kOpen, kFirst, true, kNone, 1},
      {SYS_stat, kLook, kFirst, true},
      {SYS_lstat, kLook, kFirst},
      {SYS_readlink, kLook, kFirst},
      {SYS_access, kLook, kFirst, true},
      {SYS_mkdir, kCreate, kFirst, false, kNone, 1},
      {SYS_mknod, kCreate, kFirst, false, kNone, 1},
      {SYS_symlink, kCreate, kSecond},
      {SYS_chmod, kChangeAttributes, kFirst, true, kNone, 1},
      {SYS_chown, kChangeAttributes, kFirst, true},
      {SYS_lchown, kChangeAttributes, kFirst},
      {SYS_utime, kChangeAttributes, kFirst, true},
      {SYS_utimes, kChangeAttributes, kFirst, true},
      {SYS_futimesat, kChangeAttributes, kAt, true},
      {SYS_unlink, kRemove, kFirst},
      {SYS_rmdir, kRemove, kFirst},
      {SYS_rename, kRename, kFirst, false, kNone, kNone, kSecond},
      {SYS_link, kLink, kFirst, false, kNone, kNone, kSecond},
#endif
  };
  return kCalls;
}

}  // namespace autotune

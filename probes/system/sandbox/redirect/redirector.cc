#include "probes/system/sandbox/redirect/redirector.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <cerrno>
#include <cstddef>

#include <cstring>
#include <functional>
#include <system_error>
#include "probes/system/sandbox/redirect/refuse_call.h"

namespace autotune {
namespace {

namespace fs = std::filesystem;

// Where the kernel has the file that the argument is a descriptor of, or the working directory.
std::string HostOfDescriptor(const StoppedCall& call, int argument) {
  const int number =
      argument == FileCall::kNone ? AT_FDCWD : static_cast<int>(call.Argument(argument));
  std::error_code error;
  const std::string host =
      fs::read_symlink(number == AT_FDCWD ? fmt::format("/proc/{}/cwd", call.thread())
                                          : fmt::format("/proc/{}/fd/{}", call.thread(), number),
                       error);
  if (error) RefuseCall(EBADF);
  return host;
}

// "" for a call on a descriptor.
std::string TextOf(const StoppedCall& call, FileCall::Path path) {
  const bool has_text = path.text != FileCall::kNone && call.Argument(path.text) != 0;
  return has_text ? call.ReadText(call.Argument(path.text)) : "";
}

uint64_t FlagsOf(const StoppedCall& call, const FileCall& kind) {
  return kind.flags == FileCall::kNone ? 0 : call.Argument(kind.flags);
}

bool IsReal(const ShadowTree::Place& place) { return place.layer == ShadowTree::Layer::kReal; }

}  // namespace

Redirector::Redirector(const ShadowTree::Options& options)
    : tree_(options), scratch_(options.copies.parent_path()) {}

Redirector::Target Redirector::Find(const StoppedCall& call, FileCall::Path path,
                                    const std::string& text, ShadowTree::Lookup lookup) {
  if (text.empty()) RefuseCall(ENOENT);
  const std::string whole =
      text.starts_with('/') ? text : HostOfDescriptor(call, path.folder) + '/' + text;
  if (!whole.starts_with('/')) RefuseCall(ENOTDIR);
  lookup.process = call.thread();
  lookup.follows |= lookup.only_reads && (text.ends_with('/') || text.ends_with("/."));
  return {tree_.Find(whole, lookup), path.text, text.ends_with('/')};
}

Redirector::Target Redirector::Find(const StoppedCall& call, FileCall::Path path,
                                    ShadowTree::Lookup lookup) {
  return Find(call, path, TextOf(call, path), lookup);
}

// A call that is left as it is needs no second stop, which halves the cost of reading a file.
void Redirector::Send(StoppedCall& call, const Target& target, const std::string& host) {
  if (host == target.path && !target.detoured) return;
  call.PointAt(target.argument, target.ends_in_slash || host.empty() ? host + '/' : host);
}

void Redirector::Redirect(StoppedCall& call, const FileCall& kind) {
  try {
    // The shadow tree gives the sticky bit a meaning of its own.
    if (kind.mode != FileCall::kNone &&
        (kind.use != FileCall::kOpen || kind.flags == FileCall::kNone ||
         (FlagsOf(call, kind) & O_CREAT) != 0)) {
      call.SetArgument(kind.mode, call.Argument(kind.mode) & ~uint64_t{S_ISVTX});
    }
    Dispatch(call, kind);
  } catch (const std::system_error& error) {
    call.Answer(-error.code().value());
  }
}

void Redirector::Dispatch(StoppedCall& call, const FileCall& kind) {
  const bool follows = kind.follows && (FlagsOf(call, kind) & AT_SYMLINK_NOFOLLOW) == 0;
  const auto send = [&](const auto& host_of) {
    const Target target = Find(call, kind.path, {.follows = follows});
    Send(call, target, std::invoke(host_of, tree_, target));
  };
  switch (kind.use) {
    case FileCall::kLook:
      if (const std::string text = TextOf(call, kind.path); !text.empty()) {
        const Target target = Find(call, kind.path, text, {.follows = follows, .only_reads = true});
        Send(call, target, tree_.ForLooking(target));
      }
      break;
    case FileCall::kOpen:
      Open(call, kind);
      break;
    case FileCall::kTruncate:
      send([&](ShadowTree& tree, const Target& target) {
        return tree.ForWriting(target, /*truncates=*/call.Argument(1) == 0);
      });
      break;
    case FileCall::kCreate:
      send(&ShadowTree::ForCreating);
      break;
    case FileCall::kChangeAttributes:
      ChangeAttributes(call, kind, follows);
      break;
    case FileCall::kRemove:
      send(&ShadowTree::ForRemoving);
      break;
    case FileCall::kRename:
      Rename(call, kind);
      break;
    case FileCall::kLink:
      Link(call, kind);
      break;
    case FileCall::kBind:
    case FileCall::kConnect:
      NameSocket(call, kind.use == FileCall::kBind);
      break;
    case FileCall::kGetDirectory:
      GetDirectory(call);
      break;
    case FileCall::kUnsupported:
      RefuseCall(ENOSYS);
  }
}

void Redirector::Open(StoppedCall& call, const FileCall& kind) {
  constexpr uint64_t kOfCreat = O_WRONLY | O_CREAT | O_TRUNC;
  uint64_t flags = kind.flags == FileCall::kNone ? kOfCreat : call.Argument(kind.flags);
  if ((flags & O_PATH) != 0) flags &= O_NOFOLLOW | O_DIRECTORY;
  const auto has = [&](uint64_t bits) { return (flags & bits) == bits; };
  const bool writes = (flags & (O_ACCMODE | O_TRUNC)) != 0;
  const bool is_exclusive = has(O_CREAT | O_EXCL);
  const Target target = Find(call, kind.path,
                             {.follows = !has(O_NOFOLLOW) && !is_exclusive,
                              .only_reads = !writes && !has(O_CREAT) && !has(O_DIRECTORY)});
  if (has(O_TMPFILE)) {
    Send(call, target, tree_.ForUnnamedFileIn(target));
  } else if (is_exclusive || (has(O_CREAT) && target.type == 0)) {
    Send(call, target, tree_.ForCreating(target));
  } else {
    Send(call, target, writes ? tree_.ForWriting(target, has(O_TRUNC)) : tree_.ForReading(target));
  }
}

void Redirector::ChangeAttributes(StoppedCall& call, const FileCall& kind, bool follows) {
  if (const std::string text = TextOf(call, kind.path); !text.empty()) {
    const Target target = Find(call, kind.path, text, {.follows = follows});
    Send(call, target, tree_.ForChangingAttributes(target));
  } else if (tree_.IsOriginal(HostOfDescriptor(call, kind.path.folder))) {
    call.Answer(0);  // The descriptor is of the user's own file, so the change is dropped.
  }
}

void Redirector::Rename(StoppedCall& call, const FileCall& kind) {
  constexpr uint64_t kExchange = 2;
  const Target from = Find(call, kind.path, {.follows = false});
  const Target to = Find(call, kind.new_path, {.follows = false});
  // Programs then copy the file, as they do between file systems.
  if (IsReal(from) != IsReal(to)) RefuseCall(from.type == 0 ? ENOENT : EXDEV);
  Send(call, from, tree_.ForMoving(from));
  const bool exchanges = (FlagsOf(call, kind) & kExchange) != 0;
  Send(call, to, exchanges ? tree_.ForMoving(to) : tree_.ForReplacing(to));
}

// A second name for one of the user's files would be a way to write to it, so it names a copy.
void Redirector::Link(StoppedCall& call, const FileCall& kind) {
  const bool follows = (FlagsOf(call, kind) & AT_SYMLINK_FOLLOW) != 0;
  const Target from = Find(call, kind.path, {.follows = follows});
  const Target to = Find(call, kind.new_path, {.follows = false});
  Send(call, to, tree_.ForCreating(to));
  Send(call, from, tree_.ForChangingAttributes(from));
}

std::string Redirector::Shortened(const fs::path& host) {
  if (host.native().size() < sizeof(sockaddr_un::sun_path)) return host;
  const auto [entry, is_new] = short_names_.try_emplace(
      host.parent_path(), scratch_ / fmt::format("s{}", short_names_.size()));
  if (is_new) fs::create_directory_symlink(entry->first, entry->second);
  return entry->second / host.filename();
}

void Redirector::NameSocket(StoppedCall& call, bool binds) {
  constexpr size_t kBeforePath = offsetof(sockaddr_un, sun_path);
  const auto size = static_cast<socklen_t>(call.Argument(2));
  if (size <= kBeforePath || size > sizeof(sockaddr_un)) return;
  const std::string address = call.ReadBytes(call.Argument(1), size);
  sa_family_t family = 0;
  std::memcpy(&family, address.data(), sizeof(family));
  const std::string text =
      address.substr(kBeforePath, address.find('\0', kBeforePath) - kBeforePath);
  if (family != AF_UNIX || text.empty()) return;
  const Target target = Find(call, {}, text, {.follows = !binds});
  if (binds && target.type != 0) RefuseCall(EADDRINUSE);
  const std::string host = binds ? tree_.ForCreating(target) : target.host;
  if (host == target.path && !target.detoured) return;
  const std::string redirected = address.substr(0, kBeforePath) + Shortened(host) + '\0';
  call.PointAt(1, redirected);
  call.SetArgument(2, redirected.size());
}

void Redirector::GetDirectory(StoppedCall& call) const {
  const std::string host = HostOfDescriptor(call, FileCall::kNone);
  if (tree_.Known(host) == host || host.ends_with(" (deleted)")) return;
  const std::string known = tree_.Known(host) + '\0';
  if (known.size() > call.Argument(1)) RefuseCall(ERANGE);
  call.WriteBytes(call.Argument(0), known);
  call.Answer(std::ssize(known));
}

}  // namespace autotune

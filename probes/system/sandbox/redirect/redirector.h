#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "probes/system/sandbox/redirect/file_calls.h"
#include "probes/system/sandbox/redirect/shadow_tree.h"
#include "probes/system/sandbox/redirect/stopped_call.h"

namespace autotune {

// Changes the paths in a probe's system calls, so that they work on a ShadowTree.
class Redirector {
 public:
  explicit Redirector(const ShadowTree::Options& options);

  // A call that cannot be made safe is answered with an error, and never reaches the kernel.
  void Redirect(StoppedCall& call, const FileCall& kind);

 private:
  struct Target : ShadowTree::Place {
    int argument = FileCall::kNone;
    bool ends_in_slash = false;
  };

  Target Find(const StoppedCall& call, FileCall::Path path, const std::string& text,
              ShadowTree::Lookup lookup);
  Target Find(const StoppedCall& call, FileCall::Path path, ShadowTree::Lookup lookup);
  static void Send(StoppedCall& call, const Target& target, const std::string& host);

  void Dispatch(StoppedCall& call, const FileCall& kind);
  void Open(StoppedCall& call, const FileCall& kind);
  void ChangeAttributes(StoppedCall& call, const FileCall& kind, bool follows);
  void Rename(StoppedCall& call, const FileCall& kind);
  void Link(StoppedCall& call, const FileCall& kind);
  void NameSocket(StoppedCall& call, bool binds);
  void GetDirectory(StoppedCall& call) const;
  std::string Shortened(const std::filesystem::path& host);

  ShadowTree tree_;
  std::filesystem::path scratch_;
  std::map<std::filesystem::path, std::filesystem::path> short_names_;  // Links, by their folder.
};

}  // namespace autotune

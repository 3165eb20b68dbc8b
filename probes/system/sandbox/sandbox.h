#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "probes/system/process/process_tree.h"
#include "probes/system/sandbox/overlay.h"

namespace autotune {

// In a scratch folder: what a probe wrote, where its writes are redirected.
inline constexpr const char* kCopiesName = "copies";

// Keeps commands from changing the user's files, by the best means that works on this host.
// AUTOTUNE_SANDBOX asks for one of them.
class Sandbox {
 public:
  using Paths = std::vector<std::filesystem::path>;

  // The best comes first. Under the first two, a command writes as usual and all is thrown away.
  enum class Means : uint8_t { kOverlay, kRedirect, kReadOnly };

  // Writes last only in the libraries' caches and in `kept`, which are made if they are missing.
  // Throws InputError for an unknown AUTOTUNE_SANDBOX.
  Sandbox(const Command& example, const Paths& kept);

  // Why no means can be used here; "" if one can.
  std::string problem() const;
  const Paths& kept() const { return kept_; }
  // Writes last in this folder too, on this host. It is made if it is missing.
  void AddCache(const std::filesystem::path& folder);
  // One line: the means in force, why no better one is, and what it does not cover.
  std::string Describe() const;

  // What to tell the user, if a probe's last lines have an error that the sandbox can cause.
  std::string DoubtAbout(const std::string& failure) const;

  // Writes to `scratch` are real too. Commands on one host that are given the same `group`, which
  // is a name fit for a file, see each other's shared memory.
  Command Around(Command command, const std::filesystem::path& scratch,
                 const std::string& group) const;

 private:
  // "" if it works.
  std::string Try(Means means);

  Paths kept_;
  Paths places_;
  Paths real_;
  std::optional<Means> means_;
  std::optional<Overlay> overlay_;
  std::vector<std::string> obstacles_;  // To the means that were tried and do not work.
};

}  // namespace autotune

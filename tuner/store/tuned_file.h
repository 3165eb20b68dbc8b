#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "probes/command/user_command.h"
#include "tuner/findings/finding.h"
#include "tuner/store/documents.h"

namespace autotune {

// A tune's document as commented YAML, with the winner's knobs at the top.
std::string FormatTunedFile(const Json& document, const std::string& headline);

struct TunedFile {
  Json document;
  Config config;
  std::optional<UserCommand> command;
  std::vector<Measurement> runs;  // The probes and the confirmation's runs.
  std::vector<Finding> warnings;  // It is unconfirmed, or its config was edited.
};

// Whether the file is a tuned file, in YAML or JSON, rather than a table.
bool IsTunedFile(const std::filesystem::path& path);

// Throws InputError, also for a newer format.
TunedFile ReadTunedFile(const std::filesystem::path& path);

}  // namespace autotune

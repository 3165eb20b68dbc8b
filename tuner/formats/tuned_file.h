#pragma once

#include <unistd.h>

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/input_error.h"
#include "base/json.h"
#include "probes/workloads/command/user_command.h"
#include "search/domain/config.h"
#include "search/domain/finding.h"
#include "search/domain/knob_table.h"
#include "search/domain/measurement.h"
#include "search/policy/recommendation.h"
#include "tuner/formats/tune_record.h"

namespace autotune {

// A tune's record as commented YAML, with the winner's knobs at the top.
std::string FormatTunedFile(TuneRecord record, const std::string& headline);

struct TunedFile {
  TuneRecord record;
  Config config;
  Measurement best;  // As it was measured, whatever has been edited.
  std::optional<UserCommand> command;
  std::vector<Measurement> runs;  // The probes and the confirmation's runs.
  std::vector<Finding> warnings;  // It is unconfirmed, or its config was edited.
};

// Whether the file is a tuned file, in YAML or JSON, rather than a table.
bool IsTunedFile(const std::filesystem::path& path);

// Throws InputError, also for a newer format.
TunedFile ReadTunedFile(const std::filesystem::path& path);

// Changes the config to the fastest offer that is allowed, or warns that there is none.
void AcceptOffer(const std::set<Changes>& allowed, TunedFile& file);

// Both throw InputError.
TunedFile TunedFileOf(const TuneRecord& record);
Recommendation RecommendationOf(const TunedFile& file);

// Turns that and the JSON library's exceptions into an InputError that names the file.
template <typename Read>
auto WithFileName(const std::filesystem::path& path, const Read& read) {
  try {
    return read();
  } catch (const InputError& error) {
    throw InputError(path.string() + ": " + error.what());
  } catch (const Json::exception& error) {
    const std::string cause = error.what();
    throw InputError(path.string() +
                     ": the tuned file is damaged:" + cause.substr(cause.find(']') + 1));
  }
}

}  // namespace autotune

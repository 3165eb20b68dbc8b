#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "search/domain/finding.h"
#include "tuner/formats/tune_record.h"

namespace autotune {

// What the tune of a user's command comes to, in the user's own terms. The terminal and the report
// both begin with it.

// False for any other tune, under --switches off, and if no config can be recommended.
bool HasVerdict(const TuneRecord& record);

// The gain, whether the training is the same, and the time of the run.
std::string VerdictHeadline(const TuneRecord& record);

// A line for each change, for each offer and for each thing that only the user can fix.
std::string VerdictDetails(const TuneRecord& record, const std::filesystem::path& file);

// The findings that those lines do not have.
std::vector<Finding> FindingsBesideVerdict(const TuneRecord& record);

std::string NextCommands(const TuneRecord& record, const std::filesystem::path& file);

}  // namespace autotune

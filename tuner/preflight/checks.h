#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "search/analysis/forecast.h"
#include "search/domain/measurement.h"
#include "tuner/preflight/preflight.h"

namespace autotune {

enum class Grade : uint8_t { kPass, kSkipped, kWarn, kFail };

std::string_view ToString(Grade grade);

struct Check {
  Grade grade = Grade::kPass;
  std::string message;  // What was seen, and for a failure the remedy.

  // Adds a sentence. The gravest grade stands.
  Check& Add(Grade other, const std::string& sentence);
};

inline Check Skipped(const std::string& reason) {
  return {Grade::kSkipped, "Not checked: " + reason + "."};
}

struct NamedCheck {
  std::string name;
  Check (*run)(const Preflight& preflight);
};

const std::vector<NamedCheck>& AllChecks();

Check CheckHardware(const Preflight& preflight);
Check CheckConfig(const Preflight& preflight);
Check CheckMemory(const Preflight& preflight);
Check CheckLoss(const Preflight& preflight);
Check CheckThroughput(const Preflight& preflight);
Check CheckRehearsal(const Preflight& preflight);
Check CheckCollectives(const Preflight& preflight);
Check CheckSharedMemory(const Preflight& preflight);
Check CheckDisk(const Preflight& preflight);
Check CheckDuration(const Preflight& preflight);
Check CheckGpuHealth(const Preflight& preflight);

// True if the steps ran well, and it was what a rehearsal brought forward that failed.
bool CrashedInRehearsal(const Measurement& soak);

// How the logarithm of this job's speed differs among the tune's runs and a further one, if given.
double SpreadBetweenRuns(const Preflight& preflight, const Measurement* further);

// So far below the tuned figure that a second run should say whether it was noise.
bool IsSlow(const Preflight& preflight, const Measurement& run);

// Adds how a run compares with what `plan` expected of it, if the file is such an estimate.
void CompareWithEstimate(const Preflight& preflight, const Measurement& run, Check& check);

// Of the whole run, with a 90% interval. Nothing without a length or a good soak.
std::optional<Estimate> ForecastSeconds(const Preflight& preflight);

}  // namespace autotune

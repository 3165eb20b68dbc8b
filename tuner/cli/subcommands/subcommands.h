#pragma once

#include "tuner/cli/options.h"

// Each returns the exit status, and throws InputError for bad input.
namespace autotune {

inline constexpr int kExitDone = 0;
inline constexpr int kExitNothingRan = 1;
inline constexpr int kExitBadInput = 2;
inline constexpr int kExitInterrupted = 130;

int RunTune(const Options& options);
int RunMeasure(const Options& options);
int RunCheck(const Options& options);
int RunPlan(const Options& options);
int RunRun(const Options& options);
int RunExport(const Options& options);
int RunReport(const Options& options);
int RunCompletion(const Options& options);
int RunPredict(const Options& options);
int RunResults(const Options& options);
int RunModels(const Options& options);
int RunHardware(const Options& options);

}  // namespace autotune

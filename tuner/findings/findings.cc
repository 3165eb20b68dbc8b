#include "tuner/findings/findings.h"

#include <algorithm>
#include <iterator>

namespace autotune {

Findings DiagnoseSpeed(const Evidence& evidence) {
  Findings findings;
  for (const auto find : {FindSlowPhases, FindByComparison, FindScaling, FindBottlenecks})
    find(evidence, findings);
  return findings;
}

Findings Diagnose(const Evidence& evidence) {
  Findings findings = evidence.job.warnings;
  std::ranges::copy(evidence.dropped, std::back_inserter(findings));
  for (const auto find : {FindFailures, FindDoubts, FindChangesToLearning, FindCommandSurprises,
                          FindOnCluster, FindInScript, FindCostsBesideSteps}) {
    find(evidence, findings);
  }
  std::ranges::copy(DiagnoseSpeed(evidence), std::back_inserter(findings));
  return findings;
}

}  // namespace autotune

#pragma once

#include <string>
#include <vector>

#include "probes/workloads/job.h"
#include "search/policy/recommendation.h"
#include "tuner/findings/evidence.h"

namespace autotune {

// One line: the winner's speed, and its gain or the lack of one.
std::string Headline(const Recommendation& result);

// Why the best config is the best; "" where nothing can be said.
std::string Reason(const Recommendation& result);

// A heading, then a row for each knob and figure of the best and what it is held against. Those of
// the phases are indented.
std::vector<std::vector<std::string>> SideBySide(const Recommendation& result, bool baseline_given);

// A line for each companion, and the scaling tables.
std::string DescribeComparisons(const Evidence& evidence);

// The winner beside the baseline, the reason, and how the search went.
std::string DescribeTune(const Job& job, const Recommendation& result, double wall_seconds);

}  // namespace autotune

#pragma once

#include <string>
#include <vector>

#include "search/domain/finding.h"
#include "search/domain/measurement.h"
#include "search/space/space.h"

namespace autotune {

// What a step of a user's command is, and how its samples were counted; "" for other workloads.
std::string DescribeCounting(const Measurement& result);
std::string DescribeFindings(const std::vector<Finding>& findings);

// The knobs that take more than one value, or all of them if none does.
std::vector<std::string> VaryingKnobs(const Space& space);

// A row for each result, with the knobs that differ among them.
std::string DescribeResults(const std::vector<Measurement>& results);

}  // namespace autotune

#pragma once

#include <string>

#include "search/analysis/scaling.h"

namespace autotune {

// It gives "" if there is no table.
std::string DescribeScaling(const Scaling& scaling);

}  // namespace autotune

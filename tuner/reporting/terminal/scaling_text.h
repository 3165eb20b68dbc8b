#pragma once

#include <string>

#include "base/json.h"
#include "search/analysis/scaling.h"

namespace autotune {

// Both do nothing where there is no table.
std::string DescribeScaling(const Scaling& scaling);
void AddScaling(const Scaling& scaling, Json& document);

}  // namespace autotune

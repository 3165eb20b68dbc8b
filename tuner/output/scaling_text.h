#pragma once

#include <string>

#include "search/scaling.h"
#include "tuner/store/documents.h"

namespace autotune {

// Both do nothing where there is no table.
std::string DescribeScaling(const Scaling& scaling);
void AddScaling(const Scaling& scaling, Json& document);

}  // namespace autotune

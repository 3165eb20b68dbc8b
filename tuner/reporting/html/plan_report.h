#pragma once

#include <string>

#include "tuner/formats/plan_record.h"

namespace autotune {

// One page that needs no other file.
std::string FormatPlanReport(const PlanRecord& record);

}  // namespace autotune

#pragma once

#include <string>
#include <vector>

#include "search/estimate/gpu_type.h"
#include "tuner/formats/plan_record.h"

namespace autotune {

// The terminal and the report show the same rows. The first row is the heading.
using PlanRows = std::vector<std::vector<std::string>>;

inline constexpr const char* kPlanCaveat =
    "These are estimates from a trace, not measurements. Intervals are 90%. Times are of the "
    "training steps alone, with input that keeps up.";

// "2 x h100"
std::string GpusOf(const GpuPlan& plan);
// Whether it fits, and how fast it is, in a sentence or two.
std::string PlanHeadline(const GpuPlan& plan);
// A column for the config as given, one for the best, and one for each that would fit.
PlanRows RowsOfPlan(const GpuPlan& plan);
// A row for each type of GPU.
PlanRows RowsOfGpus(const std::vector<GpuPlan>& plans);

std::string DescribePlans(const PlanRecord& record);
std::string DescribeGpuTypes(const std::vector<GpuType>& gpus);

}  // namespace autotune

#pragma once

#include <string>

#include "base/json.h"
#include "probes/workloads/common/hardware_record.h"
#include "probes/workloads/common/workload_record.h"
#include "probes/workloads/job.h"

namespace autotune {

// Each of these three gives one line, without its end.
std::string DescribeHardware(const HardwareRecord& hardware);
std::string DescribeWorkload(const WorkloadRecord& workload);
// As in "model: vgg16, image_size: 224".
std::string DescribeEntries(const Json& mapping);

// Prints the warnings, the hardware and the workload on stderr, before anything runs.
void Announce(const Job& job);

}  // namespace autotune

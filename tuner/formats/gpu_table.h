#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "search/estimate/efficiencies.h"
#include "search/estimate/gpu_type.h"

namespace autotune {

// The GPUs of configs/gpus.yaml, which is compiled into the program, and those of a user's file.
class GpuTable {
 public:
  // A GPU of the file takes the place of one of the same name. Throws InputError.
  explicit GpuTable(const std::optional<std::filesystem::path>& file = std::nullopt);

  const std::vector<GpuType>& all() const { return gpus_; }

  // By its name or an alias, in any case and with any separators, or as nvidia-smi has it. Throws
  // InputError.
  const GpuType& Named(const std::string& name) const;

  // The one that the driver calls so; null if there is none.
  const GpuType* ReportedAs(const std::string& name) const;

 private:
  void Add(const std::string& text, const std::string& origin);

  std::vector<GpuType> gpus_;
};

// Whether a GPU that the driver calls so is of this type.
bool IsReportedAs(const GpuType& gpu, const std::string& name);

// That of configs/efficiencies.yaml, which is compiled into the program too.
const Calibration& FittedCalibration();

}  // namespace autotune

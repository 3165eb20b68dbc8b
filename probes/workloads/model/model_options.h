#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/given.h"
#include "probes/steps/worker_messages.h"

namespace autotune {

// A built-in or saved model. Which values are valid depends on the model, so they stay text until
// the worker has described it.
struct ModelOptions {
  using Typed = std::optional<Given<std::string>>;

  Typed name;
  Typed file;
  std::vector<Given<std::string>> inputs;
  Typed loss;
  Typed optimizer;
  Typed data;
  Typed image_size;
  Typed seq_len;
  Typed classes;
  Typed projection_layers;
};

// A size that some models have, in each of the structs that hold it.
struct ModelSize {
  ModelOptions::Typed ModelOptions::* option;
  int64_t ModelSettings::* setting;
  int64_t ModelInfo::* usual;
};
inline constexpr std::array<ModelSize, 4> kModelSizes{{
    {&ModelOptions::image_size, &ModelSettings::image_size, &ModelInfo::image_size},
    {&ModelOptions::seq_len, &ModelSettings::seq_len, &ModelInfo::seq_len},
    {&ModelOptions::classes, &ModelSettings::classes, &ModelInfo::classes},
    {&ModelOptions::projection_layers, &ModelSettings::projection_layers,
     &ModelInfo::projection_layers},
}};

// The options, with whatever they leave open taken from the settings that a file records.
ModelOptions WithRecordedModel(ModelOptions options, const ModelSettings& recorded,
                               const std::string& origin);

}  // namespace autotune

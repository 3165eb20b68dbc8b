#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "search/domain/choices.h"
#include "search/domain/config.h"
#include "search/domain/knob_names.h"
#include "search/domain/quantity.h"
#include "search/domain/searched_values.h"
#include "search/domain/value.h"

namespace autotune {

// What another value of a knob changes in what the model learns.
enum class Changes : uint8_t {
  kNothing,
  kBatch,  // The knob is a factor of the global batch.
  kPrecision,
  kOrder,  // Of the samples.
};

// The word for it in --allow and in an offer.
std::string ToString(Changes changes);

// What has to be made anew for a knob to take another value.
enum class Rebuild : uint8_t {
  kTraining,  // The model, the optimizer and the loader, within the running processes.
  kProcess,
};

// All that the tuner knows of one knob.
struct Knob {
  KnobName name;
  std::string help;

  // The domain: one of these words, or else a whole number within the bounds.
  std::vector<std::string> choices;
  int64_t least = 1;
  int64_t most = 4096;
  std::string gpu_only;  // The choice that needs a GPU, if there is one.

  // What PyTorch does unless it is told otherwise. It is absent if that depends on the script.
  std::optional<Value> default_value;
  std::optional<Value> default_on_gpus;  // Set only if it differs.

  // The values to search where the user lists none. It is null for a knob that autotune knows only
  // from tables and from --set, and such a knob has no flag.
  Choices (*searched)(const SearchScope& scope) = nullptr;

  bool needs_peers = false;                            // It has no effect on a single replica.
  bool (*has_effect)(const Config& config) = nullptr;  // A further condition, if there is one.

  // The surrogate's prior. `effect` is how far the knob may move each quantity beyond what the
  // formulas say. `expected` is the direction in which a choice usually works, at a cautious size.
  PerQuantity effect{};
  std::map<std::string, PerQuantity> expected;

  Changes changes = Changes::kNothing;
  Rebuild rebuild = Rebuild::kTraining;

  bool is_environment = false;  // It reaches any process through environment variables.
  bool is_findable = false;     // A script's own flag or a switch of the hook may carry it.
  bool is_of_loader = false;    // It is an argument of a DataLoader.
  // A command's config holds the value that was observed, even if the command cannot be given one.
  bool is_always_recorded = false;
  std::string in_pytorch;  // How to set it in a script, for an export that cannot express it.

  // A reserved name means this knob everywhere. Users' commands and tables may give any other name
  // a meaning and values of their own, so a knob that a release adds is never reserved.
  bool is_reserved = false;

  const std::optional<Value>& DefaultOn(bool gpus) const {
    return gpus && default_on_gpus ? default_on_gpus : default_value;
  }
  bool IsOneIfAbsent() const { return default_value == Value(1); }
};

const std::vector<Knob>& KnobTable();

}  // namespace autotune

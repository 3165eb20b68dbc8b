#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "search/domain/measurement.h"
#include "search/domain/value.h"
#include "search/policy/confirmation.h"
#include "search/policy/recommendation.h"
#include "tuner/formats/result_fields.h"
#include "tuner/formats/store_key.h"
#include "tuner/formats/values.h"

namespace autotune {

// What a finished tune recommended.
struct StoredTune {
  Measurement best;
  bool confirmed = false;
  std::optional<Speedup> speedup;
  std::optional<std::map<std::string, Value>>
      limits;  // Those that it ran under, as they were typed.
};

template <typename Visitor>
void Fields(Visitor& v, StoredTune& tune) {
  v.Required("best", tune.best);
  v.Always("confirmed", tune.confirmed);
  v.IfSet("speedup", tune.speedup);
  v.IfSet("limits", tune.limits);
}

// The part of a line that any release can read.
struct StoreLineHead {
  std::string record;  // One of the kinds below.
  int format = 0;
};

template <typename Visitor>
void Fields(Visitor& v, StoreLineHead& head) {
  v.Required("record", head.record);
  v.IfSet("format", head.format);
}

// One line of a store's file. Its kind says which of the fields it has.
struct StoreLine : StoreLineHead {
  static constexpr const char* kKey = "key";
  static constexpr const char* kProbe = "probe";
  static constexpr const char* kConfirmation = "confirmation";
  static constexpr const char* kFinishedSearch = "search";
  static constexpr const char* kFinishedTune = "verdict";
  static constexpr const char* kFreshStart = "fresh";

  StoreKey key;

  // A probe or a run of the confirmation, with the limits that may have made it fail.
  Measurement result;
  double host_memory_limit = 0;
  double device_memory_limit = 0;
  double probe_timeout = 0;
  double startup_timeout = 0;
  bool cut_short = false;  // It was the budget that ended it.

  std::string search;  // A fingerprint of the search.
  Stopped stopped = Stopped::kInterrupted;

  StoredTune tune;

  int64_t time = 0;
};

template <typename Visitor>
void Fields(Visitor& v, StoreLine& line) {
  Fields(v, static_cast<StoreLineHead&>(line));
  if (v.When(line.record == StoreLine::kKey)) v.Required("key", line.key);
  if (v.When(line.record == StoreLine::kProbe || line.record == StoreLine::kConfirmation)) {
    v.Required("result", line.result);
  }
  if (v.When(line.result.status == Status::kOutOfMemory)) {
    v.Always("host_memory_limit", line.host_memory_limit);
    v.Always("device_memory_limit", line.device_memory_limit);
  }
  if (v.When(line.result.status == Status::kTimeout)) {
    v.Always("probe_timeout", line.probe_timeout);
    v.Always("startup_timeout", line.startup_timeout);
    v.Always("cut_short", line.cut_short);
  }
  if (v.When(line.record == StoreLine::kFinishedSearch)) {
    v.Required("search", line.search);
    v.Required("stopped", line.stopped);
  }
  if (v.When(line.record == StoreLine::kFinishedTune)) Fields(v, line.tune);
  v.Always("time", line.time);
}

}  // namespace autotune

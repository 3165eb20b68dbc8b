#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <utility>

#include "probes/steps/printed_speed.h"

namespace autotune {

// Follows a user's command until its first step, so that the user is never left to wait in silence
// for a step that cannot be seen.
class FirstStepWatch {
 public:
  // `on_note` may be empty.
  FirstStepWatch(std::filesystem::path log, bool has_metric,
                 std::function<void(const std::string&)> on_note)
      : log_(std::move(log)), has_metric_(has_metric), on_note_(std::move(on_note)) {}

  // `now` is in seconds since the start.
  void Look(double now, bool has_framework, bool has_ended);

  // True if the command's output shows that it trains, though no step was seen.
  bool is_in_vain() const { return !has_metric_ && speed_.SurelyTrains(has_framework_); }
  // Why no step was seen, and what to do.
  std::string Explanation() const;

 private:
  std::filesystem::path log_;
  bool has_metric_;
  std::function<void(const std::string&)> on_note_;
  PrintedSpeed speed_;
  size_t bytes_read_ = 0;
  double next_look_ = 0;
  bool has_framework_ = false;
};

}  // namespace autotune

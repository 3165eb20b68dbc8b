#include "probes/ranks/first_step_watch.h"

#include "base/read_file.h"

namespace autotune {

void FirstStepWatch::Look(double now, bool has_framework, bool has_ended) {
  constexpr double kSecondsBetweenLooks = 0.25;
  constexpr double kSilentSeconds = 20;
  constexpr double kSilentSecondsWithFramework = 60;
  constexpr size_t kMostBytes = 1 << 14;
  if (now < next_look_ && !has_ended) return;
  next_look_ = now + kSecondsBetweenLooks;
  has_framework_ = has_framework;
  speed_.Read(ReadTail(log_, kMostBytes, bytes_read_), now);
  // Where it will soon be given up, the failure says the same.
  const bool is_due = has_framework ? speed_.SeemsToTrain() || now > kSilentSecondsWithFramework
                                    : now > kSilentSeconds;
  if (is_due && on_note_ && !has_ended)
    std::exchange(on_note_, {})("No training step has been seen yet. " + Explanation());
}

std::string FirstStepWatch::Explanation() const {
  const std::string advice = speed_.Advice();
  if (has_metric_)
    return "No line of its output matched --metric." + (advice.empty() ? "" : ' ' + advice);
  const std::string cause =
      has_framework_
          ? "autotune sees a backward pass of PyTorch or a step of Keras's fit, and the command "
            "has made neither."
          : "autotune sees the steps of PyTorch and of Keras's fit, and the command has imported "
            "neither, or its Python ignores PYTHONPATH (-I, -E, a container).";
  return cause + ' ' +
         (advice.empty() ? "If it trains in another way, have it print its speed, and read that "
                           "with --metric."
                         : advice);
}

}  // namespace autotune

#pragma once

// autotune's search, for a program that times its own training. It needs C++17, and the CMake
// target autotune::search. It reads no clock, starts nothing and writes nothing.
//
//   autotune::TunerOptions options;
//   options.knobs = {{"batch_size", "8..512"}, {"threads", "1,2,4"}};
//   autotune::Tuner tuner(options);
//   while (const auto settings = tuner.Ask()) tuner.Tell(Time(*settings));
//   const autotune::TunerResult result = tuner.Result();

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

namespace autotune {

// Text by the name of a knob, which may be one of autotune's or your own.
using KnobTexts = std::map<std::string, std::string>;

struct TunerOptions {
  KnobTexts knobs;                           // "32" pins, "32,64" lists, and "8..512" is a range.
  KnobTexts baseline;                        // What you run today. Without it, no gain is claimed.
  std::optional<std::int64_t> global_batch;  // batch_size x accumulation x replicas
  std::optional<std::int64_t> max_global_batch;
  std::optional<double> budget_seconds;   // Against the sum of the wall_seconds that were told.
  std::optional<std::size_t> max_probes;  // Distinct settings.
  std::optional<double> memory_limit_bytes;
  bool confirm = true;  // The finalists and the baseline are asked for again, in turns.
  std::uint64_t seed = 0;
};

struct Timing {
  enum class Outcome : std::uint8_t { kOk, kOutOfMemory, kFailed };

  Outcome outcome = Outcome::kOk;
  double step_seconds = 0;             // The mean of whole optimizer steps after warm-up.
  std::optional<double> wall_seconds;  // What finding that cost. A budget needs it.
  std::optional<double> memory_bytes;  // The peak.
};

struct TunerResult {
  struct Gain {
    double ratio = 1;
    double low = 1;  // Of the 95% interval. A gain is shown only if this is above 1.
    double high = 1;
  };

  std::optional<KnobTexts> best;  // None if nothing ran and fitted.
  double samples_per_second = 0;
  bool confirmed = false;
  std::optional<Gain> gain;  // Over the baseline; none if that is the best, or unconfirmed.
  std::size_t probes = 0;
};

class __attribute__((visibility("default"))) Tuner {
 public:
  // Throws std::invalid_argument, with the cause.
  explicit Tuner(const TunerOptions& options);
  Tuner(Tuner&& other) noexcept;
  Tuner& operator=(Tuner&& other) noexcept;
  ~Tuner();

  // The settings to time next, the same until they have been told. Nothing once the search is over.
  std::optional<KnobTexts> Ask();
  // Throws std::logic_error without an open Ask, and std::invalid_argument for a timing that cannot
  // be.
  void Tell(const Timing& timing);
  // At any time; before the end it is the best so far.
  TunerResult Result() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace autotune

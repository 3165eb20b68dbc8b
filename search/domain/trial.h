#pragma once

#include <cstdint>
#include <limits>
#include <optional>

#include <string>
#include "search/domain/config.h"

namespace autotune {

enum class Purpose : uint8_t {
  kExplore,  // A quick look: the noise between processes makes a long one pointless.
  kMeasure,  // A figure to quote.
  kConfirm,  // As quick, for the same reason: time is better spent on more rounds.
  kSoak,     // For a set time, to see what a short look cannot.
};

// An audited run of a command is not timed. It reports what it trains on, learns and saves.
enum class Auditing : uint8_t {
  kNot,
  kExact,
  kNudged,  // From weights that were moved by a rounding error.
};

// A traced run is not timed either. It reports the operators and the memory of one step.
enum class Tracing : uint8_t {
  kNot,
  kHollow,  // With tensors that hold no data.
  kReal,
};

// Which processes serve a trial of a user's command. All but the first are held afterwards.
enum class Process : uint8_t {
  kOwn,     // New ones, which end with it.
  kAny,     // Held ones that can switch to its config, or else new ones.
  kNew,     // New ones, in place of those that are held.
  kBeside,  // New ones, beside those that are held if there is room.
  kTurn,    // Held ones, for a few steps. It fails if there are none.
};

// A soak goes on for up to twice its time to see this many: a loss can take some 30 to overflow.
inline constexpr size_t kSoakSteps = 40;

// A probe that the search asks for.
struct Trial {
  Config config;
  Purpose purpose = Purpose::kMeasure;
  double seconds_allowed = std::numeric_limits<double>::infinity();
  // Once it has a figure, it does not wait for a step that would end later than this.
  double seconds_wanted = std::numeric_limits<double>::infinity();
  // What the budget can spare for one that is seen to be compiling, and so does not hang.
  double seconds_to_spare = 0;
  // In samples per second. A probe that is clearly slower may end early.
  std::optional<double> rate_to_beat;
  double soak_seconds = 0;
  // A user's command trains for at least this long, so that what is rare or late can show.
  double seconds_to_see = 0;
  // An earlier start has shown how this config warms up, and turns will time its steps.
  bool is_brief = false;
  // What is switched off, with commas between: debugging modes, autocast, a variable, or the
  // CUDA that a trace pretends to have.
  std::string without;
  Auditing auditing = Auditing::kNot;
  Process process = Process::kOwn;
  Tracing tracing = Tracing::kNot;
};

}  // namespace autotune

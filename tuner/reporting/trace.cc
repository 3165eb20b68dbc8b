#include "tuner/reporting/trace.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace autotune {

void Trace::BeginProbe(const std::string& name) {
  tracks_.clear();
  events_ +=
      ",\n" +
      Dump({{"ph", "M"}, {"name", "process_name"}, {"pid", ++probes_}, {"args", {{"name", name}}}});
}

void Trace::Add(const protocol::Step& step) {
  const auto [entry, is_new] =
      tracks_.try_emplace(step.rank, Track{std::max(0.0, clock_.Seconds() - step.step_seconds)});
  Track& track = entry->second;
  if (++track.steps > kMostStepsOfRank || step.step_seconds <= 0) return;
  if (is_new) {
    events_ += ",\n" + Dump({{"ph", "M"},
                             {"name", "thread_name"},
                             {"pid", probes_},
                             {"tid", step.rank},
                             {"args", {{"name", fmt::format("rank {}", step.rank)}}}});
  }
  double begin = track.end_seconds;
  track.end_seconds += step.step_seconds;
  AddSlice("step", step.rank, begin, track.end_seconds,
           {{"index", step.index}, {"samples", step.samples}});
  for (const auto& [name, seconds] : {std::pair{"input", step.input_seconds},
                                      {"compute", step.compute_seconds},
                                      {"sync", step.sync_seconds},
                                      {"update", step.update_seconds}}) {
    const double end = std::min(begin + seconds.value_or(0), track.end_seconds);
    if (end > begin) AddSlice(name, step.rank, std::exchange(begin, end), end, Json::object());
  }
}

void Trace::AddSlice(const char* name, int64_t rank, double begin, double end,
                     const Json& arguments) {
  // In whole microseconds, so that no rounding lets a phase jut out of its step.
  const int64_t from = std::llround(1e6 * begin);
  events_ += ",\n" + Dump({{"ph", "X"},
                           {"name", name},
                           {"pid", probes_},
                           {"tid", rank},
                           {"ts", from},
                           {"dur", std::llround(1e6 * end) - from},
                           {"args", arguments}});
}

std::string Trace::Format() const {
  return fmt::format("{{\"displayTimeUnit\":\"ms\",\"traceEvents\":[{}\n]}}\n",
                     events_.empty() ? "" : events_.substr(1));
}

}  // namespace autotune

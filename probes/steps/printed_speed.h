#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace autotune {

// The values of --metric and --metric-unit that read a line's speed.
struct MetricOffer {
  std::string pattern;
  std::string unit;
};

std::optional<MetricOffer> OfferMetricFor(const std::string& line);

// Looks for a speed in the output of a command whose steps the hook has not seen so far.
class PrintedSpeed {
 public:
  // Takes more of the output. `now` is in seconds, on any steady clock.
  void Read(std::string_view output, double now);

  // Says which flags would read the speed. It is "" if none was printed.
  std::string Advice() const;

  bool SeemsToTrain() const;
  // A script that has imported PyTorch or Keras may yet take a step, and so needs clearer signs.
  bool SurelyTrains(bool has_framework) const;

 private:
  struct Lines {
    size_t count = 0;
    double first = 0;
    double last = 0;

    void Add(double now);
    bool HaveLasted(double seconds) const;
  };

  std::optional<MetricOffer> offer_;
  Lines of_training_;  // They speak of steps or samples, and of nothing that comes before training.
  Lines with_loss_;
};

}  // namespace autotune

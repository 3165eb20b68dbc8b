// Both public headers, around a linear model that is trained by hand.
//
//   embedded                              tunes itself, in this process
//   autotune -- embedded {batch_size=1}   is tuned from outside, and reports its steps

#include <autotune/search.h>
#include <autotune/steps.h>

#include <chrono>
#include <iostream>
#include <numeric>
#include <string>
#include <vector>

namespace {

class Regression {
 public:
  // Returns the loss.
  double Step(int batch_size) {
    std::vector<double> gradient(weights_.size());
    double loss = 0;
    for (int sample = 0; sample < batch_size; ++sample) {
      const double error = std::inner_product(input_.begin(), input_.end(), weights_.begin(), -1.0);
      for (size_t i = 0; i < gradient.size(); ++i) gradient[i] += error * input_[i];
      loss += error * error;
    }
    for (size_t i = 0; i < weights_.size(); ++i) weights_[i] -= 0.01 * gradient[i] / batch_size;
    return loss / batch_size;
  }

 private:
  std::vector<double> input_ = std::vector<double>(20000, 1e-3);
  std::vector<double> weights_ = std::vector<double>(20000);
};

autotune::Timing Time(const autotune::KnobTexts& settings) {
  constexpr int kSteps = 5;
  const int batch_size = std::stoi(settings.at("batch_size"));
  Regression model;
  model.Step(batch_size);  // Warm-up.
  const auto start = std::chrono::steady_clock::now();
  for (int step = 0; step < kSteps; ++step) model.Step(batch_size);
  const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
  autotune::Timing timing;
  timing.step_seconds = spent.count() / kSteps;
  timing.wall_seconds = spent.count();
  return timing;
}

void TuneItself() {
  autotune::TunerOptions options;
  options.knobs = {{"batch_size", "1..64"}};
  options.baseline = {{"batch_size", "1"}};
  options.budget_seconds = 60;
  autotune::Tuner tuner(options);
  while (const auto settings = tuner.Ask()) tuner.Tell(Time(*settings));

  const autotune::TunerResult result = tuner.Result();
  std::cout << "batch_size=" << result.best->at("batch_size") << " of " << result.probes << " tried"
            << (result.confirmed ? ", confirmed\n" : "\n");
}

void Train(int batch_size) {
  Regression model;
  autotune::StepReporter steps;
  for (int step = 0; step < 1000 && steps.EndStep(batch_size, model.Step(batch_size)); ++step) {
  }
}

}  // namespace

int main(int argc, char** argv) try {
  argc > 1 ? Train(std::stoi(argv[1])) : TuneItself();
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

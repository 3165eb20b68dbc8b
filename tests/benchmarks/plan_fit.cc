// Fits the efficiencies of `plan` to the runs that plan_runs.py has traced, which it reads from
// stdin. It prints the errors on what was left out of the fit, and writes the fit to all runs into
// the file that is its argument.

#include <ceres/ceres.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <iostream>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/write_file.h"
#include "search/domain/statistics.h"
#include "search/estimate/config_estimate.h"
#include "tuner/formats/gpu_table.h"
#include "tuner/formats/values.h"
#include "tuner/formats/yaml.h"

namespace autotune {
namespace {

constexpr size_t kFolds = 5;
constexpr double kCoverage = 0.9;

struct Run {
  std::string table;
  std::string family;
  std::string gpu;
  const GpuType* type;
  Config config;
  StepWork work;
  double step_seconds;
};
using Runs = std::vector<const Run*>;

struct MemoryScore {
  std::vector<double> errors;  // Each is the logarithm of the estimate over the truth.
  std::vector<double> errors_of_unsure;
  size_t verdicts = 0;
  size_t right_verdicts = 0;
};

Efficiencies FromLogarithms(const double* shifts) {
  Efficiencies efficiencies;
  for (size_t i = 0; i < kEfficiencyFields.size(); ++i)
    efficiencies.*kEfficiencyFields[i].member *= std::exp(shifts[i]);
  return efficiencies;
}

StepTime TimeOfRun(const Run& run, const Efficiencies& efficiencies) {
  return TimeOf(run.work, run.config, *run.type, efficiencies);
}

// Each table counts by the root of its size, since its runs share their software and their host.
struct Residuals {
  bool operator()(const double* const* shifts, double* residuals) const {
    constexpr double kUsualError = 0.1;
    const Efficiencies efficiencies = FromLogarithms(shifts[0]);
    std::map<std::string, double> sizes;
    for (const Run* run : runs) ++sizes[run->table];
    for (const Run* run : runs) {
      const double z =
          std::log(TimeOfRun(*run, efficiencies).total() / run->step_seconds) / kUsualError;
      const double softened = z / std::sqrt((1 + std::sqrt(1 + z * z)) / 2);
      *residuals++ = softened * std::sqrt(std::sqrt(kRunsAtFullWeight / sizes[run->table]));
    }
    for (size_t i = 0; i < kEfficiencyFields.size(); ++i)
      *residuals++ = shifts[0][i] / kEfficiencyFields[i].doubt;
    return true;
  }

  static constexpr double kRunsAtFullWeight = 16;
  Runs runs;
};

Efficiencies Fit(const Runs& runs) {
  std::array<double, kEfficiencyFields.size()> shifts{};
  auto* cost =
      new ceres::DynamicNumericDiffCostFunction<Residuals, ceres::FORWARD>(new Residuals{runs});
  cost->AddParameterBlock(shifts.size());
  cost->SetNumResiduals(static_cast<int>(runs.size() + shifts.size()));
  ceres::Problem problem;
  problem.AddResidualBlock(cost, nullptr, shifts.data());
  ceres::Solver::Options options;
  options.linear_solver_type = ceres::DENSE_QR;
  options.function_tolerance = 1e-4;
  ceres::Solver::Summary summary;
  ceres::Solve(options, &problem, &summary);
  return FromLogarithms(shifts.data());
}

struct Outcome {
  const Run* run;
  std::string fold;
  StepTime time;

  double error() const { return std::log(time.total() / run->step_seconds); }
};
using Outcomes = std::vector<Outcome>;

// Estimates each run from a fit that had none of its fold. A run of the fold "" is always fitted.
Outcomes LeaveOut(const Runs& runs, const std::function<std::string(const Run&)>& fold_of) {
  std::map<std::string, Runs> folds;
  for (const Run* run : runs) folds[fold_of(*run)].push_back(run);
  folds.erase("");
  Outcomes outcomes;
  for (const auto& fold : folds) {
    Runs others = runs;
    std::erase_if(others, [&](const Run* run) { return fold_of(*run) == fold.first; });
    const Efficiencies efficiencies = Fit(others);
    for (const Run* run : fold.second)
      outcomes.push_back({run, fold.first, TimeOfRun(*run, efficiencies)});
  }
  return outcomes;
}

// The families of each table are dealt out in turn, in the order of their names.
Outcomes LeaveOutFamilies(const Runs& runs) {
  std::map<std::string, std::set<std::string>> families;
  for (const Run* run : runs) families[run->table].insert(run->family);
  return LeaveOut(runs, [&](const Run& run) {
    const std::set<std::string>& names = families.at(run.table);
    return std::to_string(std::distance(names.begin(), names.find(run.family)) % kFolds);
  });
}

// All cards with one chip go together. The convolutional networks have no other card to learn from.
Outcomes LeaveOutGpus(const Runs& runs) {
  return LeaveOut(runs, [](const Run& run) {
    return run.table == "timm" ? "" : run.gpu.substr(0, run.gpu.find('-'));
  });
}

double Quantile(std::vector<double> errors) {
  for (double& error : errors) error = std::abs(error);
  std::ranges::sort(errors);
  const auto place = std::ceil(kCoverage * static_cast<double>(errors.size() + 1)) - 1;
  return errors.at(std::min(errors.size() - 1, static_cast<size_t>(place)));
}

// The errors that the outcomes of all other folds show.
Errors ErrorsWithout(const std::string& fold, const Outcomes& by_family, const Outcomes& by_gpu) {
  std::map<bool, std::vector<double>> of_kind;
  std::map<bool, std::set<std::string>> gpus;
  for (const Outcome& outcome : by_family) {
    const Run& run = *outcome.run;
    if (outcome.fold == fold || run.gpu.starts_with(fold + '-') || run.gpu == fold) continue;
    of_kind[run.work.IsConvolutional()].push_back(outcome.error());
    if (run.work.IsConvolutional() == (run.table == "timm"))
      gpus[run.table == "timm"].insert(run.gpu);
  }
  std::map<std::string, std::vector<double>> of_gpu;
  for (const Outcome& outcome : by_gpu) {
    if (outcome.fold != fold) of_gpu[outcome.run->table + outcome.fold].push_back(outcome.error());
  }
  std::vector<double> biases;
  biases.reserve(of_gpu.size());
  for (const auto& [gpu, errors] : of_gpu) biases.push_back(Mean(errors));
  return {.convolutional = Quantile(of_kind[true]),
          .other = Quantile(of_kind[false]),
          .new_gpu = Quantile(biases),
          .convolutional_gpus = {gpus[true].begin(), gpus[true].end()},
          .other_gpus = {gpus[false].begin(), gpus[false].end()}};
}

double MeanError(const std::vector<double>& logarithms) {
  double sum = 0;
  for (const double logarithm : logarithms) sum += std::abs(std::expm1(logarithm));
  return 100 * sum / static_cast<double>(logarithms.size());
}

void PrintScores(const char* title, const Outcomes& outcomes, const Outcomes& by_family,
                 const Outcomes& by_gpu) {
  std::map<std::string, Errors> errors;
  std::map<std::string, std::vector<double>> misses;
  std::map<std::string, double> covered;
  for (const Outcome& outcome : outcomes) {
    if (!errors.contains(outcome.fold))
      errors[outcome.fold] = ErrorsWithout(outcome.fold, by_family, by_gpu);
    const Run& run = *outcome.run;
    const double allowed = ErrorOfTime(run.work, outcome.time, *run.type, errors[outcome.fold]);
    for (const std::string& group : {std::string("all"), run.table, run.table + " on " + run.gpu}) {
      misses[group].push_back(outcome.error());
      covered[group] += std::abs(outcome.error()) <= allowed;
    }
  }
  fmt::print("{}\n", title);
  for (const auto& [group, list] : misses) {
    fmt::print("  {:<28} {:>4} runs  mean error {:4.1f}%  bias {:+5.1f}%  covered {:3.0f}%\n",
               group, list.size(), MeanError(list), 100 * std::expm1(Median(list)),
               100 * covered[group] / static_cast<double>(list.size()));
  }
}

// Memory has nothing to fit, so every run scores it.
std::vector<Run> ReadRuns(const GpuTable& gpus, MemoryScore& memory) {
  std::vector<Run> runs;
  for (std::string line; std::getline(std::cin, line);) {
    const Json run = Json::parse(line);
    const auto trace = ReadFields<StepTrace>(run.at("trace"));
    const auto config = ReadFields<Config>(run.at("config"));
    const GpuType& gpu = gpus.Named(run.at("gpu"));
    if (run.contains("fits")) {
      const ConfigEstimate estimate = EstimateConfig(trace, config, gpu, {});
      ++memory.verdicts;
      memory.right_verdicts += estimate.fits == run["fits"];
      if (const double peak = run.value("peak_allocated_bytes", 0.0); peak > 0) {
        memory.errors.push_back(std::log(estimate.peak_allocated_bytes / peak));
        if (const double share = UnsureShare(PeakOf(trace, config)); share > 0.1)
          memory.errors_of_unsure.push_back(memory.errors.back() / share);
      }
    }
    if (!run.contains("step_seconds")) continue;
    runs.push_back({run.at("table"), run.at("family"), gpu.name, &gpu, config, StepWork(trace),
                    run["step_seconds"]});
  }
  return runs;
}

void FitAndScore(const std::string& output) {
  const GpuTable gpus;
  MemoryScore memory;
  const std::vector<Run> read = ReadRuns(gpus, memory);
  Runs runs;
  for (const Run& run : read) runs.push_back(&run);
  fmt::print("allocated peak: mean error {:.1f}% in {} runs; fits or not: {} of {} right\n",
             MeanError(memory.errors), memory.errors.size(), memory.right_verdicts,
             memory.verdicts);
  const Outcomes by_family = LeaveOutFamilies(runs);
  const Outcomes by_gpu = LeaveOutGpus(runs);
  PrintScores("step time, with families of models left out", by_family, by_family, by_gpu);
  PrintScores("step time, with GPUs left out", by_gpu, by_family, by_gpu);

  Calibration calibration{Fit(runs), ErrorsWithout("none", by_family, by_gpu)};
  calibration.errors.peak = Quantile(memory.errors_of_unsure);
  ReplaceFile(
      output,
      JsonToYaml(
          ToJson(calibration),
          {{"efficiencies",
            "Written by `scripts/benchmark plan-fit`. search/estimate/efficiencies.h explains "
            "the keys.\nThey are fitted to runs that IBM, MosaicML, the NeuSight authors and "
            "Ross Wightman published."},
           {"errors", "What the same fit missed by on models and GPUs that it had not seen."}}));
}

}  // namespace
}  // namespace autotune

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw std::invalid_argument("usage: plan_fit OUTPUT.yaml <RUNS.jsonl");
    std::ios::sync_with_stdio(false);
    autotune::FitAndScore(argv[1]);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}

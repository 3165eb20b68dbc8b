#include <algorithm>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "base/input_error.h"
#include "base/json.h"
#include "base/shell_words.h"
#include "base/strings.h"
#include "base/write_file.h"
#include "probes/workloads/tracing/job_subject.h"
#include "probes/workloads/tracing/transformers_subject.h"
#include "tuner/cli/job_options.h"
#include "tuner/cli/option_table.h"
#include "tuner/cli/options.h"
#include "tuner/cli/run_length_options.h"
#include "tuner/cli/subcommands/outputs.h"
#include "tuner/cli/subcommands/provide_worker.h"
#include "tuner/cli/subcommands/subcommands.h"
#include "tuner/formats/gpu_table.h"
#include "tuner/formats/tuned_file.h"
#include "tuner/planning/make_plan.h"
#include "tuner/planning/plan_space.h"
#include "tuner/reporting/html/plan_report.h"
#include "tuner/reporting/terminal/job_text.h"
#include "tuner/reporting/terminal/plan_text.h"
#include "tuner/reporting/terminal/print.h"

namespace autotune {
namespace {

namespace fs = std::filesystem;

std::vector<double> ParsePrices(const std::string& list) {
  std::vector<double> prices;
  for (const std::string& word : Split(list, ',')) {
    const double price = ParseNumber(word.substr(word.starts_with('$') ? 1 : 0)).value_or(-1);
    if (price < 0) throw InputError("expected a price such as 2.50, not '" + word + "'");
    prices.push_back(price);
  }
  return prices;
}

PlanOptions ReadPlanOptions(const Options& options, const GpuTable& table) {
  const auto parse_types = [&](const std::string& list) {
    std::vector<GpuType> types;
    for (const std::string& name : Split(list, ',')) {
      const GpuType& type = table.Named(name);
      if (std::ranges::count(types, type.name, &GpuType::name) > 0)
        throw InputError("it lists " + type.name + " twice");
      types.push_back(type);
    }
    return types;
  };
  if (!options.Has("on"))
    throw InputError("say which GPUs to plan for, as in --on l4,h100. --list has the known ones");
  PlanOptions plan{.types = *options.Parsed("on", parse_types),
                   .prices = options.Parsed("price", ParsePrices).value_or(std::vector<double>()),
                   .gpus = options.Count("gpus", 1, 4096),
                   .knobs = ReadCommonOptions(options).knobs,
                   .headroom = options.Fraction("headroom"),
                   .length = ReadRunLength(options, !options.words.empty() || options.Has("data")),
                   .has_epochs = options.Has("epochs")};
  if (plan.prices.size() != plan.types.size())
    options.Refuse({"price"}, "it takes one price for each GPU of --on, with a decimal point");
  if (!plan.length.Steps(1) && !plan.has_epochs && options.words.empty())
    options.Refuse({"price"}, "it needs --steps, or --samples and --epochs");
  RequirePlannedKnobs(plan.knobs);
  return plan;
}

TransformersOptions ReadTransformersOptions(const Options& options) {
  if (!options.words.empty()) throw InputError("give either --hf-model or a command, not both");
  RefuseCommandOptions(options);
  std::vector<std::string> others = OptionsOfGroup(kModelGroup);
  for (const char* shared : {"seq_len", "image_size", "optimizer"}) std::erase(others, shared);
  options.Refuse(others, "it has no meaning beside --hf-model");
  TransformersOptions read{
      .settings = {
          .model = options.Text("hf_model").value_or(""),
          .seq_len = options.Count("seq_len", 2, 1 << 22).value_or(0),
          .image_size = options.Count("image_size", 1, 1 << 14).value_or(0),
          .optimizer =
              options.OneOf("optimizer", {"adamw", "adam", "sgd", "none"}).value_or("adamw"),
          .attention = options.OneOf("attention", {"sdpa", "eager"}).value_or(""),
          .lora_rank = options.Count("lora_rank", 1, 1 << 14).value_or(16)}};
  read.method = options.OneOf("method", {"full", "lora"}).value_or(read.method);
  read.weights = options.OneOf("weights", {"fp32", "bf16", "fp16"}).value_or(read.weights);
  if (read.method != "lora") options.Refuse({"lora_rank"}, "it needs --method lora");
  return read;
}

PlanSubject ReadSubject(const Options& options, const KnobOptions& knobs) {
  const auto say = [](const std::string& what) { Print(stderr, "tracing " + what + '\n'); };
  if (options.Has("hf_model"))
    return SubjectOfTransformers(ReadTransformersOptions(options), knobs, say);
  options.Refuse(OptionsOfGroup(kTransformersGroup), "it needs --hf-model");
  const JobOptions job = ReadJobOptions(options);
  ProvideWorkerFor(job);
  return SubjectOfJob(job, say);
}

// With several types of GPU, -o is a folder. A pattern for the names of tunes must not match it.
fs::path PathOfEstimate(const Options& options, const std::string& name, const PlanRecord& record,
                        const GpuPlan& plan) {
  const auto output = options.Text("output");
  if (output && record.plans.size() == 1) return *output;
  return fs::path(output.value_or("")) /
         fmt::format("estimate-{}-{}x-{}.tuned.yaml", name, plan.gpus, plan.type.name);
}

void RequirePlanOutputs(const Options& options, const PlanOptions& plan) {
  const auto output = options.Text("output");
  if (const auto report = options.Text("report")) {
    RequireOutput(*report, FileKind::kReport, options);
    if (output &&
        fs::weakly_canonical(fs::absolute(*output)) == fs::weakly_canonical(fs::absolute(*report)))
      throw InputError("-o and --report would both write " + *report);
  }
  if (!output) return;
  if (plan.types.size() == 1) return RequireOutput(*output, FileKind::kTuned, options);
  if (std::error_code error; !fs::create_directories(*output, error) && error) {
    throw InputError(fmt::format("with several GPUs -o is a folder, and {} cannot be made: {}",
                                 *output, error.message()));
  }
}

// Returns what to tell the user.
std::string WritePlanFiles(const Options& options, const PlanSubject& subject, PlanRecord& record) {
  std::string told;
  for (GpuPlan& plan : record.plans) {
    const std::optional<TuneRecord> tune = RecordOfEstimate(subject, record, plan);
    if (!tune) continue;
    const fs::path path = PathOfEstimate(options, subject.description.name, record, plan);
    RequireOutput(path, FileKind::kTuned, options);
    ReplaceFile(path, FormatTunedFile(*tune, PlanHeadline(plan)));
    plan.file = path;
    told += fmt::format("To test it on {}: {}\n", GpusOf(plan),
                        ShellWords({"autotune", "check", path}));
  }
  if (const auto report = options.Text("report")) {
    ReplaceFile(*report, FormatPlanReport(record));
    told += "The report is " + *report + '\n';
  }
  return told;
}

}  // namespace

int RunPlan(const Options& options) {
  const GpuTable table(options.Text("gpu_file"));
  const bool json = options.Flag("json");
  if (options.Flag("list")) {
    Print(stdout, json ? Dump({{"format", kFormat}, {"gpus", ToJson(table.all())}}, 2) + '\n'
                       : DescribeGpuTypes(table.all()));
    return kExitDone;
  }
  const PlanOptions wanted = ReadPlanOptions(options, table);
  RequirePlanOutputs(options, wanted);
  const PlanSubject subject = ReadSubject(options, wanted.knobs);
  PlanRecord record = MakePlan(subject, wanted);

  // Failing to write a file must not cost the answer.
  std::string told;
  std::exception_ptr unwritten;
  try {
    told = WritePlanFiles(options, subject, record);
  } catch (const InputError&) {
    unwritten = std::current_exception();
  }
  Print(stdout, json ? Dump(ToJson(record), 2) + '\n'
                     : '\n' + DescribeWorkload(record.workload) + "\n\n" + DescribePlans(record));
  if (!told.empty()) Print(json ? stderr : stdout, '\n' + told);
  if (unwritten) std::rethrow_exception(unwritten);
  const auto has_best = [](const GpuPlan& plan) { return plan.best.has_value(); };
  return std::ranges::any_of(record.plans, has_best) ? kExitDone : kExitNothingRan;
}

}  // namespace autotune

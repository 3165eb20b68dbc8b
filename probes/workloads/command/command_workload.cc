#include "probes/workloads/command/command_workload.h"

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <iterator>
#include <utility>
#include <variant>

#include <fmt/format.h>

#include "base/fingerprint.h"
#include "base/input_error.h"
#include "base/names.h"
#include "base/paths.h"
#include "base/read_file.h"
#include "base/secrets.h"
#include "base/shell_words.h"
#include "base/strings.h"
#include "base/units.h"
#include "probes/ranks/cluster/host.h"
#include "probes/ranks/local/worker_info.h"
#include "probes/system/hardware/hardware.h"
#include "probes/workloads/command/command_companions.h"
#include "probes/workloads/command/command_record.h"
#include "probes/workloads/command/held_commands.h"
#include "probes/workloads/command/placeholders.h"
#include "probes/workloads/command/readiness.h"
#include "probes/workloads/command/today.h"
#include "probes/workloads/command/user_command.h"
#include "probes/workloads/command/worth_trying.h"
#include "probes/workloads/common/host_problems.h"
#include "probes/workloads/common/workload_record.h"
#include "search/domain/choices.h"
#include "search/domain/knob_names.h"
#include "search/domain/knob_table.h"
#include "search/domain/knobs.h"
#include "search/domain/parallelism.h"
#include "search/domain/value.h"
#include "search/space/knob_options.h"

namespace autotune {
namespace {

namespace fs = std::filesystem;

// Named after the script rather than its interpreter or launcher.
std::string NameOf(const std::vector<std::string>& arguments) {
  auto script = std::ranges::find_if(arguments, [](auto& word) { return word.ends_with(".py"); });
  if (script == arguments.end()) script = arguments.begin();
  const std::string name = Slug(fs::path(*script).stem().string());
  return name.empty() ? "command" : name;
}

// Changes when a file that the command names does: its script, its settings.
std::string NamedFiles(const std::vector<std::string>& arguments) {
  std::string text;
  for (const std::string& word : arguments) {
    const fs::path path = PathIn(word);
    if (std::error_code absent; fs::is_regular_file(path, absent)) text += FileStamp(path);
  }
  return text;
}

Placeholder ParseSamples(std::string text, const UserCommand& command) {
  std::erase_if(text, [](char c) { return c == '{' || c == '}'; });
  const Value number = ParseValue(Trim(text));
  if (const auto* count = std::get_if<int64_t>(&number); count != nullptr && *count > 0) {
    return {.text = text, .factor = *count};
  }
  const auto product = ParsePlaceholders("{" + text + "}", command.own_knobs).front().placeholder;
  if (!product || product->knobs.empty()) {
    throw InputError(
        "--samples-per-step: expected a count, or a product of counts and knobs such "
        "as 2*global_batch, not '" +
        text + "'");
  }
  return *product;
}

std::string WhyNotTaken(const std::string& knob) {
  const std::string meant = FindKnob(knob) != nullptr ? "" : NearestName(knob, ReservedKnobNames());
  if (!meant.empty()) return UnknownName("knob", knob, {meant});
  return fmt::format(
      "nothing passes {0} to the command; put {{{0}}} in an argument, or in --env NAME={{{0}}}",
      knob);
}

}  // namespace

CommandWorkload::CommandWorkload(CommandOptions options, CommonOptions common,
                                 const std::shared_ptr<Cluster>& cluster)
    : options_(std::move(options)), common_(std::move(common)) {
  const ProbeSettings& probing = options_.probing;
  job_.cluster = cluster;
  job_.only_in_probes = probing.arguments;
  job_.rehearses = options_.rehearses;
  job_.may_take_turns = options_.runs_live_trials && !cluster && probing.metric.empty();
  for (const auto& [knob, choices] : common_.knobs.Named()) job_.listed.insert(knob);
  job_.probe_arguments = SplitWords(probing.arguments);
  std::ranges::copy(options_.more_arguments, std::back_inserter(job_.probe_arguments));
  if (!probing.metric.empty()) {
    job_.metric.emplace(probing.metric,
                        probing.metric_unit.empty() ? "samples/s" : probing.metric_unit);
  }
  if (!probing.samples_per_step.empty()) {
    job_.samples_per_step = ParseSamples(probing.samples_per_step, options_.command);
  }
  if (options_.compared_model)
    compared_model_ = ChooseModel(*options_.compared_model, DescribeWorker());
  Settle();
}

void CommandWorkload::Settle() {
  constexpr double kStartupSeconds = 600;  // Data sets are indexed, and models compiled.
  const KnobOptions& knobs = common_.knobs;
  UserCommand& command = job_.command;
  command = options_.command;
  // A process that is held would count as other work, and its memory as taken.
  if (!lessons_->today || !lessons_->today->is_held) history_.hardware = HardwareOf(job_.cluster);
  site_ = SettleSite(command, common_, job_.cluster, history_);
  site_.limits.startup_seconds = common_.host.startup_seconds.value_or(kStartupSeconds);
  site_.limits.insists_on_steps = common_.host.startup_seconds.has_value();
  site_.record.versions.torch = history_.seen.torch;
  job_.gpus = site_.shown;
  job_.hides_gpus = !site_.granted.gpus.empty() && site_.shown.empty();
  job_.surveys_script = options_.finds_knobs && !job_.metric && !has_run_ && !knobs.tuned &&
                        (knobs.searches || !KnobsToFind().empty());
  job_.reads_switches = job_.surveys_script || !command.routes.empty() || !found_.today().empty();
  if (knobs.tuned) {
    today_ = {*knobs.tuned};  // The rest was settled when it was tuned.
    return;
  }
  command.has_other_threads = job_.metric || !history_.seen.keras.empty();
  for (const auto& [knob, choices] : options_.mapped) {
    if (!command.Takes(knob)) throw InputError(WhyNotTaken(knob));
  }
  today_ = FindToday(command, knobs, options_.mapped, history_.seen, site_.machine);
  today_.found = found_.today();
  today_.config = With(today_.found, today_.config);
  command.routes = found_.routes();
  const bool baseline_sets_environment = std::ranges::any_of(KnobTable(), [&](const Knob& knob) {
    return knob.is_environment && knobs.baseline.contains(knob.name);
  });
  if (knobs.searches && !baseline_sets_environment) command.today = today_.config;
}

std::vector<std::string> CommandWorkload::KnobsToFind() const {
  std::vector<std::string> knobs = FindableKnobs();
  std::erase_if(knobs, [&](const std::string& knob) {
    return !job_.listed.contains(knob) || job_.command.Takes(knob);
  });
  return knobs;
}

bool CommandWorkload::HasOwnThreads() const {
  return history_.seen.own_threads && !job_.command.Mentions(knob::kThreads) &&
         !job_.command.routes.contains(knob::kThreads) && !job_.listed.contains(knob::kThreads);
}

Binding CommandWorkload::BindingOf(const std::string& knob) const {
  Binding binding{.is_asked_for = job_.command.Mentions(knob),
                  .is_users_own = FindReservedKnob(knob) == nullptr};
  // An allocator that is inherited cannot be taken back.
  const bool is_inherited = knob == knob::kAllocator && Text(today_.config, knob) != "default" &&
                            !common_.knobs.baseline.contains(knob);
  if (options_.mapped.contains(knob)) {
    binding.choices = options_.mapped.at(knob);
  } else if (is_inherited || (knob == knob::kThreads && HasOwnThreads())) {
    binding.choices = Choices();
  }
  return binding;
}

Survey CommandWorkload::TakeSurvey() const {
  const UserCommand& command = job_.command;
  const Config& today = today_.config;
  Survey survey{.machine = site_.machine,
                .traits = {.dataset_size = history_.seen.dataset_size, .is_users_program = true},
                .known = command.KnownKnobs(),
                .liveness = LivenessOf(job_, history_.seen),
                .today = today_,
                .defaults = {.batch_size = Count(today, knob::kBatchSize),
                             .replicas = PerNode(Count(today, knob::kReplicas), today),
                             .cores = site_.machine.cores,
                             .nodes = Count(today, knob::kNodes)},
                .needs_first_run = true};
  for (const std::string& knob : survey.known) {
    if (command.Takes(knob)) {
      survey.bindings[knob] = BindingOf(knob);
    } else {
      survey.refusals[knob] = WhyNotTaken(knob);
    }
  }

  if (lessons_->today && common_.knobs.searches) {
    AddFoundKnobs(command, *lessons_->today, common_.knobs, survey);
  } else {
    for (const auto& [knob, route] : command.routes) survey.bindings[knob] = {};
  }
  for (const std::string& knob : KnobsToFind()) {
    if (job_.surveys_script || found_.today().contains(knob)) survey.set_aside.push_back(knob);
  }

  // Workers that were asked for are tried as far as they leave the CPUs idle.
  if (job_.listed.contains(knob::kWorkers))
    survey.traits.worker_cpus = history_.seen.input_cpu_share.value_or(0);
  if (command.Mentions(knob::kNodes) && !command.Takes(knob::kReplicas) &&
      history_.seen.knobs.contains(knob::kReplicas)) {
    survey.traits.replicas_per_node = PerNode(Count(history_.seen.knobs, knob::kReplicas), today);
  }
  if (compared_model_) survey.warnings = compared_model_->warnings;
  if (HasOwnThreads()) {
    survey.warnings.push_back(
        {"no_effect", fmt::format("The command calls {}({}), which overrides "
                                  "the environment, so threads is not searched. If it takes the "
                                  "count from a flag, put {{threads}} there.",
                                  history_.seen.keras.empty() ? "torch.set_num_threads"
                                                              : "set_intra_op_parallelism_threads",
                                  history_.seen.own_threads.value_or(0))});
  }
  for (const std::string& name : UnknownPlaceholders(command.arguments, command.own_knobs)) {
    survey.warnings.push_back(
        {"unknown_placeholder",
         fmt::format("{0} is no knob, so its braces reach the command as they are. To search it, "
                     "list its values with --set {0}=A,B.",
                     name)});
  }
  return survey;
}

void CommandWorkload::Prepare(const Config& example) {
  const Command command = Instantiate(job_.command, example, job_.gpus, {});
  RequireProgram(command);
  example_arguments_ = command.arguments;
  if (!common_.is_dry_run && !std::exchange(has_chosen_sandbox_, true)) {
    job_.sandbox =
        ChooseSandbox(options_.sandbox, command,
                      job_.cluster ? ProblemOf(*job_.cluster, &Host::sandbox_problem) : "");
    if (job_.sandbox && !job_.cluster && !job_.metric) {
      job_.bytecode = fs::absolute(common_.store_folder) / "bytecode";
      job_.sandbox->AddCache(job_.bytecode);
    }
  }
  companions_.clear();
  if (options_.synthetic_arguments)
    companions_.push_back(OnSyntheticData(job_, *options_.synthetic_arguments));
  if (compared_model_)
    companions_.push_back(WithBuiltInModel(*compared_model_, site_, common_.seed));
}

std::string CommandWorkload::DescribeSandbox() const {
  if (common_.is_dry_run) return "";
  if (!job_.sandbox) return "none, so probes write your files as a real run does.";
  if (!job_.cluster) return job_.sandbox->Describe();
  const std::vector<Host>& hosts = job_.cluster->hosts();
  std::string text = hosts.front().sandbox;
  const auto other =
      std::ranges::find_if(hosts, [&](const Host& host) { return host.sandbox != text; });
  return other == hosts.end() ? text
                              : fmt::format("{} On {}, {}", text, other->name, other->sandbox);
}

Description CommandWorkload::Describe() const {
  return {.name = NameOf(job_.command.arguments),
          .record = {.command = RecordOf(job_.command, options_.probing)},
          .code = Fingerprint(history_.seen.code + NamedFiles(example_arguments_)),
          .sandbox = DescribeSandbox(),
          .routes = AllRoutes()};
}

Routes CommandWorkload::AllRoutes() const {
  const UserCommand& command = job_.command;
  Routes routes = command.routes;
  if (!options_.finds_knobs) return routes;
  for (const auto& [knob, value] : today_.config) {
    if (command.Takes(knob))
      routes.try_emplace(knob, {command.Mentions(knob) ? "placeholder" : "environment"});
  }
  return routes;
}

void CommandWorkload::DropRoute(KnobName knob) {
  found_.Drop(knob);
  Settle();
}

std::unique_ptr<RunningWorkload> CommandWorkload::Start(const Supervision& supervision) const {
  Supervision informed = supervision;
  if (least_work_) informed.least_work = least_work_;
  return StartCommand(job_, lessons_, informed);
}

void CommandWorkload::Learn(const Measurement& first_run) {
  if (first_run.ok()) {
    history_.seen = first_run.observed;
    history_.seen.gpu_reports = GpusReportedIn(first_run, site_);
    history_.shown = site_.shown;
    least_work_ = LeastWorkShownBy(first_run);
    lessons_->today = first_run;
    if (job_.surveys_script)
      found_ = FoundKnobs(options_.command, first_run, common_.knobs.Named());
    // To wait as long in every probe would leave no time for the search.
    if (first_run.observed.rehearsal == "unfinished") lessons_->rehearsing = Rehearsing::kNot;
  }
  has_run_ = true;
  history_.ran_out_of_memory = first_run.status == Status::kOutOfMemory;
  Settle();
}

std::optional<Command> CommandWorkload::CommandFor(const Config& config) const {
  return Instantiate(job_.command, config, {}, {"SCRATCH"});
}

}  // namespace autotune

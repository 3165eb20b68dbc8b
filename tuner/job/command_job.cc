#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "base/environment.h"
#include "base/input_error.h"
#include "base/names.h"
#include "base/strings.h"
#include "probes/ranks/cluster/launcher.h"
#include "probes/system/hardware/hardware.h"
#include "probes/system/knob_environment.h"
#include "probes/workloads/command/command_probe.h"
#include "probes/workloads/command/placeholders.h"
#include "probes/workloads/command/user_command.h"
#include "search/domain/config.h"
#include "search/domain/knobs.h"
#include "search/space/baseline.h"
#include "search/space/rules.h"
#include "search/space/space_builder.h"
#include "tuner/cli/option_table.h"
#include "tuner/cli/options.h"
#include "tuner/job/choices.h"
#include "tuner/job/command_options.h"
#include "tuner/job/job.h"
#include "tuner/job/machine.h"

namespace autotune {
namespace {

// Halvings and doublings of today's size, up to the data set's.
Choices BatchChoices(int64_t today, int64_t data_per_replica, const BatchLimits& limits) {
  constexpr int64_t kAboveToday = 32;
  if (limits.global_batch) return RangeOf(1, *limits.global_batch);
  const int64_t largest = std::min({limits.Most().value_or(kAboveToday * today), data_per_replica,
                                    FindKnob("batch_size")->most});
  Choices sizes = RangeOf(today, std::max(today, largest));
  for (int64_t size = today / 2; size > 0; size /= 2)
    sizes.values.insert(sizes.values.begin(), size);
  return sizes;
}

class CommandJobBuilder {
 public:
  CommandJobBuilder(const Options& options, const Config& seen, Job& job)
      : options_(options),
        seen_(seen),
        job_(job),
        workload_(ReadCommandOptions(options)),
        command_(workload_.command),
        given_(options.Knobs(KnobsOf(command_))),
        stated_(options.BaselineKnobs(KnobsOf(command_))) {
    TakeHardware();
    RequireAllTaken();
    FindToday();
  }

  CommandWorkload Build() && {
    if (options_.subcommand == "tune") {
      SetSearch();
    } else {
      SetListed();
    }
    return std::move(workload_);
  }

 private:
  void TakeHardware() {
    const Hardware all = HardwareOf(job_.cluster);
    workload_.cluster = job_.cluster;
    const bool on_cpu = Text(seen_, "device") == "cpu";
    hardware_ = ChooseMachine(options_, all, on_cpu ? "the command trains on the CPU" : "", job_);
    workload_.gpus = hardware_.gpus;
    workload_.hides_gpus = !all.gpus.empty() && hardware_.gpus.empty();
    const auto gpus = std::ssize(hardware_.gpus);
    command_.replicas_choose_gpus =
        gpus > 0 && (command_.Mentions("replicas") || given_.contains("replicas") ||
                     (gpus > 1 && Count(seen_, "replicas") == gpus && !job_.cluster));
    // Workers that were asked for are tried as far as they leave the CPUs idle.
    if (given_.contains("workers")) {
      job_.resources->worker_cpus = ParseNumber(Text(seen_, "input_cpu_share")).value_or(0);
    }
  }

  void RequireTaken(const std::string& knob) const {
    if (command_.Takes(knob)) return;
    const std::string meant = FindKnob(knob) ? "" : NearestName(knob, BuiltInKnobNames());
    if (!meant.empty()) throw InputError(UnknownName("knob", knob, {meant}));
    throw InputError(fmt::format(
        "nothing passes {0} to the command; put {{{0}}} in an argument, or in --env NAME={{{0}}}",
        knob));
  }

  void RequireAllTaken() const {
    for (const auto& [knob, choices] : given_) {
      if (knob != "nodes" || choices.values != std::vector<Value>{1}) RequireTaken(knob);
    }
    for (const auto& [knob, value] : stated_) RequireTaken(knob);
    for (const auto& [knob, meanings] : command_.meanings) RequireTaken(knob);
  }

  Value Customary(const std::string& knob) const {
    const auto inherited = ParseNumber(Environment("OMP_NUM_THREADS"));
    const Config counts{
        {"batch_size", 32},
        {"nodes", given_.contains("nodes") ? std::min(Value(job_.resources->nodes),
                                                      std::ranges::max(given_.at("nodes").values))
                                           : job_.resources->nodes},
        {"replicas", Count(today_, "nodes") * std::max({int64_t{1}, job_.resources->gpus,
                                                        job_.resources->max_replicas.value_or(1)})},
        {"threads",
         inherited >= 1
             ? static_cast<int64_t>(*inherited)
             : std::max<int64_t>(1, hardware_.cores / PerNode(Count(today_, "replicas"), today_))},
        {"workers", 0},
        {"prefetch", 2},
        {"bucket_mb", 25}};
    const Knob* built_in = FindKnob(knob);
    Value usual = built_in != nullptr && !built_in->choices.empty()
                      ? Value(built_in->choices.front())
                      : Count(counts, knob);
    const auto listed = given_.contains(knob) ? given_.find(knob) : mapped_.find(knob);
    const bool open =
        (!given_.contains(knob) && !mapped_.contains(knob)) || !command_.Mentions(knob);
    return open || (built_in != nullptr && listed->second.Allows(usual))
               ? usual
               : listed->second.values.front();
  }

  void Assume(const std::string& knob) {
    if (!command_.Takes(knob) || today_.contains(knob)) return;
    today_[knob] = Customary(knob);
    assumed_.push_back(knob);
  }

  // Before the other knobs, whose defaults may be for each node.
  void FindTodaysNodes() {
    if (const auto nodes = command_.NodesToday()) today_.emplace("nodes", *nodes);
    Assume("nodes");
    // Left to itself, srun spreads its tasks over the whole allocation.
    if (IsSrun(command_.arguments))
      today_.emplace("nodes", Count(seen_, "nodes", job_.resources->nodes));
    if (command_.Mentions("nodes") && !command_.Takes("replicas") && seen_.contains("replicas")) {
      job_.resources->replicas_per_node = PerNode(Count(seen_, "replicas"), today_);
    }
  }

  void FindToday() {
    today_ = stated_;
    // What the command cannot be told still belongs to its config, as it was seen.
    for (const char* knob :
         {"batch_size", "accumulation", "replicas", "workers", "threads", "allocator"}) {
      if (!command_.Mentions(knob) && seen_.contains(knob)) today_.emplace(knob, seen_.at(knob));
    }
    FindTodaysNodes();
    const auto says_replicas = [](const Placeholder& placeholder) {
      return placeholder.today && placeholder.knobs == std::vector<std::string>{"replicas"};
    };
    if (std::ranges::none_of(command_.Placeholders(), says_replicas)) Assume("replicas");
    today_ = DefaultsOf(command_, today_);
    for (const std::string& knob : KnobsOf(command_)) Assume(knob);
  }

  Choices Searched(const std::string& knob, const ChoicesByKnob& chosen) const {
    const Knob& built_in = *FindKnob(knob);
    const int64_t now = Count(today_, knob);
    if (knob == "batch_size") {
      const int64_t data = Count(seen_, "dataset_size", built_in.most);
      return BatchChoices(now, data / Count(today_, "replicas"), job_.batch_limits);
    }
    if (knob == "accumulation") return AccumulationChoices(job_.batch_limits);
    if (knob == "nodes") return NodeChoices(*job_.resources);
    if (knob == "replicas") return ReplicaChoices(*job_.resources, chosen);
    if (knob == "threads" && !HasOwnThreads()) return ThreadChoices(hardware_, chosen);
    if (knob == "workers") return RangeOf(0, hardware_.cpus - 1);
    if (knob == "prefetch") return Among(std::array<int64_t, 3>{2, 4, 8});
    if (knob == "bucket_mb") return Among(std::array<int64_t, 3>{25, 8, 100});
    if (knob == "precision") return PrecisionChoices(hardware_);
    if (knob == "allocator") {
      // One that is inherited cannot be taken back.
      return Text(today_, knob) == "default" || stated_.contains(knob)
                 ? Among(InstalledAllocators())
                 : Choices();
    }
    return Among(built_in.choices);
  }

  bool HasOwnThreads() const {
    return seen_.contains("own_threads") && !command_.Mentions("threads") &&
           !given_.contains("threads");
  }

  ChoicesByKnob SearchedChoices() const {
    ChoicesByKnob chosen = given_;
    if (!today_.contains("nodes")) chosen.erase("nodes");
    std::vector<std::string> knobs = KnobsInOrder(today_);
    // The choice of replicas follows from that of nodes.
    std::ranges::stable_partition(knobs, [](const std::string& knob) { return knob == "nodes"; });
    for (const std::string& knob : knobs) {
      if (chosen.contains(knob)) continue;
      Choices choices;
      if (mapped_.contains(knob)) {
        choices = mapped_.at(knob);
      } else if (command_.Takes(knob) ||
                 (knob == "replicas" && job_.resources->replicas_per_node)) {
        choices = Searched(knob, chosen);
      }
      const Value& now = today_.at(knob);
      if (std::ranges::count(choices.values, now) == 0) {
        choices.values.insert(std::ranges::upper_bound(choices.values, now), now);
        std::erase(choices.in_between, now);
      }
      chosen[knob] = choices;
    }
    return chosen;
  }

  void SetSearch() {
    job_.observed_limits = job_.batch_limits;
    if (command_.Mentions("accumulation") && !job_.batch_limits.Most()) {
      job_.batch_limits.global_batch = GlobalBatch(today_);
      job_.observed_limits.global_batch = Count(seen_, "global_batch", GlobalBatch(today_));
    }
    if (!stated_.contains("threads") && !stated_.contains("allocator")) command_.today = today_;
    if (HasOwnThreads()) {
      job_.warnings.push_back(
          {"no_effect", fmt::format("The command calls torch.set_num_threads({}), which overrides "
                                    "OMP_NUM_THREADS, so threads is not searched. If it takes the "
                                    "count from a flag, put {{threads}} there.",
                                    Text(seen_, "own_threads"))});
    }
    SpaceRequest request{SearchedChoices(), *job_.resources, job_.batch_limits};
    try {
      SetSpace(request, given_, job_);
    } catch (const InputError&) {
      // The factors of the global batch that are no knobs show only once the command has run.
      if (!seen_.empty()) throw;
      request.limits = {};
      SetSpace(request, given_, job_);
    }
    job_.baseline = Baseline{
        .candidates = {today_},
        .given = true,
        .may_win = job_.batch_limits.Allow(GlobalBatch(today_)) && IsAllowed(today_, given_),
        .assumed = assumed_};
  }

  void SetListed() {
    const auto request_for = [&](ChoicesByKnob listed) {
      for (const auto& [knob, choices] : listed) {
        if (!given_.contains(knob)) RequireTaken(knob);
      }
      for (const auto& [knob, value] : today_) {
        const bool splits =
            job_.batch_limits.global_batch && (knob == "accumulation" || knob == "batch_size");
        // Other counts of nodes keep today's replicas on each.
        const bool follows =
            knob == "replicas" && listed.contains("nodes") &&
            listed.at("nodes").values != std::vector<Value>{Count(today_, "nodes")};
        if (!command_.Mentions(knob) && knob != "nodes") continue;
        listed.try_emplace(knob, splits || follows ? Searched(knob, listed) : Choices{{value}});
      }
      return SpaceRequest{listed, *job_.resources, job_.batch_limits};
    };
    SetListedSpace(options_, given_, KnobsOf(command_), request_for,
                   {Count(today_, "batch_size"), PerNode(Count(today_, "replicas"), today_),
                    hardware_.cores, 0, Count(today_, "nodes")},
                   job_);
  }

  const Options& options_;
  const Config& seen_;
  Job& job_;
  CommandWorkload workload_;
  UserCommand& command_;
  ChoicesByKnob given_;
  ChoicesByKnob mapped_ = MappedChoices(options_);
  Config stated_;
  Hardware hardware_;
  Config today_;
  std::vector<std::string> assumed_;
};

}  // namespace

void DescribeCommandJob(const Options& options, const Survey* survey, Job& job) {
  options.Refuse(options.Has("compare_model") ? std::vector<std::string>{"model", "model_file"}
                                              : OptionsOfGroup(kModelGroup),
                 "it has no meaning for a command of your own");
  options.Refuse({"replay"}, "a table cannot stand in for a command");
  const Config seen = survey != nullptr ? survey->result.observed : Config();
  AttachCommand(options, CommandJobBuilder(options, seen, job).Build(), survey, job);
}

}  // namespace autotune

#include <fmt/format.h>

#include <algorithm>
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
#include "probes/workloads/command/command_binding.h"
#include "probes/workloads/command/placeholders.h"
#include "probes/workloads/command/user_command.h"
#include "search/domain/choices.h"
#include "search/domain/config.h"
#include "search/domain/knob_names.h"
#include "search/domain/knob_table.h"
#include "search/domain/knobs.h"
#include "search/domain/observed.h"
#include "search/domain/parallelism.h"
#include "search/domain/value.h"
#include "search/space/baseline.h"
#include "search/space/space_builder.h"
#include "tuner/cli/option_table.h"
#include "tuner/cli/options.h"
#include "tuner/job/choices.h"
#include "tuner/job/command_options.h"
#include "tuner/job/job.h"
#include "tuner/job/machine.h"

namespace autotune {
namespace {

class CommandBuilder {
 public:
  CommandBuilder(const Options& options, const Observed& seen, Job& job)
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

  CommandJob Build() && {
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
    const bool on_cpu = seen_.device == "cpu";
    hardware_ = ChooseMachine(options_, all, on_cpu ? "the command trains on the CPU" : "", job_);
    workload_.gpus = hardware_.gpus;
    workload_.hides_gpus = !all.gpus.empty() && hardware_.gpus.empty();
    job_.traits.dataset_size = seen_.dataset_size;
    const auto gpus = std::ssize(hardware_.gpus);
    command_.replicas_choose_gpus =
        gpus > 0 && (command_.Mentions(knob::kReplicas) || given_.contains(knob::kReplicas) ||
                     (gpus > 1 && Count(seen_.knobs, knob::kReplicas) == gpus && !job_.cluster));
    // Workers that were asked for are tried as far as they leave the CPUs idle.
    if (given_.contains(knob::kWorkers)) {
      job_.traits.worker_cpus = seen_.input_cpu_share.value_or(0);
    }
  }

  void RequireTaken(const std::string& knob) const {
    if (command_.Takes(knob)) return;
    const std::string meant = FindReservedKnob(knob) ? "" : NearestName(knob, ReservedKnobNames());
    if (!meant.empty()) throw InputError(UnknownName("knob", knob, {meant}));
    throw InputError(fmt::format(
        "nothing passes {0} to the command; put {{{0}}} in an argument, or in --env NAME={{{0}}}",
        knob));
  }

  void RequireAllTaken() const {
    for (const auto& [knob, choices] : given_) {
      if (knob != knob::kNodes || choices.values != std::vector<Value>{1}) RequireTaken(knob);
    }
    for (const auto& [knob, value] : stated_) RequireTaken(knob);
    for (const auto& [knob, meanings] : command_.meanings) RequireTaken(knob);
  }

  Value Customary(const std::string& knob) const {
    const auto inherited = ParseNumber(Environment("OMP_NUM_THREADS"));
    const Config counts{
        {knob::kBatchSize, 32},
        {knob::kNodes, given_.contains(knob::kNodes)
                           ? std::min(Value(job_.machine->nodes),
                                      std::ranges::max(given_.at(knob::kNodes).values))
                           : job_.machine->nodes},
        {knob::kReplicas,
         Count(today_, knob::kNodes) *
             std::max({int64_t{1}, job_.machine->gpus, job_.machine->max_replicas.value_or(1)})},
        {knob::kThreads,
         inherited >= 1
             ? static_cast<int64_t>(*inherited)
             : std::max<int64_t>(
                   1, hardware_.cores / PerNode(Count(today_, knob::kReplicas), today_))},
        {knob::kWorkers, 0},
        {knob::kPrefetch, 2},
        {knob::kBucketMb, 25}};
    const Knob* built_in = FindReservedKnob(knob);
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
    if (const auto nodes = command_.NodesToday()) today_.try_emplace(knob::kNodes, *nodes);
    Assume(knob::kNodes);
    // Left to itself, srun spreads its tasks over the whole allocation.
    if (IsSrun(command_.arguments))
      today_.try_emplace(knob::kNodes, Count(seen_.knobs, knob::kNodes, job_.machine->nodes));
    if (command_.Mentions(knob::kNodes) && !command_.Takes(knob::kReplicas) &&
        seen_.knobs.contains(knob::kReplicas)) {
      job_.traits.replicas_per_node = PerNode(Count(seen_.knobs, knob::kReplicas), today_);
    }
  }

  void FindToday() {
    today_ = stated_;
    // What the command cannot be told still belongs to its config, as it was seen.
    for (const KnobName knob : {knob::kBatchSize, knob::kAccumulation, knob::kReplicas,
                                knob::kWorkers, knob::kThreads, knob::kAllocator}) {
      if (!command_.Mentions(knob) && seen_.knobs.contains(knob))
        today_.try_emplace(knob, seen_.knobs.at(knob));
    }
    FindTodaysNodes();
    const auto says_replicas = [](const Placeholder& placeholder) {
      return placeholder.today && placeholder.knobs == std::vector<std::string>{knob::kReplicas};
    };
    if (std::ranges::none_of(command_.Placeholders(), says_replicas)) Assume(knob::kReplicas);
    today_ = DefaultsOf(command_, today_);
    for (const std::string& knob : KnobsOf(command_)) Assume(knob);
  }

  Choices Searched(const std::string& knob, const ChoicesByKnob& chosen) const {
    const Knob& row = *FindReservedKnob(knob);
    // An allocator that is inherited cannot be taken back.
    const bool inherits =
        knob == knob::kAllocator && Text(today_, knob) != "default" && !stated_.contains(knob);
    if (inherits || (knob == knob::kThreads && HasOwnThreads())) return {};
    return row.searched({row, *job_.machine, job_.traits, job_.batch_limits, today_, chosen, true});
  }

  bool HasOwnThreads() const {
    return seen_.own_threads.has_value() && !command_.Mentions(knob::kThreads) &&
           !given_.contains(knob::kThreads);
  }

  ChoicesByKnob SearchedChoices() const {
    ChoicesByKnob chosen = given_;
    if (!today_.contains(knob::kNodes)) chosen.erase(knob::kNodes);
    std::vector<std::string> knobs = KnobsInOrder(today_);
    // The choice of replicas follows from that of nodes.
    std::ranges::stable_partition(knobs,
                                  [](const std::string& knob) { return knob == knob::kNodes; });
    for (const std::string& knob : knobs) {
      if (chosen.contains(knob)) continue;
      Choices choices;
      if (mapped_.contains(knob)) {
        choices = mapped_.at(knob);
      } else if (command_.Takes(knob) ||
                 (knob == knob::kReplicas && job_.traits.replicas_per_node)) {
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
    if (command_.Mentions(knob::kAccumulation) && !job_.batch_limits.Most()) {
      job_.batch_limits.global_batch = GlobalBatch(today_);
      job_.observed_limits.global_batch = seen_.global_batch.value_or(GlobalBatch(today_));
    }
    if (!stated_.contains(knob::kThreads) && !stated_.contains(knob::kAllocator))
      command_.today = today_;
    if (HasOwnThreads()) {
      job_.warnings.push_back(
          {"no_effect", fmt::format("The command calls torch.set_num_threads({}), which overrides "
                                    "OMP_NUM_THREADS, so threads is not searched. If it takes the "
                                    "count from a flag, put {{threads}} there.",
                                    seen_.own_threads.value_or(0))});
    }
    SpaceRequest request{SearchedChoices(), *job_.machine, job_.batch_limits, job_.traits};
    try {
      SetSpace(request, given_, job_);
    } catch (const InputError&) {
      // The factors of the global batch that are no knobs show only once the command has run.
      if (!seen_.steps_by.empty()) throw;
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
        const bool splits = job_.batch_limits.global_batch &&
                            (knob == knob::kAccumulation || knob == knob::kBatchSize);
        // Other counts of nodes keep today's replicas on each.
        const bool follows =
            knob == knob::kReplicas && listed.contains(knob::kNodes) &&
            listed.at(knob::kNodes).values != std::vector<Value>{Count(today_, knob::kNodes)};
        if (!command_.Mentions(knob) && knob != knob::kNodes) continue;
        listed.try_emplace(knob, splits || follows ? Searched(knob, listed) : Choices{{value}});
      }
      return SpaceRequest{listed, *job_.machine, job_.batch_limits, job_.traits};
    };
    SetListedSpace(
        options_, given_, KnobsOf(command_), request_for,
        {Count(today_, knob::kBatchSize), PerNode(Count(today_, knob::kReplicas), today_),
         hardware_.cores, 0, Count(today_, knob::kNodes)},
        job_);
  }

  const Options& options_;
  const Observed& seen_;
  Job& job_;
  CommandJob workload_;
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
  const Observed seen = survey != nullptr ? survey->result.observed : Observed();
  AttachCommand(options, CommandBuilder(options, seen, job).Build(), survey, job);
}

}  // namespace autotune

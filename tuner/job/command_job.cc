#include <fmt/format.h>

#include <algorithm>

#include "probes/knob_environment.h"
#include "search/input_error.h"
#include "search/text.h"
#include "tuner/cli/option_table.h"
#include "tuner/job/command_options.h"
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
    if (options_.command == "tune") {
      SetSearch();
    } else {
      SetListed();
    }
    return std::move(workload_);
  }

 private:
  void TakeHardware() {
    const Hardware all = DetectHardware();
    const bool on_cpu = Text(seen_, "device") == "cpu";
    hardware_ = ChooseMachine(options_, all, on_cpu ? "the command trains on the CPU" : "", job_);
    workload_.gpus = hardware_.gpus;
    workload_.hides_gpus = !all.gpus.empty() && hardware_.gpus.empty();
    const auto gpus = std::ssize(hardware_.gpus);
    command_.replicas_choose_gpus =
        gpus > 0 && (command_.Mentions("replicas") || given_.contains("replicas") ||
                     (gpus > 1 && Count(seen_, "replicas") == gpus));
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
    for (const auto& [knob, choices] : given_) RequireTaken(knob);
    for (const auto& [knob, value] : stated_) RequireTaken(knob);
    for (const auto& [knob, meanings] : command_.meanings) RequireTaken(knob);
  }

  Value Customary(const std::string& knob) const {
    const auto inherited = ParseNumber(Environment("OMP_NUM_THREADS"));
    const Config counts{
        {"batch_size", 32},
        {"replicas",
         std::max({int64_t{1}, job_.resources->gpus, job_.resources->max_replicas.value_or(1)})},
        {"threads", inherited >= 1
                        ? static_cast<int64_t>(*inherited)
                        : std::max<int64_t>(1, hardware_.cores / Count(today_, "replicas"))},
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

  void FindToday() {
    today_ = stated_;
    // What the command cannot be told still belongs to its config, as it was seen.
    for (const char* knob :
         {"batch_size", "accumulation", "replicas", "workers", "threads", "allocator"}) {
      if (!command_.Mentions(knob) && seen_.contains(knob)) today_.emplace(knob, seen_.at(knob));
    }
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
    if (knob == "replicas") return ReplicaChoices(*job_.resources);
    if (knob == "threads" && !HasOwnThreads()) {
      const auto replicas = chosen.find("replicas");
      return ThreadChoices(hardware_, replicas != chosen.end() ? replicas->second : RangeOf(1, 1));
    }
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
    for (const std::string& knob : KnobsInOrder(today_)) {
      if (chosen.contains(knob)) continue;
      Choices choices;
      if (mapped_.contains(knob)) {
        choices = mapped_.at(knob);
      } else if (command_.Takes(knob)) {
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
        .rungs = {today_},
        .given = true,
        .may_win = job_.batch_limits.Allow(GlobalBatch(today_)) && IsAllowed(today_, given_),
        .assumed = assumed_};
  }

  void SetListed() {
    const auto request_for = [&](ChoicesByKnob listed) {
      for (const auto& [knob, choices] : listed) RequireTaken(knob);
      for (const auto& [knob, value] : today_) {
        const bool splits =
            job_.batch_limits.global_batch && (knob == "accumulation" || knob == "batch_size");
        if (!command_.Mentions(knob)) continue;
        listed.try_emplace(knob, splits ? Searched(knob, listed) : Choices{{value}});
      }
      return SpaceRequest{listed, *job_.resources, job_.batch_limits};
    };
    SetListedSpace(options_, given_, KnobsOf(command_), request_for,
                   {Count(today_, "batch_size"), Count(today_, "replicas"), hardware_.cores}, job_);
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

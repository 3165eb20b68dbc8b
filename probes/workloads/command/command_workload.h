#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "probes/ranks/cluster/cluster.h"
#include "probes/ranks/running_workload.h"
#include "probes/steps/early_end.h"
#include "probes/system/process/process_tree.h"
#include "probes/workloads/command/command_binding.h"
#include "probes/workloads/command/command_options.h"
#include "probes/workloads/command/command_runs.h"
#include "probes/workloads/command/command_site.h"
#include "probes/workloads/command/found_knobs.h"
#include "probes/workloads/common/common_options.h"
#include "probes/workloads/common/site.h"
#include "probes/workloads/common/workload.h"
#include "probes/workloads/model/model_choice.h"
#include "search/domain/config.h"
#include "search/domain/measurement.h"
#include "search/domain/observed.h"
#include "search/space/survey.h"

namespace autotune {

// The user's own command. A knob reaches it through a placeholder, a flag that was found, a switch
// of the hook or the environment.
class CommandWorkload : public Workload {
 public:
  // Throws InputError.
  CommandWorkload(CommandOptions options, CommonOptions common,
                  const std::shared_ptr<Cluster>& cluster);

  const Site& site() const override { return site_; }
  Survey TakeSurvey() const override;
  void Prepare(const Config& example) override;
  Description Describe() const override;
  std::unique_ptr<RunningWorkload> Start(const Supervision& supervision) const override;
  std::vector<Companion> Companions() const override { return companions_; }
  void Learn(const Measurement& first_run) override;
  void DropRoute(KnobName knob) override;
  std::optional<Command> CommandFor(const Config& config) const override;

 private:
  // Chooses the site and today's config by what has been seen so far.
  void Settle();
  // The listed knobs that only a flag or a switch can carry.
  std::vector<std::string> KnobsToFind() const;
  Routes AllRoutes() const;
  std::string DescribeSandbox() const;
  Binding BindingOf(const std::string& knob) const;
  // True if the script sets its threads itself, and the user has not asked for others.
  bool HasOwnThreads() const;

  CommandOptions options_;
  CommonOptions common_;
  std::optional<ModelChoice> compared_model_;
  CommandJob job_;
  bool has_chosen_sandbox_ = false;

  // What the first run showed.
  CommandHistory history_;
  bool has_run_ = false;
  FoundKnobs found_;
  std::optional<LeastWork> least_work_;
  std::shared_ptr<CommandLessons> lessons_ = std::make_shared<CommandLessons>();

  Site site_;
  Today today_;
  std::vector<std::string> example_arguments_;
  std::vector<Companion> companions_;
};

}  // namespace autotune

#pragma once

#include "probes/system/process/process_tree.h"
#include "probes/workloads/common/route.h"
#include "search/domain/config.h"

namespace autotune {

// The hook reads the values of its switches from this variable.
inline constexpr const char* kSwitchesVariable = "AUTOTUNE_SWITCHES";

// Whether the route has a way to give its knob this value.
bool CanCarry(KnobName knob, const Route& route, const Value& value);

// The values of the config that a flag or a switch has to bring about.
Config RoutedChanges(const Routes& routes, const Config& config);

// Rewrites the command's flags, and sets the variable for its switches. Throws InputError.
void ApplyRoutes(const Routes& routes, const Config& config, Command& command);

// Puts the hook's folder first on the command's PYTHONPATH.
void AddHookToPath(const std::filesystem::path& folder, EnvironmentChanges& environment);

}  // namespace autotune

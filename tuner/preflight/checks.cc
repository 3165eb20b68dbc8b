#include "tuner/preflight/checks.h"

#include <algorithm>
#include <array>

namespace autotune {

std::string_view ToString(Grade grade) {
  constexpr std::array kNames{"pass", "skipped", "warn", "fail"};
  return kNames.at(static_cast<size_t>(grade));
}

Check& Check::Add(Grade other, const std::string& sentence) {
  grade = std::max(grade, other);
  message += (message.empty() ? "" : " ") + sentence;
  return *this;
}

const std::vector<NamedCheck>& AllChecks() {
  static const std::vector<NamedCheck> kChecks{{"hardware", CheckHardware},
                                               {"config", CheckConfig},
                                               {"memory", CheckMemory},
                                               {"loss", CheckLoss},
                                               {"throughput", CheckThroughput},
                                               {"rehearsal", CheckRehearsal},
                                               {"collectives", CheckCollectives},
                                               {"shared_memory", CheckSharedMemory},
                                               {"disk", CheckDisk},
                                               {"duration", CheckDuration},
                                               {"gpu_health", CheckGpuHealth}};
  return kChecks;
}

}  // namespace autotune

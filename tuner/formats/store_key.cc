#include "tuner/formats/store_key.h"

#include "base/fingerprint.h"
#include "base/json.h"
#include "probes/system/hardware/hardware.h"
#include "probes/system/knob_environment.h"

namespace autotune {
namespace {

StableHost StableHostOf(const HostRecord& host) {
  StableHost stable{host.device, host.cpu_model, host.cpus, host.cores, host.versions};
  stable.versions.autotune.clear();
  for (const Gpu& gpu : host.gpus) stable.gpus.push_back({gpu.name, gpu.memory_bytes});
  return stable;
}

}  // namespace

StableHardware StablePartOf(const HardwareRecord& hardware) {
  StableHardware stable{StableHostOf(hardware)};
  if (!hardware.cluster) return stable;
  stable.cluster = {hardware.cluster->interface};
  for (const HostRecord& host : hardware.cluster->hosts)
    stable.cluster->hosts.push_back(StableHostOf(host));
  return stable;
}

std::string EnvironmentFingerprint() { return Fingerprint(Dump(InheritedTuning())); }

StoreKey StoreKeyOf(const Description& workload, const HardwareRecord& hardware) {
  return {workload.record, StablePartOf(hardware), EnvironmentFingerprint(), workload.code,
          workload.files};
}

}  // namespace autotune

#pragma once

#include "probes/system/hardware/hardware.h"
#include "probes/workloads/common/hardware_record.h"
#include "probes/workloads/common/workload_record.h"
#include "tuner/formats/values.h"

namespace autotune {

// How the workload and the hardware are written and read. The store's file names are fingerprints
// of this text, so the order of the keys is part of the format.

template <typename Visitor>
void Fields(Visitor& v, WorkloadRecord& workload) {
  Fields(v, workload.model);
  v.IfSet("replay", workload.table);
  v.IfSet("transformers", workload.transformers);
  CommandRecord& command = workload.command;
  v.IfSet("command", command.arguments);
  if (!v.When(!command.arguments.empty())) return;
  v.Required("directory", command.directory);
  v.Always("env", command.environment);
  v.IfSet("own_knobs", command.own_knobs);
  v.IfSet("map", command.meanings);
  v.IfSet("today", command.today);
  v.IfSet("replicas_choose_gpus", command.replicas_choose_gpus);
  v.IfSet("gpus_used", command.gpus_used);
  v.IfSet("other_threads", command.has_other_threads);
  v.IfSet("probe_args", command.probing.arguments);
  v.IfSet("metric", command.probing.metric);
  v.IfSet("metric_unit", command.probing.metric_unit);
  v.IfSet("samples_per_step", command.probing.samples_per_step);
  v.IfSet("secrets", command.secrets);
}

template <typename Visitor>
void Fields(Visitor& v, Versions& versions) {
  v.IfSet("autotune", versions.autotune);
  v.Always("kernel", versions.kernel);
  v.Always("libc", versions.libc);
  v.IfSet("driver", versions.driver);
  v.IfSet("torch", versions.torch);
}

template <typename Visitor>
void Fields(Visitor& v, Gpu& gpu) {
  v.Always("id", gpu.id);
  v.Always("name", gpu.name);
  v.Always("memory_bytes", gpu.memory_bytes);
  v.Always("free_memory_bytes", gpu.free_bytes);
}

template <typename Visitor>
void Fields(Visitor& v, HostRecord& host) {
  v.IfSet("name", host.name);
  v.Always("device", host.device);
  if (!v.When(host.device != kReplayDevice)) return;
  v.Always("host", host.host);
  v.Always("cpu_model", host.cpu_model);
  v.Always("cpus", host.cpus);
  v.Always("cores", host.cores);
  v.IfSet("cpus_limited_by", host.cpus_limited_by);
  v.Always("memory_bytes", host.memory_bytes);
  v.Always("free_memory_bytes", host.free_bytes);
  v.Always("gpus", host.gpus);
  v.Always("versions", host.versions);
}

template <typename Visitor>
void Fields(Visitor& v, ClusterRecord& cluster) {
  v.Always("launcher", cluster.launcher);
  v.IfSet("interface", cluster.interface);
  v.Always("hosts", cluster.hosts);
}

template <typename Visitor>
void Fields(Visitor& v, HardwareRecord& hardware) {
  Fields(v, static_cast<HostRecord&>(hardware));
  v.IfSet("cluster", hardware.cluster);
}

}  // namespace autotune

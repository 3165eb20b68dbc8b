#pragma once

namespace autotune {

// `autotune agent`, which srun or mpirun starts on each host for one probe or one roll call. It
// runs that host's processes and passes on what they say. When autotune hangs up or falls silent,
// it ends them and itself. Throws if it cannot reach autotune.
void RunAgent();

}  // namespace autotune

#pragma once

namespace autotune {

// From now on SIGINT, SIGTERM and SIGHUP only set a flag, so that the best so far can be printed.
// The same signal a second time ends the process.
void CatchInterrupts();
bool Interrupted();

}  // namespace autotune

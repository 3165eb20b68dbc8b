#pragma once

namespace autotune::worker {

// True if this process can give its freed memory back and have the kernel forget its peak, so that
// a later trial's peak is that trial's own.
bool CanForgetHostPeak();

// Does both. Throws std::runtime_error if the kernel refuses.
void ForgetHostPeak();

}  // namespace autotune::worker

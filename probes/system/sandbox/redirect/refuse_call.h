#pragma once

#include <system_error>

namespace autotune {

// The system call that is being redirected is not made, and fails with this errno.
[[noreturn]] inline void RefuseCall(int error) {
  throw std::system_error(error, std::generic_category());
}

}  // namespace autotune

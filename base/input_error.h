#pragma once

#include <stdexcept>

namespace autotune {

// Something that the user gave is wrong. The message names the cause; the exit status is 2.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace autotune

#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace autotune {

// Something that the user gave is wrong. The message names the cause; the exit status is 2.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The closest of `known` if it is a plausible slip of the hand, else "".
std::string NearestName(std::string_view name, const std::vector<std::string>& known);

// "unknown model 'vg16'; did you mean 'vgg16'?", or the choices where none is close.
std::string UnknownName(std::string_view kind, std::string_view name,
                        const std::vector<std::string>& known);

}  // namespace autotune

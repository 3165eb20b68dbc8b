#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace autotune {

// In lower case, and without all else.
std::string LettersAndDigits(std::string_view name);

// The closest of `known` if it is a plausible slip of the hand, else "".
std::string NearestName(std::string_view name, const std::vector<std::string>& known);

// "unknown model 'vg16'; did you mean 'vgg16'?", or the choices where none is close.
std::string UnknownName(std::string_view kind, std::string_view name,
                        const std::vector<std::string>& known);

// "Batch Size" and "batch-size" are both batch_size.
std::string CanonicalName(std::string_view name);

// Letters, digits and underscores in lower case, with single hyphens for all else.
std::string Slug(std::string_view text);

// The choice that the text names, in its canonical form. Throws InputError if it names none.
std::string ParseChoice(std::string_view kind, std::string_view text,
                        const std::vector<std::string>& choices);

}  // namespace autotune

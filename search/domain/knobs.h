#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "search/domain/choices.h"
#include "search/domain/config.h"
#include "search/domain/knob_names.h"
#include "search/domain/knob_table.h"
#include "search/domain/value.h"

namespace autotune {

// Looking knobs up in the knob table, and reading their values.

// Null unless the table has a row of that name.
const Knob* FindKnob(KnobName name);

// Null for a name that users may give a meaning of their own.
const Knob* FindReservedKnob(KnobName name);
std::vector<std::string> ReservedKnobNames();

// The reserved knobs in the table's order, and then the others by name.
std::vector<std::string> KnobsInOrder(const Config& config);

// "batch_size=32 threads=2"
std::string ToString(const Config& config);

// Whether the knob changes anything in this config. Configs that differ only in others are one.
bool HasEffect(KnobName knob, const Config& config);

// Whether the knob is a factor of the global batch.
bool SplitsBatch(KnobName knob);

// True for a knob that turns a compiler on, which makes it slow to try.
bool Compiles(KnobName knob);

// Whether training with the one config would learn something else than with the other.
bool ChangesLearning(const Config& config, const Config& reference);

// Throws InputError unless the text names a value in the knob's domain.
Value ParseInDomain(const Knob& knob, std::string_view text);

// The same for a reserved knob. Any other may have any value that is not empty.
Value ParseKnobValue(KnobName knob, std::string_view text);

// Reads "32", "32,64" or "8..512". Throws InputError.
Choices ParseChoices(KnobName knob, std::string_view text);

}  // namespace autotune

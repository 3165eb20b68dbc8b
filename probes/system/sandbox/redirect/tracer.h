#pragma once

#include "probes/system/sandbox/redirect/shadow_tree.h"

namespace autotune {

// Forks, and returns only in the child, which with all that it starts then sees a ShadowTree. The
// parent traces them, and exits as the child does. This needs neither namespaces nor privileges.
//
// A seccomp filter stops only the calls that name a file, so reading, writing and computing run at
// full speed. It works on the calls themselves, and so for any language and any C library.
void EnterRedirection(const ShadowTree::Options& options);

}  // namespace autotune

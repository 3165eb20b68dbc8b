#pragma once

#include <string>
#include <vector>

#include "search/domain/finding.h"

namespace autotune {

// What the reports of a tune and of a plan have in common. `content` and `body` are HTML already.

std::string Section(const std::string& id, const std::string& title, const std::string& content);
std::string FindingList(const std::vector<Finding>& findings);
std::string Page(const std::string& title, const std::string& body);

}  // namespace autotune

// Recognises the files that people take for HLO text but are not.

#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace hlod::syntax {

// How much of a file's start decides.
inline constexpr size_t kSniffedBytes = 4096;

// Whether the bytes are no text at all.
bool LooksBinary(std::string_view start);

// For anything that is clearly not HLO, a message that says what it is and how to get HLO text.
std::optional<std::string> DescribeForeignText(std::string_view start);

}  // namespace hlod::syntax

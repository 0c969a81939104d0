#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// Variables, small files and lists, for programs that link nothing of `core`.
namespace gpuline::wire {

/// Looks a variable up, giving "" for one that is not set.
using VariableLookup = std::function<std::string(const char* name)>;
std::string ownVariable(const char* name);

/// Up to 4 KiB; empty if the file cannot be read.
std::string fileStart(const std::string& path);

/// The parts of a list such as PATH.
std::vector<std::string> splitAt(std::string_view list, char separator);

/// None unless all of `text` is a decimal integer that fits.
std::optional<std::int64_t> wholeNumber(std::string_view text);

}  // namespace gpuline::wire

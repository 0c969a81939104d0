#include "core/findings/kernel_matching.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/model/kernel_category.h"
#include "core/model/privacy/secret_shapes.h"

namespace gpuline {
namespace {

std::vector<std::string_view> wordsOf(std::string_view name) {
  std::vector<std::string_view> words;
  for (auto at = name.begin(); (at = std::find_if(at, name.end(), isAlphanumeric)) != name.end();) {
    const auto end = std::find_if_not(at, name.end(), isAlphanumeric);
    words.emplace_back(at, end);
    at = end;
  }
  return words;
}

/// A number, a hash, or Triton's list of argument kinds such as 0d1d2de.
bool isGenerated(std::string_view word) {
  const bool hexadecimal = word.find_first_not_of("0123456789abcdef") == std::string_view::npos;
  const bool hasDigit = word.find_first_of("0123456789") != std::string_view::npos;
  return isDigit(word.front()) || (hexadecimal && hasDigit && word.size() >= 6);
}

std::string joinedWords(std::string_view name, bool withGenerated) {
  std::string key;
  for (const std::string_view word : wordsOf(name)) {
    if ((key.empty() && word == "void") || (!withGenerated && isGenerated(word))) continue;
    key.append(word).push_back(' ');
  }
  return key;
}

std::string asWritten(std::string_view name) { return std::string(name); }
std::string withoutSpelling(std::string_view name) { return joinedWords(name, true); }
std::string withoutGenerated(std::string_view name) { return joinedWords(name, false); }

std::string withoutArguments(std::string_view name) {
  std::string outside;
  int depth = 0;
  for (const char character : name) {
    if (character == '<' || character == '(' || character == '[') ++depth;
    outside.push_back(depth == 0 ? character : ' ');
    if ((character == '>' || character == ')' || character == ']') && depth > 0) --depth;
  }
  return withoutGenerated(outside);
}

using Words = std::vector<std::string_view>;

Words sortedWordsOf(std::string_view name) {
  Words words = wordsOf(name);
  std::sort(words.begin(), words.end());
  return words;
}

double wordsInCommon(const Words& first, const Words& second) {
  Words common;
  std::set_intersection(first.begin(), first.end(), second.begin(), second.end(), std::back_inserter(common));
  return static_cast<double>(common.size()) /
         static_cast<double>(std::max({first.size(), second.size(), std::size_t{1}}));
}

/// Works a category out only when it is asked for, which for a name in both runs is never.
class Categories {
 public:
  explicit Categories(std::span<const std::string> names) : names_(names), known_(names.size()) {}

  KernelCategory of(std::size_t index) {
    std::optional<KernelCategory>& known = known_[index];
    if (!known) known = kernelCategoryOf(names_[index]);
    return *known;
  }

 private:
  std::span<const std::string> names_;
  std::vector<std::optional<KernelCategory>> known_;
};

}  // namespace

std::vector<std::optional<std::size_t>> matchKernels(std::span<const std::string> before,
                                                     std::span<const std::string> after) {
  std::vector<std::optional<std::size_t>> matches(before.size());
  std::vector<bool> taken(after.size());
  std::vector<Words> wordsAfter(after.size());
  Categories categoriesBefore(before);
  Categories categoriesAfter(after);
  for (const auto keyOf : {asWritten, withoutSpelling, withoutGenerated, withoutArguments}) {
    // One generic kernel may copy or multiply, by its template arguments.
    const auto groupOf = [&](const std::string& name, Categories& categories, std::size_t index) {
      return std::pair(keyOf(name), keyOf == asWritten ? KernelCategory::Other : categories.of(index));
    };
    std::map<std::pair<std::string, KernelCategory>, std::vector<std::size_t>> free;
    // Backwards, so that taking a candidate moves only the few that were considered with it.
    for (std::size_t index = after.size(); index-- > 0;) {
      if (!taken[index]) free[groupOf(after[index], categoriesAfter, index)].push_back(index);
    }
    std::erase_if(free, [](const auto& group) { return group.first.first.empty(); });
    for (std::size_t index = 0; index < before.size(); ++index) {
      const auto group =
          matches[index] ? free.end() : free.find(groupOf(before[index], categoriesBefore, index));
      if (group == free.end() || group->second.empty()) continue;
      // The lists come costliest first, so among equally alike names the costliest meet.
      std::vector<std::size_t>& candidates = group->second;
      const Words words = sortedWordsOf(before[index]);
      auto best = candidates.end();
      double mostInCommon = -1;
      for (auto other = candidates.end(); other != candidates.begin() && candidates.end() - other < 64;) {
        Words& theirs = wordsAfter[*--other];
        if (theirs.empty()) theirs = sortedWordsOf(after[*other]);
        if (const double common = wordsInCommon(words, theirs); common > mostInCommon) {
          mostInCommon = common;
          best = other;
        }
      }
      matches[index] = *best;
      taken[*best] = true;
      candidates.erase(best);
    }
  }
  return matches;
}

}  // namespace gpuline

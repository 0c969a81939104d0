#include "core/counters/launch_matching.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "core/analysis/event_cursor.h"
#include "core/analysis/id_table.h"
#include "core/analysis/name_ranking.h"
#include "core/model/names.h"
#include "core/model/text.h"

namespace gpuline {
namespace {

std::string functionName(const std::string& name) {
  std::string function = shortKernelName(name);
  function.resize(std::min(function.find_first_of("<("), function.size()));
  return function.substr(function.rfind(':') + 1);
}

/// The words and numbers of a name, without what tools write differently: "void", "const", casts such as
/// (int)8, the suffix of 8ul, and true for 1.
std::vector<std::string> wordsOfName(std::string_view name) {
  static const std::set<std::string_view> kIgnored = {"void", "const", "anonymous", "namespace", "unnamed"};
  const auto isInWord = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  std::vector<std::string> words;
  for (std::size_t at = 0; at < name.size();) {
    if (name[at] == '(') {
      const std::size_t close = name.find_first_of("()", at + 1);
      if (close < name.size() - 1 && name[close] == ')' &&
          (std::isdigit(static_cast<unsigned char>(name[close + 1])) != 0 || name[close + 1] == '-'))
        at = close;
    }
    std::size_t end = at;
    while (end < name.size() && isInWord(name[end])) ++end;
    std::string_view word = name.substr(at, end - at);
    at = std::max(end, at + 1);
    if (word.empty() || kIgnored.contains(word)) continue;
    if (std::isdigit(static_cast<unsigned char>(word.front())) != 0)
      word = word.substr(0, word.find_first_of("ulUL"));
    words.emplace_back(word == "true" ? "1" : word == "false" ? "0" : word);
  }
  return words;
}

bool sameSizes(const std::optional<Dim3>& measured, const std::optional<Dim3>& launched) {
  // Old CSV has only the product of the three.
  return !measured || !launched || measured == launched ||
         Dim3{launched->volume().value_or(0), 1, 1} == *measured;
}

EventFilter kernelsCalled(const Session& session, std::span<const TrackId> tracks,
                          const std::function<bool(const std::string&)>& wanted) {
  const auto isKernel = [](const NameTotal& total) { return total.kind == EventKind::Kernel; };
  const auto isWanted = [&](std::string_view name) { return wanted(std::string(name)); };
  return {.kind = EventKind::Kernel, .names = namesOn(session, tracks, isKernel, isWanted)};
}

/// Visits nothing for a filter without names, and lets `progress` cancel.
void visitKernels(const Session& session, std::span<const TrackId> tracks, const EventFilter& filter,
                  const Progress& progress, const std::function<void(TrackId, const Event&)>& visit) {
  if (filter.names.empty()) return;
  walkEvents(session, tracks, filter, progress, [&](TrackId track, const Event& event) {
    visit(track, event);
    return true;
  });
}

}  // namespace

std::string shapeText(const KernelLaunch& launch) {
  if (!launch.blocks() || !launch.threadsPerBlock()) return {};
  const auto sizes = [](const Dim3& size, const std::string& what) {
    std::string text = formatCount(size.x);
    if (size.y > 1 || size.z > 1) text += " x " + formatCount(size.y);
    if (size.z > 1) text += " x " + formatCount(size.z);
    return text + " " + what + (size.volume() == 1 ? "" : "s");
  };
  return sizes(*launch.grid, "block") + " of " + sizes(*launch.block, "thread");
}

std::vector<TimelineKernel> timelineKernels(const Session& session, const Scope& scope,
                                            const std::function<bool(const std::string&)>& wanted,
                                            const Progress& progress) {
  const std::vector<TrackId> tracks = scope.tracks(session, session.tracksOf(TrackKind::Stream));
  std::vector<TimelineKernel> kernels;
  std::map<std::pair<std::string, std::string>, std::size_t> byShape;
  std::map<std::pair<StringId, DetailId>, std::size_t> byIds;
  visitKernels(
      session, tracks, kernelsCalled(session, tracks, wanted), progress,
      [&](TrackId track, const Event& event) {
        if (!scope.overlaps(event.span())) return;
        const auto [place, isNew] = byIds.try_emplace({event.name, event.detail});
        if (isNew) {
          TimelineKernel kernel{
              session.name(event.name), kernelLaunchOf(session.detail(event.detail)), {track, event}};
          place->second =
              byShape.try_emplace({kernel.name, shapeText(kernel.launch)}, kernels.size()).first->second;
          if (place->second == kernels.size()) kernels.push_back(std::move(kernel));
        }
        TimelineKernel& kernel = kernels[place->second];
        kernel.total = saturatingAdd(kernel.total, event.duration);
        kernel.timed += event.has(kUntimed) ? 0 : 1;
      });
  std::ranges::stable_sort(kernels, std::greater(), &TimelineKernel::total);
  return kernels;
}

std::vector<TimelineKernel> timelineKernels(const Session& session, const Scope& scope,
                                            std::span<const KernelCounters> measured,
                                            const Progress& progress) {
  std::set<std::string> functions;
  for (const KernelCounters& kernel : measured) {
    functions.insert(functionName(kernel.name));
    if (kernel.launch.symbol) functions.insert(functionName(*kernel.launch.symbol));
  }
  return timelineKernels(
      session, scope, [&](const std::string& name) { return functions.contains(functionName(name)); },
      progress);
}

const TimelineKernel* matchKernel(const KernelCounters& measured, std::span<const TimelineKernel> launched) {
  const std::vector<std::string> words = wordsOfName(measured.name);
  const std::string function = functionName(measured.name);
  const bool bare = measured.name.find_first_of("<(") == std::string::npos;
  const auto likeness = [&](const TimelineKernel& kernel) {
    if (!sameSizes(measured.launch.grid, kernel.launch.grid) ||
        !sameSizes(measured.launch.block, kernel.launch.block))
      return 0;
    const int sameShape = shapeText(measured.launch) == shapeText(kernel.launch) ? 1 : 0;
    if (kernel.name == measured.name || kernel.name == measured.launch.symbol) return 6 + sameShape;
    if (functionName(kernel.name) != function) return 0;
    return wordsOfName(kernel.name) == words ? 4 + sameShape : bare ? 2 + sameShape : 0;
  };
  const TimelineKernel* best = nullptr;
  int most = 0;
  for (const TimelineKernel& kernel : launched) {
    const int alike = likeness(kernel);
    if (alike > 0 && alike >= most) best = alike > most ? &kernel : nullptr;
    most = std::max(most, alike);
  }
  return best;
}

std::int64_t launchesBefore(const Session& session, const TrackEvent& launch, const Progress& progress) {
  const auto tracks = session.tracksOf(session.tracks()[launch.track].process, TrackKind::Stream);
  const std::string name = session.name(launch.event.name);
  const auto order = [](const Event& event) { return std::pair(event.correlation, event.start); };
  IdTable<bool> inGraph;
  std::int64_t before = 0;
  visitKernels(session, tracks,
               kernelsCalled(session, tracks, [&](const std::string& other) { return other == name; }),
               progress, [&](TrackId, const Event& event) {
                 if (order(event) < order(launch.event) && !inGraph.get(event.detail, [&] {
                       return kernelLaunchOf(session.detail(event.detail)).graph > 0;
                     }))
                   ++before;
               });
  return before;
}

}  // namespace gpuline

#include "core/ranks/hang.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "core/model/words.h"
#include "core/ranks/waits.h"

namespace gpuline {
namespace {

using RankSet = std::set<std::int64_t>;

std::string namesOf(const RankSet& ranks) { return rankList({ranks.begin(), ranks.end()}); }

/// Ranks lead to the waits that they are in, and those to the ranks that they lack.
class WaitGraph {
 public:
  explicit WaitGraph(const std::vector<Wait>& waits)
      : forward_(waits.size()), backward_(waits.size()), ranks_(waits.size()) {
    for (std::size_t wait = 0; wait < waits.size(); ++wait) {
      for (const std::int64_t rank : waits[wait].waiting) link(nodeOf(rank), wait);
      for (const std::int64_t rank : waits[wait].awaited) link(wait, nodeOf(rank));
    }
  }

  /// The sets of ranks that wait for each other. A circle that also waits for an outside rank is left out.
  std::vector<RankSet> closedCircles(const std::vector<Wait>& waits) const {
    // Kosaraju's algorithm for strongly connected components.
    std::vector<bool> seen(forward_.size());
    std::vector<std::size_t> order;
    for (std::size_t node = 0; node < forward_.size(); ++node) walk(forward_, node, seen, order);
    seen.assign(seen.size(), false);
    std::vector<RankSet> circles;
    for (std::size_t i = order.size(); i-- > 0;) {
      std::vector<std::size_t> component;
      walk(backward_, order[i], seen, component);
      RankSet ranks;
      std::set<std::size_t> itsWaits;
      for (const std::size_t node : component) {
        if (node < waits.size()) continue;
        ranks.insert(ranks_[node]);
        itsWaits.insert(forward_[node].begin(), forward_[node].end());
      }
      const auto staysInside = [&](std::size_t wait) {
        return std::ranges::all_of(waits[wait].awaited,
                                   [&](std::int64_t rank) { return ranks.contains(rank); });
      };
      if (ranks.size() > 1 && std::ranges::all_of(itsWaits, staysInside)) circles.push_back(std::move(ranks));
    }
    return circles;
  }

 private:
  using Edges = std::vector<std::vector<std::size_t>>;

  /// Depth first, adding each node as it is left.
  static void walk(const Edges& edges, std::size_t start, std::vector<bool>& seen,
                   std::vector<std::size_t>& left) {
    if (seen[start]) return;
    seen[start] = true;
    for (std::vector<std::pair<std::size_t, std::size_t>> path = {{start, 0}}; !path.empty();) {
      auto& [node, next] = path.back();
      if (next == edges[node].size()) {
        left.push_back(node);
        path.pop_back();
      } else if (const std::size_t target = edges[node][next++]; !seen[target]) {
        seen[target] = true;
        path.emplace_back(target, 0);
      }
    }
  }

  std::size_t nodeOf(std::int64_t rank) {
    const auto [entry, isNew] = nodes_.try_emplace(rank, ranks_.size());
    if (!isNew) return entry->second;
    ranks_.push_back(rank);
    forward_.emplace_back();
    backward_.emplace_back();
    return entry->second;
  }

  void link(std::size_t from, std::size_t to) {
    forward_[from].push_back(to);
    backward_[to].push_back(from);
  }

  Edges forward_;
  Edges backward_;
  std::vector<std::int64_t> ranks_;
  std::map<std::int64_t, std::size_t> nodes_;
};

/// If most of a circle are in one collective, the rest are out of order. Otherwise all are.
RankSet outOfOrder(const RankSet& circle, const std::vector<Wait>& waits) {
  for (const Wait& wait : waits) {
    if (2 * wait.waiting.size() <= circle.size()) continue;
    RankSet rest = circle;
    for (const std::int64_t rank : wait.waiting) rest.erase(rank);
    if (!rest.empty() && 2 * rest.size() < circle.size()) return rest;
  }
  return circle;
}

/// The ranks at which the waits end, by what is known of them.
struct WaitEnds {
  explicit WaitEnds(const DumpedWaits& found) {
    RankSet blocked;
    for (const Wait& wait : found.waits) blocked.insert(wait.waiting.begin(), wait.waiting.end());
    // With most dumps missing, they were more likely not collected than not written.
    const bool mostAreHere = found.silent.size() <= found.dumped.size();
    for (const Wait& wait : found.waits) {
      if (wait.cause == Wait::Cause::Mismatch) {
        const bool outvoted = wait.awaited.size() < wait.waiting.size();
        (outvoted ? mismatched : disagreeing).insert(wait.awaited.begin(), wait.awaited.end());
        if (!outvoted) disagreeing.insert(wait.waiting.begin(), wait.waiting.end());
        continue;
      }
      for (const std::int64_t rank : wait.awaited) {
        if (blocked.contains(rank)) continue;
        if (wait.cause == Wait::Cause::NoDump) {
          (mostAreHere && !found.maybeWaiting.contains(rank) ? silent : unknown).insert(rank);
        } else {
          (wait.cause == Wait::Cause::Unknown ? unknown : idle).insert(rank);
        }
      }
    }
    for (const std::int64_t rank : mismatched) idle.erase(rank);
    for (const std::int64_t rank : disagreeing) idle.erase(rank);
    for (const std::int64_t rank : idle) unknown.erase(rank);
  }

  RankSet idle, silent, mismatched, disagreeing, unknown;
};

void judge(const DumpedWaits& found, Hang& hang) {
  const WaitEnds ends(found);
  RankSet culprits;
  std::string reasons;
  const auto blame = [&](const RankSet& ranks, const std::string& reason, const char* advice) {
    if (ranks.empty()) return;
    culprits.insert(ranks.begin(), ranks.end());
    reasons += " " + capitalised(reason);
    if (hang.advice.empty()) hang.advice = advice;
  };
  const auto sentence = [](const RankSet& ranks, const char* ofOne, const char* ofMany) {
    return ranks.empty() ? "" : namesOf(ranks) + (ranks.size() == 1 ? ofOne : ofMany);
  };
  blame(ends.mismatched,
        sentence(ends.mismatched, " called a different operation or size than the rest of its group.",
                 " called different operations or sizes than the rest of their groups."),
        "Look for a branch or a shape that depends on the rank or its data.");
  blame(ends.idle,
        sentence(ends.idle, " is not waiting for any other rank.", " are not waiting for any other rank."),
        "Look at those ranks' output and stacks: they are stuck outside communication, or skipped a call.");
  blame(ends.silent, sentence(ends.silent, " left no dump.", " left no dump."),
        "Look in the launcher's log for ranks that died, and on their nodes for dumps that were not "
        "collected.");
  for (const RankSet& circle : WaitGraph(found.waits).closedCircles(found.waits)) {
    blame(outOfOrder(circle, found.waits), namesOf(circle) + " wait for each other in a cycle.",
          "Make every rank call its collectives, sends and receives in the same order.");
  }
  hang.culprits.assign(culprits.begin(), culprits.end());
  const std::string disagreement = sentence(
      ends.disagreeing, "", " called different operations or sizes, and no call is the most common.");
  const std::string ignorance = sentence(ends.unknown, " has no dump that shows how far it got.",
                                         " have no dumps that show how far they got.");
  if (!culprits.empty()) {
    const std::string names = namesOf(culprits);
    const std::string subject = " " + capitalised(names) + " ";
    hang.verdict =
        "The job waits for " + names +
        (reasons.starts_with(subject) ? ", which " + reasons.substr(subject.size()) : "." + reasons);
    for (const std::string& doubt : {disagreement, ignorance}) {
      if (!doubt.empty()) hang.limits.push_back("More ranks may be at fault: " + doubt);
    }
    return;
  }
  hang.verdict = "Cannot tell which rank the job waits for: ";
  if (!disagreement.empty()) {
    hang.verdict += disagreement;
    hang.advice = "Look for a branch or a shape that depends on the rank or its data.";
  } else if (!ignorance.empty()) {
    hang.verdict += ignorance;
    hang.advice =
        "Open the complete dumps of all ranks together. Raise TORCH_FR_BUFFER_SIZE if they are too short.";
  } else {
    hang.verdict += "no rank is known to be missing from the oldest unfinished operations.";
    hang.advice =
        "The job may still have been running. If it hung, check the network and the GPUs with "
        "NCCL_DEBUG=INFO.";
  }
}

std::string describeWait(const Wait& wait) {
  const std::string lacking = !wait.awaited.empty()                ? rankList(wait.awaited) + " "
                              : wait.cause == Wait::Cause::Unknown ? "an unknown peer "
                                                                   : "";
  return fmt::format("{} in {} #{} of group {}: {}{}", rankList(wait.waiting), wait.operation, wait.sequence,
                     describeGroup(wait), lacking, describeCause(wait));
}

}  // namespace

Hang findHang(const Session& session) {
  const DumpedWaits found = readWaits(session);
  Hang hang{.fromDumps = found.anyDump, .waits = found.waits, .limits = found.limits};
  if (!hang.fromDumps) return hang;
  if (found.waits.empty()) {
    // The ranks that wait may be the ones whose dumps are not here.
    const std::vector<RankState> ranks = rankStates(session);
    const auto isDumped = [&](const RankState& state) {
      return !state.rank || found.dumped.contains(*state.rank);
    };
    const bool wholeJob = !diagnoseMissingRanks(ranks) && std::ranges::all_of(ranks, isDumped);
    const std::string finished =
        fmt::format("every collective that {} enqueued has finished", namesOf(found.dumped));
    hang.verdict = found.dumped.empty()
                       ? "Cannot tell whether the job hung: no dump is complete and names its rank."
                   : wholeJob ? "No sign of a hang: " + finished + "."
                              : "Cannot tell whether the job hung: " + finished +
                                    ", but other ranks' dumps are missing or truncated.";
    return hang;
  }
  judge(found, hang);
  const auto isCulprit = [&](std::int64_t rank) { return std::ranges::binary_search(hang.culprits, rank); };
  std::ranges::stable_sort(hang.waits, std::greater(), [&](const Wait& wait) {
    return std::pair(std::ranges::any_of(wait.awaited, isCulprit), wait.waiting.size());
  });
  return hang;
}

Hang findHang(std::span<const RankState> ranks) {
  std::set<std::string> collectives;
  RankSet inside, outside;
  for (const RankState& state : ranks) {
    if (!state.rank) continue;
    (state.unfinishedCollective.empty() ? outside : inside).insert(*state.rank);
    if (!state.unfinishedCollective.empty()) collectives.insert(state.unfinishedCollective);
  }
  for (const std::int64_t rank : inside) outside.erase(rank);
  if (inside.empty() || inside.size() + outside.size() < 2) return {};
  if (collectives.size() > 1 || outside.empty()) {
    return {.verdict =
                fmt::format("If the job hung, the recording cannot tell which rank it waited for: {}.",
                            collectives.size() > 1 ? "the ranks were in different collectives"
                                                   : "all the recorded ranks were in the same collective")};
  }
  return {.culprits = {outside.begin(), outside.end()},
          .verdict = fmt::format("If the job hung, it waited for {}, which had not entered {}.",
                                 namesOf(outside), *collectives.begin())};
}

std::optional<Diagnosis> diagnoseHang(const Hang& hang) {
  constexpr std::size_t kMostLines = 6;
  if (hang.waits.empty()) return std::nullopt;
  Diagnosis diagnosis{hang.culprits.empty() ? "collective-unfinished" : "job-hung", std::nullopt,
                      hang.verdict, hang.advice};
  for (std::size_t i = 0; i < std::min(hang.waits.size(), kMostLines); ++i)
    diagnosis.evidence.push_back(describeWait(hang.waits[i]));
  if (hang.waits.size() > kMostLines)
    diagnosis.evidence.push_back(
        fmt::format("and {} more, which `gpuline ranks` lists", hang.waits.size() - kMostLines));
  return diagnosis;
}

std::string_view causeKey(Wait::Cause cause) {
  static constexpr auto kKeys = std::to_array<std::string_view>(
      {"not-entered", "queued-behind", "not-started", "mismatch", "no-dump", "unknown", "all-entered"});
  return kKeys.at(static_cast<std::size_t>(cause));
}

std::string describeCause(const Wait& wait) {
  static constexpr auto kTexts = std::to_array<std::string_view>(
      {"never entered it", "queued it behind an unfinished operation", "enqueued it, but never started it",
       "called ", "left no dump", "may or may not have entered it", "no rank is missing from it"});
  return std::string(kTexts.at(static_cast<std::size_t>(wait.cause))) + wait.difference;
}

std::string describeGroup(const Wait& wait) {
  return wait.description.empty() || wait.description == "undefined"
             ? wait.group
             : fmt::format("{} ({})", wait.group, wait.description);
}

}  // namespace gpuline

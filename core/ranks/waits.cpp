#include "core/ranks/waits.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>
#include <tuple>
#include <utility>

#include "core/model/collective.h"
#include "core/model/collective_log.h"
#include "core/model/text.h"

namespace gpuline {
namespace {

class WaitReader {
 public:
  explicit WaitReader(const Session& session) : session_(session) {}

  DumpedWaits read() && {
    chooseDumps();
    for (auto& [rank, dump] : dumps_) readDump(rank, dump);
    for (auto& [name, group] : groups_) completeMembers(name.first, group);
    for (const auto& [rank, dump] : dumps_) noteOldest(rank, dump);
    if (!held_.empty()) {
      for (const auto& [rank, dump] : dumps_) readCalls(rank, dump);
    }
    for (const auto& [operation, held] : held_) explain(operation, held);
    excuseSilentRanks();
    return std::move(result_);
  }

 private:
  using Role = LoggedCollective::Role;
  using State = LoggedCollective::State;
  using Ranks = std::vector<std::int64_t>;

  struct Group {
    std::size_t number = 0;
    Ranks members;
    std::set<std::int64_t> users;
    bool isDefault = false;
    bool hasTransfers = false;
  };
  struct Kind {
    LoggedCollective facts;
    Group* group = nullptr;
  };
  struct Entry {
    TrackEvent at;
    const Kind* kind = nullptr;
    std::int64_t sequence = 0;
  };
  struct Dump {
    CollectiveLog log;
    std::vector<TrackId> tracks;
    TimeSpan span;
    std::vector<Entry> unfinished;                      ///< Oldest first.
    std::map<const Group*, std::int64_t> lastSequence;  ///< Of collectives.
  };
  /// A group's number, and a sequence number.
  using Operation = std::pair<std::size_t, std::int64_t>;
  struct Held {
    Entry first;
    std::map<std::int64_t, State> ranks;  ///< Those for which it is the oldest unfinished operation.
    std::map<std::int64_t, Entry> calls;  ///< Of every rank that has an entry for it.
  };
  enum class Standing : std::uint8_t { Entered, Absent, NoDump, Unknown };

  static Operation operationOf(const Entry& entry) { return {entry.kind->group->number, entry.sequence}; }

  void chooseDumps() {
    Ranks repeated;
    std::int64_t unnumbered = 0;
    for (ProcessId id = 0; id < session_.processes().size(); ++id) {
      const Process& process = session_.processes()[id];
      auto log = collectiveLogOf(process.attributes);
      if (!log) continue;
      result_.anyDump = true;
      unnumbered += process.rank ? 0 : 1;
      if (!process.rank) continue;
      Dump dump{std::move(*log)};
      for (const TrackId track : session_.tracksOf(id, TrackKind::Other)) {
        if (session_.tracks()[track].name != kCollectiveLogTrack) continue;
        dump.tracks.push_back(track);
        dump.span.include(session_.extent(track).span);
      }
      const auto known = dumps_.find(*process.rank);
      if (known != dumps_.end()) repeated.push_back(*process.rank);
      if (known == dumps_.end() || known->second.span.end < dump.span.end)
        dumps_[*process.rank] = std::move(dump);
    }
    if (!repeated.empty())
      result_.limits.push_back(
          fmt::format("There are several dumps of {}. The latest one is used.", rankList(repeated)));
    if (unnumbered > 0) {
      result_.limits.push_back(
          fmt::format("{} left out because the rank is unknown. Put the rank in each file's name.",
                      formatCount(unnumbered, "dump is", "dumps are")));
    }
  }

  const Kind& kindOf(DetailId detail) {
    const auto [known, isNew] = kinds_.try_emplace(detail);
    Kind& kind = known->second;
    if (!isNew) return kind;
    kind.facts = loggedCollectiveOf(session_.detail(detail));
    // Groups that were split from one parent may share a name.
    const auto [group, isNewGroup] =
        groups_.try_emplace({kind.facts.group, std::exchange(kind.facts.members, {})});
    kind.group = &group->second;
    if (isNewGroup) group->second = {.number = groups_.size(), .members = ranksIn(group->first.second)};
    kind.group->isDefault = kind.group->isDefault || kind.facts.description == "default_pg";
    kind.group->hasTransfers = kind.group->hasTransfers || kind.facts.role != Role::Collective;
    return kind;
  }

  void visitEntries(const Dump& dump, const std::function<void(const Entry&)>& visit) {
    session_.visitEvents(dump.tracks, {}, [&](TrackId track, const Event& event) {
      const AttributeValue number = event.number().value_or(AttributeValue());
      if (const auto* sequence = std::get_if<std::int64_t>(&number))
        visit({{track, event}, &kindOf(event.detail), *sequence});
      return true;
    });
  }

  void readDump(std::int64_t rank, Dump& dump) {
    if (dump.log.cut) return;
    result_.dumped.insert(rank);
    visitEntries(dump, [&](const Entry& entry) {
      const LoggedCollective& facts = entry.kind->facts;
      entry.kind->group->users.insert(rank);
      if (facts.role == Role::Collective) {
        std::int64_t& last = dump.lastSequence[entry.kind->group];
        last = std::max(last, entry.sequence);
      }
      if (facts.state != State::Completed && facts.role != Role::Batch) dump.unfinished.push_back(entry);
    });
    std::ranges::sort(dump.unfinished, {}, [](const Entry& entry) { return entry.at.event.serial; });
    for (const Entry& entry : dump.unfinished) {
      if (entry.kind->facts.role == Role::Collective) unfinished_[operationOf(entry)].emplace(rank, entry);
    }
  }

  /// The default group may list no ranks, and old dumps list no groups.
  void completeMembers(const std::string& name, Group& group) {
    if (!group.members.empty()) return;
    if (group.isDefault || name == "0") {
      const std::int64_t last = std::min(dumps_.rbegin()->first, kMostRanks);
      for (std::int64_t rank = 0; rank <= last; ++rank) group.members.push_back(rank);
      return;
    }
    group.members.assign(group.users.begin(), group.users.end());
    unlisted_.insert(&group);
    if (unlisted_.size() == 1)
      result_.limits.emplace_back(
          "The dumps do not list every group's ranks, so a rank that never used its group goes unnoticed.");
  }

  Wait waitIn(const Entry& entry, Ranks waiting) const {
    const LoggedCollective& facts = entry.kind->facts;
    return {.group = facts.group,
            .description = facts.description,
            .operation = session_.name(entry.at.event.name),
            .sequence = entry.sequence,
            .waiting = std::move(waiting),
            .entry = entry.at};
  }

  void addWait(Wait wait, Wait::Cause cause, Ranks awaited) {
    if (awaited.empty() && cause != Wait::Cause::AllEntered) return;
    wait.cause = cause;
    wait.awaited = std::move(awaited);
    result_.waits.push_back(std::move(wait));
  }

  /// Sends and receives that were enqueued in a row are under way together.
  static std::span<const Entry> leadingTransfers(const Dump& dump) {
    return {dump.unfinished.begin(), std::ranges::find_if(dump.unfinished, [](const Entry& entry) {
              return entry.kind->facts.role == Role::Collective;
            })};
  }

  std::optional<std::int64_t> peerOf(const Entry& entry) const {
    const Group& group = *entry.kind->group;
    const auto place = entry.kind->facts.peer;
    if (place < 0 || unlisted_.contains(&group)) return std::nullopt;
    if (*place < std::ssize(group.members)) return group.members[*place];
    return group.isDefault ? place : std::nullopt;
  }

  void noteOldest(std::int64_t rank, const Dump& dump) {
    if (dump.unfinished.empty()) return;
    const std::span<const Entry> transfers = leadingTransfers(dump);
    std::set<std::tuple<const Group*, Role, std::optional<std::int64_t>>> seen;
    for (const Entry& entry : transfers) {
      if (seen.emplace(entry.kind->group, entry.kind->facts.role, entry.kind->facts.peer).second)
        explainTransfer(rank, entry);
    }
    if (!transfers.empty()) return;
    const Entry& oldest = dump.unfinished.front();
    held_.try_emplace(operationOf(oldest), Held{oldest}).first->second.ranks[rank] = oldest.kind->facts.state;
  }

  /// Two ranks' numbers for a transfer need not agree, so it is matched by group, peer and direction.
  void explainTransfer(std::int64_t rank, const Entry& entry) {
    using enum Wait::Cause;
    const Wait wait = waitIn(entry, {rank});
    const auto peer = peerOf(entry);
    if (!peer) {
      result_.waits.push_back(wait);
      result_.waits.back().cause = Unknown;
      return;
    }
    const auto theirs = dumps_.find(*peer);
    if (theirs == dumps_.end()) result_.silent.insert(*peer);
    if (!result_.dumped.contains(*peer))
      return addWait(wait, theirs == dumps_.end() ? NoDump : Unknown, {*peer});
    const auto answers = [&](const Entry& other) {
      return other.kind->group == entry.kind->group && other.kind->facts.role != Role::Collective &&
             other.kind->facts.role != entry.kind->facts.role && peerOf(other) == rank;
    };
    if (std::ranges::any_of(leadingTransfers(theirs->second), answers)) return addWait(wait, AllEntered, {});
    addWait(wait, std::ranges::any_of(theirs->second.unfinished, answers) ? QueuedBehind : NotEntered,
            {*peer});
  }

  void readCalls(std::int64_t rank, const Dump& dump) {
    if (dump.log.cut) return;
    visitEntries(dump, [&](const Entry& entry) {
      const auto held = held_.find(operationOf(entry));
      if (held == held_.end() || entry.kind->facts.role != Role::Collective) return;
      // The parts of a coalesced collective share its number.
      Entry& call = held->second.calls.try_emplace(rank, entry).first->second;
      if (entry.at.event.serial < call.at.event.serial) call = entry;
    });
  }

  Standing standingOf(std::int64_t rank, const Entry& entry) const {
    const auto found = dumps_.find(rank);
    if (found == dumps_.end()) return Standing::NoDump;
    const Dump& dump = found->second;
    if (dump.log.cut) return Standing::Unknown;
    const auto reached = [&](std::int64_t last) {
      return last >= entry.sequence ? Standing::Entered : Standing::Absent;
    };
    const Group* group = entry.kind->group;
    if (const auto last = dump.lastSequence.find(group); last != dump.lastSequence.end())
      return reached(last->second);
    // The status counts collectives and transfers in one field.
    if (const auto last = dump.log.lastEnqueued.find(entry.kind->facts.group);
        last != dump.log.lastEnqueued.end() && !group->hasTransfers)
      return reached(last->second);
    return dump.log.wrapped && dump.span.start > entry.at.event.start ? Standing::Unknown : Standing::Absent;
  }

  /// What must be the same on every rank.
  std::string signatureOf(const Entry& entry) const {
    using enum CollectiveOperation;
    const std::string name = session_.name(entry.at.event.name);
    const CollectiveOperation operation = collectiveOperationIn(name);
    const bool evenOnly = operation == AllGather || operation == ReduceScatter;
    const bool sized = operation == AllReduce || operation == Broadcast || operation == Reduce ||
                       (evenOnly && (name.ends_with("_base") || name.find("tensor") != std::string::npos));
    return sized && !entry.kind->facts.input.empty() ? name + " of " + entry.kind->facts.input : name;
  }

  /// False if all called the same. The most common call is taken to be the right one.
  bool explainMismatch(const Held& held) {
    std::map<std::string, Ranks> callers;
    for (const auto& [rank, call] : held.calls) callers[signatureOf(call)].push_back(rank);
    if (callers.size() < 2) return false;
    const auto usual =
        std::ranges::max_element(callers, {}, [](const auto& call) { return call.second.size(); });
    for (const auto& [signature, ranks] : callers) {
      if (signature == usual->first) continue;
      Wait wait = waitIn(held.calls.at(usual->second.front()), usual->second);
      wait.difference = fmt::format("{} instead of {}", signature, usual->first);
      addWait(std::move(wait), Wait::Cause::Mismatch, ranks);
    }
    return true;
  }

  void explain(const Operation& operation, const Held& held) {
    using enum Wait::Cause;
    const bool anyStarted =
        std::ranges::any_of(held.ranks, [](const auto& rank) { return rank.second == State::Started; });
    std::map<Standing, Ranks> members;
    Ranks waiting, started, queued, notStarted;
    for (const auto& [rank, state] : held.ranks) {
      waiting.push_back(rank);
      (anyStarted && state != State::Started ? notStarted : started).push_back(rank);
    }
    for (const std::int64_t rank : held.first.kind->group->members) {
      members[standingOf(rank, held.first)].push_back(rank);
      if (!held.ranks.contains(rank) && unfinished_.at(operation).contains(rank)) queued.push_back(rank);
    }
    result_.silent.insert(members[Standing::NoDump].begin(), members[Standing::NoDump].end());
    const Wait wait = waitIn(held.first, waiting);
    const bool mismatched = explainMismatch(held);
    // Only a root can finish before all have entered. Otherwise the others' dumps were just taken earlier.
    const bool finishedByOne = std::ranges::any_of(
        held.calls, [](const auto& call) { return call.second.kind->facts.state == State::Completed; });
    const CollectiveOperation kind = collectiveOperationIn(wait.operation);
    const bool rooted = kind == CollectiveOperation::Broadcast || kind == CollectiveOperation::Reduce ||
                        kind == CollectiveOperation::Unknown;
    if (finishedByOne && !rooted && !mismatched) return addWait(wait, AllEntered, {});
    const std::size_t before = result_.waits.size();
    addWait(wait, NotEntered, members[Standing::Absent]);
    addWait(wait, NoDump, members[Standing::NoDump]);
    addWait(wait, Unknown, members[Standing::Unknown]);
    if (mismatched || !members[Standing::Absent].empty()) return;
    addWait(wait, QueuedBehind, queued);
    if (result_.waits.size() == before) addWait(waitIn(held.first, started), NotStarted, notStarted);
    if (result_.waits.size() == before) addWait(wait, AllEntered, {});
  }

  void excuseSilentRanks() {
    if (result_.silent.empty()) return;
    std::set<std::int64_t> alone;
    for (const auto& [operation, entries] : unfinished_) {
      const Entry& entry = entries.begin()->second;
      Ranks silent;
      bool explained = false;
      for (const std::int64_t rank : entry.kind->group->members) {
        const Standing standing = standingOf(rank, entry);
        explained = explained || standing == Standing::Absent || standing == Standing::Unknown;
        if (standing == Standing::NoDump) silent.push_back(rank);
      }
      (explained ? result_.maybeWaiting : alone).insert(silent.begin(), silent.end());
    }
    for (const std::int64_t rank : alone) result_.maybeWaiting.erase(rank);
  }

  const Session& session_;
  DumpedWaits result_;
  std::map<std::int64_t, Dump> dumps_;
  std::map<DetailId, Kind> kinds_;
  std::map<std::pair<std::string, std::string>, Group> groups_;  ///< By name and members.
  std::set<const Group*> unlisted_;
  std::map<Operation, std::map<std::int64_t, Entry>> unfinished_;  ///< Collectives, and then by rank.
  std::map<Operation, Held> held_;
};

}  // namespace

DumpedWaits readWaits(const Session& session) { return WaitReader(session).read(); }

}  // namespace gpuline

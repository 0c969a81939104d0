// Checks each record of a guest, and hands it to the builder that it is for.

#include <type_traits>

#include "collector/host/flaws.h"
#include "collector/host/receive/guest.h"

namespace gpuline::host {
namespace {

template <typename Body, typename... Others>
constexpr bool kIsOneOf = (std::is_same_v<Body, Others> || ...);

// A size beyond any memory would overflow the totals.
constexpr std::uint64_t kMostBytesMoved = std::uint64_t{1} << 44;

}  // namespace

bool Guest::timed(Time start, Time end) {
  if (catalog_.plausible(start, end)) return true;
  // With no end it was forced out unfinished, and the journal knows it as an open call.
  if (end != 0 || start == 0) catalog_.sink().count(flaws::kUntimedOther, 1);
  return false;
}

bool Guest::fellInPause(Time start, Time end) const {
  return block().tracesInPauses != 0 && !windows_.covers(start) && !windows_.covers(end);
}

bool Guest::fellInPause(const wire::Execution& work, bool wholeGraph) {
  // Whole graphs are traced at all times.
  return (wholeGraph || block().tracesInPauses != 0) && !windows_.covers(work.start) &&
         !gpuWork_.wasLaunched(work);
}

void Guest::takeGraphChange(const Inlet& inlet, const wire::GraphChange& change, std::string_view addresses) {
  if (change.change == wire::GraphChange::Change::NodeAdded) {
    return graphNodes_.addNode(change, ranges_.takeRangesAround(inlet.thread), stacks_.frames(addresses),
                               inlet.kernelIn(change.nameSlot));
  }
  // A call in a pause may have no correlation.
  graphNodes_.add(change,
                  change.correlation != 0 ? correlations_.widen(change.correlation) : correlations_.next());
}

void Guest::define(const wire::Definition& definition, std::string_view name) {
  const auto id = static_cast<std::uint32_t>(definition.id);
  switch (definition.subject) {
    case wire::Definition::Subject::Thread:
      return tracks_.nameThread(id, name, true);
    case wire::Definition::Subject::Stream:
      return tracks_.nameStream(id, name);
    case wire::Definition::Subject::Context:
      facts_.madeContext = true;
      return tracks_.placeContext(id, static_cast<std::uint32_t>(definition.owner));
    case wire::Definition::Subject::Code:
      return stacks_.addCode(definition, name);
    default:
      return ranges_.dictionary().define(definition, name);
  }
}

template <typename Body>
bool Guest::takeAs(Inlet& inlet, const wire::RecordView& record) {
  const std::optional<Body> copy = record.body<Body>();
  if (!copy) return false;
  const Body& body = *copy;
  const std::string_view tail = record.tail<Body>();
  if constexpr (requires { body.time; }) {
    if (!catalog_.plausible(body.time)) return false;
  }

  if constexpr (kIsOneOf<Body, wire::Annotation, wire::RangePush, wire::RangePop, wire::RangeEnd>) {
    ranges_.add(inlet.thread, body, tail);
  } else if constexpr (kIsOneOf<Body, wire::Launch>) {
    if (windows_.openSince()) threadStates_.noteLaunch(inlet.thread);
    gpuWork_.add(body, inlet.kernelIn(body.nameSlot));
  } else if constexpr (kIsOneOf<Body, wire::Kernel>) {
    if (!fellInPause(body.execution, false)) gpuWork_.add(body, inlet.kernelIn(body.nameSlot));
  } else if constexpr (kIsOneOf<Body, wire::Transfer>) {
    if (body.bytes > kMostBytesMoved) return false;
    if (!fellInPause(body.execution, body.shape.work == wire::Work::Graph)) gpuWork_.add(body);
  } else if constexpr (kIsOneOf<Body, wire::GraphChange>) {
    takeGraphChange(inlet, body, tail);
  } else if constexpr (kIsOneOf<Body, wire::Finished, wire::CutLaunch>) {
    gpuWork_.add(body);
  } else if constexpr (kIsOneOf<Body, wire::Counters>) {
    facts_.replayedKernels = facts_.replayedKernels || !tail.empty();
    gpuWork_.add(body);
    counters_.addValues(correlations_.widen(body.correlation), tail);
  } else if constexpr (kIsOneOf<Body, wire::WindowEdge>) {
    addEdge(body.number, body.time);
  } else if constexpr (kIsOneOf<Body, wire::Stack>) {
    calls_.addStack(inlet.thread, body, stacks_.detail(tail));
  } else if constexpr (kIsOneOf<Body, wire::Allocation>) {
    if (body.bytes > kMostBytesMoved && body.change != wire::Allocation::Change::Failed) return false;
    facts_.usedManagedMemory = facts_.usedManagedMemory || isManaged(body);
    if (timed(body.start, body.start)) memory_.add(body);
  } else if constexpr (kIsOneOf<Body, wire::KernelName>) {
    if (body.slot >= wire::kNameSlots) return false;
    inlet.kernelNames.resize(wire::kNameSlots);
    inlet.kernelNames[body.slot] = &catalog_.kernelName(tail);
  } else if constexpr (kIsOneOf<Body, wire::Call>) {
    if (timed(body.start, body.end) && !fellInPause(body.start, body.end)) calls_.add(body);
  } else if constexpr (kIsOneOf<Body, wire::Wait>) {
    if (timed(body.start, body.end)) waits_.add(body);
  } else if constexpr (kIsOneOf<Body, wire::EventRecorded>) {
    waits_.add(body);
  } else if constexpr (kIsOneOf<Body, wire::Migration>) {
    if (timed(body.start, isInstant(body) ? body.start : body.end) && windows_.covers(body.start))
      sideEvents_.add(body);
  } else if constexpr (kIsOneOf<Body, wire::Overhead>) {
    if (timed(body.start, body.end) && windows_.covers(body.start)) sideEvents_.add(body, tail);
  } else if constexpr (kIsOneOf<Body, wire::FailedCall>) {
    if (body.submittedWork()) gpuWork_.withdraw(body.correlation);
    facts_.take(body);
  } else if constexpr (kIsOneOf<Body, wire::Note>) {
    facts_.take(body, tail);
    tracks_.setVisibleDevices(facts_.visibleDevices);
  } else if constexpr (kIsOneOf<Body, wire::Device>) {
    tracks_.describeDevice(body, tail);
  } else if constexpr (kIsOneOf<Body, wire::Context>) {
    facts_.madeContext = true;
    facts_.underMps = facts_.underMps || body.underMps != 0;
    if (body.defaultStream != 0) facts_.defaultStreams.insert(body.defaultStream);
    tracks_.describeContext(body);
  } else if constexpr (kIsOneOf<Body, wire::SchemaField>) {
    ranges_.dictionary().define(body, tail);
  } else {
    define(body, tail);
  }
  return true;
}

bool Guest::take(Inlet& inlet, const wire::RecordView& record) {
  const auto takeOneOf = [&]<typename... Bodies>() {
    return ((record.type == Bodies::kType && takeAs<Bodies>(inlet, record)) || ...);
  };
  return takeOneOf
      .operator()<wire::RangePush, wire::RangePop, wire::Annotation, wire::Launch, wire::Kernel, wire::Call,
                  wire::RangeEnd, wire::Transfer, wire::Finished, wire::Wait, wire::EventRecorded,
                  wire::KernelName, wire::Migration, wire::Overhead, wire::FailedCall, wire::Note,
                  wire::Device, wire::SchemaField, wire::Definition, wire::Stack, wire::Allocation,
                  wire::CutLaunch, wire::WindowEdge, wire::Counters, wire::GraphChange, wire::Context>();
}

}  // namespace gpuline::host

#include "collector/inject/nvtx_events.h"

#include <utf8cpp/utf8.h>

#include "collector/inject/graphs.h"
#include "collector/inject/triggers.h"
#include "collector/wire/cycle_counter.h"

namespace gpuline::guest::nvtx {
namespace {

using wire::Annotation;

constexpr std::size_t kLargestPayload = 1024;
constexpr std::size_t kMostPayloads = 8;
// A handle beyond this was not made by us, and must not size an array.
constexpr std::uint32_t kMostDomains = 1 << 16;

// Marks in the id of a started range.
constexpr nvtxRangeId_t kUnrecordedRange = nvtxRangeId_t{1} << 62;
constexpr nvtxRangeId_t kTriggerRange = nvtxRangeId_t{1} << 61;

std::atomic<std::uint64_t> rangeIdBatches = 0;

std::uint32_t domainId(nvtxDomainHandle_t domain) { return idOf(domain) < kMostDomains ? idOf(domain) : 0; }

[[gnu::always_inline]] inline PushedRanges& pushedIn(ThreadState& thread, std::uint32_t domain) {
  if (domain >= thread.pushed.size()) thread.pushed.resize(domain + 1);
  return thread.pushed[domain];
}

bool inWindow(const ThreadState& thread) { return thread.channel->link().block().recording(); }

struct MachineClocks {
  const ThreadState& thread;

  static std::int64_t now() { return wire::now(); }
  static std::uint64_t ticks() { return wire::cycle_counter::read(); }
  static std::uint64_t ticksAfterwards() {
    wire::cycle_counter::awaitEarlierInstructions();
    return ticks();
  }
  bool trusted() const { return thread.channel->link().block().cycleCounterTrusted != 0; }
};

std::int64_t stamp(ThreadState& thread) { return thread.rangeClock.read(MachineClocks{thread}); }

bool opensWindow(ThreadState& thread, const nvtxEventAttributes_t* attributes) {
  return (Link::features() & wire::kTriggerRange) != 0 && beginTriggerRange(thread, attributes);
}

void appendPayloads(std::string& tail, Payloads payloads) {
  if (payloads.data() == nullptr) return;
  for (const nvtxPayloadData_t& payload : payloads.first(std::min(payloads.size(), kMostPayloads))) {
    if (payload.payload == nullptr || payload.size > kLargestPayload) continue;
    const wire::PayloadHeader header{payload.schemaId, payload.size};
    tail.append(reinterpret_cast<const char*>(&header), sizeof header);
    tail.append(static_cast<const char*>(payload.payload), payload.size);
  }
}

std::string_view payloadTail(ThreadState& thread, Payloads payloads) {
  if (payloads.empty()) return {};
  thread.scratch.clear();
  appendPayloads(thread.scratch, payloads);
  return thread.scratch;
}

void readValue(const nvtxEventAttributes_t& attributes, Annotation& record) {
  const auto set = [&](Annotation::Value type, auto value) {
    record.valueType = type;
    record.value = std::bit_cast<std::int64_t>(value);
  };
  const auto& payload = attributes.payload;
  switch (attributes.payloadType) {
    case NVTX_PAYLOAD_TYPE_UNSIGNED_INT64:
      if (payload.llValue < 0) return set(Annotation::Value::Real, static_cast<double>(payload.ullValue));
      [[fallthrough]];
    case NVTX_PAYLOAD_TYPE_INT64:
      return set(Annotation::Value::Integer, payload.llValue);
    case NVTX_PAYLOAD_TYPE_UNSIGNED_INT32:
      return set(Annotation::Value::Integer, std::int64_t{payload.uiValue});
    case NVTX_PAYLOAD_TYPE_INT32:
      return set(Annotation::Value::Integer, std::int64_t{payload.iValue});
    case NVTX_PAYLOAD_TYPE_DOUBLE:
      return set(Annotation::Value::Real, payload.dValue);
    case NVTX_PAYLOAD_TYPE_FLOAT:
      return set(Annotation::Value::Real, double{payload.fValue});
  }
}

std::string_view readMessage(ThreadState& thread, const nvtxEventAttributes_t& attributes,
                             Annotation& record) {
  switch (attributes.messageType) {
    case NVTX_MESSAGE_TYPE_ASCII:
      return attributes.message.ascii != nullptr ? attributes.message.ascii : "";
    case NVTX_MESSAGE_TYPE_UNICODE:
      thread.scratch.clear();
      appendUtf8(thread.scratch, attributes.message.unicode);
      return thread.scratch;
    case NVTX_MESSAGE_TYPE_REGISTERED:
      record.registeredString = idOf(attributes.message.registered);
      break;
  }
  return {};
}

/// The message, if the attributes hold nothing else. Otherwise empty.
std::string_view messageAlone(const nvtxEventAttributes_t* attributes) {
  const bool alone = attributes != nullptr && attributes->size >= sizeof *attributes &&
                     attributes->messageType == NVTX_MESSAGE_TYPE_ASCII && attributes->category == 0 &&
                     attributes->colorType != NVTX_COLOR_ARGB &&
                     attributes->payloadType == NVTX_PAYLOAD_UNKNOWN && attributes->message.ascii != nullptr;
  return alone ? attributes->message.ascii : std::string_view();
}

// Inlined, so that the record is built once: a copy of fields just stored stalls the processor.
[[gnu::always_inline]] inline void annotate(ThreadState& thread, Annotation record,
                                            const nvtxEventAttributes_t* attributes) {
  std::string_view tail;
  if (attributes != nullptr && attributes->size >= sizeof *attributes) {
    record.category = attributes->category;
    record.hasColor = attributes->colorType == NVTX_COLOR_ARGB;
    record.color = record.hasColor != 0 ? attributes->color : 0;
    readValue(*attributes, record);
    tail = readMessage(thread, *attributes, record);
    record.textSize = static_cast<std::uint32_t>(tail.size());
    if (attributes->payloadType == NVTX_PAYLOAD_TYPE_EXT && attributes->reserved0 > 0) {
      if (tail.data() != thread.scratch.data()) thread.scratch = tail;
      appendPayloads(thread.scratch,
                     {reinterpret_cast<const nvtxPayloadData_t*>(attributes->payload.ullValue),
                      static_cast<std::size_t>(attributes->reserved0)});
      tail = thread.scratch;
    }
  }
  record.time = thread.lastStamp = stamp(thread);
  thread.channel->write(record, tail);
}

void keep(ThreadState& thread, OpenRange& range, Annotation push, const nvtxEventAttributes_t* attributes) {
  const bool readable = attributes != nullptr && attributes->size >= sizeof *attributes;
  range.text = readable ? readMessage(thread, *attributes, push) : std::string_view();
  push.textSize = static_cast<std::uint32_t>(range.text.size());
  // Until there is a graph only the order of ranges matters, and the clock would be most of their cost.
  push.time = thread.lastStamp = graphs::anyMade ? stamp(thread) : thread.lastStamp + 1;
  range.push = push;
}

/// Graphs are mostly captured while a program warms up, before any window opens.
void keepForGraphs(ThreadState& thread, PushedRanges& pushed, const Annotation& push,
                   const nvtxEventAttributes_t* attributes, bool recorded) {
  constexpr std::size_t kDeepestKept = 256;
  if (push.id >= kDeepestKept || (Link::features() & wire::kTraceGpu) == 0) return;
  if (!recorded) {
    if (push.id >= pushed.unrecorded.size()) pushed.unrecorded.resize(push.id + 1);
    keep(thread, pushed.unrecorded[push.id], push, attributes);
  }
  if (thread.capturedGraph == 0) return;
  OpenRange lent;
  keep(thread, lent, push, attributes);
  graphs::lendRange(thread, std::move(lent));
}

nvtxEventAttributes_t blankAttributes() {
  nvtxEventAttributes_t attributes{};
  attributes.size = sizeof attributes;
  return attributes;
}

}  // namespace

void mark(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* attributes) {
  withThread([&](ThreadState& thread) {
    if (!inWindow(thread)) return;
    annotate(thread, {.domain = domainId(domain), .shape = Annotation::Shape::Mark}, attributes);
  });
}

int push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* attributes) {
  int depth = NVTX_NO_PUSH_POP_TRACKING;
  withThread([&](ThreadState& thread) {
    const std::uint32_t id = domainId(domain);
    PushedRanges& pushed = pushedIn(thread, id);
    depth = pushed.depth++;
    if (opensWindow(thread, attributes)) pushed.triggerDepth = depth;
    const bool recorded = inWindow(thread);
    const auto record = [&] {
      return Annotation{
          .id = static_cast<std::uint64_t>(depth), .domain = id, .shape = Annotation::Shape::Push};
    };
    if (!recorded || thread.capturedGraph != 0) keepForGraphs(thread, pushed, record(), attributes, recorded);
    if (!recorded) return;
    pushed.recordedDepth = pushed.depth;
    const std::string_view message = messageAlone(attributes);
    if (message.empty()) return annotate(thread, record(), attributes);
    thread.lastStamp = stamp(thread);
    thread.channel->write(wire::RangePush{thread.lastStamp, id, static_cast<std::uint32_t>(depth)}, message);
  });
  return depth;
}

int pop(nvtxDomainHandle_t domain, Payloads payloads) {
  int depth = NVTX_NO_PUSH_POP_TRACKING;
  withThread([&](ThreadState& thread) {
    PushedRanges& pushed = pushedIn(thread, domainId(domain));
    depth = pushed.depth > 0 ? --pushed.depth : -1;
    if (static_cast<std::size_t>(depth) < pushed.unrecorded.size()) pushed.unrecorded[depth].push.time = 0;
    if (thread.capturedGraph != 0) graphs::takeBackRange(thread, domainId(domain), depth);
    // A range that began in a window gets its true end, even if that lies outside.
    if (depth >= 0 ? depth < pushed.recordedDepth : inWindow(thread)) {
      pushed.recordedDepth = pushed.depth;
      thread.channel->write(wire::RangePop{stamp(thread), domainId(domain), depth},
                            payloadTail(thread, payloads));
    }
    if (depth < 0 || depth != pushed.triggerDepth) return;
    pushed.triggerDepth = -1;
    endTriggerRange(thread);
  });
  return depth;
}

nvtxRangeId_t start(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* attributes) {
  nvtxRangeId_t id = 0;
  withThread([&](ThreadState& thread) {
    // A thread takes ids in batches, so that threads do not contend for one counter.
    constexpr std::uint64_t kBatch = 1 << 16;
    if (thread.nextRangeId % kBatch == 0) thread.nextRangeId = ++rangeIdBatches * kBatch;
    id = thread.nextRangeId++;
    if (opensWindow(thread, attributes)) id |= kTriggerRange;
    if (!inWindow(thread)) {
      id |= kUnrecordedRange;
      return;
    }
    annotate(thread, {.id = id, .domain = domainId(domain), .shape = Annotation::Shape::Start}, attributes);
  });
  return id;
}

void end(nvtxRangeId_t id, Payloads payloads) {
  withThread([&](ThreadState& thread) {
    if ((id & kUnrecordedRange) == 0)
      thread.channel->write(wire::RangeEnd{stamp(thread), id}, payloadTail(thread, payloads));
    if ((id & kTriggerRange) != 0 && (Link::features() & wire::kTriggerRange) != 0) endTriggerRange(thread);
  });
}

nvtxEventAttributes_t attributesFor(const char* message) {
  nvtxEventAttributes_t attributes = blankAttributes();
  attributes.messageType = NVTX_MESSAGE_TYPE_ASCII;
  attributes.message.ascii = message;
  return attributes;
}

nvtxEventAttributes_t attributesFor(const wchar_t* message) {
  nvtxEventAttributes_t attributes = blankAttributes();
  attributes.messageType = NVTX_MESSAGE_TYPE_UNICODE;
  attributes.message.unicode = message;
  return attributes;
}

nvtxEventAttributes_t attributesFor(Payloads payloads) {
  nvtxEventAttributes_t attributes = blankAttributes();
  attributes.payloadType = NVTX_PAYLOAD_TYPE_EXT;
  attributes.payload.ullValue = reinterpret_cast<std::uintptr_t>(payloads.data());
  attributes.reserved0 = static_cast<std::int32_t>(std::min(payloads.size(), kMostPayloads));
  return attributes;
}

// The C library's conversions follow the program's locale, so they are of no use here.
void appendUtf8(std::string& out, const wchar_t* text) {
  for (; text != nullptr && *text != 0; ++text) {
    try {
      utf8::append(static_cast<char32_t>(*text), out);
    } catch (const utf8::invalid_code_point&) {
      out += "\uFFFD";
    }
  }
}

std::string toUtf8(const wchar_t* text) {
  std::string out;
  appendUtf8(out, text);
  return out;
}

}  // namespace gpuline::guest::nvtx

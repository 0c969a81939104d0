#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

#include "collector/wire/futex.h"

/// A guest sends datagrams to the collector's socket, each over a connection that it closes at once: it holds
/// no descriptor that the program could close or inherit. Datagrams hand over shared memory, which carries
/// the rest.
namespace gpuline::wire {

/// Raise it with any change to a structure in this folder.
inline constexpr std::uint32_t kProtocolVersion = 6;
inline constexpr std::uint32_t kMagic = 0x4C555047;  // "GPUL"

inline constexpr const char* kCudaHookVariable = "CUDA_INJECTION64_PATH";
inline constexpr const char* kNvtxHookVariable = "NVTX_INJECTION64_PATH";
inline constexpr const char* kSocketVariable = "GPULINE_SOCKET";
/// The collector's user, and a number that only the program is told: "UID KEY".
inline constexpr const char* kKeyVariable = "GPULINE_KEY";
inline constexpr const char* kFeaturesVariable = "GPULINE_FEATURES";  ///< Feature bits, in decimal.
inline constexpr const char* kCuptiVariable = "GPULINE_CUPTI";        ///< The library that the user chose.
inline constexpr const char* kCuptiMajorVariable = "GPULINE_CUPTI_MAJOR";  ///< The version to prefer.
inline constexpr const char* kRangeVariable = "GPULINE_RANGE";             ///< The range that opens a window.
inline constexpr const char* kOccurrencesVariable = "GPULINE_OCCURRENCES";  ///< Which of those: "SKIP COUNT".
/// Today's names, with commas between. A bar and another spelling may follow each.
inline constexpr const char* kMetricsVariable = "GPULINE_METRICS";
inline constexpr const char* kKernelsVariable = "GPULINE_KERNELS";    ///< An extended regular expression.
inline constexpr const char* kDevicesVariable = "GPULINE_DEVICES";    ///< Numbers, with commas between.
inline constexpr const char* kLaunchesVariable = "GPULINE_LAUNCHES";  ///< Of each kernel: "SKIP COUNT".

inline constexpr const char* kFlushThreadName = "gpuline-flush";

enum Feature : std::uint32_t {
  kTraceGpu = 1,
  kTraceApi = 2,
  kTraceNvtx = 4,
  kWholeGraphs = 8,
  kUnifiedMemory = 16,
  kStacks = 32,
  kStartPaused = 64,
  kObeyProfilerApi = 128,
  kTriggerRange = 256,
  kMetrics = 512,
  kPageFaults = 1024,
  kStacksAfterGaps = 2048,  ///< Only of a launch that follows a pause in its thread's launches.
};

enum class Message : std::uint32_t {
  Hello,            ///< With a ProcessBlock. The text is the command line, its words ended by NUL.
  ThreadRing,       ///< With the ring of one thread. `value` is its id and the text its name.
  LargerRing,       ///< With the ring that takes over from the last one of the thread in `value`.
  DefinitionsRing,  ///< With the ring of what other records refer to.
  ActivityRing,     ///< With the ring of CUPTI's records.
  Wake,             ///< A ring is full.
  CannotRecord,     ///< Shared memory could not be made or handed over. `value` is the errno.
  // From the loader audit.
  AuditStarted,
  AuditDriverSought,
  AuditDriverOpened,  ///< The text is its path.
  AuditInitReturned,  ///< `value` is the result of cuInit.
};

/// Text may follow it. `magic` and `version` keep their places in every version.
struct Datagram {
  std::uint32_t magic = kMagic;
  std::uint32_t version = kProtocolVersion;
  Message message = Message::Wake;
  std::int32_t value = 0;
  // Filled in as it is sent.
  std::int64_t sentAt = 0;
  std::uint64_t key = 0;
};
inline constexpr std::size_t kMaxDatagramText = 4096;
/// How long a guest waits for the collector to take its hello.
inline constexpr std::int64_t kHelloPatience = 5 * kSecond;

/// A process that found no way to send a datagram.
struct FailedSender {
  std::int32_t pid = 0;
  std::int32_t error = 0;
};

/// One page that a process shares with the collector. Zero is the initial state of every field.
struct ProcessBlock {
  /// Raised by the collector whenever it makes progress.
  std::atomic<std::uint64_t> heartbeat;

  /// Set by the collector for as long as the kernel keeps time by the cycle counter. The kernel checks that
  /// the counter is steady and the same on all cores.
  std::atomic<std::uint32_t> cycleCounterTrusted;

  /// Either side asks the guest's flush thread for a flush by `requestFlush`.
  std::atomic<std::uint32_t> flushesRequested;
  std::atomic<std::uint32_t> flushesDone;
  std::atomic<std::uint32_t> forceNextFlush;
  std::atomic<std::uint32_t> flushThreadRuns;

  /// When the last flush that succeeded began, and the last forced one.
  std::atomic<std::int64_t> flushedAt;
  std::atomic<std::int64_t> forcedAt;
  /// When the flush under way began, or 0.
  std::atomic<std::int64_t> flushingSince;
  /// When CUPTI last handed back a buffer.
  std::atomic<std::int64_t> deliveredAt;

  std::atomic<std::uint64_t> droppedByGuest;
  std::atomic<std::uint64_t> droppedByCupti;
  std::atomic<std::uint64_t> clockSteps;

  /// How the process said that it was ending, for one whose status only its own parent learns.
  std::atomic<std::uint32_t> exitCodePlusOne;
  std::atomic<std::uint32_t> fatalSignal;

  /// A wire::Rank, from the variables that the process has by now. The first is written last.
  std::atomic<std::uint32_t> rankPlusOne;
  std::atomic<std::uint32_t> worldSize;
  std::atomic<std::uint32_t> launcher;

  std::atomic<std::int64_t> startedAt;
  /// How often the range that opens windows has begun.
  std::atomic<std::uint64_t> triggerRanges;
  /// Set once CUPTI is left tracing outside capture windows. The collector then drops what it reports there.
  std::atomic<std::uint32_t> tracesInPauses;
  /// The errno with which this process last failed to hand over a ring.
  std::atomic<std::int32_t> handoverError;
  /// A forked child inherits this block, and writes here if it cannot say hello. The count may pass the end.
  std::atomic<std::uint32_t> forked;
  std::atomic<std::uint32_t> failedChildCount;
  std::array<std::atomic<FailedSender>, 256> failedChildren;
  /// How often recording has stopped or started, which either side may make it do. Every event reads it, so
  /// it has a cache line of its own.
  alignas(64) std::atomic<std::uint32_t> windowEdges;

  bool recording() const { return windowEdges.load(std::memory_order_relaxed) % 2 == 0; }
  /// Returns the number of the edge that this made; none if it was so already.
  std::optional<std::uint32_t> setRecording(bool wanted) {
    std::uint32_t edges = windowEdges;
    if ((edges % 2 == 0) == wanted || !windowEdges.compare_exchange_strong(edges, edges + 1))
      return std::nullopt;
    return edges + 1;
  }

  /// Returns a ticket for `flushDone`. A forced flush gives up the timing of work that is still running.
  std::uint32_t requestFlush(bool forced) {
    if (forced) forceNextFlush = 1;
    const std::uint32_t ticket = ++flushesRequested;
    wakeAll(flushesRequested);
    return ticket;
  }
  bool flushDone(std::uint32_t ticket) const {
    return flushThreadRuns == 0 || static_cast<std::int32_t>(flushesDone - ticket) >= 0;
  }
};

}  // namespace gpuline::wire

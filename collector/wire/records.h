#pragma once

#include <array>
#include <cstdint>

/// What travels in rings. A record is a RecordHeader, one of these structures, and a tail of text or bytes.
/// Times are `wire::now()`, and 0 where CUPTI gave none.
namespace gpuline::wire {

enum class RecordType : std::uint32_t {
  Padding,
  // The definitions ring.
  Definition,
  Schema,
  // The ring of a thread.
  Annotation,
  RangePush,
  RangePop,
  RangeEnd,
  Launch,
  Finished,
  CutLaunch,
  Stack,
  Counters,
  WindowEdge,
  EventRecorded,
  Wait,
  GraphChange,
  FailedCall,
  Note,
  // The activity ring.
  Kernel,
  Transfer,
  Call,
  Migration,
  Device,
  Context,
  // Both of the last two.
  KernelName,
  Overhead,
  Allocation,
};

/// Gives a thing its name, which is the tail.
struct Definition {
  static constexpr RecordType kType = RecordType::Definition;
  enum class Subject : std::uint32_t {
    Domain,
    String,
    Category,
    Thread,
    Stream,
    Context,    ///< Has no name; `owner` is its device.
    Enum,       ///< Has no name; `owner` is the size of its values.
    EnumValue,  ///< `owner` is the enumeration's schema id.
    Code,       ///< Of a file: `domain` units from the address `id` on. `owner` is where the file is loaded.
  };
  static constexpr std::uint64_t kCodeUnit = 16;
  Subject subject;
  std::uint32_t domain;
  std::uint64_t id;
  std::uint64_t owner;
};

/// One field of an extended NVTX payload, whose name is the tail. A schema's fields come in order.
struct SchemaField {
  static constexpr RecordType kType = RecordType::Schema;
  enum class Format : std::uint32_t { Signed, Unsigned, Real, Address, Text, RegisteredString, Enum };
  std::uint64_t schema;
  std::uint64_t enumSchema;
  std::uint32_t domain;
  std::uint32_t offset;
  std::uint32_t size;
  Format format;
  std::uint32_t isMessage;
};

/// Precedes the bytes of each extended payload in a tail.
struct PayloadHeader {
  std::uint64_t schema;
  std::uint64_t size;
};

/// A mark or the beginning of a range. The tail is `textSize` bytes of message, then extended payloads.
struct Annotation {
  static constexpr RecordType kType = RecordType::Annotation;
  enum class Shape : std::uint8_t {
    Mark,
    Push,
    Start,
    // These two are no events. They describe the node of the GraphChange that follows.
    Unrecorded,  ///< A range of this thread that was pushed outside any capture window.
    Lent,        ///< A range of the thread that began the graph's capture.
  };
  enum class Value : std::uint8_t { None, Integer, Real };
  std::int64_t time;
  std::uint64_t id;  ///< The depth of a push, or the id of a start.
  std::int64_t value;
  std::uint32_t domain;
  std::uint32_t registeredString;
  std::uint32_t category;
  std::uint32_t color;
  std::uint32_t textSize;
  Shape shape;
  Value valueType;
  std::uint8_t hasColor;
};

/// The short form of an Annotation that is pushed with a message and nothing else, as most are. The tail is
/// the message.
struct RangePush {
  static constexpr RecordType kType = RecordType::RangePush;
  std::int64_t time;
  std::uint32_t domain;
  std::uint32_t depth;
};

/// The tail holds extended payloads.
struct RangePop {
  static constexpr RecordType kType = RecordType::RangePop;
  std::int64_t time;
  std::uint32_t domain;
  std::int32_t depth;  ///< Negative when nothing was pushed.
};

/// The tail holds extended payloads.
struct RangeEnd {
  static constexpr RecordType kType = RecordType::RangeEnd;
  std::int64_t time;
  std::uint64_t id;
};

/// Puts the tail in one of the ring's slots for kernel names.
struct KernelName {
  static constexpr RecordType kType = RecordType::KernelName;
  std::uint32_t slot;
};
inline constexpr std::uint32_t kNameSlots = 1024;
inline constexpr std::uint32_t kNoName = kNameSlots;

enum class Work : std::uint8_t { Kernel, Copy, Memset, Graph };

struct StreamKey {
  std::uint32_t context;
  std::uint32_t stream;
  constexpr std::uint64_t packed() const { return std::uint64_t{context} << 32 | stream; }
};
inline constexpr std::uint32_t kUnknownContext = 0xFFFFFFFF;
inline constexpr std::uint32_t kAllStreams = 0xFFFFFFFF;
inline constexpr std::uint32_t kUnknownStream = 0xFFFFFFFE;

using Dimensions = std::array<std::uint32_t, 3>;

/// The journal's entry for GPU work, written before the driver sees the call.
struct Launch {
  static constexpr RecordType kType = RecordType::Launch;
  std::int64_t time;
  StreamKey stream;
  std::uint32_t correlation;
  std::uint32_t nameSlot;
  Dimensions grid;
  Dimensions block;
  Work work;
  std::uint8_t copyKind;  ///< As CUPTI numbers it; 0 where the call does not tell.
  std::uint8_t flags;

  enum Flag : std::uint8_t {
    kMeasured = 1,          ///< A Counters record will follow.
    kEmptyGraph = 2,        ///< It has no kernel, copy or memset, so CUPTI may have nothing to report.
    kOverlapsPrevious = 4,  ///< A programmatic dependent launch.
    kRecordMayMisname = 8,  ///< CUPTI's record may have the name of a kernel that has been unloaded.
  };
  bool has(Flag flag) const { return (flags & flag) != 0; }
};

/// The capture window closed during this launch, so CUPTI may or may not report it.
struct CutLaunch {
  static constexpr RecordType kType = RecordType::CutLaunch;
  std::uint32_t correlation;
};

/// The tail holds the return addresses, innermost first.
struct Stack {
  static constexpr RecordType kType = RecordType::Stack;
  static constexpr std::size_t kMostFrames = 128;
  std::uint32_t correlation;
  std::uint32_t call;  ///< The one that the program made.
};

struct KernelShape {
  Dimensions grid;
  Dimensions block;
  Dimensions cluster;
  std::uint32_t registers;
  std::uint32_t staticShared;
  std::uint32_t dynamicShared;
  std::uint32_t localMemory;
  std::uint32_t graph;
};

/// The tail holds a double for each metric, NaN for one that the chip lacks; or nothing, if measuring failed.
/// CUPTI may give a replayed kernel no record, so this has what the record would have had.
struct Counters {
  static constexpr RecordType kType = RecordType::Counters;
  std::uint32_t correlation;
  KernelShape shape;
  std::int64_t start;
  std::int64_t end;  ///< 0 if the kernel's duration is not known.
};

/// The program itself has opened or closed a capture window.
struct WindowEdge {
  static constexpr RecordType kType = RecordType::WindowEdge;
  std::int64_t time;
  std::uint32_t number;  ///< From ProcessBlock::setRecording.
};

/// A synchronisation succeeded: what was launched on the stream before `time` has finished.
struct Finished {
  static constexpr RecordType kType = RecordType::Finished;
  std::int64_t time;
  StreamKey stream;
};

struct EventRecorded {
  static constexpr RecordType kType = RecordType::EventRecorded;
  std::uint64_t event;
  std::uint32_t correlation;
  std::uint32_t stream;
};

/// What a synchronising call waited for. CUPTI's own records of this are not used: they cannot be told from
/// those of queries, and in some versions they are missing or change how streams overlap.
struct Wait {
  static constexpr RecordType kType = RecordType::Wait;
  std::int64_t start;
  std::int64_t end;
  std::uint64_t event;  ///< 0 for none.
  StreamKey stream;
  std::uint32_t correlation;
  std::uint32_t type;  ///< CUpti_ActivitySynchronizationType
};

/// What became of a graph or a node, by CUPTI's ids. Instantiating a graph clones it.
struct GraphChange {
  static constexpr RecordType kType = RecordType::GraphChange;
  enum class Change : std::uint32_t {
    Created,
    NodeAdded,   ///< The tail holds return addresses, as a Stack's does.
    NodeCloned,  ///< `source` is the original node.
    Updated,     ///< Launches after `correlation` run the nodes of the graph `source`.
    Destroyed,
  };
  std::int64_t time;
  Change change;
  std::uint32_t graph;
  std::uint64_t node;
  std::uint64_t source;
  std::uint32_t correlation;
  std::uint32_t nameSlot;    ///< Of the kernel that was captured, where that is known.
  std::uint32_t isWork = 0;  ///< A new node is a kernel, copy or memset.
};

/// A callback id, with this bit for the runtime's.
inline constexpr std::uint32_t kRuntimeCall = 1U << 31;

struct FailedCall {
  static constexpr RecordType kType = RecordType::FailedCall;
  enum class Purpose : std::uint8_t { Other, Initialise, CreateContext, Launch, Transfer };
  std::int64_t time;
  std::uint32_t call;
  std::uint32_t correlation;
  std::int32_t result;
  Purpose purpose;
  std::uint8_t nested;  ///< A driver call inside the runtime call that the program made.

  /// Whether the journal has an entry for it.
  bool submittedWork() const {
    return (call & kRuntimeCall) == 0 && (purpose == Purpose::Launch || purpose == Purpose::Transfer);
  }
};

/// How starting CUPTI went, and what became of it.
struct Note {
  static constexpr RecordType kType = RecordType::Note;
  enum class Topic : std::uint32_t {
    CudaStarted,           ///< The tail is CUDA_VISIBLE_DEVICES=..., if that is set.
    CuptiRejected,         ///< The tail is why one candidate could not be loaded, or refused us.
    CuptiMissing,          ///< No candidate could be loaded.
    CuptiLoaded,           ///< `code` is its version and the tail its path.
    CuptiShared,           ///< The program had loaded it before we came.
    CuptiInUse,            ///< The tail is the holder's name, if CUPTI tells.
    CuptiRefused,          ///< `code` is the result and the tail the call with CUPTI's words for it.
    CuptiGaveUp,           ///< Likewise, for a fatal error in the middle of the run.
    KindRefused,           ///< Likewise, for a kind of record that we can do without.
    UnifiedMemoryRefused,  ///< Likewise.
    CountersRefused,       ///< Likewise.
    MetricRefused,         ///< The tail is a metric that a chip lacks.
    RangeSeen,             ///< The tail is the name of a range that did not open a window.
    ConditionalsUntraced,  ///< A graph has a conditional node, whose bodies this CUPTI may not trace.
    DeviceLaunchUntraced,  ///< A graph was instantiated for kernels to launch.
    Tracing,               ///< `code` is 1 if CUPTI reads our clock, 0 if we convert from its own.
  };
  Topic topic;
  std::int32_t code;
};

/// What all GPU work has.
struct Execution {
  std::int64_t start;
  std::int64_t end;
  std::uint64_t graphNode;
  StreamKey stream;
  std::uint32_t device;
  std::uint32_t correlation;
};

struct Kernel {
  static constexpr RecordType kType = RecordType::Kernel;
  Execution execution;
  KernelShape shape;
  std::uint32_t nameSlot;
};

struct TransferShape {
  std::uint32_t graph;
  std::uint32_t sourceDevice;  ///< This and the next only for a peer copy.
  std::uint32_t targetDevice;
  Work work;
  std::uint8_t copyKind;
  std::uint8_t sourceMemory;
  std::uint8_t targetMemory;
};

/// A copy, a memset, or a graph traced as a whole.
struct Transfer {
  static constexpr RecordType kType = RecordType::Transfer;
  Execution execution;
  std::uint64_t bytes;
  TransferShape shape;
  std::uint32_t runtimeCorrelation;
};

struct Call {
  static constexpr RecordType kType = RecordType::Call;
  std::int64_t start;
  std::int64_t end;
  std::uint32_t call;
  std::uint32_t thread;
  std::uint32_t correlation;
  std::int32_t result;
};

/// Unified memory that moved, or a fault on it.
struct Migration {
  static constexpr RecordType kType = RecordType::Migration;
  std::int64_t start;
  std::int64_t end;
  std::uint64_t value;
  std::uint64_t address;
  std::uint32_t kind;  ///< CUpti_ActivityUnifiedMemoryCounterKind
  std::uint32_t device;
  std::uint32_t flags;  ///< Of a migration, its cause.
};

struct Allocation {
  static constexpr RecordType kType = RecordType::Allocation;
  enum class Change : std::uint8_t { Allocated, Freed, Failed };
  std::int64_t start;
  std::uint64_t address;
  std::uint64_t bytes;
  std::uint32_t device;
  std::uint32_t correlation;
  Change change;
  std::uint8_t memoryKind;  ///< As CUPTI numbers it.
};

/// The tail is its name.
struct Device {
  static constexpr RecordType kType = RecordType::Device;
  std::array<std::uint8_t, 16> uuid;
  std::uint64_t memory;
  std::uint32_t number;
  std::uint32_t computeMajor;
  std::uint32_t computeMinor;
  std::uint32_t multiprocessors;
  std::uint32_t warpSize;
  std::uint32_t warpsPerMultiprocessor;
  std::uint32_t registersPerMultiprocessor;
  std::uint32_t sharedPerMultiprocessor;
  std::uint32_t sharedPerBlock;
  std::uint32_t threadsPerBlock;
  std::uint32_t blocksPerMultiprocessor;
  std::uint32_t migInstance;  ///< 1 if it is a part of a GPU.
};

struct Context {
  static constexpr RecordType kType = RecordType::Context;
  std::uint32_t id;
  std::uint32_t device;
  std::uint32_t parent;           ///< Of a green context; else 0.
  std::uint32_t multiprocessors;  ///< That it may use; 0 if CUPTI does not tell.
  std::uint32_t underMps;
  std::uint32_t defaultStream;  ///< 0 if CUPTI does not tell.
};

/// Time that profiling or the driver cost the program. The tail says on what.
struct Overhead {
  static constexpr RecordType kType = RecordType::Overhead;
  std::int64_t start;
  std::int64_t end;
  std::uint32_t thread;  ///< 0 for the process as a whole.
};

}  // namespace gpuline::wire

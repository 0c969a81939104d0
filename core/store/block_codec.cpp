#include "core/store/block_codec.h"

#include <array>
#include <cstring>
#include <memory>
#include <numeric>
#include <utility>

#include "core/model/text.h"
#include "core/store/column_reader.h"

namespace gpuline {
namespace {

constexpr std::uint64_t kLargestId = std::numeric_limits<std::uint32_t>::max();
constexpr std::uint64_t kLargestSum = std::numeric_limits<std::int64_t>::max();

/// One column of a block, in ByteWriter's format. It is several times as fast, since there is always room.
class ColumnWriter {
 public:
  static constexpr std::size_t kLongestNumber = 10;

  explicit ColumnWriter(char* start) : end_(start) {}

  void byte(std::uint8_t value) { *end_++ = static_cast<char>(value); }
  void number(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) byte(static_cast<std::uint8_t>(value | 0x80));
    byte(static_cast<std::uint8_t>(value));
  }
  void signedNumber(std::int64_t value) {
    number(static_cast<std::uint64_t>(value) << 1 ^ static_cast<std::uint64_t>(value >> 63));
  }
  void delta(std::int64_t value) { signedNumber(wrappingSubtract(value, std::exchange(previous_, value))); }
  char* end() const { return end_; }

 private:
  char* end_;
  std::int64_t previous_ = 0;
};

enum Presence : std::uint8_t { kHasCorrelation = 1, kHasValue = 2, kHasSerial = 4 };

std::uint8_t presenceOf(const Event& event) {
  return (event.correlation != 0 ? kHasCorrelation : 0) | (event.value != kNoValue ? kHasValue : 0) |
         (event.serial != kNoValue ? kHasSerial : 0);
}

/// Many sources count whole microseconds; dividing that out saves ten bits of each time.
Time commonTimeUnit(std::span<const Event> events) {
  Time unit = 0;
  for (const Event& event : events) {
    unit = std::gcd(std::gcd(unit, event.start - events.front().start), event.duration);
    if (unit == 1) break;
  }
  return std::max<Time>(unit, 1);
}

EventKind readKind(auto& in) { return static_cast<EventKind>(in.numberUpTo(kEventKindCount - 1)); }

void checkTimes(Time start, Time duration) {
  if (!isStorable(start, duration)) throw DamagedData("a time is out of range");
}

template <typename Field>
void readDeltas(BlockColumns& in, ColumnReader presences, Presence presence, std::span<Event> events,
                Field Event::* field) {
  ColumnReader deltas = in.numbersFor(presences, presence);
  if (deltas.count() == events.size()) {
    for (Event& event : events) event.*field = static_cast<Field>(deltas.delta());
  } else if (deltas.count() > 0) {
    for (Event& event : events) {
      if ((presences.byte() & presence) != 0) event.*field = static_cast<Field>(deltas.delta());
    }
  }
}

}  // namespace

// This and its decoder are flattened, so that the places in the bytes stay in registers.
[[gnu::flatten]] std::string encodeEvents(std::span<const Event> events, Packing packing) {
  // One pass fills all columns, each in room of its own, and then they are pushed together.
  constexpr std::size_t kColumns = 11;
  const std::size_t room = (events.size() + 3) * ColumnWriter::kLongestNumber;
  const auto bytes = std::make_unique_for_overwrite<char[]>(kColumns * room);
  const auto column = [&](std::size_t index) { return bytes.get() + index * room; };
  ColumnWriter durations(column(0)), gaps(column(1)), names(column(2)), details(column(3)), kinds(column(4)),
      flags(column(5)), lanes(column(6)), presences(column(7)), correlations(column(8)), values(column(9)),
      serials(column(10));

  const Time unit = commonTimeUnit(events);
  const auto inUnits = [unit](Time time) { return unit > 1 ? time / unit : time; };
  Time previousEnd = events.empty() ? 0 : events.front().start;
  durations.number(events.size());  // The header goes before the first column.
  durations.number(unit);
  durations.signedNumber(previousEnd);
  for (const Event& event : events) {
    durations.number(inUnits(event.duration));
    gaps.signedNumber(inUnits(event.start - std::exchange(previousEnd, event.end())));
    names.number(event.name);
    details.number(event.detail);
    kinds.byte(static_cast<std::uint8_t>(event.kind));
    flags.byte(event.flags);
    lanes.number(static_cast<std::uint16_t>(event.lane + 1));
    const std::uint8_t present = presenceOf(event);
    presences.byte(present);
    if ((present & kHasCorrelation) != 0) correlations.delta(static_cast<std::int64_t>(event.correlation));
    if ((present & kHasValue) != 0) values.delta(event.value);
    if ((present & kHasSerial) != 0) serials.delta(event.serial);
  }

  const std::array<char*, kColumns> ends = {durations.end(),    gaps.end(),   names.end(),  details.end(),
                                            kinds.end(),        flags.end(),  lanes.end(),  presences.end(),
                                            correlations.end(), values.end(), serials.end()};
  char* end = ends[0];
  for (std::size_t index = 1; index < kColumns; ++index) {
    const auto size = static_cast<std::size_t>(ends[index] - column(index));
    std::memmove(end, column(index), size);
    end += size;
  }
  return compress({bytes.get(), end}, packing);
}

[[gnu::flatten]] std::vector<Event> decodeEvents(std::string_view packed) {
  BlockColumns in(decompress(packed));
  ColumnReader header = in.numbers(3);
  const std::uint64_t count = header.numberUpTo(kBlockCapacity), unit = header.number();
  Time previousEnd = header.signedNumber();
  if (count == 0) return {};
  ColumnReader durations = in.numbers(count), gaps = in.numbers(count);
  const ColumnReader names = in.numbers(count), details = in.numbers(count), kinds = in.numbers(count),
                     flags = in.bytes(count), lanes = in.numbers(count), presences = in.bytes(count);
  const auto eachLabel = [&](auto use) {
    use(names, [](ColumnReader& column, Event& event) { event.name = column.numberUpTo(kLargestId); });
    use(details, [](ColumnReader& column, Event& event) { event.detail = column.numberUpTo(kLargestId); });
    use(kinds, [](ColumnReader& column, Event& event) { event.kind = readKind(column); });
    use(flags, [](ColumnReader& column, Event& event) { event.flags = column.byte(); });
    use(lanes, [](ColumnReader& column, Event& event) {
      event.lane = static_cast<std::uint16_t>(column.smallNumber() - 1);
    });
  };
  // Most columns of most blocks repeat one entry, so every event starts as a copy of the first.
  Event first;
  eachLabel([&](ColumnReader column, auto read) { read(column, first); });
  std::vector<Event> events(count, first);
  eachLabel([&](ColumnReader column, auto read) {
    if (column.isConstant()) return;
    for (Event& event : events) read(column, event);
  });
  for (Event& event : events) {
    event.duration = static_cast<Time>(durations.number() * unit);
    event.start =
        wrappingAdd(previousEnd, static_cast<Time>(static_cast<std::uint64_t>(gaps.signedNumber()) * unit));
    checkTimes(event.start, event.duration);
    previousEnd = event.end();
  }
  readDeltas(in, presences, kHasCorrelation, events, &Event::correlation);
  readDeltas(in, presences, kHasValue, events, &Event::value);
  readDeltas(in, presences, kHasSerial, events, &Event::serial);
  return events;
}

std::string encodeZoomSummary(const ZoomSummary& summary) {
  ByteWriter out;
  out.number(summary.size());
  for (std::size_t coarsestFirst = summary.size(); coarsestFirst-- > 0;) {
    const ZoomLevel& level = summary[coarsestFirst];
    out.number(level.shift);
    out.number(level.clusters.size());
    Time previousEnd = 0;
    for (const Cluster& cluster : level.clusters) {
      out.signedNumber(cluster.start - previousEnd);
      out.number(cluster.end - cluster.start);
      previousEnd = cluster.end;
    }
    for (const Cluster& cluster : level.clusters) out.number(cluster.busy);
    for (const Cluster& cluster : level.clusters) out.number(cluster.longest);
    for (const Cluster& cluster : level.clusters) {
      out.number(cluster.count);
      out.number(cluster.name);
      out.number(cluster.detail);
      out.byte(static_cast<std::uint8_t>(cluster.kind));
      out.byte(cluster.flags);
    }
  }
  return compress(out.bytes());
}

ZoomSummary decodeZoomSummary(std::string_view packed, Time resolution) {
  const std::string bytes = decompress(packed);
  ByteReader in(bytes);
  ZoomSummary summary;
  for (auto left = in.numberUpTo(kWidestShift); left > 0 && levelFor(summary, resolution) == nullptr;
       --left) {
    ZoomLevel& level = *summary.emplace(summary.begin());
    level.shift = static_cast<int>(in.numberUpTo(kWidestShift));
    level.clusters.resize(in.numberUpTo(kBlockCapacity));
    Time previousEnd = 0;
    for (Cluster& cluster : level.clusters) {
      cluster.start = wrappingAdd(previousEnd, in.signedNumber());
      const auto length = static_cast<Time>(in.number());
      checkTimes(cluster.start, length);
      previousEnd = cluster.end = cluster.start + length;
    }
    for (Cluster& cluster : level.clusters) cluster.busy = static_cast<Time>(in.numberUpTo(kLargestSum));
    for (Cluster& cluster : level.clusters) cluster.longest = static_cast<Time>(in.numberUpTo(kLargestSum));
    for (Cluster& cluster : level.clusters) {
      cluster.count = in.numberUpTo(kGroupCapacity);
      cluster.name = in.numberUpTo(kLargestId);
      cluster.detail = in.numberUpTo(kLargestId);
      cluster.kind = readKind(in);
      cluster.flags = in.byte();
    }
  }
  return summary;
}

std::string encodeTotals(std::span<const NameTotal> totals) {
  ByteWriter out;
  out.number(totals.size());
  std::int64_t previousName = 0;
  for (const NameTotal& total : totals) {
    out.byte(static_cast<std::uint8_t>(total.kind));
    out.byte(total.flags);
    out.signedNumber(total.name - previousName);
    previousName = total.name;
    out.number(total.count);
    out.signedNumber(total.bytes);
    out.number(total.withoutBytes);
  }
  for (const NameTotal& total : totals) {
    out.number(total.shortest);
    out.number(total.longest - total.shortest);
    out.number(total.total - total.longest);
  }
  return compress(out.bytes());
}

[[gnu::flatten]] std::vector<NameTotal> decodeTotals(std::string_view packed, std::vector<NameTotal> spare) {
  const std::string bytes = decompress(packed);
  ByteReader in(bytes);
  std::vector<NameTotal> totals = std::move(spare);
  totals.resize(in.numberUpTo(std::min(kGroupCapacity, bytes.size())));
  std::int64_t name = 0;
  for (NameTotal& total : totals) {
    total.kind = readKind(in);
    total.flags = in.byte();
    name = wrappingAdd(name, in.signedNumber());
    total.name = static_cast<StringId>(name);
    total.count = static_cast<std::int64_t>(in.numberUpTo(kGroupCapacity));
    total.bytes = in.signedNumber();
    total.withoutBytes = static_cast<std::int64_t>(in.numberUpTo(kGroupCapacity));
  }
  const auto nextStep = [&] { return static_cast<Time>(in.numberUpTo(kLargestSum)); };
  for (NameTotal& total : totals) {
    total.shortest = nextStep();
    total.longest = saturatingAdd(total.shortest, nextStep());
    total.total = saturatingAdd(total.longest, nextStep());
  }
  return totals;
}

std::string encodeAttributes(const Attributes& attributes) {
  ByteWriter out;
  for (const auto& [key, value] : attributes) {
    out.text(key);
    out.byte(static_cast<std::uint8_t>(value.index()));
    if (const auto* integer = std::get_if<std::int64_t>(&value)) {
      out.signedNumber(*integer);
    } else if (const auto* real = std::get_if<double>(&value)) {
      out.number(std::bit_cast<std::uint64_t>(*real));
    } else {
      out.text(std::get<std::string>(value));
    }
  }
  return out.bytes();
}

Attributes decodeAttributes(std::string_view bytes) {
  Attributes attributes;
  for (ByteReader in(bytes); !in.done();) {
    Attribute& attribute = attributes.emplace_back();
    attribute.key = toValidUtf8(in.text());
    switch (in.numberUpTo(2)) {
      case 0:
        attribute.value = in.signedNumber();
        break;
      case 1:
        attribute.value = std::bit_cast<double>(in.number());
        break;
      default:
        attribute.value = toValidUtf8(in.text());
    }
  }
  return attributes;
}

}  // namespace gpuline

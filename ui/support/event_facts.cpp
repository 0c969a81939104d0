#include "ui/support/event_facts.h"

#include "core/analysis/derived_tracks.h"
#include "core/analysis/shapes_text.h"
#include "core/counters/counter_values.h"
#include "core/model/event_details.h"
#include "core/model/sampled_frame.h"
#include "core/model/text.h"
#include "core/timeline/event_styles.h"
#include "core/timeline/ruler.h"
#include "core/timeline/track_tree.h"
#include "ui/support/text.h"

namespace gpuline::ui {
namespace {

void addTimeFacts(std::vector<Fact>& facts, const Session& session, const Event& event) {
  const QString start = qs(timeline::formatExactTime(event.start - session.origin()));
  if (event.has(kUntimed)) {
    facts.push_back(
        {"Duration", session.growing() ? "Not known yet" : "Unknown: the GPU never reported its timing"});
    facts.push_back({"Launched at", start});
  } else if (event.kind == EventKind::Mark || event.kind == EventKind::Sample) {
    facts.push_back({"Time", start});
  } else {
    const QString duration = event.duration == 0 ? "0 ns" : qs(timeline::formatExactTime(event.duration));
    const char* note = session.growing() ? " so far" : ", and it never ended";
    facts.push_back({"Duration", event.has(kOpen) ? durationText(event.duration) + note : duration});
    facts.push_back({"Start", start});
  }
}

void addValueFacts(std::vector<Fact>& facts, const Event& event) {
  const auto number = event.number();
  if (!number || event.kind == EventKind::Sync) return;
  if (!movesBytes(event.kind) && event.kind != EventKind::Allocation) {
    const auto* real = std::get_if<double>(&*number);
    facts.push_back({event.kind == EventKind::Sample     ? "Value"
                     : event.kind == EventKind::Operator ? "Sequence number"
                                                         : "Payload",
                     real != nullptr ? numberText(*real) : countText(std::get<std::int64_t>(*number))});
    return;
  }
  const auto bytes = event.bytes();
  if (!bytes) return;
  facts.push_back({"Size", qs(formatBytes(*bytes))});
  if (!movesBytes(event.kind) || event.duration <= 0) return;
  const double perSecond = static_cast<double>(*bytes) * 1e9 / static_cast<double>(event.duration);
  if (perSecond >= 0) facts.push_back({"Throughput", qs(formatRate(perSecond))});
}

bool isShownApart(const Attribute& attribute, const Counters& counters) {
  return roleOf(attribute) == AttributeRole::Internal ||
         std::any_of(counters.begin(), counters.end(),
                     [&](const Counter& counter) { return counter.name == attribute.key; });
}

}  // namespace

QString eventTitle(const Session& session, const Event& event) {
  return oneLine(timeline::displayName(event.kind, session.name(event.name)));
}

QString eventPlace(const Session& session, const TrackEvent& event) {
  return qs(kindLabel(event.event.kind)) + " · " + oneLine(timeline::trackPlace(session, event.track));
}

std::vector<Fact> eventFacts(const Session& session, const TrackEvent& item) {
  const bool projected = session.isDerived(item.track) && item.event.kind == EventKind::GpuRange;
  const Event event = projected ? item.event : originOf(session, item).value_or(item).event;
  std::vector<Fact> facts;
  addTimeFacts(facts, session, event);
  if (!projected) addValueFacts(facts, event);
  if (event.has(kFailed)) facts.push_back({"Outcome", "Failed"});
  Attributes details = session.detail(event.detail);
  if (event.kind == EventKind::SampledFrame) {
    const SampledFrame frame = sampledFrameOf({}, details);
    const QString line = frame.source.line ? QString(":%1").arg(*frame.source.line) : QString();
    if (!frame.source.file.empty()) facts.push_back({"Source", qs(frame.source.file) + line});
    if (!frame.module.empty()) facts.push_back({"Part of", qs(frame.module)});
    return facts;
  }
  if (const std::string shapes = shapesText(details); !shapes.empty())
    facts.push_back({"Shapes", qs(shapes)});
  std::stable_partition(details.begin(), details.end(), [](const Attribute& attribute) {
    return roleOf(attribute) == AttributeRole::LaunchShape;
  });
  const Counters counters = event.kind == EventKind::Kernel && session.capabilitiesOf(item.track).counters
                                ? storedCounters(details)
                                : Counters();
  for (const Attribute& attribute : details) {
    if (!isShownApart(attribute, counters) && toolRemarksOf({attribute}).advice.empty())
      facts.push_back({keyText(attribute.key), attributeText(attribute)});
  }
  if (event.correlation != 0) facts.push_back({"Correlation", QString::number(event.correlation)});
  if (event.serial == kNoValue || std::cmp_equal(event.serial, event.correlation) || projected) return facts;
  facts.push_back(event.address() ? Fact{"Address", addressText(event.serial)}
                                  : Fact{"Serial number", QString::number(event.serial)});
  return facts;
}

}  // namespace gpuline::ui

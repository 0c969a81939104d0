#include "core/import/formats/chrome_json/chrome_event.h"

#include <simdjson.h>

#include <array>
#include <cmath>

#include "core/import/common/decimal.h"
#include "core/model/limits.h"

namespace gpuline {

namespace ondemand = simdjson::ondemand;

namespace {

/// "7" for "7.0", where a number serves as a name.
std::string_view identifierIn(const ChromeArg& arg) {
  const bool mayEndInZeros = arg.type == ChromeArg::Type::Number && arg.text.ends_with('0');
  const std::size_t point = mayEndInZeros ? arg.text.find_last_not_of('0') : std::string_view::npos;
  return point != std::string_view::npos && arg.text[point] == '.' ? arg.text.substr(0, point) : arg.text;
}

/// A key of up to seven bytes as a number, to switch on. Longer ones give 0.
constexpr std::uint64_t shortKey(std::string_view key) {
  if (key.size() > 7) return 0;
  std::uint64_t bytes = 1;
  for (const char byte : key) bytes = bytes << 8 | static_cast<unsigned char>(byte);
  return bytes;
}

bool hasOnlyBytesOfNumbers(std::string_view token) {
  static constexpr auto kAllowed = [] {
    std::array<bool, 256> allowed{};
    for (const unsigned char byte : std::string_view("0123456789.-+eE")) allowed[byte] = true;
    return allowed;
  }();
  bool all = true;
  for (const unsigned char byte : token) all &= kAllowed[byte];
  return all;
}

}  // namespace

std::optional<std::int64_t> ChromeArg::integer() const { return parseWhole(text); }

AttributeValue ChromeArg::value() const {
  if (type == Type::Null) return std::nan("");
  if (type == Type::Number) {
    if (const auto whole = integer()) return *whole;
    if (const auto real = parseReal(text); real && text.find_first_of(".eE") != std::string_view::npos)
      return *real;
  }
  if (type == Type::Json && text.find('\n') != std::string_view::npos) {
    // A formatter has put each element of a list on a line of its own.
    std::string compact(text.size(), '\0');
    if (std::size_t length = 0;
        simdjson::minify(text.data(), text.size(), compact.data(), length) == simdjson::SUCCESS)
      return compact.substr(0, length);
  }
  return std::string(text);
}

const ChromeArg* ChromeEvent::arg(std::string_view key) const {
  for (const ChromeArg& candidate : args) {
    if (candidate.key == key) return &candidate;
  }
  return nullptr;
}

std::optional<std::int64_t> ChromeEvent::integerArg(std::string_view key) const {
  const ChromeArg* found = arg(key);
  return found != nullptr ? found->integer() : std::nullopt;
}

std::string_view ChromeEvent::textArg(std::string_view key) const {
  const ChromeArg* found = arg(key);
  return found != nullptr && found->type != ChromeArg::Type::Null ? identifierIn(*found) : std::string_view();
}

struct EventBatch::Parser {
  ondemand::parser json;
  std::string text;
  std::vector<ChromeArg> args;
  std::vector<std::size_t> argsEnd;
  const char* nextEscape = nullptr;
  ChromeEvent blank;  ///< Copying it is quicker than the instruction that would clear a new event.

  /// Unescaping copies. Nearly every key and string has no need of it, and can be used where it lies.
  bool hasEscape(const char* start, const char* end) {
    if (nextEscape < start)
      nextEscape = text.data() + std::min(text.find('\\', start - text.data()), text.size());
    return nextEscape < end;
  }

  /// Reads a value of any type. Numbers stay text, since a double would lose nanoseconds.
  bool readValue(ondemand::value value, ChromeArg& arg) {
    std::string_view token = value.raw_json_token();
    if (token.empty()) return false;
    while (static_cast<unsigned char>(token.back()) <= ' ' && token.size() > 1) token.remove_suffix(1);
    if (token.front() == '"') {
      arg.type = ChromeArg::Type::String;
      arg.text = {token.data() + 1, token.size() - 2};
      return !hasEscape(token.data(), token.data() + token.size()) ||
             value.get_string().get(arg.text) == simdjson::SUCCESS;
    }
    if (token.front() == '{' || token.front() == '[') {
      arg.type = ChromeArg::Type::Json;
      if (simdjson::to_json_string(value).get(token) != simdjson::SUCCESS) return false;
      // The extent of a container that was skipped may take in the separator after it.
      arg.text = token.substr(0, token.find_last_of(token.front() == '{' ? '}' : ']') + 1);
      return isBalanced(arg.text);
    }
    arg.text = token;
    arg.type = ChromeArg::Type::Number;
    if (hasOnlyBytesOfNumbers(token)) return true;
    arg.type = token == "null" ? ChromeArg::Type::Null : ChromeArg::Type::Json;
    return token == "null" || token == "true" || token == "false";
  }

  /// simdjson skips a container by counting brackets of either kind, so one that lost its closing bracket
  /// would swallow its neighbours unnoticed.
  static bool isBalanced(std::string_view container) {
    char closers[limits::kJsonDepth];
    std::size_t depth = 0;
    for (std::size_t i = 0; i < container.size(); ++i) {
      const char byte = container[i];
      if (byte == '"') {
        for (++i; i < container.size() && container[i] != '"'; ++i) i += container[i] == '\\' ? 1 : 0;
      } else if (byte == '[' || byte == '{') {
        if (depth == std::size(closers)) return false;
        closers[depth++] = byte == '[' ? ']' : '}';
      } else if (byte == ']' || byte == '}') {
        if (depth == 0 || closers[depth - 1] != byte) return false;
        --depth;
      }
    }
    return depth == 0 && !container.empty();
  }

  template <typename Take>
  bool forEachField(ondemand::object object, Take take) {
    for (auto result : object) {
      ondemand::field field;
      if (std::move(result).get(field) != simdjson::SUCCESS) return false;
      const char* start = field.key().raw();
      const char* end = field.value().raw_json_token().data() - 2;
      while (*end != '"') --end;
      std::string_view key(start, end);
      if (hasEscape(start, end) && field.unescaped_key().get(key) != simdjson::SUCCESS) return false;
      if (!take(key, field.value())) return false;
    }
    return true;
  }

  bool readArgs(ondemand::object members) {
    return forEachField(members, [&](std::string_view name, ondemand::value member) {
      ChromeArg& arg = args.emplace_back();
      arg.key = name;
      return readValue(member, arg);
    });
  }

  bool readScopedId(ondemand::object members, ChromeEvent& event) {
    return forEachField(members, [&](std::string_view reach, ondemand::value member) {
      ChromeArg id;
      const bool read = readValue(member, id);
      event.id = identifierIn(id);
      event.localId = reach == "local";
      return read;
    });
  }

  static void setField(std::uint64_t key, const ChromeArg& field, ChromeEvent& event) {
    switch (key) {
      case shortKey("ph"):
        event.phase = field.text.size() == 1 ? field.text.front() : '?';
        break;
      case shortKey("ts"):
        event.start = parseScaled(field.text, 3);
        break;
      case shortKey("dur"):
        event.duration = parseScaled(field.text, 3);
        break;
      case shortKey("name"):
        event.name = field.text;
        break;
      case shortKey("cat"):
        event.category = field.text;
        break;
      case shortKey("pid"):
        event.pid = identifierIn(field);
        break;
      case shortKey("tid"):
        event.tid = identifierIn(field);
        break;
      case shortKey("id"):
        event.id = identifierIn(field);
        break;
      case shortKey("scope"):
        event.scope = field.text;
        break;
      case shortKey("bind_id"):
        event.bindsFlow = true;
        break;
      default:
        break;
    }
  }

  // Flattened, so that simdjson's iterators stay in registers.
  [[gnu::flatten]] bool readEvent(ondemand::object object, ChromeEvent& event) {
    return forEachField(object, [&](std::string_view name, ondemand::value value) {
      const std::uint64_t key = shortKey(name);
      if (ondemand::object members; (key == shortKey("args") || key == shortKey("id2")) &&
                                    value.get_object().get(members) == simdjson::SUCCESS)
        return key == shortKey("args") ? readArgs(members) : readScopedId(members, event);
      ChromeArg field;
      if (!readValue(value, field)) return false;
      if (field.type != ChromeArg::Type::Null) setField(key, field, event);
      return true;
    });
  }

  bool readAll(std::vector<ChromeEvent>& events) {
    const std::size_t length = text.size() - simdjson::SIMDJSON_PADDING;
    nextEscape = text.data();
    ondemand::document document;
    ondemand::array list;
    if (json.iterate(text.data(), length, text.size()).get(document) != simdjson::SUCCESS) return false;
    if (document.get_array().get(list) != simdjson::SUCCESS) return false;
    for (auto element : list) {
      ondemand::object object;
      if (element.get_object().get(object) != simdjson::SUCCESS ||
          !readEvent(object, events.emplace_back(blank)))
        return false;
      argsEnd.push_back(args.size());
    }
    // The list may have closed early, at the end of traceEvents.
    return document.current_location().error() == simdjson::OUT_OF_BOUNDS;
  }
};

EventBatch::EventBatch() : parser_(std::make_unique<Parser>()) {}

EventBatch::~EventBatch() = default;

void EventBatch::setText(std::string_view text) {
  parser_->text.assign("[").append(text).append("]").append(simdjson::SIMDJSON_PADDING, ' ');
}

std::string_view EventBatch::text() const {
  return std::string_view(parser_->text).substr(1, parser_->text.size() - 2 - simdjson::SIMDJSON_PADDING);
}

bool EventBatch::parse() {
  events_.clear();
  parser_->args.clear();
  parser_->argsEnd.clear();
  if (!parser_->readAll(events_)) {
    events_.clear();
    return false;
  }
  std::size_t first = 0;
  for (std::size_t i = 0; i < events_.size(); first = parser_->argsEnd[i++]) {
    events_[i].args = std::span(parser_->args).subspan(first, parser_->argsEnd[i] - first);
  }
  return true;
}

}  // namespace gpuline

#include "collector/inject/definitions.h"

#include <map>
#include <mutex>
#include <vector>

#include "collector/inject/channel.h"

namespace gpuline::guest {
namespace {

constexpr std::size_t kDefinitionsRingSize = 1 << 20;

struct StoredRecord {
  wire::RecordType type;
  std::string body;
  std::string tail;
};

struct Dictionary {
  using Key = std::tuple<wire::RecordType, std::uint32_t, std::uint32_t, std::uint64_t>;
  std::map<Key, StoredRecord> records;
  std::vector<const StoredRecord*> unsent;
  std::map<std::string, std::uint32_t, std::less<>> domains;
  std::map<std::string, std::uint32_t, std::less<>> strings;
  Channel* channel = nullptr;
  bool forked = false;
};

std::mutex dictionaryMutex;
Dictionary* dictionary = nullptr;

Dictionary& lockedDictionary() {
  if (dictionary == nullptr) dictionary = new Dictionary;
  return *dictionary;
}

void sendUnsent(Dictionary& all) {
  if (std::exchange(all.forked, false)) {
    all.unsent.clear();
    for (const auto& [key, record] : all.records) all.unsent.push_back(&record);
  }
  Link* link = all.unsent.empty() ? nullptr : Link::get();
  if (link != nullptr) {
    if (all.channel == nullptr)
      all.channel = new Channel(*link, wire::Message::DefinitionsRing, kDefinitionsRingSize);
    const auto refused =
        std::find_if_not(all.unsent.begin(), all.unsent.end(), [&](const StoredRecord* record) {
          return all.channel->write(record->type, record->body.data(), record->body.size(), record->tail);
        });
    all.unsent.erase(all.unsent.begin(), refused);
  } else {
    all.unsent.clear();
  }
}

template <typename Body>
void keep(Dictionary& all, std::uint32_t subject, std::uint32_t domain, std::uint64_t id, const Body& body,
          std::string_view tail) {
  StoredRecord& record = all.records[{Body::kType, subject, domain, id}];
  record = {Body::kType, std::string(reinterpret_cast<const char*>(&body), sizeof body), std::string(tail)};
  all.unsent.push_back(&record);
}

void keepDefinition(Dictionary& all, const wire::Definition& definition, std::string_view name) {
  // The values of different enumerations share ids, so theirs is mixed with the enumeration's.
  const bool isEnumValue = definition.subject == wire::Definition::Subject::EnumValue;
  const std::uint64_t id = isEnumValue ? definition.id ^ std::rotl(definition.owner, 24) : definition.id;
  keep(all, static_cast<std::uint32_t>(definition.subject), definition.domain, id, definition, name);
  sendUnsent(all);
}

StoredRecord lookUp(wire::Definition::Subject subject, std::uint32_t domain, std::uint64_t id) {
  const std::lock_guard lock(dictionaryMutex);
  const auto& records = lockedDictionary().records;
  const auto record =
      records.find({wire::Definition::kType, static_cast<std::uint32_t>(subject), domain, id});
  return record != records.end() ? record->second : StoredRecord{};
}

}  // namespace

std::uint32_t internDefinition(wire::Definition::Subject subject, std::string_view text) {
  const std::lock_guard lock(dictionaryMutex);
  Dictionary& all = lockedDictionary();
  auto& ids = subject == wire::Definition::Subject::Domain ? all.domains : all.strings;
  if (const auto known = ids.find(text); known != ids.end()) return known->second;
  const auto id = static_cast<std::uint32_t>(ids.size() + 1);
  ids.emplace(text, id);
  keepDefinition(all, {.subject = subject, .id = id}, text);
  return id;
}

std::string registeredText(std::uint32_t id) { return lookUp(wire::Definition::Subject::String, 0, id).tail; }

std::uint32_t enumSize(std::uint32_t domain, std::uint64_t schema) {
  const StoredRecord record = lookUp(wire::Definition::Subject::Enum, domain, schema);
  const auto definition = wire::RecordView{record.type, record.body}.body<wire::Definition>();
  return definition && definition->owner <= sizeof(std::uint64_t) ? definition->owner : 0;
}

void define(const wire::Definition& definition, std::string_view name) {
  const std::lock_guard lock(dictionaryMutex);
  keepDefinition(lockedDictionary(), definition, name);
}

void defineSchema(std::span<const std::pair<wire::SchemaField, std::string>> fields) {
  const std::lock_guard lock(dictionaryMutex);
  Dictionary& all = lockedDictionary();
  for (const auto& [field, name] : fields) keep(all, field.offset, field.domain, field.schema, field, name);
  sendUnsent(all);
}

void sendPendingDefinitions() {
  const std::lock_guard lock(dictionaryMutex);
  sendUnsent(lockedDictionary());
}

void lockDefinitionsForFork() { dictionaryMutex.lock(); }

void unlockDefinitionsAfterFork(bool inChild) {
  if (inChild && dictionary != nullptr) {
    dictionary->channel = nullptr;  // The parent's, and so not ours to close.
    dictionary->forked = true;
  }
  dictionaryMutex.unlock();
}

}  // namespace gpuline::guest

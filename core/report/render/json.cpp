#include <nlohmann/json.hpp>

#include "core/report/render/exact.h"
#include "core/report/render/renderers.h"

namespace gpuline::report {
namespace {

using Json = nlohmann::ordered_json;

Json jsonOf(const Value& value);

void addFields(Json& object, const Record& record) {
  for (const Field& field : record) object[field.key] = jsonOf(field.value);
}

Json jsonOf(const Value& value) {
  if (const auto* list = std::get_if<List>(&value)) {
    Json array = Json::array();
    for (const Value& item : *list) array.push_back(jsonOf(item));
    return array;
  }
  if (const auto* record = std::get_if<Record>(&value)) {
    Json object = Json::object();
    addFields(object, *record);
    return object;
  }
  const auto scalar = []<typename Type>(const Type& exact) {
    if constexpr (std::is_same_v<Type, std::monostate>) {
      return Json();
    } else {
      return Json(exact);
    }
  };
  return std::visit(scalar, exactValue(value));
}

Json rowsOf(const Table& table) {
  Json rows = Json::array();
  for (const Row& row : table.rows) {
    Json& object = rows.emplace_back(Json::object());
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
      if (table.columns[column].use != Column::Use::People)
        object[table.columns[column].key] = jsonOf(row.cells[column]);
    }
  }
  return rows;
}

void addBlocks(Json& object, const Blocks& blocks) {
  for (const Block& block : blocks) {
    if (const auto* record = std::get_if<Record>(&block)) addFields(object, *record);
    if (const auto* table = std::get_if<Table>(&block);
        table != nullptr && table->inJson && !table->name.empty())
      object[table->name] = rowsOf(*table);
    const auto* section = std::get_if<Section>(&block);
    if (section == nullptr) continue;
    Json& place = section->key.empty() ? object : object[section->key];
    addBlocks(place.is_array() ? place.emplace_back(Json::object()) : place, section->blocks);
  }
}

}  // namespace

std::string toJson(const Blocks& blocks) {
  Json document = {{"schema", 1}};
  // An ordered object copies all that it holds whenever it grows.
  document.get_ref<Json::object_t&>().reserve(256);
  addBlocks(document, blocks);
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace gpuline::report

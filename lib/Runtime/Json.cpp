#include "Json.h"

#include <algorithm>
#include <flatbuffers/util.h>

namespace weft::runtime {

Json::Json(std::string_view string) {
  std::string source(string);
  auto escape = [&] {
    text.clear();
    return flatbuffers::EscapeString(source.c_str(), source.size(), &text,
                                     /*allow_non_utf8=*/false,
                                     /*natural_utf8=*/true);
  };
  if (escape())
    return;
  // JSON has no way to spell bytes that are not UTF-8.
  std::ranges::replace_if(
      source, [](unsigned char byte) { return byte >= 0x80; }, '?');
  escape();
}

Json Json::object(
    std::initializer_list<std::pair<std::string_view, Json>> members) {
  Json result;
  for (const auto &[key, value] : members)
    result.append(Json(key).text + ": " + value.text);
  return result.enclose('{', '}');
}

void Json::append(const std::string &item) {
  if (!text.empty())
    text += ", ";
  text += item;
}

Json Json::enclose(char open, char close) {
  text = open + text + close;
  return std::move(*this);
}

} // namespace weft::runtime

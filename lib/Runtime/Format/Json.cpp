#include "Format/Json.h"

#include <flatbuffers/util.h>

namespace weft::runtime {

Json::Json(std::string_view string) : text("\"") {
  const std::string source(string); // Its final zero ends a cut character.
  for (const char *at = source.c_str(), *end = at + source.size(); at != end;) {
    const char *next = at;
    int character = flatbuffers::FromUTF8(&next);
    if (character < 0) {
      // JSON has no way to spell a byte that is not UTF-8.
      text += "\\ufffd";
      next = at + 1;
    } else if (character < ' ') {
      text += "\\u" + flatbuffers::IntToStringHex(character, 4);
    } else {
      if (character == '"' || character == '\\')
        text += '\\';
      text.append(at, next);
    }
    at = next;
  }
  text += '"';
}

Json Json::object(
    std::initializer_list<std::pair<std::string_view, Json>> members) {
  Json result;
  for (const auto &[key, value] : members)
    result.append(Json(key).text + ": " + value.text);
  return result.enclose('{', '}');
}

void Json::add(std::string_view key, const Json &value) {
  text = text.substr(1, text.size() - 2);
  append(Json(key).text + ": " + value.text);
  *this = enclose('{', '}');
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

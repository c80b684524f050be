#include "Vulkan/SpirvModule.h"

#include "Format/Error.h"

#include <span>

namespace weft::runtime::spirv {

Module::Module(const format::Kernel &kernel) : name(kernel.name()->str()) {
  std::span words(kernel.spirv()->data(), kernel.spirv()->size());
  header.assign(words.begin(), words.begin() + kHeaderWords);
  for (words = words.subspan(kHeaderWords); !words.empty();) {
    size_t length = words[0] >> 16;
    if (length == 0 || length > words.size())
      refuse();
    body.emplace_back(uint16_t(words[0]),
                      Words(words.begin() + 1, words.begin() + length));
    words = words.subspan(length);
  }
}

Words Module::assemble() const {
  Words words = header;
  for (const auto &[opcode, operands] : body)
    append(words, opcode, operands);
  return words;
}

void Module::refuse() const {
  fail("the program is malformed: kernel '", name, "' is not valid SPIR-V");
}

} // namespace weft::runtime::spirv

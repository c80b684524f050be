// The table of expressions in a .weft file.

#ifndef WEFT_RUNTIME_FORMAT_EXPRESSIONS_H
#define WEFT_RUNTIME_FORMAT_EXPRESSIONS_H

#include "Format/ProgramFile.h"

#include <optional>

namespace weft::runtime {

/// Fails unless the table, the dimensions and every reference to them is sound.
void checkExpressions(const ProgramFile &file);

/// The value of each expression, or nothing if one does not fit 64 bits.
/// Counts that do not follow the dimensions in `dims` are 0.
std::optional<std::vector<int64_t>>
evaluateExpressions(const ProgramFile &file, std::span<const int64_t> dims);

} // namespace weft::runtime

#endif // WEFT_RUNTIME_FORMAT_EXPRESSIONS_H

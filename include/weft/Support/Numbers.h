#ifndef WEFT_SUPPORT_NUMBERS_H
#define WEFT_SUPPORT_NUMBERS_H

#include <cstdint>

namespace weft {

/// A count as a term of an estimate.
inline double real(int64_t number) { return static_cast<double>(number); }

} // namespace weft

#endif // WEFT_SUPPORT_NUMBERS_H

#ifndef WEFT_DIALECT_ATTRIBUTES_TD
#define WEFT_DIALECT_ATTRIBUTES_TD

include "weft/Dialect/Enums.td"
include "weft/Dialect/Schedules.td"

#endif // WEFT_DIALECT_ATTRIBUTES_TD

#ifndef WEFT_DIALECT_WEFT_ATTRIBUTES_TD
#define WEFT_DIALECT_WEFT_ATTRIBUTES_TD

include "weft/Dialect/Weft/Enums.td"
include "weft/Dialect/Weft/Shapes.td"
include "weft/Dialect/Element/Kinds.td"
include "weft/Dialect/Element/Schedules.td"

#endif // WEFT_DIALECT_WEFT_ATTRIBUTES_TD

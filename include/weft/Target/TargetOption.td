#ifndef WEFT_TARGET_TARGETOPTION_TD
#define WEFT_TARGET_TARGETOPTION_TD

include "mlir/Pass/PassBase.td"

def Weft_TargetOption : Option<"target", "target", "std::string", "\"baseline\"",
    "A profile's name, a description in JSON, or its path">;

#endif // WEFT_TARGET_TARGETOPTION_TD

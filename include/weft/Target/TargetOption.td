#ifndef WEFT_TARGET_TARGETOPTION_TD
#define WEFT_TARGET_TARGETOPTION_TD

include "mlir/Pass/PassBase.td"

def Weft_TargetOption : Option<"target", "target", "std::string", "\"baseline\"",
    "A profile's name, or the path of a saved description">;

#endif // WEFT_TARGET_TARGETOPTION_TD

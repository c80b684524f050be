// The named operators implement the graph interfaces as external models, in a
// file for each interface. The dialect attaches them when it is loaded.

#ifndef WEFT_LIB_DIALECT_WEFT_INTERFACES_REGISTRATION_H
#define WEFT_LIB_DIALECT_WEFT_INTERFACES_REGISTRATION_H

namespace mlir {
class MLIRContext;
} // namespace mlir

namespace weft {

void attachLayoutModels(mlir::MLIRContext &context);
void attachPrecisionModels(mlir::MLIRContext &context);
void attachRangeModels(mlir::MLIRContext &context);
void attachValidRegionModels(mlir::MLIRContext &context);

} // namespace weft

#endif // WEFT_LIB_DIALECT_WEFT_INTERFACES_REGISTRATION_H

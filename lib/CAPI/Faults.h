// Keeps a fault in the compiler from ending the process that it is a guest in.

#ifndef WEFT_LIB_CAPI_FAULTS_H
#define WEFT_LIB_CAPI_FAULTS_H

#include "llvm/ADT/STLFunctionalExtras.h"

namespace weft::capi {

inline constexpr char kOutOfMemory[] = "out of memory";

/// Runs `body`. If an allocation or an assertion fails in it, abandons it and
/// gives a message that is never freed. No destructor of the body's has then
/// run. Of nested calls, the outermost catches.
const char *catchFault(llvm::function_ref<void()> body);

} // namespace weft::capi

#endif // WEFT_LIB_CAPI_FAULTS_H

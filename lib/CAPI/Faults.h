// Keeps a fault in the compiler from ending the process that it is a guest in.

#ifndef WEFT_LIB_CAPI_FAULTS_H
#define WEFT_LIB_CAPI_FAULTS_H

#include "llvm/ADT/STLFunctionalExtras.h"

namespace weft::capi {

inline constexpr char kOutOfMemory[] = "out of memory";
inline constexpr char kForked[] =
    "this process was forked while another thread was in Weft's compiler, so "
    "it cannot use the compiler: fork earlier, or start a new process (in "
    "Python, with multiprocessing's 'spawn' method)";

/// Runs `body`. If an allocation or an assertion fails in it, abandons it and
/// gives a message that is never freed. No destructor of the body's has then
/// run. Of nested calls, the outermost catches. Gives `kForked`, and runs
/// nothing, if a thread that a fork left behind may hold one of LLVM's locks.
const char *catchFault(llvm::function_ref<void()> body);

} // namespace weft::capi

#endif // WEFT_LIB_CAPI_FAULTS_H

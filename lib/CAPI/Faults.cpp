// The one file of the compiler with exceptions. The linker sends the library's
// calls that would abort here, and its LLVM is private, as are the handlers.

#include "Faults.h"

#include "llvm/Support/ErrorHandling.h"

#include <atomic>
#include <cstdlib>
#include <new>
#include <pthread.h>
#include <string>

namespace weft::capi {
namespace {

struct Fault {
  const char *message;
};

thread_local bool isCatching = false;

std::atomic<int> threadsInside = 0;
bool hasLostThreads = false;

[[gnu::constructor]] void watchForks() {
  pthread_atfork(nullptr, nullptr,
                 [] { hasLostThreads = threadsInside > int(isCatching); });
}

[[noreturn]] void abandon(const std::string &cause) {
  if (!isCatching)
    std::abort();
  throw Fault{(new std::string("internal error in Weft: " + cause))->c_str()};
}

std::string place(const char *what, const char *file, unsigned line) {
  return std::string(what ? what : "unreachable code") + " at " +
         (file ? file : "?") + ":" + std::to_string(line);
}

} // namespace

const char *catchFault(llvm::function_ref<void()> body) {
  if (isCatching) {
    body();
    return nullptr;
  }
  if (hasLostThreads)
    return kForked;
  ++threadsInside;
  [[maybe_unused]] static const bool installed = [] {
    llvm::install_fatal_error_handler(
        [](void *, const char *reason, bool) { abandon(reason); });
    llvm::install_bad_alloc_error_handler(
        [](void *, const char *, bool) { throw std::bad_alloc(); });
    return true;
  }();
  const char *fault = nullptr;
  isCatching = true;
  try {
    body();
  } catch (const Fault &caught) {
    fault = caught.message;
  } catch (const std::exception &) {
    fault = kOutOfMemory; // Or a container was asked for an impossible size.
  }
  isCatching = false;
  --threadsInside;
  return fault;
}

extern "C" {

[[noreturn]] void __wrap___assert_fail(const char *condition, const char *file,
                                       unsigned line, const char *) {
  abandon(place(condition, file, line));
}

/// llvm::llvm_unreachable_internal
[[noreturn]] void __wrap__ZN4llvm25llvm_unreachable_internalEPKcS1_j(
    const char *message, const char *file, unsigned line) {
  abandon(place(message, file, line));
}

/// Static objects are never destroyed, as other threads may compile while the
/// process exits.
int __wrap___cxa_atexit(void (*)(void *), void *, void *) { return 0; }

} // extern "C"

} // namespace weft::capi

// How the test clients treat the result of a call.

#ifndef WEFT_TEST_ERRORS_H
#define WEFT_TEST_ERRORS_H

#include "weft-c/runtime.h"

#include <stdio.h>
#include <stdlib.h>

static inline void ok(weft_error *error) {
  if (!error)
    return;
  printf("unexpected error: %s\n", weft_error_message(error));
  exit(1);
}

static inline void refused(weft_error *error) {
  printf("refused: %s\n", error ? weft_error_message(error) : "nothing");
  weft_error_destroy(error);
}

#endif // WEFT_TEST_ERRORS_H

"""describe.py LIBRARY: opens the best device, and prints its description."""

import ctypes
import sys

runtime = ctypes.CDLL(sys.argv[1])
device, text = ctypes.c_void_p(), ctypes.c_char_p()
assert not runtime.weft_device_open(None, ctypes.byref(device))
assert not runtime.weft_device_describe(device, ctypes.byref(text))
print(text.value.decode())

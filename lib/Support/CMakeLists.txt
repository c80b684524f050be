weft_add_library(WeftSupport
  SOURCES Target.cpp
  LINK MLIRIR)

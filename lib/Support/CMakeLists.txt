weft_add_library(WeftSupport
  SOURCES Constants.cpp Target.cpp
  LINK MLIRIR)

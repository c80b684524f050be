// RUN: weft-opt %s --split-input-file --verify-diagnostics --weft-save-program=file=%t.weft

#n = #weft.dim<"n" from 1 to 8>
!t = tensor<?xf32, #weft.shape<#n * #n>>
module attributes {weft.target = "baseline"} {
  // expected-error @below {{no input gives the dimension 'n' its value}}
  func.func @main(%x: !t) {
    return
  }
}

// -----

!a = tensor<?xf32, #weft.shape<#weft.dim<"n" from 1 to 8>>>
!b = tensor<?xf32, #weft.shape<#weft.dim<"n" from 1 to 9>>>
module attributes {weft.target = "baseline"} {
  // expected-error @below {{two different dimensions are named 'n'}}
  func.func @main(%a: !a, %b: !b) {
    return
  }
}

// -----

#n = #weft.dim<"n" from 1 to 8>
!t = tensor<?xf32, #weft.shape<#n>>
module attributes {weft.target = "baseline"} {
  // expected-error @below {{output 0 is a state, which expects a fixed shape}}
  func.func @main(%x: !t) -> (!t {weft.feeds = 0}) {
    return %x : !t
  }
}

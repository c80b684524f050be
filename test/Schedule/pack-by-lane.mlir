// RUN: weft-opt %s --weft-pack-weights=target=%S/Inputs/lanes.json | FileCheck %s --check-prefix=LANES
// RUN: echo '{"profile": "nvidia", "matrix_shapes": [{"m": 8, "n": 8, "k": 8, "operand": "f16", "accumulator": "f32"}]}' > %t
// RUN: weft-opt %s --weft-pack-weights=target=%t | FileCheck %s --check-prefix=PORTABLE

// Each weight is its own row-major offset. Lane 0 holds 0, 8, 1, 9, 32, 40, 33
// and 41, and the others' follow.
// LANES: weights: "0x0200000000000048003C8048005000512050205100400049004280494050405160506051004C004E404C404E0052005320522053804C804EC04CC04E40524053605260530044004A0045804A80508051A050A0510046004B0047804BC050C051E050E051004D004F404D404F80528053A052A053804D804FC04DC04FC052C053E052E053"

// Without layouts, a fragment lies column by column.
// PORTABLE: weights: "0x0200000000000048004C004E0050005100520053003C8048404C404E205020512052205300400049804C804E405040514052405300428049C04CC04E60506051605260530044004A004D004F80508051805280530045804A404D404FA050A051A052A0530046004B804D804FC050C051C052C0530047804BC04DC04FE050E051E052E053"

!t = tensor<8x8xf16>

func.func @main(%x: !t) -> !t {
  %w = weft.constant dense<[
    [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0],
    [8.0, 9.0, 10.0, 11.0, 12.0, 13.0, 14.0, 15.0],
    [16.0, 17.0, 18.0, 19.0, 20.0, 21.0, 22.0, 23.0],
    [24.0, 25.0, 26.0, 27.0, 28.0, 29.0, 30.0, 31.0],
    [32.0, 33.0, 34.0, 35.0, 36.0, 37.0, 38.0, 39.0],
    [40.0, 41.0, 42.0, 43.0, 44.0, 45.0, 46.0, 47.0],
    [48.0, 49.0, 50.0, 51.0, 52.0, 53.0, 54.0, 55.0],
    [56.0, 57.0, 58.0, 59.0, 60.0, 61.0, 62.0, 63.0]]> : !t
  %y = weft.kernel is #weft.contraction<batch = [], m = [0], n = [1]>
      schedule #weft.matrix_tiles<fragment = [8, 8, 8], fragments = [1, 1, 1], subgroups = [1, 1, 1], direct = true>
      (%x, %w) : (!t, !t) -> !t {
  ^bb0(%a: !t, %b: !t):
    %product = weft.compute at affine_map<(d0, d1) -> (d0, d1)> : !t {
    ^bb0(%row: index, %column: index):
      %zero = arith.constant 0.0 : f32
      %sum = weft.reduction [8] from %zero : f32 {
      ^bb0(%k: index):
        %left = weft.read %a[%row, %k] : !t
        %right = weft.read %b[%k, %column] : !t
        %term = arith.mulf %left, %right : f32
        weft.yield %term : f32
      } with {
      ^bb0(%p: f32, %q: f32):
        %r = arith.addf %p, %q : f32
        weft.yield %r : f32
      }
      weft.yield %sum : f32
    }
    weft.yield %product : !t
  }
  return %y : !t
}

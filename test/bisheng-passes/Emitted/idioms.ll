; Each function becomes one instruction.
;
; RUN: bisheng-opt -passes=bisheng-idioms -S < %s | FileCheck %s

; CHECK-LABEL: define <8 x i8> @round_and_clamp(
; CHECK-NEXT:  [[RESULT:%.+]] = call <8 x i8> @llvm.aarch64.neon.sqrshrun.v8i8(<8 x i16> %x, i32 6)
; CHECK-NEXT:  ret <8 x i8> [[RESULT]]
; CHECK-LABEL: define <4 x i32> @average_rounded_up(
; CHECK-NEXT:  [[RESULT:%.+]] = call <4 x i32> @llvm.aarch64.neon.srhadd.v4i32(<4 x i32> %b, <4 x i32> %a)
; CHECK-NEXT:  ret <4 x i32> [[RESULT]]
; CHECK-LABEL: define <4 x i32> @average_rounded_down(
; CHECK-NEXT:  [[RESULT:%.+]] = call <4 x i32> @llvm.aarch64.neon.shadd.v4i32(<4 x i32> %b, <4 x i32> %a)
; CHECK-NEXT:  ret <4 x i32> [[RESULT]]
; CHECK-LABEL: define <4 x i32> @distance(
; CHECK-NEXT:  [[RESULT:%.+]] = call <4 x i32> @llvm.aarch64.neon.sabd.v4i32(<4 x i32> %a, <4 x i32> %b)
; CHECK-NEXT:  ret <4 x i32> [[RESULT]]
; CHECK-LABEL: define <4 x i32> @add_last_bit_out(
; CHECK-NEXT:  [[RESULT:%.+]] = call <4 x i32> @llvm.aarch64.neon.srshl.v4i32(<4 x i32> %x, <4 x i32> splat (i32 -5))
; CHECK-NEXT:  ret <4 x i32> [[RESULT]]

target triple = "aarch64-unknown-linux-gnu"

define <8 x i8> @round_and_clamp(<8 x i16> %x) {
  %wide = sext <8 x i16> %x to <8 x i32>
  %nudged = add <8 x i32> %wide, splat (i32 32)
  %shifted = ashr <8 x i32> %nudged, splat (i32 6)
  %low = call <8 x i32> @llvm.smax(<8 x i32> %shifted, <8 x i32> zeroinitializer)
  %clamped = call <8 x i32> @llvm.smin(<8 x i32> %low, <8 x i32> splat (i32 255))
  %result = trunc <8 x i32> %clamped to <8 x i8>
  ret <8 x i8> %result
}

define <4 x i32> @average_rounded_up(<4 x i32> %a, <4 x i32> %b) {
  %either = or <4 x i32> %a, %b
  %differing = xor <4 x i32> %a, %b
  %half = ashr <4 x i32> %differing, splat (i32 1)
  %result = sub <4 x i32> %either, %half
  ret <4 x i32> %result
}

define <4 x i32> @average_rounded_down(<4 x i32> %a, <4 x i32> %b) {
  %both = and <4 x i32> %a, %b
  %differing = xor <4 x i32> %a, %b
  %half = ashr <4 x i32> %differing, splat (i32 1)
  %result = add <4 x i32> %both, %half
  ret <4 x i32> %result
}

define <4 x i32> @distance(<4 x i32> %a, <4 x i32> %b) {
  %greater = call <4 x i32> @llvm.smax(<4 x i32> %a, <4 x i32> %b)
  %lesser = call <4 x i32> @llvm.smin(<4 x i32> %a, <4 x i32> %b)
  %result = sub <4 x i32> %greater, %lesser
  ret <4 x i32> %result
}

define <4 x i32> @add_last_bit_out(<4 x i32> %x) {
  %shifted = ashr <4 x i32> %x, splat (i32 5)
  %before = lshr <4 x i32> %x, splat (i32 4)
  %bit = and <4 x i32> %before, splat (i32 1)
  %result = add <4 x i32> %shifted, %bit
  ret <4 x i32> %result
}

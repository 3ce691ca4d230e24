; One pmaddwd takes both products and their sum. 196613 is 3 << 16 | 5.
;
; RUN: bisheng-opt -passes=bisheng-idiom-products -S < %s | FileCheck %s

; CHECK-LABEL: define <4 x i32> @two_taps(
; CHECK-NEXT:  [[PAIRS:%.+]] = shufflevector <4 x i16> %b, <4 x i16> %a, <8 x i32> <i32 0, i32 4, i32 1, i32 5,
; CHECK-NEXT:  [[SUM:%.+]] = call <4 x i32> @llvm.x86.sse2.pmadd.wd(<8 x i16> [[PAIRS]], {{.*}} splat (i32 196613)
; CHECK-NEXT:  ret <4 x i32> [[SUM]]

target triple = "x86_64-unknown-linux-gnu"

define <4 x i32> @two_taps(<4 x i16> %a, <4 x i16> %b) {
  %a.wide = sext <4 x i16> %a to <4 x i32>
  %b.wide = sext <4 x i16> %b to <4 x i32>
  %first = mul <4 x i32> %a.wide, splat (i32 3)
  %second = mul <4 x i32> %b.wide, splat (i32 5)
  %sum = add <4 x i32> %first, %second
  ret <4 x i32> %sum
}

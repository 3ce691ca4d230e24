; In code of ours, a select between vectors on a scalar test takes a mask, of which x86 makes no
; branch.
;
; RUN: bisheng-opt -passes=bisheng-mask-selects -S < %s | FileCheck %s

; CHECK-LABEL: define <4 x i32> @ours(
; CHECK-NEXT:  [[ONES:%.+]] = sext i1 %test to i32
; CHECK-NEXT:  [[HIDDEN:%.+]] = call i32 asm "", "=r,0"(i32 [[ONES]])
; CHECK-NEXT:  insertelement <4 x i32> poison, i32 [[HIDDEN]], i64 0
; CHECK:       [[MASK:%.+]] = icmp slt <4 x i32> {{[^,]+}}, zeroinitializer
; CHECK-NEXT:  [[CHOSEN:%.+]] = select <4 x i1> [[MASK]], <4 x i32> %a, <4 x i32> %b
; CHECK-NEXT:  ret <4 x i32> [[CHOSEN]]
; CHECK-LABEL: define <4 x i32> @untouched(
; CHECK-NEXT:  select i1 %test,

target triple = "x86_64-unknown-linux-gnu"

define <4 x i32> @ours(i1 %test, <4 x i32> %a, <4 x i32> %b) "bisheng-transformed" {
  %chosen = select i1 %test, <4 x i32> %a, <4 x i32> %b
  ret <4 x i32> %chosen
}

define <4 x i32> @untouched(i1 %test, <4 x i32> %a, <4 x i32> %b) {
  %chosen = select i1 %test, <4 x i32> %a, <4 x i32> %b
  ret <4 x i32> %chosen
}

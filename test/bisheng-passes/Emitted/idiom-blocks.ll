; Four neighbouring stores of an idiom become one.
;
; RUN: bisheng-opt -passes=bisheng-idiom-blocks -S < %s | FileCheck %s

; CHECK:      [[X:%.+]] = load <4 x i32>, ptr %x.at0
; CHECK-NEXT: [[LOW:%.+]] = call <4 x i32> @llvm.smax.v4i32(<4 x i32> [[X]], <4 x i32> splat (i32 -32768))
; CHECK-NEXT: [[CLAMPED:%.+]] = call <4 x i32> @llvm.smin.v4i32(<4 x i32> [[LOW]], <4 x i32> splat (i32 32767))
; CHECK-NEXT: [[Y:%.+]] = trunc <4 x i32> [[CLAMPED]] to <4 x i16>
; CHECK-NEXT: store <4 x i16> [[Y]], ptr %y.at0
; CHECK-NEXT: ret void

target triple = "aarch64-unknown-linux-gnu"

define void @saturate_four(ptr noalias %x, ptr noalias %y) {
  %x.at0 = getelementptr inbounds i32, ptr %x, i64 0
  %y.at0 = getelementptr inbounds i16, ptr %y, i64 0
  %x0 = load i32, ptr %x.at0
  %low0 = call i32 @llvm.smax(i32 %x0, i32 -32768)
  %clamped0 = call i32 @llvm.smin(i32 %low0, i32 32767)
  %y0 = trunc i32 %clamped0 to i16
  store i16 %y0, ptr %y.at0

  %x.at1 = getelementptr inbounds i32, ptr %x, i64 1
  %y.at1 = getelementptr inbounds i16, ptr %y, i64 1
  %x1 = load i32, ptr %x.at1
  %low1 = call i32 @llvm.smax(i32 %x1, i32 -32768)
  %clamped1 = call i32 @llvm.smin(i32 %low1, i32 32767)
  %y1 = trunc i32 %clamped1 to i16
  store i16 %y1, ptr %y.at1

  %x.at2 = getelementptr inbounds i32, ptr %x, i64 2
  %y.at2 = getelementptr inbounds i16, ptr %y, i64 2
  %x2 = load i32, ptr %x.at2
  %low2 = call i32 @llvm.smax(i32 %x2, i32 -32768)
  %clamped2 = call i32 @llvm.smin(i32 %low2, i32 32767)
  %y2 = trunc i32 %clamped2 to i16
  store i16 %y2, ptr %y.at2

  %x.at3 = getelementptr inbounds i32, ptr %x, i64 3
  %y.at3 = getelementptr inbounds i16, ptr %y, i64 3
  %x3 = load i32, ptr %x.at3
  %low3 = call i32 @llvm.smax(i32 %x3, i32 -32768)
  %clamped3 = call i32 @llvm.smin(i32 %low3, i32 32767)
  %y3 = trunc i32 %clamped3 to i16
  store i16 %y3, ptr %y.at3

  ret void
}

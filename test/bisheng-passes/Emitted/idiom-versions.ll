; A gain that fits 16 bits goes to a copy of the loop that can see so. Any other goes to the
; original.
;
; RUN: bisheng-opt -passes=bisheng-idiom-versions -S < %s | FileCheck %s

; CHECK:      [[GAIN:%.+]] = freeze i32 %gain
; CHECK-NEXT: [[SHORT:%.+]] = trunc i32 [[GAIN]] to i16
; CHECK-NEXT: [[CUT:%.+]] = sext i16 [[SHORT]] to i32
; CHECK-NEXT: icmp eq i32 [[GAIN]], [[CUT]]
; CHECK:      [[LANE:%.+]] = insertelement <8 x i32> poison, i32 [[CUT]], i64 0
; CHECK-NEXT: [[GAINS:%.+]] = shufflevector <8 x i32> [[LANE]],
; CHECK:      mul nsw <8 x i32> %wide.copy, [[GAINS]]
; CHECK:      mul nsw <8 x i32> %wide, %gains

target triple = "aarch64-unknown-linux-gnu"

define void @amplify(ptr %samples, i32 %gain, i64 %n) "bisheng-value-guards" {
entry:
  %lane = insertelement <8 x i32> poison, i32 %gain, i64 0
  %gains = shufflevector <8 x i32> %lane, <8 x i32> poison, <8 x i32> zeroinitializer
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %at = getelementptr inbounds <8 x i16>, ptr %samples, i64 %i
  %x = load <8 x i16>, ptr %at
  %wide = sext <8 x i16> %x to <8 x i32>
  %product = mul nsw <8 x i32> %wide, %gains
  %shifted = ashr <8 x i32> %product, splat (i32 15)
  %low = call <8 x i32> @llvm.smax(<8 x i32> %shifted, <8 x i32> splat (i32 -32768))
  %clamped = call <8 x i32> @llvm.smin(<8 x i32> %low, <8 x i32> splat (i32 32767))
  %result = trunc <8 x i32> %clamped to <8 x i16>
  store <8 x i16> %result, ptr %at
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop, !llvm.loop !0
exit:
  ret void
}

!0 = distinct !{!0, !{!"llvm.loop.isvectorized", i32 1}}

; An idiom is selected before InstCombine can move the shuffle into the middle of it.
;
; RUN: bisheng-opt -passes='bisheng-idioms<interleaved>' -S < %s | FileCheck %s

; CHECK:      [[DISTANCE:%.+]] = call <4 x i32> @llvm.aarch64.neon.sabd.v4i32(<4 x i32> %x,
; CHECK-NEXT: %pairs = shufflevector <4 x i32> [[DISTANCE]],

target triple = "aarch64-unknown-linux-gnu"

define void @two_channels(ptr %out, ptr %in, <4 x i32> %other, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %in.at = getelementptr inbounds <4 x i32>, ptr %in, i64 %i
  %x = load <4 x i32>, ptr %in.at
  %greater = call <4 x i32> @llvm.smax(<4 x i32> %x, <4 x i32> %other)
  %lesser = call <4 x i32> @llvm.smin(<4 x i32> %x, <4 x i32> %other)
  %distance = sub <4 x i32> %greater, %lesser
  %pairs = shufflevector <4 x i32> %distance, <4 x i32> %other,
                         <8 x i32> <i32 0, i32 4, i32 1, i32 5, i32 2, i32 6, i32 3, i32 7>
  %out.at = getelementptr inbounds <8 x i32>, ptr %out, i64 %i
  store <8 x i32> %pairs, ptr %out.at
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop, !llvm.loop !0
exit:
  ret void
}

!0 = distinct !{!0, !{!"llvm.loop.isvectorized", i32 1}}

; A chunk stores whole, or nothing, or lane by lane. No lane that the source skips is written.
;
; RUN: bisheng-opt -passes='bisheng-vectorize<early>' -S < %s | FileCheck %s

; CHECK-LABEL: {{^}}chunk:
; CHECK:       [[PIXELS:%.+]] = load <16 x i32>
; CHECK:       [[CLEAR:%.+]] = icmp ult <16 x i32> [[PIXELS]], splat (i32 16777216)
; CHECK:       [[DRAWN:%.+]] = xor <16 x i1> [[CLEAR]], splat (i1 true)
; CHECK:       [[MASK:%.+]] = bitcast <16 x i1> [[DRAWN]] to i16
; CHECK-NEXT:  [[NONE:%.+]] = icmp eq i16 [[MASK]], 0
; CHECK-NEXT:  br i1 [[NONE]], label %masked.done, label %masked.some
; CHECK:       [[ALL:%.+]] = icmp eq i16 [[MASK]], -1
; CHECK-NEXT:  br i1 [[ALL]], label %masked.whole, label %masked.mixed
; CHECK:       masked.whole:
; CHECK-NEXT:  store <16 x i32> [[PIXELS]],
; CHECK:       masked.mixed:
; CHECK-NEXT:  and i16 [[MASK]], 1
; CHECK:       [[FIRST:%.+]] = extractelement <16 x i32> [[PIXELS]], i64 0
; CHECK-NEXT:  store i32 [[FIRST]],

target triple = "aarch64-unknown-linux-gnu"

define void @color_key(ptr %screen, ptr %sprite, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %sprite.at = getelementptr inbounds i32, ptr %sprite, i64 %i
  %sprite.val = load i32, ptr %sprite.at
  %clear = icmp ult i32 %sprite.val, 16777216
  br i1 %clear, label %latch, label %draw
draw:
  %screen.at = getelementptr inbounds i32, ptr %screen, i64 %i
  store i32 %sprite.val, ptr %screen.at
  br label %latch
latch:
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

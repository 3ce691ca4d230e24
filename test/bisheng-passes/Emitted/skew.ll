; Five rows advance together, each two columns behind the one above, so that their divisions
; overlap.
;
; RUN: bisheng-opt -passes=bisheng-nests -S < %s | FileCheck %s

; CHECK:      icmp ule i64 [[WAVE:%[^,]+]], 997
; CHECK:      fdiv double
; CHECK:      [[COLUMN:%.+]] = sub i64 [[WAVE]], 2
; CHECK-NEXT: icmp ule i64 [[COLUMN]], 997
; CHECK:      fdiv double
; CHECK:      sub i64 [[WAVE]], 4
; CHECK:      fdiv double
; CHECK:      sub i64 [[WAVE]], 6
; CHECK:      fdiv double
; CHECK:      sub i64 [[WAVE]], 8
; CHECK:      fdiv double
; CHECK:      [[NEXT:%.+]] = add nsw i64 [[WAVE]], 1
; CHECK-NEXT: icmp sle i64 [[NEXT]], 1005

target triple = "aarch64-unknown-linux-gnu"

define void @relax(ptr noalias %a) {
entry:
  br label %r.loop
r.loop:
  %r = phi i64 [ 1, %entry ], [ %r.next, %r.latch ]
  br label %c.loop
c.loop:
  %c = phi i64 [ 1, %r.loop ], [ %c.next, %c.loop ]
  %at = getelementptr inbounds [1000 x double], ptr %a, i64 %r, i64 %c
  %left.at = getelementptr inbounds double, ptr %at, i64 -1
  %above.at = getelementptr inbounds double, ptr %at, i64 -999
  %left = load double, ptr %left.at
  %above = load double, ptr %above.at
  %sum = fadd double %left, %above
  %new = fdiv double %sum, 5.0
  store double %new, ptr %at
  %c.next = add nuw nsw i64 %c, 1
  %c.done = icmp eq i64 %c.next, 999
  br i1 %c.done, label %r.latch, label %c.loop
r.latch:
  %r.next = add nuw nsw i64 %r, 1
  %r.done = icmp eq i64 %r.next, 601
  br i1 %r.done, label %exit, label %r.loop
exit:
  ret void
}

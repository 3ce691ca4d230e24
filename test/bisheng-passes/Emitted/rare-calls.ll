; The call becomes an exit of the inner loop. A copy of the rest of its iteration goes round an
; outer one.
;
; RUN: bisheng-opt -passes=bisheng-rare-calls -S < %s | FileCheck %s

; CHECK-LABEL: {{^}}loop:
; CHECK:       br i1 %negative, label %rare.copy, label %latch
; CHECK-NOT:   call
; CHECK:       br i1 %done, label %exit{{.*}}, label %loop{{$}}
; CHECK-LABEL: {{^}}rare.copy:
; CHECK:       call void @report()
; CHECK-NEXT:  [[MORE:%.+]] = add {{.*}}, 7
; CHECK-NEXT:  store i32 [[MORE]],
; CHECK:       br i1 {{[^,]+}}, label %exit{{.*}}, label %loop.calls

target triple = "aarch64-unknown-linux-gnu"

declare void @report()

define void @increment(ptr %x, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %x.at = getelementptr inbounds i32, ptr %x, i64 %i
  %x.val = load i32, ptr %x.at
  %negative = icmp slt i32 %x.val, 0
  br i1 %negative, label %rare, label %latch, !prof !0
rare:
  call void @report()
  br label %latch
latch:
  %more = add i32 %x.val, 7
  store i32 %more, ptr %x.at
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

!0 = !{!"branch_weights", !"expected", i32 1, i32 2000}

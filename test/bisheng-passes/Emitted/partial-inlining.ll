; The caller gets the test and the fast path. Otherwise it calls the whole callee, before any store.
;
; RUN: bisheng-opt -passes=bisheng-partial-inlining -S < %s | FileCheck %s

; CHECK-LABEL: define void @fill(
; CHECK:       [[ROOM:%.+]] = load i32, ptr @room
; CHECK-NEXT:  [[FULL:%.+]] = icmp eq i32 [[ROOM]], 0
; CHECK-NEXT:  br i1 [[FULL]], label %[[WHOLE:[^,]+]], label %[[FAST:[^,]+]],
; CHECK:       {{^}}[[FAST]]:
; CHECK-NEXT:  [[LESS:%.+]] = add i32 [[ROOM]], -1
; CHECK-NEXT:  store i32 [[LESS]], ptr @room
; CHECK:       {{^}}[[WHOLE]]:
; CHECK-NEXT:  call void @put()

target triple = "x86_64-unknown-linux-gnu"

@room = global i32 0
declare void @flush()

define void @put() {
entry:
  %room = load i32, ptr @room
  %full = icmp eq i32 %room, 0
  br i1 %full, label %slow, label %fast, !prof !0
fast:
  %less = sub i32 %room, 1
  store i32 %less, ptr @room
  ret void
slow:
  call void @flush()
  ret void
}

define void @fill(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  call void @put()
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

!0 = !{!"branch_weights", i32 1, i32 100}

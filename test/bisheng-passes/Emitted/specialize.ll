; The copy calls its constant directly, and itself for the recursion. The original stays.
;
; RUN: bisheng-opt -passes=bisheng-specialize -S < %s | FileCheck %s

; CHECK-LABEL: define void @walk(
; CHECK:       call void %action()
; CHECK-LABEL: define void @caller(
; CHECK:       call void @walk.specialized(ptr @visit,
; CHECK-LABEL: define internal void @walk.specialized(
; CHECK:       call void @visit()
; CHECK-NEXT:  call void @walk.specialized(

target triple = "x86_64-unknown-linux-gnu"

define void @visit() {
  ret void
}

define void @walk(ptr %action, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  call void %action()
  call void @walk(ptr %action, i64 %i)
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

define void @caller(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  call void @walk(ptr @visit, i64 %i)
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

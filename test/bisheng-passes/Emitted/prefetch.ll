; A copy of the loop reads the key 64 iterations ahead, and stops while that key still exists.
;
; RUN: bisheng-opt -passes=bisheng-prefetch -S < %s | FileCheck %s

; CHECK:       [[LAST:%.+]] = freeze i64
; CHECK:       sub i64 [[LAST]], 65
; CHECK-LABEL: {{^}}fetch:
; CHECK:       [[AHEAD:%.+]] = add i64 %iteration, 64
; CHECK-NEXT:  mul i64 [[AHEAD]], 8
; CHECK:       [[KEY:%.+]] = load i64
; CHECK-NEXT:  [[FROZEN:%.+]] = freeze i64 [[KEY]]
; CHECK-NEXT:  [[AT:%.+]] = getelementptr i64, ptr %table, i64 [[FROZEN]]
; CHECK-NEXT:  [[ADDRESS:%.+]] = freeze ptr [[AT]]
; CHECK-NEXT:  call void @llvm.prefetch.p0(ptr [[ADDRESS]], i32 0, i32 3, i32 1)
; CHECK-LABEL: {{^}}loop:
; CHECK-NOT:   call void @llvm.prefetch

target triple = "aarch64-unknown-linux-gnu"

define i64 @gather(ptr %table, ptr %keys, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %sum.next, %loop ]
  %keys.at = getelementptr inbounds i64, ptr %keys, i64 %i
  %keys.val = load i64, ptr %keys.at
  %table.at = getelementptr inbounds i64, ptr %table, i64 %keys.val
  %table.val = load i64, ptr %table.at
  %sum.next = add i64 %sum, %table.val
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i64 %sum.next
}

; Arrays that move together need one comparison, which fails if out lies just past in. It passes if
; they are the same.
;
; RUN: bisheng-opt -passes=bisheng-vectorize -S < %s | FileCheck %s

; CHECK:      [[IN:%.+]] = ptrtoint ptr %in to i64
; CHECK-NEXT: [[MINUS:%.+]] = mul i64 [[IN]], -1
; CHECK-NEXT: [[OUT:%.+]] = ptrtoint ptr %out to i64
; CHECK-NEXT: [[GAP:%.+]] = add i64 [[OUT]], [[MINUS]]
; CHECK-NEXT: [[LESS:%.+]] = add i64 [[GAP]], -1
; CHECK-NEXT: [[APART:%.+]] = icmp uge i64 [[LESS]], 131
; CHECK-NEXT: [[FROZEN:%.+]] = freeze i1 [[APART]]
; CHECK-NEXT: [[NEAR:%.+]] = xor i1 [[FROZEN]], true
; CHECK-NEXT: br i1 [[NEAR]], label %scalar,
; CHECK:      load <4 x i32>

target triple = "aarch64-unknown-linux-gnu"

define void @same_step(ptr %out, ptr %in, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %sum.next, %loop ]
  %in.at = getelementptr inbounds i32, ptr %in, i64 %i
  %in.val = load i32, ptr %in.at
  %sum.next = add i32 %sum, %in.val
  %out.at = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 %sum.next, ptr %out.at
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

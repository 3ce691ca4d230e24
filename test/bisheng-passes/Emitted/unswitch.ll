; The switch comes first, and each case has a loop with its own operation alone.
;
; RUN: bisheng-opt -passes=bisheng-unswitch -S < %s | FileCheck %s

; CHECK:      entry:
; CHECK-NEXT: switch i32 %mode, label %[[MIX:.+]] [
; CHECK-NEXT: i32 0, label %[[ADD:.+]]
; CHECK-NEXT: i32 1, label %[[MULTIPLY:.+]]
; CHECK:      {{^}}[[ADD]]:
; CHECK:      [[SUM:%.+]] = add i32 {{[^,]+}}, %k
; CHECK:      store i32 [[SUM]],
; CHECK:      {{^}}[[MULTIPLY]]:
; CHECK:      [[PRODUCT:%.+]] = mul i32 {{[^,]+}}, %k
; CHECK:      store i32 [[PRODUCT]],
; CHECK:      {{^}}[[MIX]]:
; CHECK:      store i32 %mixed,

target triple = "aarch64-unknown-linux-gnu"

define void @apply(ptr noalias %out, ptr noalias %in, i32 noundef %mode, i32 %k, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %in.at = getelementptr inbounds i32, ptr %in, i64 %i
  %in.val = load i32, ptr %in.at
  switch i32 %mode, label %mix [ i32 0, label %add
                                 i32 1, label %multiply ]
add:
  %sum = add i32 %in.val, %k
  br label %latch
multiply:
  %product = mul i32 %in.val, %k
  br label %latch
mix:
  %mixed = xor i32 %in.val, %k
  br label %latch
latch:
  %result = phi i32 [ %sum, %add ], [ %product, %multiply ], [ %mixed, %mix ]
  %out.at = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 %result, ptr %out.at
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

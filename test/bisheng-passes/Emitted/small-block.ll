; Four rows are loaded whole and transposed, so that each column is a vector.
;
; RUN: bisheng-opt -passes=bisheng-blocks -bisheng-ignore-costs -S < %s | FileCheck %s

; CHECK-COUNT-4: load <4 x i32>
; CHECK:         [[LOW02:%.+]] = shufflevector {{.*}} <4 x i32> <i32 0, i32 4, i32 1, i32 5>
; CHECK-NEXT:    [[HIGH02:%.+]] = shufflevector {{.*}} <4 x i32> <i32 2, i32 6, i32 3, i32 7>
; CHECK-NEXT:    [[LOW13:%.+]] = shufflevector {{.*}} <4 x i32> <i32 0, i32 4, i32 1, i32 5>
; CHECK-NEXT:    [[HIGH13:%.+]] = shufflevector {{.*}} <4 x i32> <i32 2, i32 6, i32 3, i32 7>
; CHECK-NEXT:    [[A:%.+]] = shufflevector <4 x i32> [[LOW02]], <4 x i32> [[LOW13]], <4 x i32> <i32 0, i32 4, i32 1, i32 5>
; CHECK-NEXT:    [[B:%.+]] = shufflevector <4 x i32> [[LOW02]], <4 x i32> [[LOW13]], <4 x i32> <i32 2, i32 6, i32 3, i32 7>
; CHECK-NEXT:    [[C:%.+]] = shufflevector <4 x i32> [[HIGH02]], <4 x i32> [[HIGH13]], <4 x i32> <i32 0, i32 4, i32 1, i32 5>
; CHECK-NEXT:    [[D:%.+]] = shufflevector <4 x i32> [[HIGH02]], <4 x i32> [[HIGH13]], <4 x i32> <i32 2, i32 6, i32 3, i32 7>
; CHECK-NEXT:    [[SUMS:%.+]] = add <4 x i32> [[A]], [[D]]
; CHECK-NEXT:    [[DIFFERENCES:%.+]] = sub <4 x i32> [[B]], [[C]]
; CHECK-NEXT:    store <4 x i32> [[SUMS]], ptr %out
; CHECK-NEXT:    store <4 x i32> [[DIFFERENCES]],
; CHECK-NOT:     load

target triple = "aarch64-unknown-linux-gnu"

define void @butterflies(ptr noalias %out, ptr noalias %in, i64 %stride) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %offset = mul nsw i64 %i, %stride
  %a.at = getelementptr inbounds i32, ptr %in, i64 %offset
  %b.at = getelementptr inbounds i32, ptr %a.at, i64 1
  %c.at = getelementptr inbounds i32, ptr %a.at, i64 2
  %d.at = getelementptr inbounds i32, ptr %a.at, i64 3
  %a = load i32, ptr %a.at
  %b = load i32, ptr %b.at
  %c = load i32, ptr %c.at
  %d = load i32, ptr %d.at
  %sum = add i32 %a, %d
  %difference = sub i32 %b, %c
  %out.at = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 %sum, ptr %out.at
  %below = getelementptr inbounds i32, ptr %out.at, i64 4
  store i32 %difference, ptr %below
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, 4
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

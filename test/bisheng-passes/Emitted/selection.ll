; Each lane keeps its least value and where that was. Among the lanes that tie, the lowest index
; wins.
;
; RUN: bisheng-opt -passes=bisheng-vectorize -S < %s | FileCheck %s

; CHECK-LABEL: {{^}}chunk:
; CHECK:       [[BEST:%.+]] = phi [[VECTOR:<[0-9]+ x i32>]] [ splat (i32 2147483647),
; CHECK:       [[X:%.+]] = load [[VECTOR]]
; CHECK-NEXT:  [[LESS:%.+]] = icmp slt [[VECTOR]] [[X]], [[BEST]]
; CHECK-NEXT:  [[LEAST:%.+]] = call [[VECTOR]] @llvm.smin.{{.*}} [[X]], [[VECTOR]] [[BEST]])
; CHECK-NEXT:  [[WHERE:%.+]] = select {{.*}} [[LESS]],
; CHECK:       [[TIES:%.+]] = icmp eq [[VECTOR]] [[LEAST]],
; CHECK-NEXT:  [[PLACES:%.+]] = select {{.*}} [[TIES]], [[VECTOR]] [[WHERE]], [[VECTOR]] splat (i32 2147483647)
; CHECK-NEXT:  call i32 @llvm.vector.reduce.smin.{{.*}} [[PLACES]])

target triple = "aarch64-unknown-linux-gnu"

define i32 @argmin(ptr %in, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %best = phi i32 [ 2147483647, %entry ], [ %best.next, %loop ]
  %where = phi i32 [ 0, %entry ], [ %where.next, %loop ]
  %in.at = getelementptr inbounds i32, ptr %in, i64 %i
  %in.val = load i32, ptr %in.at
  %less = icmp slt i32 %in.val, %best
  %index = trunc i64 %i to i32
  %best.next = select i1 %less, i32 %in.val, i32 %best
  %where.next = select i1 %less, i32 %index, i32 %where
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %where.next
}

; The vector loop stops before the index wraps, and so reads from in + 1 with no test.
;
; RUN: bisheng-opt -passes=bisheng-vectorize -S < %s | FileCheck %s

; CHECK:       [[ROOM:%.+]] = sub i64 %n,
; CHECK-NEXT:  [[FROZEN:%.+]] = freeze i64 [[ROOM]]
; CHECK-NEXT:  call i64 @llvm.umin.i64(i64 {{[^,]+}}, i64 [[FROZEN]])
; CHECK:       [[IN:%.+]] = getelementptr i8, ptr %in,
; CHECK-NEXT:  [[NEXT:%.+]] = getelementptr i8, ptr [[IN]], i64 4
; CHECK:       {{^}}chunk:
; CHECK-NOT:   select
; CHECK:       [[AT:%.+]] = getelementptr i8, ptr [[NEXT]],
; CHECK-NEXT:  load <{{[0-9]+}} x float>, ptr [[AT]]
; CHECK-NOT:   select
; CHECK-LABEL: {{^}}chunk.leave:

target triple = "aarch64-unknown-linux-gnu"

define void @periodic(ptr noalias %out, ptr noalias %in, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %after = add nuw nsw i64 %i, 1
  %wraps = icmp eq i64 %after, %n
  %index = select i1 %wraps, i64 0, i64 %after
  %in.at = getelementptr inbounds float, ptr %in, i64 %index
  %in.val = load float, ptr %in.at
  %scaled = fmul float %in.val, 3.0
  %out.at = getelementptr inbounds float, ptr %out, i64 %i
  store float %scaled, ptr %out.at
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

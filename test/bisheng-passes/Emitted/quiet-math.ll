; A chunk with a negative lane is left to the library, which sets errno.
;
; RUN: bisheng-opt -passes=bisheng-vectorize -S < %s | FileCheck %s

; CHECK-LABEL: {{^}}chunk:
; CHECK:       [[VALUES:%.+]] = load [[VECTOR:<[0-9]+ x float>]]
; CHECK-NEXT:  fcmp olt [[VECTOR]] [[VALUES]], zeroinitializer
; CHECK-NOT:   store
; CHECK:       br i1 {{[^,]+}}, label %chunk.leave, label %chunk.stay
; CHECK:       [[ROOTS:%.+]] = call [[VECTOR]] @llvm.sqrt.{{.*}} [[VALUES]])
; CHECK:       store [[VECTOR]] [[ROOTS]],
; CHECK-LABEL: {{^}}rest:
; CHECK:       call float @sqrtf(

target triple = "aarch64-unknown-linux-gnu"

declare float @sqrtf(float) nounwind willreturn memory(errnomem: write)

define void @roots(ptr noalias %out, ptr noalias %in, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %in.at = getelementptr inbounds float, ptr %in, i64 %i
  %in.val = load float, ptr %in.at
  %root = call float @sqrtf(float %in.val)
  %out.at = getelementptr inbounds float, ptr %out, i64 %i
  store float %root, ptr %out.at
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

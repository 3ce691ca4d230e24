; The mask chooses a shuffle that packs the kept lanes into a buffer. Only those are copied out.
;
; RUN: bisheng-opt -passes=bisheng-vectorize -S < %s | FileCheck %s

; CHECK:       %scratch = alloca
; CHECK-LABEL: {{^}}chunk:
; CHECK:       [[KEEP:%.+]] = icmp sgt <8 x i32> {{[^,]+}}, zeroinitializer
; CHECK:       [[MASK:%.+]] = freeze <8 x i1> [[KEEP]]
; CHECK:       bitcast <8 x i1> [[MASK]] to i8
; CHECK:       [[TO:%.+]] = getelementptr i32, ptr %scratch,
; CHECK:       [[ROW:%.+]] = getelementptr <16 x i8>, ptr @bisheng.filter.4x4.bytes,
; CHECK:       [[ORDER:%.+]] = load <16 x i8>, ptr [[ROW]]
; CHECK:       [[PACKED:%.+]] = call <16 x i8> @llvm.aarch64.neon.tbl1.v16i8(<16 x i8> {{[^,]+}}, <16 x i8> [[ORDER]])
; CHECK-NEXT:  store <16 x i8> [[PACKED]], ptr [[TO]]
; CHECK-LABEL: {{^}}chunk.leave:
; CHECK:       [[BYTES:%.+]] = mul i64 {{[^,]+}}, 4
; CHECK-NEXT:  call void @llvm.memcpy{{.*}} %scratch, i64 [[BYTES]],

target triple = "aarch64-unknown-linux-gnu"

define i64 @filter(ptr noalias %out, ptr noalias %in, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %kept = phi i64 [ 0, %entry ], [ %kept.next, %latch ]
  %in.at = getelementptr inbounds i32, ptr %in, i64 %i
  %in.val = load i32, ptr %in.at
  %positive = icmp sgt i32 %in.val, 0
  br i1 %positive, label %keep, label %latch
keep:
  %out.at = getelementptr inbounds i32, ptr %out, i64 %kept
  store i32 %in.val, ptr %out.at
  %more = add nsw i64 %kept, 1
  br label %latch
latch:
  %kept.next = phi i64 [ %more, %keep ], [ %kept, %loop ]
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i64 %kept.next
}

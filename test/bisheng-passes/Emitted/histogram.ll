; Of four keys, one counts in the table and three in zeroed copies. A bin that no key reached is not
; written.
;
; RUN: bisheng-opt -passes=bisheng-vectorize -S < %s | FileCheck %s

; CHECK:         call void @llvm.memset{{.*}} %scratch, i8 0, i64 3072,
; CHECK-LABEL:   {{^}}chunk:
; CHECK-COUNT-4: store i32
; CHECK-LABEL:   {{^}}chunk.leave:
; CHECK-COUNT-3: load i32
; CHECK:         [[REACHED:%.+]] = icmp ne i32 [[SUM:%[^,]+]], 0
; CHECK-NEXT:    br i1 [[REACHED]],
; CHECK:         [[BIN:%.+]] = getelementptr i32, ptr %bins,
; CHECK-NEXT:    [[OLD:%.+]] = load i32, ptr [[BIN]]
; CHECK-NEXT:    [[NEW:%.+]] = add i32 [[OLD]], [[SUM]]
; CHECK-NEXT:    store i32 [[NEW]], ptr [[BIN]]

target triple = "aarch64-unknown-linux-gnu"

define void @count_bytes(ptr noalias %bins, ptr noalias %key, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %key.at = getelementptr inbounds i8, ptr %key, i64 %i
  %key.val = load i8, ptr %key.at
  %index = zext i8 %key.val to i64
  %bins.at = getelementptr inbounds i32, ptr %bins, i64 %index
  %bins.val = load i32, ptr %bins.at
  %more = add i32 %bins.val, 1
  store i32 %more, ptr %bins.at
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

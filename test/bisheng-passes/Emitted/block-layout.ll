; The back end is told to order blocks as with a profile, to align the tight loop and to make few
; jump tables.
;
; RUN: bisheng-opt -passes=bisheng-prepare-branches -S < %s | FileCheck %s

; CHECK: define void @clear({{.*}}) [[ATTRIBUTES:#[0-9]+]] !prof [[PROFILE:![0-9]+]]
; CHECK: br i1 %done, {{.*}} !llvm.loop [[LOOP:![0-9]+]]
; CHECK: attributes [[ATTRIBUTES]] = { "bisheng-few-jump-tables" }
; CHECK: [[PROFILE]] = !{!"function_entry_count", i64 0}
; CHECK: [[LOOP]] = distinct !{[[LOOP]], [[ALIGN:![0-9]+]]}
; CHECK: [[ALIGN]] = !{!"llvm.loop.align", i32 32}

target triple = "x86_64-unknown-linux-gnu"

define void @clear(ptr %x, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %x.at = getelementptr inbounds i8, ptr %x, i64 %i
  store i8 0, ptr %x.at
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; No switch is left: each state's code jumps to that of the next.
;
; RUN: bisheng-opt -passes=bisheng-state-threading -S < %s | FileCheck %s --implicit-check-not=switch

; CHECK-LABEL: {{^}}entry:
; CHECK-NEXT:  br label %[[GAP:.+]]
; CHECK:       {{^}}[[GAP]]:
; CHECK:       call void @in_gap()
; CHECK-NEXT:  br label %[[TO_WORD:.+]]
; CHECK:       br i1 %done, label %exit, label %[[GAP]]
; CHECK:       call void @in_escape()
; CHECK-NEXT:  br label %[[TO_WORD]]
; CHECK:       {{^}}[[WORD:word.*]]:
; CHECK-NEXT:  call void @in_word()
; CHECK:       {{^}}[[TO_WORD]]:
; CHECK:       br i1 {{[^,]+}}, label %exit, label %[[WORD]]

target triple = "aarch64-unknown-linux-gnu"

declare void @in_gap()
declare void @in_word()
declare void @in_escape()

define void @tokens(ptr %text, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %state = phi i32 [ 0, %entry ], [ %state.next, %latch ]
  switch i32 %state, label %gap [ i32 1, label %word
                                  i32 2, label %escape ]
gap:
  call void @in_gap()
  br label %latch
word:
  call void @in_word()
  %text.at = getelementptr inbounds i8, ptr %text, i64 %i
  %text.val = load i8, ptr %text.at
  %escapes = icmp eq i8 %text.val, 92
  br i1 %escapes, label %backslash, label %latch
backslash:
  br label %latch
escape:
  call void @in_escape()
  br label %latch
latch:
  %state.next = phi i32 [ 1, %gap ], [ 0, %word ], [ 2, %backslash ], [ 1, %escape ]
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

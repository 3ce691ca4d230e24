; The side that reports a message and returns -1 is taken to be rare.
;
; RUN: bisheng-opt -passes=bisheng-predict -S < %s | FileCheck %s

; CHECK: br i1 %fine, label %success, label %failure, !prof [[GUESS:![0-9]+]]
; CHECK: [[GUESS]] = !{!"branch_weights", i32 {{[89][0-9]}}, i32 {{1?[0-9]}}}

target triple = "x86_64-unknown-linux-gnu"

@message = private constant [7 x i8] c"failed\00"
declare i32 @step()
declare void @report(ptr)

define i32 @checked() {
entry:
  %status = call i32 @step()
  %fine = icmp eq i32 %status, 0
  br i1 %fine, label %success, label %failure
failure:
  call void @report(ptr @message)
  ret i32 -1
success:
  ret i32 0
}

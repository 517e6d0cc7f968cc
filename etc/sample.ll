; What ./bootstrap run sends to the daemon. Textual IR is read just as bitcode is.
source_filename = "sample.c"

define i32 @clamp(i32 %value, i32 %limit) {
entry:
  %over = icmp sgt i32 %value, %limit
  %result = select i1 %over, i32 %limit, i32 %value
  ret i32 %result
}

define i32 @sum(ptr %values, i64 %count) {
entry:
  %empty = icmp eq i64 %count, 0
  br i1 %empty, label %done, label %loop

loop:
  %index = phi i64 [ 0, %entry ], [ %next, %loop ]
  %before = phi i32 [ 0, %entry ], [ %after, %loop ]
  %address = getelementptr i32, ptr %values, i64 %index
  %value = load i32, ptr %address
  %after = add i32 %before, %value
  %next = add i64 %index, 1
  %more = icmp ult i64 %next, %count
  br i1 %more, label %loop, label %done

done:
  %total = phi i32 [ 0, %entry ], [ %after, %loop ]
  ret i32 %total
}

define void @clamp_image(ptr %pixels, i32 %limit) {
entry:
  br label %row

row:
  %y = phi i64 [ 0, %entry ], [ %next_y, %row_end ]
  br label %pixel

pixel:
  %x = phi i64 [ 0, %row ], [ %next_x, %pixel ]
  %address = getelementptr [640 x i32], ptr %pixels, i64 %y, i64 %x
  %value = load i32, ptr %address
  %clamped = call i32 @clamp(i32 %value, i32 %limit)
  store i32 %clamped, ptr %address
  %next_x = add i64 %x, 1
  %more_pixels = icmp ult i64 %next_x, 640
  br i1 %more_pixels, label %pixel, label %row_end

row_end:
  %next_y = add i64 %y, 1
  %more_rows = icmp ult i64 %next_y, 480
  br i1 %more_rows, label %row, label %done

done:
  ret void
}

// Two a's in a row. No program without a guard can say this.
#alphabet "a" "b"
#import pred
after_a = #[pred] "a" > 0
contains_aa = #("a" && after_a) > 0

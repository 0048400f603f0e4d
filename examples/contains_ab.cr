// Some b comes straight after an a. The guard looks one position back.
#import pred

ends_in_ab = "b" && #[pred] "a" == 1
result = #ends_in_ab >= 1

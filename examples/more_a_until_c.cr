// Before the first c, the a's must outnumber the b's two to one. After it, anything goes.
#alphabet "a" "b" "c"

early = #"c" == 0
lead = #(early && "a") - 2 * #(early && "b")
result = lead > 0

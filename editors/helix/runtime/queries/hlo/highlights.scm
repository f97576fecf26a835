; Colours for HLO text, over Scheme's grammar: see languages.toml. The last match wins.

(number) @constant.numeric
(string) @string

((symbol) @attribute (#match? @attribute "^[a-z_]+="))
((symbol) @function . (list "(") (#match? @function "^[a-z][a-z0-9-]*$"))
((symbol) @type (#match? @type "^(pred|token|opaque|bf16|[sucf][0-9][a-z0-9]*)$"))
((symbol) @variable (#match? @variable "^%"))
((symbol) @keyword
  (#any-of? @keyword
    "HloModule" "ENTRY" "ROOT" "FileNames" "FunctionNames" "FileLocations" "StackFrames"))

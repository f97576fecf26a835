" Colours for HLO text. The server's semantic tokens refine them.

if exists('b:current_syntax')
  finish
endif

syntax keyword hloKeyword HloModule ENTRY ROOT FileNames FunctionNames FileLocations StackFrames
syntax keyword hloConstant true false inf nan
syntax match hloNumber /\<-\?\d\+\%(\.\d\+\)\?\%([eE][+-]\?\d\+\)\?\>/
syntax match hloAttribute /\<\h[[:alnum:]_-]*\ze=/
syntax match hloOpcode /\<\l[a-z0-9-]*\ze(/
syntax match hloType /\<\%(pred\|token\|opaque\|bf16\|[sucf]\d\w*\)\ze\[/
syntax match hloName /%[[:alnum:]_.#-]\+/
syntax region hloString start=/"/ skip=/\\./ end=/"/ oneline
syntax region hloComment start='/\*' end='\*/'
syntax match hloComment '//.*'

highlight default link hloKeyword Keyword
highlight default link hloConstant Constant
highlight default link hloNumber Number
highlight default link hloAttribute Label
highlight default link hloOpcode Function
highlight default link hloType Type
highlight default link hloName Identifier
highlight default link hloString String
highlight default link hloComment Comment

let b:current_syntax = 'hlo'

vim.bo.commentstring = '// %s'
-- Names such as `loop_fusion.12` and `get-tuple-element` are one word.
vim.opt_local.iskeyword:append({ '.', '-' })
vim.opt_local.wrap = false

vim.b.undo_ftplugin = 'setlocal commentstring< iskeyword< wrap<'

-- XLA names its reports `module_*.txt` too, so a text file is HLO only by its first line.

local function hlo_by_header(_, buffer)
  local first_line = vim.api.nvim_buf_get_lines(buffer, 0, 1, false)[1] or ''
  return first_line:match('^HloModule%s') and 'hlo' or nil
end

vim.filetype.add({
  extension = { hlo = 'hlo' },
  pattern = { ['.*%.txt'] = hlo_by_header },
})

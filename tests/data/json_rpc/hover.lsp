Content-Length: 174

{"jsonrpc": "2.0", "id": "a", "method": "textDocument/hover", "params": {"textDocument": {"uri": "file:///a%20b.hlo", "version": 2}, "position": {"line": 1, "character": 2}}}
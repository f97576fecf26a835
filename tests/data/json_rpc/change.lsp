Content-Length: 264

{"jsonrpc": "2.0", "method": "textDocument/didChange", "params": {"textDocument": {"uri": "file:///a%20b.hlo", "version": 2}, "contentChanges": [{"range": {"start": {"line": 1, "character": 2}, "end": {"line": 1, "character": 2}}, "text": "é\"x"}, {"text": ""}]}}
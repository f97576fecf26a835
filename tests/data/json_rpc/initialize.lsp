Content-Length: 317

{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"processId": 7, "rootUri": "file:///w", "workspaceFolders": [{"uri": "file://localhost/w"}], "capabilities": {"general": {"positionEncodings": ["utf-8"]}, "textDocument": {"hover": {"contentFormat": ["markdown"]}}, "window": {"workDoneProgress": true}}}}
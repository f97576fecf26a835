Content-Length: 43

{"jsonrpc": "2.0", "id": 3, "result": null}Content-Length: 68

{"jsonrpc": "2.0", "method": "$/cancelRequest", "params": {"id": 3}}Content-Length: 50

{"jsonrpc": "2.0", "id": 4, "error": {"code": -1}}
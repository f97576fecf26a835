// Written by hlod-fit; docs/accuracy.md has the command. Fitted on an H100 SXM.

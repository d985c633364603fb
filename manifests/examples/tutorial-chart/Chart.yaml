apiVersion: v2
name: hello
description: The web server that docs/tutorial.md rolls out
version: 0.1.0

"""State of each released format, which every later release must open. Never remake a folder.

`python -m tests.stored` adds the folder of the current format, from made-up users.
"""

"""Tables as people save them.

`text` and `excel` split a file into `rows`; `layout` finds the header, the labels and the numbers
in a sample of them; `body` then reads and checks every row.
"""
